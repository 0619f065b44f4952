/* report_builder.h - builds a report from the results of a pass. */
#ifndef ROWCALL_REPORT_REPORT_BUILDER_H
#define ROWCALL_REPORT_REPORT_BUILDER_H

#include "report/report.h"

/* Builds a report from `stats` and `rules`. The status is RUN_HELD if the key of any hold in
 * `stats` is absent from `metadata->accepted_holds`. A null string in `metadata` becomes "". The
 * caller frees the result with report_free. */
struct report *report_build(const struct pass_stats *stats, const struct rules *rules,
                            const struct report_metadata *metadata);
/* Adds `hold` to `report`, and sets RUN_HELD unless `hold->key` is in
 * `report->metadata.accepted_holds`. */
void report_add_hold(struct report *report, const struct hold *hold);
/* Adds the totals of the superseded run `previous` to `report`. Takes ownership of `moved`, the
 * result of diff_files. */
void report_add_previous_run(struct report *report, const struct report *previous, cJSON *moved);
void report_add_duration(struct report *report, const char *stage, double seconds);

#endif
