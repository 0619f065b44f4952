#include "store/workspace/commit.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pipeline.h"
#include "store/journal/checkpoint.h"
#include "store/workspace/paths.h"
#include "store/workspace/staging.h"

#define CACHE_PREFIX "cache-"

struct commit {
    struct workspace *workspace;
    int64_t id;
    const char *directory;
    /* holds the flock that protects a dry run's directory from cleanup; otherwise -1 */
    int dry_run_fd;
    bool owns_lock; /* commit_free releases the lock */
    /* the journal may contain the commit, so only staging_recover may remove `directory` */
    bool in_journal;
    commit_step_list steps;
    LIST(const char *) unsynced;
    LIST(struct receipt_link) receipts;
    struct receipt_link head;
    const char *checkpoint_path; /* path of the staged checkpoint, in `directory` */
    struct progress progress;
    struct arena arena;
};

static struct commit *commit_new(struct workspace *workspace)
{
    struct commit *commit = mem_calloc(1, sizeof *commit);
    commit->workspace = workspace;
    commit->dry_run_fd = -1;
    return commit;
}

static const char *add_step(struct commit *commit, enum commit_action action, const char *source,
                            const char *target, const char *expected_sha256);

static const char *format_checkpoint_name(struct commit *commit, int64_t commit_id)
{
    return arena_format_text(&commit->arena, CHECKPOINT_PREFIX "%" PRId64, commit_id);
}

static bool start_commit(struct commit *commit, const struct progress *progress,
                         struct error *error)
{
    struct workspace *workspace = commit->workspace;
    commit->owns_lock = workspace->lock_fd < 0;
    if (!workspace_lock(workspace, progress, error) ||
        !workspace_create_directories(workspace, error) ||
        !checkpoint_check_journal(workspace, error) || !staging_recover(workspace, error) ||
        !journal_get_last_commit(workspace->journal, &commit->id, error) ||
        !journal_get_last_receipt(workspace->journal, &commit->head, error))
        return false;
    commit->directory =
        arena_format_text(&commit->arena, "%s/staging/%" PRId64, workspace->path, ++commit->id);
    commit->progress = *progress;
    /* The checkpoint is moved first, so that no run or receipt is newer than the checkpoint. */
    commit->checkpoint_path = add_step(commit, COMMIT_MOVE, "checkpoint",
                                       format_checkpoint_name(commit, commit->id), nullptr);
    commit_stage_removal(commit, format_checkpoint_name(commit, commit->id - 1));
    return file_remove_tree(commit->directory, error) &&
           file_make_directory(commit->directory, error);
}

struct commit *commit_begin(struct workspace *workspace, const struct progress *progress,
                            struct error *error)
{
    struct commit *commit = commit_new(workspace);
    if (start_commit(commit, progress, error))
        return commit;
    commit_free(commit);
    return nullptr;
}

static bool start_dry_run(struct commit *commit, struct error *error)
{
    /* An account with read-only access uses a temporary directory. */
    if (access(commit->workspace->path, W_OK) != 0) {
        char *directory = file_make_temp_directory(error);
        commit->directory = arena_strdup_or_null(&commit->arena, directory);
        free(directory);
        return commit->directory != nullptr;
    }
    if (!workspace_create_directories(commit->workspace, error))
        return false;
    /* Another command may remove the directory before the flock is acquired, so retry. */
    for (int attempt = 0;; attempt++) {
        commit->directory = arena_format_text(&commit->arena, "%s/staging/trial-%ld-%d",
                                              commit->workspace->path, (long)gettid(), attempt);
        if (file_exists(commit->directory))
            continue;
        if (!file_make_directory(commit->directory, error) && errno != ENOENT)
            return false;
        commit->dry_run_fd = open(commit->directory, O_RDONLY | O_CLOEXEC);
        if (commit->dry_run_fd < 0 && (errno != ENOENT || attempt > 100))
            return error_errno(error, "cannot open %s", commit->directory);
        if (commit->dry_run_fd < 0)
            continue;
        flock(commit->dry_run_fd, LOCK_EX);
        if (file_exists(commit->directory))
            return true;
        close(commit->dry_run_fd);
    }
}

struct commit *commit_begin_dry_run(struct workspace *workspace, struct error *error)
{
    struct commit *commit = commit_new(workspace);
    if (start_dry_run(commit, error))
        return commit;
    commit_free(commit);
    return nullptr;
}

void commit_free(struct commit *commit)
{
    if (!commit)
        return;
    struct error ignored; /* the next command removes any remaining files */
    if (commit->directory && !commit->in_journal)
        file_remove_tree(commit->directory, &ignored);
    if (commit->dry_run_fd >= 0)
        close(commit->dry_run_fd);
    if (commit->owns_lock)
        workspace_unlock(commit->workspace);
    free(commit->steps.items);
    free(commit->unsynced.items);
    free(commit->receipts.items);
    arena_free(&commit->arena);
    free(commit);
}

const char *commit_get_scratch_directory(const struct commit *commit)
{
    return commit->directory;
}

const char *commit_make_cache_prefix(struct commit *commit)
{
    return arena_format_text(&commit->arena, "%s/" CACHE_PREFIX, commit->directory);
}

static void move_cache_files(struct commit *commit)
{
    DIR *directory = opendir(commit->directory);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (str_starts_with(str_from_cstr(entry->d_name), STR(CACHE_PREFIX)))
            rename(arena_format_text(&commit->arena, "%s/%s", commit->directory, entry->d_name),
                   arena_format_text(&commit->arena, "%s/cache/%s", commit->workspace->path,
                                     entry->d_name + strlen(CACHE_PREFIX)));
    closedir(directory);
}

/* Appends a step to `commit` and returns the path of `source` in the staging directory. A null
 * `source` selects a generated name. */
static const char *add_step(struct commit *commit, enum commit_action action, const char *source,
                            const char *target, const char *expected_sha256)
{
    struct arena *arena = &commit->arena;
    source = source ? arena_strdup(arena, source)
                    : arena_format_text(arena, "step-%zu", commit->steps.count);
    *LIST_ADD(commit->steps) = (struct commit_step){action, source, arena_strdup(arena, target),
                                                    arena_strdup_or_null(arena, expected_sha256)};
    return arena_format_text(arena, "%s/%s", commit->directory, source);
}

const char *commit_stage_file(struct commit *commit, const char *name)
{
    const char *path = add_step(commit, COMMIT_MOVE, nullptr, name, nullptr);
    *LIST_ADD(commit->unsynced) = path;
    return path;
}

bool commit_discard_last_file(struct commit *commit, struct error *error)
{
    commit->steps.count--;
    return file_remove_tree(commit->unsynced.items[--commit->unsynced.count], error);
}

void commit_stage_existing_file(struct commit *commit, const char *path, const char *name)
{
    *LIST_ADD(commit->unsynced) = add_step(commit, COMMIT_MOVE, path_basename(path), name, nullptr);
}

/* Fails unless the current account can replace `path`. Must be called before the commit point,
 * because a later failure cannot be rolled back. */
static bool check_file_replaceable(const char *path, struct error *error)
{
    if (file_exists(path) && access(path, W_OK) != 0)
        return error_errno(error, "cannot change %s", path);
    char *directory = path_dirname(path);
    while (!file_exists(directory) && strcmp(directory, ".") != 0) {
        char *parent = path_dirname(directory);
        free(directory);
        directory = parent;
    }
    struct stat directory_info;
    struct stat file;
    bool ok =
        (access(directory, W_OK | X_OK) == 0 && stat(directory, &directory_info) == 0) ||
        error_errno(error, "cannot write %s into the directory %s", path_basename(path), directory);
    free(directory);
    if (!ok || stat(path, &file) != 0)
        return ok;
    uid_t user_id = geteuid();
    if (!S_ISREG(file.st_mode))
        return error_set(error, STATUS_USAGE, "%s is not a plain file. Name one that is.", path);
    if (directory_info.st_mode & S_ISVTX && user_id && user_id != file.st_uid &&
        user_id != directory_info.st_uid)
        return error_set(error, STATUS_FAILED,
                         "Only its owner may replace %s in that directory. Ask the owner to do so, "
                         "or move the file to a directory that the team shares.",
                         path);
    return true;
}

const char *commit_stage_external_file(struct commit *commit, const char *path,
                                       const char *expected_sha256, struct error *error)
{
    /* If `path` is a symbolic link, the link target is replaced and the link is preserved. */
    char *real_path = realpath(path, nullptr);
    if (!real_path && errno == ENOMEM)
        mem_handle_exhaustion();
    char *target =
        check_file_replaceable(real_path ? real_path : path, error)
            ? paths_make_relative_path(commit->workspace->path, real_path ? real_path : path, error)
            : nullptr;
    const char *staged =
        target ? add_step(commit, COMMIT_REPLACE, nullptr, target, expected_sha256) : nullptr;
    if (staged)
        *LIST_ADD(commit->unsynced) = staged;
    free(target);
    free(real_path);
    return staged;
}

void commit_stage_removal(struct commit *commit, const char *name)
{
    add_step(commit, COMMIT_REMOVE, nullptr, name, nullptr);
}

bool commit_add_receipt(struct commit *commit, cJSON *body, const struct signer *signer,
                        struct error *error)
{
    if (!receipt_write(body, workspace_get_account_name(&commit->arena), signer, commit->directory,
                       &commit->head, error))
        return false;
    *LIST_ADD(commit->receipts) = commit->head;
    for (int is_signature = signer != nullptr; is_signature >= 0; is_signature--) {
        char *name =
            receipt_make_path("receipts", commit->head.number, is_signature ? "sig" : "json");
        add_step(commit, COMMIT_MOVE, path_basename(name), name, nullptr);
        free(name);
    }
    return true;
}

static bool sync_staged_file(void *commit, size_t, size_t item, struct error *error)
{
    return file_sync(((const struct commit *)commit)->unsynced.items[item], error);
}

static bool sync_staged_files(struct commit *commit, struct error *error)
{
    *LIST_ADD(commit->unsynced) =
        arena_format_text(&commit->arena, "%s/staging", commit->workspace->path);
    if (commit->id == 1)
        *LIST_ADD(commit->unsynced) = commit->workspace->path;
    return pipeline_for_each(commit->unsynced.count, pipeline_count_cpus(), sync_staged_file,
                             commit, error);
}

static bool check_targets_unmodified(struct commit *commit, struct error *error)
{
    for (size_t i = 0; i < commit->steps.count; i++) {
        const struct commit_step *step = &commit->steps.items[i];
        if (!step->expected_sha256)
            continue;
        const char *path =
            arena_format_text(&commit->arena, "%s/%s", commit->workspace->path, step->target);
        bool matches = false;
        if (!staging_compare_file_checksum(path, step->expected_sha256, &matches, error))
            return false;
        if (!matches)
            return error_set(error, STATUS_FAILED,
                             "%s was edited just now, so nothing was changed. Try again.",
                             path_basename(path));
    }
    return true;
}

bool commit_finish(struct commit *commit,
                   bool (*record)(void *context, struct journal *journal, struct error *error),
                   void *context, struct error *error)
{
    struct workspace *workspace = commit->workspace;
    struct journal *journal = workspace->journal;
    if (!sync_staged_files(commit, error) || !check_targets_unmodified(commit, error) ||
        !journal_begin_write(journal, error))
        return false;
    journal_add_commit(journal, commit->id, &commit->steps);
    for (size_t i = 0; i < commit->receipts.count; i++)
        journal_add_receipt(journal, &commit->receipts.items[i]);
    bool ok = (!record || record(context, journal, error)) &&
              journal_save_copy(journal, commit->checkpoint_path, error) &&
              file_sync(commit->directory, error);
    ok = journal_end_write(journal, ok, error);
    /* The transaction may be committed even if the final fsync failed. */
    int64_t last = 0;
    struct error ignored;
    bool is_outcome_known = ok || journal_get_last_commit(journal, &last, &ignored);
    ok = ok || (is_outcome_known && last == commit->id);
    commit->in_journal = ok || !is_outcome_known;
    workspace->is_new &= !commit->in_journal;
    if (ok && commit->progress.on_commit)
        commit->progress.on_commit(commit->progress.context);
    if (ok)
        move_cache_files(commit);
    /* The commit cannot be rolled back now, so retry once in case the failure is transient. */
    return ok && (staging_recover(workspace, &ignored) || staging_recover(workspace, error));
}
