/* reconciliation.h - formats a report's row counts and amounts by fate as a table. */
#ifndef ROWCALL_REPORT_RECONCILIATION_H
#define ROWCALL_REPORT_RECONCILIATION_H

#include "base/json.h"
#include "report/report.h"

/* Appends the totals of `report` to `out`, one column per currency. Starts another table when a
 * line would exceed `width`. */
void reconciliation_write(struct buf *out, const struct report *report, size_t width);

#endif
