/* block_scan.h - processes sources block by block on several threads.
 *
 * The first scan of a source partitions the source into blocks; later scans reuse the blocks. A
 * global line is a line number in the concatenation of all sources. */
#ifndef ROWCALL_ENGINE_BLOCK_SCAN_H
#define ROWCALL_ENGINE_BLOCK_SCAN_H

#include "base/pipeline.h"
#include "engine/job.h"
#include "input/record_reader.h"

struct block {
    size_t number;
    uint32_t file;
    uint32_t base; /* global line = base + line number in this file */
    struct record_position start;
    struct record_position end;
};

struct record_reference {
    uint32_t file;
    struct record_position start;
};

struct block_scan {
    const struct job *job;
    const struct source *sources;
    size_t thread_count;
    LIST(struct block) blocks;
    /* Indexed by source, plus one final entry. An entry is set once the previous source is
     * partitioned. */
    uint32_t *bases;
    size_t partitioned_file_count; /* Number of sources that are completely partitioned. */
    struct record_reader *readers[PIPELINE_THREADS_MAX];
    struct published_blocks *published_blocks; /* optional; see dedupe/published_blocks.h */
};

struct block_scan_task {
    const char *stage; /* label for progress reports */
    size_t file_count; /* the first `file_count` sources are scanned */
    void *context;
    /* Optional. Returning false skips `block`. */
    bool (*should_process)(void *context, const struct block *block);
    /* Processes `block`; `reader` is positioned at `block->start`. See pipeline.h for slots and
     * ordered stages. */
    bool (*process)(void *context, size_t worker, size_t slot, const struct block *block,
                    struct record_reader *reader, struct error *error);
    bool (*ordered_stages[PIPELINE_STAGES_MAX])(void *context, size_t slot, struct error *error);
};

/* Returns the number of threads that `job` may use. */
size_t job_get_thread_count(const struct job *job);

void block_scan_init(struct block_scan *scan, const struct job *job, const struct source *sources,
                     size_t count);
/* Replaces the blocks of the job's inputs in `scan` with one block for each of the `count`
 * `records`, which are in input order. `line_offsets` contains the number of lines before each
 * input, then their total. */
void block_scan_select_records(struct block_scan *scan, const struct record_reference *records,
                               size_t count, const size_t *line_offsets);
/* Runs `task` on every block of `scan` in input order. Returns false and sets `error` if a callback
 * fails or the job is cancelled. */
bool block_scan_run(struct block_scan *scan, const struct block_scan_task *task,
                    struct error *error);
/* Frees the members of `scan`, which may be zero-initialized. */
void block_scan_free(struct block_scan *scan);

/* Converts `global_line` to a file and line, given the `bases` of `file_count` files. */
struct row_location global_line_to_location(const uint32_t *bases, size_t file_count,
                                            uint32_t global_line);

static inline bool block_has_more_records(const struct block *block,
                                          const struct record_reader *reader)
{
    return record_reader_get_position(reader).offset < block->end.offset;
}

/* Reads the next `record` from `reader`. The end of input sets `error`, because the block
 * boundaries guarantee another record. */
static inline bool block_scan_read_record(struct record_reader *reader, struct record *record,
                                          struct error *error)
{
    enum read_result result = record_reader_read_next(reader, record, error);
    if (result == READ_END)
        error_set(error, STATUS_FAILED,
                  "a stored file is shorter than it was. Run rowcall verify to see which.");
    return result == READ_RECORD;
}

#endif
