#include "query/rows/query_scan.h"

#include <stdlib.h>

#include "query/rows/query_storage.h"

struct query_scan_state {
    const struct query_scan *scan;
    bool needs_locations;
    size_t next_block;
    struct query_block blocks[PIPELINE_SLOTS_MAX];
    struct query_evaluator *evaluators[PIPELINE_THREADS_MAX];
};

static bool fetch_block(void *context, size_t worker, size_t slot, bool *has_item,
                        struct error *error)
{
    struct query_scan_state *state = context;
    if (!query_storage_get_block(state->scan->table, state->next_block++,
                                 &state->evaluators[worker]->reader, &state->blocks[slot], error))
        return false;
    *has_item = state->blocks[slot].row_count;
    return true;
}

/* Returns the number of leading cells of a row of `segment` that the scan reads. */
static size_t count_required_cells(const struct query_scan_state *state,
                                   const struct query_segment *segment)
{
    size_t count = segment->clean_path ? 1 : POSITION_LINE + 1;
    for (size_t i = 0; i < state->scan->table->columns.count; i++) {
        if (!state->scan->is_column_used[i])
            continue;
        const struct column_positions *column = &segment->positions[i];
        const size_t positions[] = {column->value, column->failure, column->currency};
        for (size_t j = 0; j < COUNT_OF(positions); j++)
            if (positions[j] != NONE && positions[j] >= count)
                count = positions[j] + 1;
    }
    return count;
}

static bool report_failed_expression(struct query_evaluator *evaluator,
                                     const struct query_block *block, size_t index,
                                     struct error *error)
{
    const struct query_row *row = &evaluator->reader.row;
    return query_reader_locate_row(&evaluator->reader, block, index, error) &&
           error_set(error, STATUS_USAGE, "%.*s line %u: %s %s.",
                     STR_ARG(query_row_get_cell(row, QUERY_FILE).text), row->location.line,
                     evaluator->failed_source, evaluator->failure_cause);
}

static bool scan_block(void *context, size_t worker, size_t slot, struct error *error)
{
    const struct query_scan_state *state = context;
    const struct query_scan *scan = state->scan;
    const struct query_block block = state->blocks[slot];
    struct query_evaluator *evaluator = state->evaluators[worker];
    struct query_reader *reader = &evaluator->reader;
    size_t cell_count = count_required_cells(state, block.segment);
    bool has_filter = scan->filter && scan->filter->conditions.count;
    size_t first = 0;
    while (scan->is_row_required && first < block.row_count &&
           !scan->is_row_required(scan->context, block.first_row + (uint32_t)first))
        first++;
    arena_reset(&evaluator->arena);
    if (first < block.row_count &&
        !query_reader_load_rows(reader, &block, first, block.row_count, error))
        return false;
    for (size_t i = first; i < block.row_count; i++) {
        if (scan->is_row_required &&
            !scan->is_row_required(scan->context, block.first_row + (uint32_t)i))
            continue;
        query_reader_split_row(reader, &block, i, cell_count);
        if (state->needs_locations && !query_reader_locate_row(reader, &block, i, error))
            return false;
        if (!has_filter || query_filter_matches_row(scan->filter, evaluator))
            scan->visit_row(scan->context, worker, slot, evaluator);
        if (evaluator->failed_source)
            return report_failed_expression(evaluator, &block, i, error);
    }
    return true;
}

static bool finish_block(void *context, size_t slot, struct error *error)
{
    const struct query_scan_state *state = context;
    const struct query_scan *scan = state->scan;
    const struct query_block *block = &state->blocks[slot];
    double ratio =
        (double)(block->first_row + block->row_count) / (double)scan->table->max_row_count;
    return (!scan->finish_block || scan->finish_block(scan->context, slot, error)) &&
           progress_report(scan->progress, scan->stage, ratio, error);
}

bool query_scan_run(const struct query_scan *scan, struct error *error)
{
    struct query_scan_state state = {.scan = scan};
    size_t thread_count = pipeline_count_cpus();
    if (scan->filter)
        query_filter_flag_used_columns(scan->filter, scan->table, scan->is_column_used);
    state.needs_locations = scan->is_column_used[QUERY_FILE] || scan->is_column_used[QUERY_LINE];
    for (size_t i = 0; i < thread_count; i++) {
        state.evaluators[i] = mem_calloc_cache_aligned(1, sizeof *state.evaluators[i]);
        query_evaluator_init(state.evaluators[i], scan->table);
    }
    bool ok = pipeline_run(&(struct pipeline){.context = &state,
                                              .thread_count = thread_count,
                                              .fetch_next = fetch_block,
                                              .process = scan_block,
                                              .ordered_stages = {finish_block}},
                           error);
    for (size_t i = 0; i < thread_count; i++) {
        query_evaluator_free(state.evaluators[i]);
        free(state.evaluators[i]);
    }
    return ok;
}
