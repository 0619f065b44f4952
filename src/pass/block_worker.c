#include "pass/block_worker.h"

#include <stdlib.h>

#include "engine/output/csv_rows.h"
#include "engine/row/apply_decisions.h"

enum {
    /* The fast path is disabled for the rest of a block once it accepts fewer than one row in
     * FAST_PATH_MIN_RATIO. */
    FAST_PATH_MIN_RATIO = 4
};

/* State for processing one block. */
struct block_context {
    struct block_worker worker;
    const struct block *block;
    struct record_reader *reader;
    /* A local copy, to avoid false sharing between adjacent block outputs. */
    struct block_output output;
    const struct duplicate *duplicate; /* next duplicate in this block */
    const struct duplicate *duplicates_end;
};

void block_output_free(struct block_output *block_output)
{
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++)
        buf_free(&block_output->lines[fate]);
    file_check_block_free(&block_output->file_checks);
    balance_block_free(&block_output->balance);
    reject_log_block_free(&block_output->reject_log);
}

void block_worker_init(struct block_worker *worker)
{
    worker->cleaner = cleaner_new(worker->plan);
    worker->counters = thread_counters_new(worker->plan);
    worker->fast_path = fast_path_new(worker->plan);
    worker->message_cache = message_cache_new(worker->plan);
    if (unreadable_keys_are_tracked(worker->plan->job))
        worker->unreadable_keys = mem_calloc_cache_aligned(1, sizeof *worker->unreadable_keys);
}

void block_worker_free(struct block_worker *worker)
{
    cleaner_free(worker->cleaner);
    thread_counters_free(worker->counters);
    fast_path_free(worker->fast_path);
    message_cache_free(worker->message_cache);
    if (worker->unreadable_keys)
        unreadable_keys_free(worker->unreadable_keys);
    free(worker->unreadable_keys);
}

/* Cleans `cleaner->record` and appends the result to `context->output`. Returns false and sets
 * `error` on failure. */
static bool process_record(struct block_context *context, struct error *error)
{
    const struct pass_sink *sink = context->worker.sink;
    struct block_output *block_output = &context->output;
    struct cleaner *cleaner = context->worker.cleaner;
    const struct row *row = &cleaner->row;
    if (!cleaner_process_record(cleaner, context->block->file, context->reader, nullptr, error))
        return false;
    if (cleaner->is_header)
        return true;
    if (context->duplicate != context->duplicates_end &&
        row->location.line >= context->duplicate->location.line)
        dedupe_reject_row(cleaner, context->duplicate++);
    if (context->worker.unreadable_keys && row->problem_count)
        unreadable_keys_add_row(context->worker.unreadable_keys, cleaner);
    thread_counters_add_row(context->worker.counters, cleaner);
    file_check_block_add_row(&block_output->file_checks, cleaner);
    if (context->worker.collects_balances)
        balance_block_add_row(&block_output->balance, cleaner);
    if (sink->reject_log)
        reject_log_block_add_row(&block_output->reject_log, cleaner,
                                 context->block->base + row->location.line, context->worker.bases);
    if (sink->directory)
        csv_rows_add_row(&block_output->lines[row->fate], cleaner, context->worker.message_cache);
    if (sink->observe)
        sink->observe(sink->context, context->worker.thread_index, &context->worker.plan->schema,
                      row);
    return true;
}

static void process_fast_path_rows(struct block_context *context, size_t from, size_t to)
{
    const struct fast_path *fast_path = context->worker.fast_path;
    struct block_output *block_output = &context->output;
    file_check_block_add_batch(&block_output->file_checks, fast_path,
                               bitset_make_mask(to) & ~bitset_make_mask(from));
    if (context->worker.collects_balances)
        balance_block_add_batch(&block_output->balance, fast_path, from, to);
    if (context->worker.sink->reject_log)
        reject_log_block_add_clean_rows(&block_output->reject_log,
                                        context->block->base + fast_path->batch.start.line +
                                            (uint32_t)from,
                                        (uint32_t)(to - from));
    if (context->worker.sink->directory)
        csv_rows_add_batch(&block_output->lines[FATE_CLEAN], fast_path, from, to);
}

static uint64_t get_non_duplicate_rows(const struct block_context *context,
                                       const struct record_batch *batch)
{
    uint64_t rows = bitset_make_mask(batch->count);
    for (const struct duplicate *duplicate = context->duplicate;
         duplicate != context->duplicates_end &&
         duplicate->location.line - batch->start.line < batch->count;
         duplicate++)
        rows &= ~bitset_make_single_bit(duplicate->location.line - batch->start.line);
    return rows;
}

static bool process_batch(struct block_context *context, struct error *error)
{
    struct fast_path *fast_path = context->worker.fast_path;
    const struct record_batch *batch = &fast_path->batch;
    size_t from = 0;
    fast_path_select_rows(fast_path, context->worker.cleaner, context->block->file,
                          get_non_duplicate_rows(context, batch));
    file_check_block_exclude_rows(&context->output.file_checks, fast_path);
    if (context->worker.plan->rules->balance.is_enabled)
        balance_exclude_balance_rows(fast_path);
    thread_counters_exclude_new_lengths(context->worker.counters, fast_path);
    if (context->worker.sink->observe_batch)
        context->worker.sink->observe_batch(context->worker.sink->context,
                                            context->worker.thread_index, fast_path);
    thread_counters_add_batch(context->worker.counters, fast_path);
    record_reader_consume_batch(context->reader, batch);
    BITS_EACH(row, bitset_make_mask(batch->count) & ~fast_path->rows) {
        if (from < row)
            process_fast_path_rows(context, from, row);
        record_batch_get_record(batch, row, &context->worker.cleaner->record);
        if (!process_record(context, error))
            return false;
        from = row + 1;
    }
    if (from < batch->count)
        process_fast_path_rows(context, from, batch->count);
    return true;
}

static bool process_rows(struct block_context *context, struct error *error)
{
    const struct block *block = context->block;
    const struct plan_file *file = &context->worker.plan->files[block->file];
    struct fast_path *fast_path = context->worker.fast_path;
    const struct pass_sink *sink = context->worker.sink;
    bool use_fast_path = (!sink->observe || sink->observe_batch) &&
                         !context->worker.cleaner->fill_count &&
                         fast_path_is_supported(context->worker.plan, block->file);
    size_t fast_path_row_count = 0;
    bool ok = true;
    while (ok && block_has_more_records(block, context->reader)) {
        uint32_t line = record_reader_get_position(context->reader).line;
        use_fast_path &= line - block->start.line <=
                         fast_path_row_count * FAST_PATH_MIN_RATIO + RECORD_BATCH_ROWS;
        if (use_fast_path)
            record_reader_peek_batch(context->reader,
                                     decisions_find_next_line(file, line, block->end.line),
                                     file->source->width, &fast_path->batch);
        if (use_fast_path && fast_path->batch.count) {
            ok = process_batch(context, error);
            fast_path_row_count += bitset_popcount(fast_path->rows);
        } else {
            ok = block_scan_read_record(context->reader, &context->worker.cleaner->record, error) &&
                 process_record(context, error);
        }
    }
    return ok;
}

bool block_worker_process_block(const struct block_worker *worker, const struct block *block,
                                struct record_reader *reader, struct block_output *block_output,
                                struct error *error)
{
    const struct row_location start = {block->file, block->start.line};
    const struct row_location end = {block->file, block->end.line};
    struct block_context context = {
        .worker = *worker,
        .block = block,
        .reader = reader,
        .output = *block_output,
        .duplicate = duplicates_find_lower_bound(worker->duplicates, start),
        .duplicates_end = duplicates_find_lower_bound(worker->duplicates, end)};
    context.worker.counters = thread_counters_select_file(worker->counters, block->file);
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++)
        context.output.lines[fate].len = 0;
    file_check_block_reset(&context.output.file_checks, worker->plan, block->file);
    if (worker->collects_balances)
        balance_block_reset(&context.output.balance, block->file);
    reject_log_block_reset(&context.output.reject_log, block);
    bool ok = process_rows(&context, error);
    *block_output = context.output;
    return ok && thread_counters_check_limits(context.worker.counters, error);
}
