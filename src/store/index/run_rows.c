#include "store/index/run_rows.h"

#include <stdlib.h>

#include "dedupe/dedupe.h"
#include "store/index/index_db.h"

enum {
    /* maximum line distance at which a forward scan is used instead of a seek */
    MAX_FORWARD_SCAN_LINES = 256,
    CHECKPOINT_LINES = 64,
    PROGRESS_INTERVAL = 4096, /* in rows */
};

struct run_rows {
    struct index *index;
    struct plan plan;
    struct cleaner *cleaner;
    struct record_reader *reader;
    uint32_t file;               /* input file index of the last row read */
    struct record_position last; /* start of the last row read; line 0 before the first read */
    /* Indexed by file, then by line / CHECKPOINT_LINES: the start of the record that contains the
     * first of those lines. Its `line` is 0 until a scan has passed it. */
    struct record_position **checkpoints;
    size_t file_count;
    struct cell_fill_list fills; /* of the last row read */
    struct arena arena;
};

static bool build_plan(struct run_rows *rows, const struct job *job, struct error *error)
{
    const char **encodings = mem_calloc(rows->index->inputs.count, sizeof *encodings);
    struct dict fields = {};
    for (size_t i = 0; i < rows->index->inputs.count; i++)
        encodings[i] = rows->index->inputs.items[i].encoding;
    db_check_invariant(&rows->index->db, rows->index->inputs.count == job->input_count);
    bool ok =
        index_read_field_names(rows->index, &fields, error) &&
        plan_build(&rows->plan, job, &(struct plan_hints){encodings, &fields}, nullptr, error);
    dict_free(&fields);
    free((void *)encodings);
    return ok;
}

struct run_rows *run_rows_open(const struct job *job, struct index *index, struct error *error)
{
    struct run_rows *rows = mem_calloc(1, sizeof *rows);
    rows->index = index;
    rows->reader = record_reader_new();
    rows->checkpoints = mem_calloc(index->inputs.count, sizeof(struct record_position *));
    rows->file_count = index->inputs.count;
    if (!build_plan(rows, job, error)) {
        run_rows_close(rows);
        return nullptr;
    }
    rows->cleaner = cleaner_new(&rows->plan);
    return rows;
}

void run_rows_close(struct run_rows *rows)
{
    if (!rows)
        return;
    cleaner_free(rows->cleaner);
    record_reader_free(rows->reader);
    if (rows->plan.job)
        plan_free(&rows->plan);
    for (size_t file = 0; file < rows->file_count; file++)
        free(rows->checkpoints[file]);
    free((void *)rows->checkpoints);
    cell_fill_list_free(&rows->fills);
    arena_free(&rows->arena);
    free(rows);
}

const struct row_schema *run_rows_get_schema(const struct run_rows *rows)
{
    return &rows->plan.schema;
}

const struct plan *run_rows_get_plan(const struct run_rows *rows)
{
    return &rows->plan;
}

/* Sets `*start` to the nearest known start of a record that is not after `location`. */
static bool find_scan_start(struct run_rows *rows, struct row_location location,
                            struct record_position *start, struct error *error)
{
    const struct source *source = &rows->plan.sources[location.file];
    const struct record_position *checkpoints = rows->checkpoints[location.file];
    bool can_scan_forward =
        rows->last.line && rows->file == location.file && rows->last.line <= location.line;
    *start = rows->last;
    if (can_scan_forward && location.line - rows->last.line <= MAX_FORWARD_SCAN_LINES)
        return true;
    size_t checkpoint = location.line / CHECKPOINT_LINES;
    /* The offsets in the index may refer to text decoded by another rowcall version. */
    while (source->transcoded && checkpoint && !checkpoints[checkpoint].line)
        checkpoint--;
    if (checkpoints[checkpoint].line)
        *start = checkpoints[checkpoint];
    else if (source->transcoded)
        *start = source->first;
    else if (!index_find_record_position(rows->index, location, start, error))
        return false;
    if (can_scan_forward && rows->last.line > start->line)
        *start = rows->last;
    return true;
}

static bool seek_to_row(struct run_rows *rows, struct row_location location, struct error *error)
{
    const struct index_input *input = &rows->index->inputs.items[location.file];
    if (!location.line || location.line > input->lines)
        return error_set(error, STATUS_USAGE, "%s has no line %u: its lines are 1 to %u.",
                         input->name, location.line, input->lines);
    struct record_position **checkpoints = &rows->checkpoints[location.file];
    if (!*checkpoints)
        *checkpoints = mem_calloc(input->lines / CHECKPOINT_LINES + 1, sizeof **checkpoints);
    struct record_position start;
    if (!find_scan_start(rows, location, &start, error) ||
        !record_reader_seek(rows->reader, &rows->plan.sources[location.file], start, 0, error))
        return false;
    for (uint32_t i = (start.line - 1) / CHECKPOINT_LINES + 1;
         i <= location.line / CHECKPOINT_LINES; i++) {
        if (!record_reader_skip_to_line(rows->reader, i * CHECKPOINT_LINES, error))
            return false;
        (*checkpoints)[i] = record_reader_get_position(rows->reader);
    }
    if (!record_reader_skip_to_line(rows->reader, location.line, error))
        return false;
    rows->file = location.file;
    rows->last = record_reader_get_position(rows->reader);
    return true;
}

static const struct row *read_row(struct run_rows *rows, struct row_location location,
                                  const struct row_decision *tentative_fix, struct error *error)
{
    struct cleaner *cleaner = rows->cleaner;
    struct duplicate duplicate;
    arena_reset(&rows->arena);
    if (!seek_to_row(rows, location, error) ||
        !index_read_fills(rows->index, (struct row_location){location.file, rows->last.line},
                          &rows->plan.schema, &rows->fills, error))
        return nullptr;
    cleaner->fills = rows->fills.list.items;
    cleaner->fill_count = rows->fills.list.count;
    if (!cleaner_process_next_record(cleaner, location.file, rows->reader, tentative_fix, error))
        return nullptr;
    if (!(cleaner->plan->rules->dedupe.key_count || rows->index->has_remarks ||
          cleaner->plan->rules->balance.is_enabled) ||
        cleaner->dropped_by || tentative_fix)
        return &cleaner->row;
    if (!index_read_duplicate(rows->index, cleaner->row.location, &rows->arena, &duplicate, error))
        return nullptr;
    if (duplicate.reason)
        dedupe_reject_row(cleaner, &duplicate);
    return &cleaner->row;
}

const struct row *run_rows_read(struct run_rows *rows, struct row_location location,
                                struct error *error)
{
    return read_row(rows, location, nullptr, error);
}

const struct row *run_rows_try_fix(struct run_rows *rows, struct row_location location,
                                   size_t field, const char *value, struct error *error)
{
    const struct row_decision tentative_fix = {
        .action = ROW_FIX,
        .location = location,
        .column = field == NONE ? WHOLE_ROW : rows->plan.schema.fields[field].name,
        .value = value};
    return read_row(rows, location, &tentative_fix, error);
}

bool run_rows_visit(struct run_rows *rows, const struct row_visitor *visitor,
                    const struct progress *progress, struct error *error)
{
    uint64_t row_count = 0;
    for (uint32_t file = 0; file < rows->index->inputs.count; file++) {
        uint32_t line_count = rows->index->inputs.items[file].lines;
        for (struct row_location location = {file, 1}; location.line <= line_count;
             location.line++) {
            if (visitor->should_read && !visitor->should_read(visitor->context, location))
                continue;
            double fraction =
                (file + (double)location.line / line_count) / (double)rows->index->inputs.count;
            const struct row *row = run_rows_read(rows, location, error);
            if (!row || (row_count++ % PROGRESS_INTERVAL == 0 &&
                         !progress_report(progress, visitor->stage, fraction, error)))
                return false;
            if (!rows->cleaner->is_header)
                visitor->visit(visitor->context, &rows->plan.schema, row);
            /* The reader is now at the next record, so the next read need not skip this one. */
            rows->last = record_reader_get_position(rows->reader);
            location.line = rows->last.line - 1;
        }
    }
    return true;
}
