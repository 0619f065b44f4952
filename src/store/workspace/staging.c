#include "store/workspace/staging.h"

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

/* State for executing the steps of the last commit. */
struct commit_completion {
    struct workspace *workspace;
    const char *directory;
    commit_step_list steps;
    struct dict modified_directories; /* the directories to sync */
    struct arena arena;
};

static const char *get_source_path(struct commit_completion *completion,
                                   const struct commit_step *step)
{
    return arena_format_text(&completion->arena, "%s/%s", completion->directory, step->source);
}

static const char *get_workspace_path(struct commit_completion *completion, const char *name)
{
    return arena_format_text(&completion->arena, "%s/%s", completion->workspace->path, name);
}

static const char *get_parent_directory(struct commit_completion *completion, const char *path)
{
    char *directory = path_dirname(path);
    const char *copy = arena_strdup(&completion->arena, directory);
    free(directory);
    return copy;
}

/* Returns a path in the same directory as `path`, because rename cannot cross file systems. */
static const char *make_temporary_path(struct commit_completion *completion, const char *path)
{
    return arena_format_text(&completion->arena, "%s/.%s.rowcall-new",
                             get_parent_directory(completion, path), path_basename(path));
}

bool staging_compare_file_checksum(const char *path, const char *sha256, bool *matches,
                                   struct error *error)
{
    char found[SHA256_HEX_SIZE] = "";
    if (file_exists(path) && !digest_hash_file(path, found, error))
        return false;
    *matches = strcmp(found, sha256) == 0;
    return true;
}

/* Sets `mode` on `path`, and the owner and group of `reference` if permitted. If the group cannot
 * be set, the group permission bits are copied from the bits for others. */
static void copy_permissions(const char *path, const struct stat *reference, mode_t mode)
{
    if (chown(path, reference->st_uid, reference->st_gid) != 0 &&
        chown(path, (uid_t)-1, reference->st_gid) != 0)
        mode = (mode & ~(mode_t)S_IRWXG) | (mode & S_IRWXO) << 3;
    chmod(path, mode);
}

/* Sets `*reference` to the file whose owner and mode the target of `step` inherits: the replaced
 * file, or the rules file for a new table. Returns false if neither exists. */
static bool find_reference_file(struct commit_completion *completion,
                                const struct commit_step *step, struct stat *reference)
{
    if (stat(get_workspace_path(completion, step->target), reference) == 0)
        return true;
    struct error ignored;
    const char *rules =
        step->expected_sha256
            ? journal_get_rules_path(completion->workspace->journal, &completion->arena, &ignored)
            : nullptr;
    return rules && stat(get_workspace_path(completion, rules), reference) == 0;
}

static bool create_parent_directories(struct commit_completion *completion, const char *path,
                                      const struct stat *reference, struct error *error)
{
    const char *directory = get_parent_directory(completion, path);
    while (!file_exists(directory)) {
        const char *missing = directory;
        while (!file_exists(get_parent_directory(completion, missing)))
            missing = get_parent_directory(completion, missing);
        if (!file_make_directory(missing, error))
            return false;
        if (reference)
            copy_permissions(missing, reference,
                             S_IRWXU | (reference->st_mode & 0066) |
                                 (reference->st_mode & 0044) >> 2);
        dict_add_key(&completion->modified_directories,
                     str_from_cstr(get_parent_directory(completion, missing)));
    }
    return true;
}

static bool copy_file(const char *from, const char *to, struct error *error)
{
    int in = file_open(from, error);
    if (in < 0)
        return false;
    bool ok = file_copy(in, from, to, error);
    close(in);
    return ok;
}

static bool rename_file_to_target(struct commit_completion *completion, const char *from,
                                  const char *to, struct error *error)
{
    dict_add_key(&completion->modified_directories,
                 str_from_cstr(get_parent_directory(completion, to)));
    return !file_exists(from) || rename(from, to) == 0 ||
           error_errno(error, "cannot put %s in place", to);
}

static bool replace_external_file(struct commit_completion *completion,
                                  const struct commit_step *step, struct error *error)
{
    const char *source = get_source_path(completion, step);
    const char *target = get_workspace_path(completion, step->target);
    const char *temporary = make_temporary_path(completion, target);
    if (!file_exists(source))
        return true;
    struct stat reference;
    bool has_reference = find_reference_file(completion, step, &reference);
    bool ok = create_parent_directories(completion, target, has_reference ? &reference : nullptr,
                                        error) &&
              copy_file(source, temporary, error);
    if (ok && has_reference)
        copy_permissions(temporary, &reference, reference.st_mode & 0666);
    ok = ok && rename_file_to_target(completion, temporary, target, error) &&
         file_sync(get_parent_directory(completion, target), error);
    unlink(ok ? source : temporary);
    return ok;
}

/* Sets `*edited` if the checksum of `step->target` matches neither `step->expected_sha256` nor the
 * staged file. */
static bool check_external_edit(struct commit_completion *completion,
                                const struct commit_step *step, bool *edited, struct error *error)
{
    const char *source = get_source_path(completion, step);
    const char *target = get_workspace_path(completion, step->target);
    unlink(make_temporary_path(completion, target));
    bool matches = !step->expected_sha256 || !file_exists(source);
    char after[SHA256_HEX_SIZE];
    if (!matches && !staging_compare_file_checksum(target, step->expected_sha256, &matches, error))
        return false;
    if (!matches && !(digest_hash_file(source, after, error) &&
                      staging_compare_file_checksum(target, after, &matches, error)))
        return false;
    *edited |= !matches;
    return true;
}

/* Sets `*edited` if a target file of `completion` was modified externally. In that case the
 * modified file is preserved and the commit's rule decisions are reset to pending for the next
 * replay. */
static bool preserve_external_edits(struct commit_completion *completion, bool *edited,
                                    struct error *error)
{
    for (size_t i = 0; i < completion->steps.count; i++)
        if (completion->steps.items[i].action == COMMIT_REPLACE &&
            !check_external_edit(completion, &completion->steps.items[i], edited, error))
            return false;
    struct journal *journal = completion->workspace->journal;
    if (!*edited)
        return true;
    if (!journal_begin_write(journal, error))
        return false;
    journal_reset_edits_to_pending(journal);
    return journal_end_write(journal, true, error);
}

static bool execute_step(struct commit_completion *completion, const struct commit_step *step,
                         bool edited, struct error *error)
{
    if (step->action == COMMIT_REPLACE)
        return edited || replace_external_file(completion, step, error);
    const char *staged = get_source_path(completion, step);
    const char *target = get_workspace_path(completion, step->target);
    if (step->action == COMMIT_MOVE)
        return rename_file_to_target(completion, staged, target, error);
    /* Renames before removing, so that readers never see a partially removed run. */
    dict_add_key(&completion->modified_directories,
                 str_from_cstr(get_parent_directory(completion, target)));
    return rename(target, staged) == 0 || errno == ENOENT ||
           error_errno(error, "cannot remove %s", target);
}

/* Creates `path` as a symbolic link to `target`, or as a text file that contains `target` if the
 * file system has no symbolic links. */
static bool create_link(const char *target, const char *path, struct error *error)
{
    if (symlink(target, path) == 0)
        return true;
    if (errno == EPERM || errno == ENOSYS || errno == EOPNOTSUPP)
        return file_save(path, str_from_cstr(target), error);
    return error_errno(error, "cannot link %s", path);
}

static bool update_latest_link(struct commit_completion *completion, struct error *error)
{
    const char *run =
        journal_get_latest_directory(completion->workspace->journal, &completion->arena, error);
    if (!run)
        return false;
    const char *latest = get_workspace_path(completion, "latest");
    const char *link = arena_format_text(&completion->arena, "%s/latest", completion->directory);
    /* Some copy tools replace the symbolic link with a directory. */
    struct stat info;
    bool is_directory = lstat(latest, &info) == 0 && S_ISDIR(info.st_mode);
    if ((!*run || is_directory) && !file_remove_tree(latest, error))
        return false;
    unlink(link);
    if (*run && !create_link(run, link, error))
        return false;
    return rename_file_to_target(completion, link, latest, error);
}

static bool complete_commit(struct workspace *workspace, const char *directory, struct error *error)
{
    struct commit_completion completion = {.workspace = workspace, .directory = directory};
    bool edited = false;
    bool ok = journal_read_commit_steps(workspace->journal, &completion.arena, &completion.steps,
                                        error) &&
              preserve_external_edits(&completion, &edited, error);
    for (size_t i = 0; ok && i < completion.steps.count; i++)
        ok = execute_step(&completion, &completion.steps.items[i], edited, error);
    ok = ok && update_latest_link(&completion, error);
    for (size_t i = 0; ok && i < completion.modified_directories.keys.count; i++)
        ok = file_sync(completion.modified_directories.keys.items[i].ptr, error);
    /* After `directory` is renamed, the commit is complete and workspace_wait_for_commit stops
     * waiting. */
    const char *stale_path = arena_format_text(&completion.arena, "%s-done", directory);
    ok = ok &&
         (rename(directory, stale_path) == 0 || error_errno(error, "cannot remove %s", directory));
    free(completion.steps.items);
    dict_free(&completion.modified_directories);
    arena_free(&completion.arena);
    return ok;
}

static DIR *open_staging_directory(const struct workspace *workspace)
{
    char *path = workspace_make_path(workspace, "staging");
    DIR *directory = opendir(path);
    if (!directory && errno == ENOMEM)
        mem_handle_exhaustion();
    free(path);
    return directory;
}

static const char *read_next_entry_name(DIR *directory)
{
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            return entry->d_name;
    return nullptr;
}

bool staging_is_empty(const struct workspace *workspace)
{
    DIR *directory = open_staging_directory(workspace);
    bool empty = !read_next_entry_name(directory);
    if (directory)
        closedir(directory);
    return empty;
}

/* Removes the unlocked entries of staging/ in `workspace`. Ignores failures: a stale entry is
 * harmless, and the next command retries. */
static void remove_stale_entries(const struct workspace *workspace)
{
    DIR *directory = open_staging_directory(workspace);
    for (const char *name; (name = read_next_entry_name(directory));) {
        char *path = workspace_make_path(workspace, "staging/%s", name);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        struct error ignored;
        if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            if (!file_remove_tree(path, &ignored))
                /* an empty directory of another account that is not yet group-accessible */
                rmdir(path);
        if (fd >= 0)
            close(fd);
        free(path);
    }
    if (directory)
        closedir(directory);
}

static char *get_last_commit_directory(struct workspace *workspace, struct error *error)
{
    int64_t commit_id = 0;
    return journal_get_last_commit(workspace->journal, &commit_id, error)
               ? workspace_make_path(workspace, "staging/%" PRId64, commit_id)
               : nullptr;
}

bool staging_has_incomplete_commit(struct workspace *workspace, bool *unfinished,
                                   struct error *error)
{
    char *directory = get_last_commit_directory(workspace, error);
    bool ok = directory != nullptr;
    *unfinished = ok && file_exists(directory);
    free(directory);
    return ok;
}

bool staging_recover(struct workspace *workspace, struct error *error)
{
    char *directory = get_last_commit_directory(workspace, error);
    bool ok = directory != nullptr;
    if (ok && file_exists(directory) && !complete_commit(workspace, directory, error))
        ok = error_prefix(error,
                          "The last change to %s is saved, and the next command will finish it",
                          workspace->path);
    if (ok)
        remove_stale_entries(workspace);
    free(directory);
    return ok;
}
