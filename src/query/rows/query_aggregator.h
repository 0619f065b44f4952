/* query_aggregator.h - sums the rows of a scan into the groups of a query_totals, in bounded
 * memory. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_AGGREGATOR_H
#define ROWCALL_QUERY_ROWS_QUERY_AGGREGATOR_H

#include "query/rows/query_totals.h"

struct query_aggregator;

/* Starts aggregating into `totals`, and sets `is_column_used[column]` for each column that is
 * read. */
struct query_aggregator *query_aggregator_new(struct query_totals *totals, bool *is_column_used);
void query_aggregator_add_row(struct query_aggregator *aggregator, size_t worker,
                              struct query_evaluator *evaluator);
/* Sets the groups of the totals from the added rows. */
bool query_aggregator_finish(struct query_aggregator *aggregator, const struct progress *progress,
                             struct error *error);
void query_aggregator_free(struct query_aggregator *aggregator);

#endif
