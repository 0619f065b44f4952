#include "state/run_index.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/stats/reject_log.h"
#include "state/receipt_chain.h"
#include "store/workspace/commit.h"

bool run_index_restore(struct workspace *workspace, const struct journal_run *record)
{
    struct arena arena = {};
    const char *directory = run_job_get_directory(workspace, record, &arena);
    struct error ignored;
    bool is_missing =
        !record->pruned && !file_exists(arena_format_text(&arena, "%s/index.db", directory));
    struct run *run = is_missing && access(directory, W_OK) == 0
                          ? run_open(workspace, record->number, &ignored)
                          : nullptr;
    bool ok = !is_missing || run != nullptr;
    run_close(run);
    arena_free(&arena);
    return ok;
}

/* Repeats the pass of `run` in `scratch_directory`, and writes the index to `path`. */
static bool build_index(struct run *run, const char *scratch_directory, const char *path,
                        struct error *error)
{
    struct job job = run->job;
    for (size_t i = 0; i < job.input_count; i++)
        if (!receipt_check_file(job.inputs[i].path, job.inputs[i].sha256, error))
            return false;
    job_redirect_caches(&job, arena_format_text(&run->arena, "%s/", scratch_directory),
                        &run->arena);
    job.scratch_directory = scratch_directory;
    struct pass_stats stats = {};
    struct reject_log *reject_log = nullptr;
    bool ok = pass_run(
        &job, &(struct pass_sink){.directory = scratch_directory, .reject_log = &reject_log},
        &stats, error);
    if (ok && strcmp(stats.file_sha256[FATE_CLEAN], run->record->clean_sha256) != 0)
        ok = error_set(error, STATUS_FAILED,
                       "its input now gives other clean rows than under rowcall %s. Copy index.db"
                       " from a backup into %s.",
                       run->report->version, run->directory);
    ok = ok && index_write(path, &stats, reject_log, error);
    reject_log_free(reject_log);
    pass_stats_free(&stats);
    return ok;
}

static bool is_checksum_in_receipt(struct run *run, const char *sha256)
{
    struct receipt_chain chain;
    struct error ignored; /* verify reports an invalid receipt chain */
    bool is_listed = false;
    receipt_chain_read(&chain, run->workspace, &ignored);
    for (size_t i = 0; i < chain.bodies.count; i++) {
        const cJSON *body = chain.bodies.items[i];
        is_listed |= json_get_count(body, "run") == (uint64_t)run->record->number &&
                     strcmp(json_get_text(json_get_member(body, "files"), "index.db"), sha256) == 0;
    }
    receipt_chain_free(&chain);
    return is_listed;
}

/* Moves the index at `source`, in `scratch_directory`, to `target` in the run directory. */
static bool install_index(struct run *run, const char *scratch_directory, const char *source,
                          const char *target, struct error *error)
{
    const char *staged =
        arena_format_text(&run->arena, "%s/" REBUILT_INDEX_CHECKSUM, scratch_directory);
    const char *checksum_path =
        arena_format_text(&run->arena, "%s/" REBUILT_INDEX_CHECKSUM, run->directory);
    char sha256[SHA256_HEX_SIZE];
    if (!file_sync(source, error) || !digest_hash_file(source, sha256, error))
        return false;
    bool ok = is_checksum_in_receipt(run, sha256)
                  ? file_remove_tree(checksum_path, error)
                  : file_save(staged, str_from_cstr(sha256), error) &&
                        (rename(staged, checksum_path) == 0 ||
                         error_errno(error, "cannot create %s", checksum_path));
    return ok && (rename(source, target) == 0 || error_errno(error, "cannot create %s", target)) &&
           file_sync(run->directory, error);
}

static struct index *rebuild_index_in_workspace(struct run *run, const char *target,
                                                struct error *error)
{
    struct commit *commit = commit_begin_dry_run(run->workspace, error);
    if (!commit)
        return nullptr;
    const char *directory = commit_get_scratch_directory(commit);
    const char *source = arena_format_text(&run->arena, "%s/index.db", directory);
    bool ok = build_index(run, directory, source, error) &&
              install_index(run, directory, source, target, error);
    commit_free(commit);
    return ok ? index_open(target, error) : nullptr;
}

/* Rebuilds the index of `run` in a temporary directory, and opens the index. The handle remains
 * valid after the file is unlinked. */
static struct index *rebuild_temporary_index(struct run *run, struct error *error)
{
    char *directory = file_make_temp_directory(error);
    if (!directory)
        return nullptr;
    const char *path = arena_format_text(&run->arena, "%s/index.db", directory);
    struct index *index =
        build_index(run, directory, path, error) ? index_open(path, error) : nullptr;
    struct error ignored;
    file_remove_tree(directory, &ignored);
    free(directory);
    return index;
}

struct index *run_index_open(struct run *run, struct error *error)
{
    /* A duplicate across deliveries is located through the other run's index. Stopping at the
     * first failure keeps the recursion linear in the number of runs. */
    for (size_t i = 0; i < run->sources.across.count; i++)
        if (!run_index_restore(run->workspace,
                               &run->history.runs[run->sources.across.items[i] - 1]))
            break;
    const char *path = arena_format_text(&run->arena, "%s/index.db", run->directory);
    if (file_exists(path))
        return index_open(path, error);
    struct index *index = access(run->directory, W_OK) == 0
                              ? rebuild_index_in_workspace(run, path, error)
                              : rebuild_temporary_index(run, error);
    if (!index)
        error_prefix(error, "The index of run %" PRId64 " is lost, and cannot be rebuilt",
                     run->record->number);
    return index;
}
