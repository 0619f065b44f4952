/* reject_rows.h - the rows of the table that load --rejects fills: one for each quarantined row. */
#ifndef ROWCALL_TRANSFER_LOAD_REJECT_ROWS_H
#define ROWCALL_TRANSFER_LOAD_REJECT_ROWS_H

#include "export/database/target.h"
#include "report/report.h"
#include "store/workspace/workspace.h"

/* Returns the static array of the table's columns, and sets `*count`. */
const struct report_output *reject_rows_get_columns(size_t *count);

/* Passes a row for each quarantined row of run `run_number` to `target->driver->copy_row`. */
bool reject_rows_copy(struct workspace *workspace, const struct history *history,
                      int64_t run_number, struct target *target, struct error *error);

#endif
