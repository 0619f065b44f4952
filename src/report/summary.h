/* summary.h - formats a report as terminal text. Control characters in user data are escaped. */
#ifndef ROWCALL_REPORT_SUMMARY_H
#define ROWCALL_REPORT_SUMMARY_H

#include "base/json.h"
#include "report/report.h"

enum {
    SUMMARY_WIDTH = 80
};

/* Appends to `out` the summary of `report`: totals by fate, moved rows, main reasons, drift, open
 * questions, holds, output paths and next command. `flags` are the options that select this run,
 * such as " -w books", or "". */
void summary_write(struct buf *out, const struct report *report, const char *flags);

/* Appends to `out` the released and withdrawn row counts of `moved`, each with the total of the
 * column `stake`. */
void summary_write_moved_totals(struct buf *out, const cJSON *moved, const char *stake);
/* Appends to `out` the row count and sums of `control`, a receipt's "control" member. */
void summary_write_control_totals(struct buf *out, const cJSON *control);

/* Appends `prefix` and `text` to `out`, wrapped at SUMMARY_WIDTH with a hanging indent of the
 * prefix's width. `text` is written with truncate_append_escaped_text. */
void summary_wrap_text(struct buf *out, const char *prefix, struct str text);
/* Appends to `out` the clean total of each amount column of `report`, in each currency that the
 * stake column does not have. */
void summary_write_non_stake_totals(struct buf *out, const struct report *report);

#endif
