/* unit_suffix.h - splits a cell such as "12.0 oz." into a number and a unit. */
#ifndef ROWCALL_VALUE_UNIT_SUFFIX_H
#define ROWCALL_VALUE_UNIT_SUFFIX_H

#include "base/arena.h"
#include "base/json.h"

struct unit_suffix {
    struct str number;
    struct str unit; /* without a final period; empty if the cell has no unit */
};

/* Splits the trimmed `cell` after its leading number. A currency, a debit or credit indicator, a
 * multiplier such as k, and a suffix that makes an ordinal or a time are not units. */
struct unit_suffix unit_suffix_split_cell(struct str cell);
/* Returns true if the replacement for the unit `left` also removes `right`. */
bool unit_suffix_is_equal(struct str left, struct str right);
/* Returns a "replace" list that removes `unit` after a number. The caller deletes the list. */
cJSON *unit_suffix_create_replacements(struct str unit);

#endif
