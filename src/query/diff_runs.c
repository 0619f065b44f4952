#include "query/diff_runs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "report/diff/diff.h"
#include "state/output_path.h"
#include "state/run.h"

struct run_pair {
    struct workspace *workspace;
    /* The `from` run (null if nothing was published) and the `to` run. */
    const struct journal_run *runs[2];
    struct report *reports[2];
    struct arena arena;
};

static bool select_runs(struct run_pair *pair, const struct diff_runs_request *request,
                        struct error *error)
{
    struct history history;
    if (!journal_read_history(pair->workspace->journal, &pair->arena, &history, error) ||
        !workspace_wait_for_commit(pair->workspace, error))
        return false;
    const struct journal_run *to = run_find_record(&history, request->to, error);
    if (!to)
        return false;
    if (to->held)
        return error_set(error, STATUS_REFUSED,
                         "Run %" PRId64
                         " is held, so it moved no rows. See why with rowcall review "
                         "--run %" PRId64 ".",
                         to->number, to->number);
    pair->runs[1] = to;
    for (int64_t number = request->from ? request->from : to->supersedes; number;) {
        const struct journal_run *from = run_find_record(&history, number, error);
        if (!from)
            return false;
        pair->runs[0] = from->held ? nullptr : from;
        number = from->held ? from->supersedes : 0;
    }
    return true;
}

static bool load_diff_input(struct run_pair *pair, size_t index, struct diff_input *input,
                            struct error *error)
{
    const struct journal_run *run = pair->runs[index];
    if (!run)
        return true;
    pair->reports[index] = run_load_report(pair->workspace, run, error);
    input->path = run_job_get_clean_path(pair->workspace, run, &pair->arena);
    input->sha256 = run->clean_sha256;
    input->report = pair->reports[index];
    return input->report;
}

/* Moves both output files from `source_directory` to `target_directory`. The old released.csv is
 * removed first, so that a crash never leaves one old and one new file. */
static bool move_output_files(const char *source_directory, const char *target_directory,
                              struct arena *arena, struct error *error)
{
    static const char *const names[] = {"withdrawn.csv", "released.csv"};
    remove(arena_format_text(arena, "%s/%s", target_directory, names[1]));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = arena_format_text(arena, "%s/%s", target_directory, names[i]);
        if (rename(arena_format_text(arena, "%s/%s", source_directory, names[i]), path) != 0)
            return error_errno(error, "cannot write %s", path);
    }
    return file_sync(target_directory, error);
}

static cJSON *write_diff_to_directory(struct run_pair *pair, struct diff_request *file_request,
                                      const char *output_directory, struct error *error)
{
    struct str requested_path = path_trim_trailing_slashes(output_directory);
    char *directory = output_path_resolve(pair->workspace,
                                          arena_copy_str(&pair->arena, requested_path).ptr, error);
    if (!directory)
        return nullptr;
    file_request->directory =
        arena_format_text(&pair->arena, "%s/.rowcall-diff-%ld", directory, (long)getpid());
    bool ready = file_make_directory(directory, error) &&
                 file_remove_tree(file_request->directory, error) &&
                 file_make_directory(file_request->directory, error);
    cJSON *diff = ready ? diff_files(file_request, error) : nullptr;
    if (diff && !move_output_files(file_request->directory, directory, &pair->arena, error)) {
        cJSON_Delete(diff);
        diff = nullptr;
    }
    struct error ignored;
    file_remove_tree(file_request->directory, &ignored);
    free(directory);
    return diff;
}

static void add_run_metadata(cJSON *diff, const struct run_pair *pair)
{
    const struct journal_run *from = pair->runs[0];
    const struct journal_run *to = pair->runs[1];
    json_add_id(diff, "from", from ? from->number : 0);
    json_add_count(diff, "to", (uint64_t)to->number);
    cJSON_AddBoolToObject(diff, "same_delivery", !from || from->delivery == to->delivery);
    json_add_cstr(diff, "stake", to->stake_column);
}

cJSON *diff_runs_compare(struct workspace *workspace, const struct diff_runs_request *request,
                         struct error *error)
{
    struct run_pair pair = {.workspace = workspace};
    struct diff_request file_request = {.progress = request->progress};
    cJSON *diff = nullptr;
    if (select_runs(&pair, request, error) &&
        load_diff_input(&pair, 0, &file_request.before, error) &&
        load_diff_input(&pair, 1, &file_request.after, error))
        diff = request->output_directory
                   ? write_diff_to_directory(&pair, &file_request, request->output_directory, error)
                   : diff_files(&file_request, error);
    if (diff)
        add_run_metadata(diff, &pair);
    report_free(pair.reports[0]);
    report_free(pair.reports[1]);
    arena_free(&pair.arena);
    return diff;
}
