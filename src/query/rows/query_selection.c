#include "query/rows/query_selection.h"

#include <stdlib.h>

#include "query/rows/query_aggregator.h"

struct block_matches {
    LIST(uint32_t) rows;
};

struct selection_scan {
    struct query_selection *selection;
    struct query_aggregator *aggregator;
    struct row_sorter *sorter; /* null for input order */
    struct block_matches *matches[PIPELINE_SLOTS_MAX];
    size_t count;
};

void query_selection_init(struct query_selection *selection, struct query_table *table,
                          struct query_order order)
{
    *selection = (struct query_selection){.table = query_table_retain(table), .order = order};
    query_totals_add_columns(&selection->totals, table, true);
}

void query_selection_free(struct query_selection *selection)
{
    query_filter_free(&selection->filter);
    query_totals_free(&selection->totals);
    query_table_release(selection->table);
    free(selection->rows);
    free(selection->is_first);
}

static void select_matching_row(void *context, size_t worker, size_t slot,
                                struct query_evaluator *evaluator)
{
    const struct selection_scan *scan = context;
    *LIST_ADD(scan->matches[slot]->rows) = evaluator->reader.row.number;
    query_aggregator_add_row(scan->aggregator, worker, evaluator);
    if (scan->sorter)
        row_sorter_add_row(scan->sorter, slot, &evaluator->reader.row);
}

static bool append_matches(void *context, size_t slot, struct error *)
{
    struct selection_scan *scan = context;
    struct query_selection *selection = scan->selection;
    struct block_matches *matches = scan->matches[slot];
    /* A repeated scan must not write the rows that another thread may be reading. */
    for (size_t i = 0, ready_count = selection->count; selection->rows && i < matches->rows.count;
         i++)
        if (scan->count + i >= ready_count)
            selection->rows[scan->count + i] = matches->rows.items[i];
    scan->count += matches->rows.count;
    matches->rows.count = 0;
    if (scan->sorter)
        row_sorter_finish_block(scan->sorter, slot);
    else if (scan->count > selection->count)
        selection->count = scan->count;
    return true;
}

static bool sort_rows(const struct selection_scan *scan, const struct progress *progress,
                      struct error *error)
{
    struct query_selection *selection = scan->selection;
    bool *is_first = mem_calloc(scan->count, sizeof *is_first);
    bool ok =
        row_sorter_sort(scan->sorter, selection->rows, scan->count, is_first, progress, error);
    if (ok && selection->order.is_exact) {
        free(selection->is_first);
        selection->is_first = is_first;
        if (scan->count)
            is_first[0] = true;
    } else {
        free(is_first);
    }
    if (ok)
        selection->count = scan->count;
    return ok;
}

bool query_selection_compute(struct query_selection *selection, const struct progress *progress,
                             struct error *error)
{
    const struct query_table *table = selection->table;
    bool is_sorted = selection->order.column != NONE;
    bool *is_column_used = mem_calloc(table->columns.count, sizeof *is_column_used);
    struct selection_scan scan = {
        .selection = selection,
        .aggregator = query_aggregator_new(&selection->totals, is_column_used),
        .sorter = is_sorted ? row_sorter_new(table, selection->order) : nullptr};
    if (is_sorted) {
        is_column_used[selection->order.column] = true;
        selection->count = 0;
    }
    if (!selection->rows && (is_sorted || selection->filter.conditions.count))
        selection->rows = mem_calloc(table->max_row_count, sizeof *selection->rows);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++)
        scan.matches[i] = mem_calloc_cache_aligned(1, sizeof *scan.matches[i]);
    bool ok = query_scan_run(&(struct query_scan){.table = table,
                                                  .filter = &selection->filter,
                                                  .is_column_used = is_column_used,
                                                  .stage = is_sorted ? "Sorting" : "Reading",
                                                  .progress = progress,
                                                  .context = &scan,
                                                  .visit_row = select_matching_row,
                                                  .finish_block = append_matches},
                             error);
    ok = ok && query_aggregator_finish(scan.aggregator, progress, error);
    query_aggregator_free(scan.aggregator);
    ok = ok && (!is_sorted || sort_rows(&scan, progress, error));
    row_sorter_free(scan.sorter);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++) {
        free(scan.matches[i]->rows.items);
        free(scan.matches[i]);
    }
    free(is_column_used);
    return ok;
}
