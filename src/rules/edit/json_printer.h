/* json_printer.h - formats JSON for manual editing. */
#ifndef ROWCALL_RULES_EDIT_JSON_PRINTER_H
#define ROWCALL_RULES_EDIT_JSON_PRINTER_H

#include "base/json.h"

/* Appends `value` to `out` on one line. */
void json_printer_add_inline_value(struct buf *out, const cJSON *value);
/* Appends `key` to `out` as a JSON string, followed by a colon and a space. */
void json_printer_add_key(struct buf *out, const char *key);
/* Appends `value`, the value of a top-level key, to `out`. A list of objects is printed one object
 * per line, with `line_end` as the line terminator. */
void json_printer_add_top_level_value(struct buf *out, const cJSON *value, const char *line_end);

#endif
