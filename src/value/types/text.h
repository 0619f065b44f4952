/* text.h - detects text that a spreadsheet would evaluate. */
#ifndef ROWCALL_VALUE_TYPES_TEXT_H
#define ROWCALL_VALUE_TYPES_TEXT_H

#include "base/str.h"

/* Returns true if `text` is a spreadsheet formula, ignoring leading whitespace. Returns false for
 * phone numbers, list items and user names that start with +, - or @. */
bool text_is_formula(struct str text);
/* Returns true if `text` starts with =, @, or a sign that is not part of a number. The result is
 * true whenever text_is_formula is true. */
bool text_needs_formula_escape(struct str text);

#endif
