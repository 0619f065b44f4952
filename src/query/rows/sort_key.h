/* sort_key.h - encodes values as bytes whose bytewise order is the order of the values. */
#ifndef ROWCALL_QUERY_ROWS_SORT_KEY_H
#define ROWCALL_QUERY_ROWS_SORT_KEY_H

#include "value/spec.h"

/* A first byte that sorts after the key of every number and date. */
constexpr char SORT_KEY_AFTER_VALUES = '\xFE';

/* Appends the key of the non-empty `value`, which has `type` and is written as in clean.csv, to
 * `out`. Text is case-folded. The key of a number or date has no NUL byte. */
void sort_key_append_value(struct buf *out, enum value_type type, struct str value);

#endif
