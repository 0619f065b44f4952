/* report_stats.h - copies the counts and sums of a pass into a report. */
#ifndef ROWCALL_REPORT_REPORT_STATS_H
#define ROWCALL_REPORT_REPORT_STATS_H

#include "report/report.h"

/* Returns the totals, reasons and columns of `stats`, allocated in `arena`. */
struct report_stats report_build_stats(struct arena *arena, const struct pass_stats *stats);
/* Sets the statistics, row counts, stake, unreadable counts, rounding and steps of `report` from
 * `stats`. */
void report_add_stats(struct report *report, const struct pass_stats *stats);

#endif
