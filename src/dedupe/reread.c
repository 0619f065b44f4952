#include "dedupe/reread.h"

#include <stdlib.h>

struct rereader {
    struct job job;
    struct plan plan;
    struct block_scan scan;
    struct cleaner *cleaner;
    struct row_location previous_location; /* line 0 before the first read */
    struct arena arena;
};

bool rereader_open(struct rereader **rereader, const struct job *parent_job,
                   const struct job *inputs_job, const struct rules *rules, struct error *error)
{
    struct rereader *opened = mem_calloc(1, sizeof *opened);
    opened->job = *inputs_job;
    opened->job.rules = rules;
    opened->job.scratch_directory = parent_job->scratch_directory;
    opened->job.threads = parent_job->threads;
    if (opened->job.scratch_directory)
        job_redirect_caches(
            &opened->job,
            arena_format_text(&opened->arena, "%s/reread-", opened->job.scratch_directory),
            &opened->arena);
    if (!plan_build(&opened->plan, &opened->job, nullptr, &opened->scan, error)) {
        rereader_close(opened);
        *rereader = nullptr;
        return error->status == STATUS_REFUSED;
    }
    opened->cleaner = cleaner_new(&opened->plan);
    *rereader = opened;
    return true;
}

bool rereader_open_with_current_rules(const struct job *job, const struct earlier_delivery *earlier,
                                      const struct job *inputs_job, struct rereader **rereader,
                                      struct error *error)
{
    *rereader = nullptr;
    return earlier->sheet_changed || rereader_open(rereader, job, inputs_job, job->rules, error);
}

void rereader_close(struct rereader *rereader)
{
    if (!rereader)
        return;
    cleaner_free(rereader->cleaner);
    block_scan_free(&rereader->scan);
    plan_free(&rereader->plan);
    arena_free(&rereader->arena);
    free(rereader);
}

const struct row_schema *rereader_get_schema(const struct rereader *rereader)
{
    return &rereader->plan.schema;
}

const struct plan *rereader_get_plan(const struct rereader *rereader)
{
    return &rereader->plan;
}

struct block_scan *rereader_get_scan(struct rereader *rereader)
{
    return &rereader->scan;
}

bool rereader_read_row(struct rereader *rereader, struct row_location location,
                       const struct row **row, struct error *error)
{
    struct record_reader *reader = rereader->scan.readers[0];
    const struct source *source = &rereader->plan.sources[location.file];
    struct row_location previous = rereader->previous_location;
    bool is_ahead =
        previous.line && previous.file == location.file && previous.line < location.line;
    rereader->previous_location = location;
    *row = nullptr;
    if ((!is_ahead && !record_reader_seek(reader, source, source->first, 0, error)) ||
        !record_reader_skip_to_line(reader, location.line, error))
        return false;
    if (record_reader_get_position(reader).offset >= source->size ||
        record_reader_get_position(reader).line != location.line)
        return true;
    if (!cleaner_process_next_record(rereader->cleaner, location.file, reader, nullptr, error))
        return false;
    if (rereader->cleaner->row.has_values)
        *row = &rereader->cleaner->row;
    return true;
}
