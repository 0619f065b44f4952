#include "store/workspace/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "store/journal/checkpoint.h"
#include "store/journal/journal_write.h"
#include "store/workspace/discovery.h"
#include "store/workspace/paths.h"
#include "store/workspace/staging.h"

enum {
    POLL_INTERVAL_NANOSECONDS = 2000000,
    MAX_COMMIT_POLLS = 15000,
    PASSWD_BUFFER_SIZE = 1 << 14,
};

static const char *const subdirectories[] = {"inputs", "runs", "receipts", "staging", "cache"};

char *workspace_find(const char *requested_path, const char *rules_path, struct error *error)
{
    if (requested_path) {
        struct str path = path_trim_trailing_slashes(requested_path);
        if (!path.len)
            error_set(error, STATUS_USAGE, "The workspace's name is empty. Give -w a directory.");
        return path.len ? str_dup(path) : nullptr;
    }
    if (!rules_path)
        return discovery_find_default_workspace(error);
    const char *name = path_basename(rules_path);
    const char *dot = strrchr(name, '.');
    return mem_format_text("%.*s" WORKSPACE_SUFFIX,
                           (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}

char *workspace_make_path(const struct workspace *workspace, const char *format, ...)
{
    struct buf path = {};
    buf_printf(&path, "%s/", workspace->path);
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&path, format, arguments);
    va_end(arguments);
    return buf_detach(&path);
}

char *workspace_get_rules_path(struct workspace *workspace, struct error *error)
{
    struct arena arena = {};
    const char *stored = journal_get_rules_path(workspace->journal, &arena, error);
    char *path = stored ? paths_choose_shortest_path(
                              arena_format_text(&arena, "%s/%s", workspace->path, stored), error)
                        : nullptr;
    arena_free(&arena);
    return path;
}

const char *workspace_get_account_name(struct arena *arena)
{
    struct passwd entry;
    struct passwd *found = nullptr;
    char *bytes = mem_alloc(PASSWD_BUFFER_SIZE);
    /* ENOMEM is fatal, because the fallback name "uid N" would not match the account's pending
     * decisions. */
    if (getpwuid_r(geteuid(), &entry, bytes, PASSWD_BUFFER_SIZE, &found) == ENOMEM)
        mem_handle_exhaustion();
    const char *name = found ? arena_strdup(arena, found->pw_name)
                             : arena_format_text(arena, "uid %lu", (unsigned long)geteuid());
    free(bytes);
    return name;
}

/* Locks `workspace` without blocking. Returns true with `workspace->lock_fd` still -1 if another
 * process holds the lock. */
static bool try_acquire_lock(struct workspace *workspace, struct error *error)
{
    char *path = workspace_make_path(workspace, "lock");
    bool ok = file_ensure_exists(path, error);
    int fd = ok ? open(path, O_RDWR | O_CLOEXEC) : -1;
    struct stat info;
    if (ok && fd < 0)
        ok = error_errno(error, "cannot write to %s", workspace->path);
    else if (ok && flock(fd, LOCK_EX | LOCK_NB) != 0)
        ok = errno == EWOULDBLOCK || error_errno(error, "cannot lock %s", path);
    else if (ok && fstat(fd, &info) == 0 && info.st_nlink)
        workspace->lock_fd = fd;
    if (fd >= 0 && workspace->lock_fd != fd)
        close(fd);
    free(path);
    return ok;
}

static void sleep_poll_interval(void)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL_NANOSECONDS}, nullptr);
}

/* Creates `path` with mode 0700, and without the set-group-ID bit and ACLs of its parent. */
static bool create_private_directory(const char *path, struct error *error)
{
    if (mkdir(path, S_IRWXU) != 0)
        return errno == EEXIST || error_errno(error, "cannot create %s", path);
    /* Errors are ignored: mkdir with S_IRWXU granted no access to other users. */
    removexattr(path, "system.posix_acl_default");
    removexattr(path, "system.posix_acl_access");
    chmod(path, S_IRWXU);
    return true;
}

bool workspace_lock(struct workspace *workspace, const struct progress *progress,
                    struct error *error)
{
    while (workspace->lock_fd < 0) {
        /* The previous lock holder may have created `workspace->path` and then removed the
         * directory after a failure. */
        if (!workspace->journal && !file_exists(workspace->path)) {
            workspace->is_new = true;
            if (!create_private_directory(workspace->path, error))
                return false;
        }
        if (!try_acquire_lock(workspace, error))
            return false;
        if (workspace->lock_fd >= 0)
            break;
        if (!progress_report(progress, "Waiting for another rowcall", 0, error))
            return false;
        sleep_poll_interval();
    }
    return true;
}

void workspace_unlock(struct workspace *workspace)
{
    if (workspace->lock_fd >= 0)
        close(workspace->lock_fd);
    workspace->lock_fd = -1;
}

bool workspace_wait_for_commit(struct workspace *workspace, struct error *error)
{
    if (workspace->lock_fd >= 0 || staging_is_empty(workspace))
        return true;
    for (int poll_count = 0; poll_count < MAX_COMMIT_POLLS; poll_count++) {
        bool may_write = try_acquire_lock(workspace, error);
        if (workspace->lock_fd >= 0) {
            /* With an outdated journal, recovery would discard an unfinished commit. */
            struct error outdated;
            bool ok = !checkpoint_check_journal(workspace, &outdated) ||
                      staging_recover(workspace, error);
            workspace_unlock(workspace);
            return ok;
        }
        bool unfinished = false;
        if (!staging_has_incomplete_commit(workspace, &unfinished, error))
            return false;
        if (!unfinished)
            return true;
        sleep_poll_interval();
        poll_count += may_write ? 0 : MAX_COMMIT_POLLS / 500;
    }
    return error_set(error, STATUS_FAILED,
                     "The last change to %s is not in place yet. Wait for the rowcall process that "
                     "is making it, or run rowcall status from an account that may write there.",
                     workspace->path);
}

bool workspace_create_directories(struct workspace *workspace, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(subdirectories); i++) {
        char *path = workspace_make_path(workspace, "%s", subdirectories[i]);
        ok = file_exists(path) || file_make_directory(path, error);
        free(path);
    }
    return ok;
}

bool workspace_has_cache(const struct workspace *workspace)
{
    char *path = workspace_make_path(workspace, "cache");
    struct error ignored;
    bool usable = file_make_directory(path, &ignored) && access(path, W_OK | X_OK) == 0;
    free(path);
    return usable;
}

static struct workspace *workspace_new(char *path)
{
    struct workspace *workspace = mem_calloc(1, sizeof *workspace);
    workspace->path = path;
    workspace->lock_fd = -1;
    return workspace;
}

static void report_missing_workspace(const char *path, struct error *error)
{
    char *suffixed_path = mem_format_text("%s" WORKSPACE_SUFFIX, path);
    char *receipts = mem_format_text("%s/receipts", path);
    if (file_exists(receipts))
        error_set(error, STATUS_USAGE, "%s has no review.db." RECOVER_ADVICE, path);
    else if (file_exists(suffixed_path))
        error_set(error, STATUS_USAGE, "%s is not a workspace. Did you mean -w %s?", path,
                  suffixed_path);
    else
        error_set(error, STATUS_USAGE,
                  "%s is not a workspace: it has no review.db. Check the path, or start one with"
                  " rowcall clean.",
                  path);
    free(receipts);
    free(suffixed_path);
}

static bool open_existing_journal(struct workspace *workspace, struct error *error)
{
    char *path = workspace_make_path(workspace, "review.db");
    if (access(path, R_OK) == 0)
        workspace->journal = journal_open(path, error);
    else if (errno == ENOENT || errno == ENOTDIR)
        report_missing_workspace(workspace->path, error);
    else
        error_errno(error, "cannot open %s", path);
    free(path);
    return workspace->journal && workspace_wait_for_commit(workspace, error);
}

struct workspace *workspace_open(const char *requested_path, struct error *error)
{
    char *path = workspace_find(requested_path, nullptr, error);
    if (!path)
        return nullptr;
    struct workspace *workspace = workspace_new(path);
    if (open_existing_journal(workspace, error))
        return workspace;
    workspace_close(workspace);
    return nullptr;
}

struct workspace *workspace_open_locked(const char *requested_path, const struct progress *progress,
                                        struct error *error)
{
    char *path = workspace_find(requested_path, nullptr, error);
    if (!path)
        return nullptr;
    struct workspace *workspace = workspace_new(path);
    char *receipts = workspace_make_path(workspace, "receipts");
    bool exists = file_exists(receipts);
    free(receipts);
    if (!exists)
        error_set(error, STATUS_USAGE,
                  "%s is not a workspace: it has no receipts directory. Check the path.", path);
    if (exists && workspace_lock(workspace, progress, error))
        return workspace;
    workspace_close(workspace);
    return nullptr;
}

/* Fails if the directory of `workspace`, which has no journal, contains `latest` or a name in
 * `subdirectories`. Such an entry may be user data. */
static bool check_reserved_names_unused(const struct workspace *workspace, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i <= COUNT_OF(subdirectories); i++) {
        char *path = workspace_make_path(
            workspace, "%s", i < COUNT_OF(subdirectories) ? subdirectories[i] : "latest");
        ok = !file_exists(path) ||
             error_set(error, STATUS_USAGE,
                       "%s is there, but no review.db beside it. If this was a workspace, run"
                       " rowcall recover; otherwise give -w a new directory.",
                       path);
        free(path);
    }
    return ok;
}

struct workspace *workspace_create(const char *path, const struct progress *progress,
                                   struct error *error)
{
    struct workspace *workspace = workspace_new(mem_strdup(path));
    char *journal = workspace_make_path(workspace, "review.db");
    bool ok = workspace_lock(workspace, progress, error);
    if (ok && file_exists(journal))
        workspace->is_new = false;
    else if (ok)
        ok = check_reserved_names_unused(workspace, error) && journal_create(journal, error);
    if (ok)
        workspace->journal = journal_open(journal, error);
    free(journal);
    char *parent = path_dirname(path);
    struct error ignored; /* the parent directory may be unreadable */
    if (workspace->is_new)
        file_sync(parent, &ignored);
    free(parent);
    if (workspace->journal)
        return workspace;
    workspace_close(workspace);
    return nullptr;
}

/* Removes the directory of `workspace`. The subdirectories are removed before the journal, so that
 * a crash leaves a valid workspace. */
static void remove_new_workspace(const struct workspace *workspace)
{
    struct error ignored;
    for (size_t i = 0; i < COUNT_OF(subdirectories); i++) {
        char *path = workspace_make_path(workspace, "%s", subdirectories[i]);
        file_remove_tree(path, &ignored);
        free(path);
    }
    file_remove_tree(workspace->path, &ignored);
}

void workspace_close(struct workspace *workspace)
{
    if (!workspace)
        return;
    journal_close(workspace->journal);
    if (workspace->is_new && workspace->lock_fd >= 0)
        remove_new_workspace(workspace);
    workspace_unlock(workspace);
    free(workspace->path);
    free(workspace);
}
