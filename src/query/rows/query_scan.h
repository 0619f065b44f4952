/* query_scan.h - visits the rows of a query_table that match a filter, in parallel blocks. Only the
 * cells up to the last one in use are split, and only those in use are parsed. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_SCAN_H
#define ROWCALL_QUERY_ROWS_QUERY_SCAN_H

#include "base/pipeline.h"
#include "query/rows/query_filter.h"

struct query_scan {
    const struct query_table *table;
    const struct query_filter *filter; /* may be null */
    /* Indexed by column: true if `visit_row` reads it. The filter's columns are added. */
    bool *is_column_used;
    const char *stage;
    const struct progress *progress;

    void *context;
    /* Optional. Returns false to skip row `number` without splitting it. */
    bool (*is_row_required)(void *context, uint32_t number);
    /* Called concurrently with different `worker` values for each matching row, which is the
     * current row of `evaluator`. The rows of a block have the same `slot`, and are visited in
     * order. */
    void (*visit_row)(void *context, size_t worker, size_t slot, struct query_evaluator *evaluator);
    /* Optional. Called after each block, in row order and never concurrently. */
    bool (*finish_block)(void *context, size_t slot, struct error *error);
};

bool query_scan_run(const struct query_scan *scan, struct error *error);

#endif
