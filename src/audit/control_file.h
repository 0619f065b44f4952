/* control_file.h - computes the control totals of a file, and compares control totals. */
#ifndef ROWCALL_AUDIT_CONTROL_FILE_H
#define ROWCALL_AUDIT_CONTROL_FILE_H

#include "base/json.h"

/* Reads `path` as an input file, and returns the JSON object from control_totals_finish, or a JSON
 * null if the file is not a table. The caller deletes the result. `outputs` selects the summed
 * columns, as for control_totals_new. If `sum_all_numbers` is true, every other column of plain
 * numbers is also summed and added to `outputs`. */
cJSON *control_totals_read_file(const char *path, cJSON *outputs, bool sum_all_numbers,
                                struct error *error);

/* Appends {"what", "column", "currency", "was", "now", "change", "message"} to `changes` for each
 * difference between `previous` and `current` in "rows" or "totals". A column that `current` lacks
 * produces one entry. */
void control_totals_compare(const cJSON *previous, const cJSON *current, cJSON *changes);

#endif
