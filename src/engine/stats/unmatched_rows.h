/* unmatched_rows.h - finds the rows of lookup tables that no data row matched. */
#ifndef ROWCALL_ENGINE_STATS_UNMATCHED_ROWS_H
#define ROWCALL_ENGINE_STATS_UNMATCHED_ROWS_H

#include "engine/row/row.h"
#include "engine/stats/pass_stats.h"

#define UNMATCHED_FILE_NAME "unmatched.csv"

struct unmatched_rows;

/* Returns null if no lookup of `rules` has "report_unmatched". */
struct unmatched_rows *unmatched_rows_new(const struct rules *rules);
/* Frees `unmatched`, which may be null. */
void unmatched_rows_free(struct unmatched_rows *unmatched);

/* Records the lookup table rows that `row` matches. The fate of `row` must be final. A dropped row
 * is ignored, unless it was dropped only for REASON_ALREADY_DELIVERED or REASON_OVERLAP.
 * Thread-safe. */
void unmatched_rows_add_row(struct unmatched_rows *unmatched, const struct row *row);
/* Fills `stats->unmatched` and, unless `directory` is null, writes UNMATCHED_FILE_NAME there. */
bool unmatched_rows_finish(const struct unmatched_rows *unmatched, const char *directory,
                           struct pass_stats *stats, struct error *error);

#endif
