/* month_names.h - month names in languages other than English, for a column's `formats`. */
#ifndef ROWCALL_VALUE_DATETIME_MONTH_NAMES_H
#define ROWCALL_VALUE_DATETIME_MONTH_NAMES_H

#include "value/text_cursor.h"

/* Consumes a complete or abbreviated month name from `cursor` into `*month`, ignoring case. */
bool month_names_consume_name(struct text_cursor *cursor, int *month);

#endif
