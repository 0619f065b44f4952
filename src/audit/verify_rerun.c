/* verify_rerun.c - checks a run's outputs against a new pass over its inputs. */
#include "audit/verify_internal.h"

#include <stdlib.h>

#include "base/file.h"
#include "engine/output/csv_files.h"
#include "report/diff/diff.h"
#include "state/run.h"

/* State for recomputing one run in a temporary directory. */
struct rerun_context {
    struct verification *check;
    const cJSON *body;
    struct run *run;
    const char *directory;
    bool differs; /* the failure is a checksum mismatch, not an I/O error */
};

/* Compares `sha256` with the receipt's checksum of `stem`.csv. A file that the run lacks, such
 * as a held run's clean.csv, is skipped. */
static bool compare_checksum(struct rerun_context *rerun, const char *stem, const char *sha256,
                             struct error *error)
{
    const char *name = arena_format_text(&rerun->run->arena, "%s.csv", stem);
    const char *recorded = json_get_text(json_get_member(rerun->body, "files"), name);
    if (!*recorded || strcmp(recorded, sha256) == 0)
        return true;
    rerun->differs = true;
    return error_set(error, STATUS_FAILED,
                     "%s/%s cannot be reproduced from the run's inputs, rules and decisions.",
                     rerun->run->directory, name);
}

static bool recompute_fate_files(struct rerun_context *rerun, struct error *error)
{
    struct arena *arena = &rerun->run->arena;
    struct job job = rerun->run->job;
    job_redirect_caches(&job, arena_format_text(arena, "%s/", rerun->directory), arena);
    job.scratch_directory = rerun->directory;
    job.progress = rerun->check->request->progress;
    struct pass_stats stats = {};
    bool ok = pass_run(&job, &(struct pass_sink){.directory = rerun->directory}, &stats, error) &&
              csv_files_hash_rejects(rerun->directory, &stats, error);
    for (enum fate fate = 0; ok && fate < ROW_FATE_COUNT; fate++)
        ok = compare_checksum(rerun, fate_get_name(fate), stats.file_sha256[fate], error);
    pass_stats_free(&stats);
    return ok;
}

static bool recompute_diff_files(struct rerun_context *rerun, struct error *error)
{
    static const char *const diff_names[] = {"released", "withdrawn"};
    struct run *run = rerun->run;
    if (!run->record->supersedes ||
        !json_get_member(json_get_member(rerun->body, "files"), "released.csv"))
        return true;
    const struct journal_run *superseded = &run->history.runs[run->record->supersedes - 1];
    struct diff_request request = {
        .before.path = superseded->held
                           ? nullptr
                           : run_job_get_clean_path(run->workspace, superseded, &run->arena),
        .after.path = arena_format_text(&run->arena, "%s/clean.csv", rerun->directory),
        .directory = rerun->directory,
    };
    cJSON *moved = diff_files(&request, error);
    bool ok = moved;
    cJSON_Delete(moved);
    for (size_t i = 0; ok && i < COUNT_OF(diff_names); i++) {
        char sha256[SHA256_HEX_SIZE];
        ok = digest_hash_file(
                 arena_format_text(&run->arena, "%s/%s.csv", rerun->directory, diff_names[i]),
                 sha256, error) &&
             compare_checksum(rerun, diff_names[i], sha256, error);
    }
    return ok;
}

/* Recomputes `rerun->run` in a scratch directory outside the workspace, to which an auditor may not
 * have write access. */
static bool recompute_run(struct rerun_context *rerun, struct error *error)
{
    char *directory = file_make_temp_directory(error);
    rerun->directory = directory;
    bool ok = directory && recompute_fate_files(rerun, error) && recompute_diff_files(rerun, error);
    struct error cleanup_error;
    if (directory && !file_remove_tree(directory, ok ? error : &cleanup_error))
        ok = false;
    free(directory);
    return ok;
}

/* Adds a caveat, and returns true, if another version of rowcall produced `rerun->run` and either
 * `rerun->differs` is true or `error->status` is not STATUS_FAILED. verify_files has already
 * checked the stored files. */
static bool add_version_caveat(const struct rerun_context *rerun, const struct error *error)
{
    const char *version = json_get_text(rerun->body, "version");
    if (strcmp(version, PACKAGE_VERSION) == 0 ||
        (!rerun->differs && error->status == STATUS_FAILED))
        return false;
    char *message = mem_format_text(
        "was made by rowcall %s, and rowcall " PACKAGE_VERSION
        " gives another result. Its files match their receipt; the changelog lists the "
        "changed results%s%s",
        version, rerun->differs ? "" : ". Now: ", rerun->differs ? "" : error->message);
    verify_add_caveat(rerun->check, rerun->body, "", message, nullptr);
    free(message);
    return true;
}

bool verify_rerun(struct verification *verification, struct error *error)
{
    uint64_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < verification->runs.count; i++) {
        struct rerun_context rerun = {.check = verification, .body = verification->runs.items[i]};
        int64_t number = (int64_t)i + 1;
        if (receipt_chain_is_pruned(&verification->chain, rerun.body) ||
            verify_get_run_role(verification, i) != PACK_COVERED ||
            (verification->request->run && verification->request->run != number))
            continue;
        rerun.run = run_open(verification->chain.workspace, number, error);
        ok = rerun.run;
        if (ok && rerun.run->comparison_runs.omits_pruned_run) {
            verify_add_caveat(
                verification, rerun.body, "",
                "cannot be recomputed: it was compared with a delivery that has been pruned",
                nullptr);
        } else if (ok) {
            ok = recompute_run(&rerun, error);
            count += ok;
        }
        ok = ok || add_version_caveat(&rerun, error);
        run_close(rerun.run);
    }
    json_add_count(verification->result, "rerun", count);
    return ok;
}
