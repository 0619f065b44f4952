#include "engine/block_scan.h"

#include <stdlib.h>

#include "base/binary_search.h"

enum {
    BLOCK_SIZE = 128 * 1024 /* A block and its output fit in one core's cache. */
};

/* State of one block_scan_run call. */
struct scan_state {
    struct block_scan *scan;
    const struct block_scan_task *task;
    size_t next_block;
    double total_bytes;
    double bytes_fetched;
    struct block slots[PIPELINE_SLOTS_MAX];
};

size_t job_get_thread_count(const struct job *job)
{
    return job->threads ? job->threads : pipeline_count_cpus();
}

void block_scan_init(struct block_scan *scan, const struct job *job, const struct source *sources,
                     size_t count)
{
    *scan = (struct block_scan){.job = job,
                                .sources = sources,
                                .thread_count = job_get_thread_count(job),
                                .bases = mem_calloc(count + 1, sizeof *scan->bases)};
    for (size_t i = 0; i < scan->thread_count; i++)
        scan->readers[i] = record_reader_new();
}

void block_scan_select_records(struct block_scan *scan, const struct record_reference *records,
                               size_t count, const size_t *line_offsets)
{
    scan->partitioned_file_count = scan->job->input_count;
    for (size_t i = 0; i <= scan->job->input_count; i++)
        scan->bases[i] = (uint32_t)line_offsets[i];
    scan->blocks.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct record_position start = records[i].start;
        /* A scan reads each record that starts before `end`. */
        struct record_position end = {start.offset + 1, start.line + 1};
        *LIST_ADD(scan->blocks) =
            (struct block){i, records[i].file, scan->bases[records[i].file], start, end};
    }
}

void block_scan_free(struct block_scan *scan)
{
    for (size_t i = 0; i < scan->thread_count; i++)
        record_reader_free(scan->readers[i]);
    free(scan->blocks.items);
    free(scan->bases);
}

struct row_location global_line_to_location(const uint32_t *bases, size_t file_count,
                                            uint32_t global_line)
{
    size_t file;
    FIND_LOWER_BOUND(file, file_count - 1, bases[file + 1] < global_line);
    return (struct row_location){(uint32_t)file, global_line - bases[file]};
}

static bool partition_next_block(struct block_scan *scan, struct record_reader *reader,
                                 struct error *error)
{
    size_t count = scan->blocks.count;
    size_t file = scan->partitioned_file_count;
    const struct source *source = &scan->sources[file];
    size_t size = scan->job->block_size ? scan->job->block_size : BLOCK_SIZE;
    struct block block = {count, (uint32_t)file, scan->bases[file], source->first, {}};
    if (count && scan->blocks.items[count - 1].file == file)
        block.start = scan->blocks.items[count - 1].end;
    if (!record_reader_seek(reader, source, block.start, size, error) ||
        !record_reader_find_block_end(reader, size, &block.end, error))
        return false;
    if (block.end.line > UINT32_MAX - block.base)
        return error_set(error, STATUS_REFUSED,
                         "%s takes the run past the limit of 4,294,967,294 lines. Clean the files "
                         "as several deliveries.",
                         source->name);
    if (block.end.offset >= source->size)
        scan->bases[++scan->partitioned_file_count] = block.base + block.end.line - 1;
    *LIST_ADD(scan->blocks) = block;
    return true;
}

static bool fetch_next_block(void *context, size_t worker, size_t slot, bool *fetched,
                             struct error *error)
{
    struct scan_state *state = context;
    struct block_scan *scan = state->scan;
    const struct block_scan_task *task = state->task;
    for (;;) {
        if (state->next_block == scan->blocks.count &&
            scan->partitioned_file_count < task->file_count &&
            !partition_next_block(scan, scan->readers[worker], error))
            return false;
        *fetched = state->next_block < scan->blocks.count &&
                   scan->blocks.items[state->next_block].file < task->file_count;
        if (!*fetched)
            return true;
        const struct block *block = &scan->blocks.items[state->next_block++];
        state->bytes_fetched += (double)(block->end.offset - block->start.offset);
        if (!task->should_process || task->should_process(task->context, block)) {
            state->slots[slot] = *block;
            return progress_report(&scan->job->progress, task->stage,
                                   state->bytes_fetched / state->total_bytes, error);
        }
    }
}

static bool process_block(void *context, size_t worker, size_t slot, struct error *error)
{
    const struct scan_state *state = context;
    const struct block *block = &state->slots[slot];
    struct record_reader *reader = state->scan->readers[worker];
    return record_reader_seek(reader, &state->scan->sources[block->file], block->start,
                              (size_t)(block->end.offset - block->start.offset), error) &&
           state->task->process(state->task->context, worker, slot, block, reader, error);
}

static bool run_ordered_stage(void *context, size_t stage, size_t slot, struct error *error)
{
    const struct block_scan_task *task = ((const struct scan_state *)context)->task;
    return task->ordered_stages[stage](task->context, slot, error);
}

static bool run_first_stage(void *context, size_t slot, struct error *error)
{
    return run_ordered_stage(context, 0, slot, error);
}

static bool run_second_stage(void *context, size_t slot, struct error *error)
{
    return run_ordered_stage(context, 1, slot, error);
}

static bool run_third_stage(void *context, size_t slot, struct error *error)
{
    return run_ordered_stage(context, 2, slot, error);
}

bool block_scan_run(struct block_scan *scan, const struct block_scan_task *task,
                    struct error *error)
{
    struct scan_state state = {.scan = scan, .task = task, .total_bytes = 1};
    for (size_t i = 0; i < task->file_count; i++)
        state.total_bytes += (double)scan->sources[i].size;
    const struct pipeline pipeline = {
        .context = &state,
        .thread_count = scan->thread_count,
        .fetch_next = fetch_next_block,
        .process = process_block,
        .ordered_stages = {task->ordered_stages[0] ? run_first_stage : nullptr,
                           task->ordered_stages[1] ? run_second_stage : nullptr,
                           task->ordered_stages[2] ? run_third_stage : nullptr},
    };
    return pipeline_run(&pipeline, error);
}
