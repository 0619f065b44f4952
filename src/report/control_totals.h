/* control_totals.h - computes a table's row count, empty cell count and column sums. */
#ifndef ROWCALL_REPORT_CONTROL_TOTALS_H
#define ROWCALL_REPORT_CONTROL_TOTALS_H

#include "base/json.h"
#include "report/report.h"

struct control_totals;

/* Creates totals that sum, by currency, each numeric column of `outputs` that is among the `count`
 * names of `header`. `outputs` must outlive the result. */
struct control_totals *control_totals_new(report_output_list outputs, const struct str *header,
                                          size_t count);
void control_totals_add_row(struct control_totals *control, const struct str *cells, size_t count);
/* Frees `control` and returns {"rows", "empty", "totals": {column: {currency: amount}},
 * "unreadable": {column: count}}. The caller deletes the result. */
cJSON *control_totals_finish(struct control_totals *control);

#endif
