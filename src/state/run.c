#include "state/run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "report/report.h"
#include "report/report_json.h"
#include "state/run_index.h"
#include "state/sheet_rows.h"

const struct journal_run *run_find_record(const struct history *history, int64_t number,
                                          struct error *error)
{
    if (!history->run_count) {
        error_set(error, STATUS_USAGE, "The workspace has no runs yet. Start with rowcall clean.");
        return nullptr;
    }
    if (number < 0 || number > (int64_t)history->run_count) {
        error_set(error, STATUS_USAGE,
                  "There is no run %" PRId64 ": the last is %zu. rowcall log lists them.", number,
                  history->run_count);
        return nullptr;
    }
    const struct journal_run *record =
        number ? &history->runs[number - 1]
               : history->deliveries[history->delivery_count - 1].current;
    if (!record->pruned)
        return record;
    error_set(error, STATUS_USAGE,
              "Run %" PRId64 " has been pruned, and only its receipt is left. rowcall status lists"
              " the deliveries that are kept.",
              record->number);
    return nullptr;
}

struct report *run_load_report(struct workspace *workspace, const struct journal_run *record,
                               struct error *error)
{
    struct arena arena = {};
    struct report *report =
        record->staged_directory || workspace_wait_for_commit(workspace, error)
            ? report_load(run_job_get_directory(workspace, record, &arena), error)
            : nullptr;
    /* The stored path is replaced, because the workspace may have moved or the working directory
     * may differ. */
    if (report)
        report->metadata.directory =
            arena_format_text(&report->arena, "%s/%s", workspace->path, record->directory);
    arena_free(&arena);
    return report;
}

static bool load_report_and_rules(struct run *run, struct error *error)
{
    run->directory = run_job_get_directory(run->workspace, run->record, &run->arena);
    run->report = run_load_report(run->workspace, run->record, error);
    if (!run->report ||
        !bundle_read_copy(&run->bundle, arena_format_text(&run->arena, "%s/rules", run->directory),
                          error))
        return false;
    run->rules = rules_compile(&run->bundle, error);
    return run->rules != nullptr;
}

static bool build_job(struct run *run, bool opens_comparison_runs, struct error *error)
{
    struct workspace *workspace = run->workspace;
    struct job *job = &run->job;
    if (!journal_read_run_sources(workspace->journal, run->record->number, &run->arena,
                                  &run->sources, error))
        return false;
    if (!opens_comparison_runs &&
        file_exists(arena_format_text(&run->arena, "%s/index.db", run->directory)))
        run->sources.across.count = 0;
    job->rules = run->rules;
    run_job_set_inputs(job, workspace, &run->sources, &run->arena);
    int64_t superseded = run->record->supersedes;
    const struct comparison_request request = {
        .workspace = workspace,
        .history = &run->history,
        .bundle = &run->bundle,
        .runs = run->sources.across,
        .decisions = run->sources.decisions,
        .superseded = superseded ? &run->history.runs[superseded - 1] : nullptr,
    };
    return run_job_set_comparison_runs(job, &run->comparison_runs, &request, &run->arena, error) &&
           run_job_set_expectations(job, run->record->expected_totals, &run->arena, error) &&
           run_job_set_answers(job, workspace, run->sources.decisions, &run->arena, error) &&
           run_job_set_decisions(job, workspace, run->sources.decisions, &run->arena,
                                 &run->row_decisions, nullptr, error);
}

static struct run *open_run(struct workspace *workspace, const struct history *history,
                            int64_t number, bool opens_comparison_runs, struct error *error)
{
    struct run *run = mem_calloc(1, sizeof *run);
    run->workspace = workspace;
    run->is_explicit = number != 0;
    if (history)
        run->history = *history;
    if (history || journal_read_history(workspace->journal, &run->arena, &run->history, error))
        run->record = run_find_record(&run->history, number, error);
    if (run->record && load_report_and_rules(run, error) &&
        build_job(run, opens_comparison_runs, error))
        run->index = run_index_open(run, error);
    if (run->record && run->index) {
        run->delivery = &run->history.deliveries[run->record->delivery - 1];
        return run;
    }
    run_close(run);
    return nullptr;
}

struct run *run_open(struct workspace *workspace, int64_t number, struct error *error)
{
    return open_run(workspace, nullptr, number, true, error);
}

struct run *run_open_for_rows(struct workspace *workspace, const struct history *history,
                              int64_t number, struct error *error)
{
    return open_run(workspace, history, number, false, error);
}

void run_close(struct run *run)
{
    if (!run)
        return;
    LIST_EACH(other, run->other_runs)
        run_close(*other);
    free((void *)run->other_runs.items);
    repair_finder_free(run->repair_finder);
    run_rows_close(run->rows);
    index_close(run->index);
    rules_free(run->rules);
    run_job_close_comparison_runs(&run->comparison_runs);
    bundle_free(&run->bundle);
    report_free(run->report);
    free(run->row_decisions.items);
    arena_free(&run->arena);
    free(run);
}

struct run_rows *run_get_rows(struct run *run, struct error *error)
{
    if (!run->rows)
        run->rows = run_rows_open(&run->job, run->index, error);
    return run->rows;
}

bool run_find_repairs(struct run *run, struct row_location location, struct arena *arena,
                      struct row_repairs *repairs, struct error *error)
{
    if (!run_get_rows(run, error))
        return false;
    if (!run->repair_finder)
        run->repair_finder =
            repair_finder_new(run->rows, run->index, run->record->rows[FATE_CLEAN]);
    return repair_find_candidates(run->repair_finder, location, arena, repairs, error);
}

/* Returns the index of the input of `job` whose name equals `name` or is a path suffix of `name`,
 * or NONE. */
static size_t find_input_index(const struct job *job, struct str name)
{
    size_t match = NONE;
    for (size_t i = 0; i < job->input_count; i++) {
        struct str input_name = str_from_cstr(job->inputs[i].name);
        if (str_equal(name, input_name))
            return i;
        if (str_ends_with(name, input_name) && name.ptr[name.len - input_name.len - 1] == '/')
            match = i;
    }
    return match;
}

bool run_parse_location(const struct run *run, const char *text, struct row_location *location,
                        struct error *error)
{
    const struct job *job = &run->job;
    const char *colon = strrchr(text, ':');
    const char *position = colon ? colon + 1 : text;
    const char *sheet_end = strrchr(position, '!');
    uint64_t line = 0;
    if (!str_to_uint(str_from_cstr(sheet_end ? sheet_end + 1 : position), &line) || !line)
        return error_set(error, STATUS_USAGE,
                         "\"%s\" is not a line. Give its number from 1, such as 7 or %s:7.", text,
                         job->inputs[0].name);
    if (!colon && job->input_count > 1)
        return error_set(error, STATUS_USAGE,
                         "Run %" PRId64 " has %zu files. Say which one is meant, such as %s:%s.",
                         run->record->number, job->input_count, job->inputs[0].name, text);
    size_t file = colon ? find_input_index(job, (struct str){text, (size_t)(colon - text)}) : 0;
    if (file == NONE)
        return error_set(error, STATUS_USAGE,
                         "Run %" PRId64 " has no file \"%.*s\". Name one of its own, such as %s.",
                         run->record->number, (int)(colon - text), text, job->inputs[0].name);
    if (sheet_end &&
        !sheet_rows_find_line(run, file, (struct str){position, (size_t)(sheet_end - position)},
                              line, &line, error))
        return false;
    size_t count = 0;
    uint32_t line_count = index_get_inputs(run->index, &count)[file].lines;
    if (line > line_count)
        return error_set(error, STATUS_USAGE,
                         "%s has no line %" PRIu64 ": its last is line %" PRIu32 ".",
                         job->inputs[file].name, line, line_count);
    *location = (struct row_location){(uint32_t)file, (uint32_t)line};
    return true;
}

void run_describe_location(struct buf *out, const struct run *run, struct row_location location)
{
    if (run->job.input_count > 1)
        buf_printf(out, "%s ", run->job.inputs[location.file].name);
    buf_printf(out, "line %" PRIu32, location.line);
    sheet_rows_describe_location(out, run, location);
}
