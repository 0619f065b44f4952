/* workspace.h - finds, opens and locks the directory that stores one feed's runs.
 *
 * A handle is not thread-safe; each thread opens its own. All modifications go through commit.h. */
#ifndef ROWCALL_STORE_WORKSPACE_WORKSPACE_H
#define ROWCALL_STORE_WORKSPACE_WORKSPACE_H

#include "base/progress.h"
#include "store/journal/journal.h"

struct workspace {
    char *path; /* the user-supplied directory path, for messages and reports */
    struct journal *journal;
    int lock_fd; /* -1 unless the lock is held */
    /* this handle created `path`; workspace_close removes `path` if nothing was committed */
    bool is_new;
};

/* Returns `requested_path` (the -w argument) if not null; otherwise the stem of `rules_path` plus
 * ".rowcall" if `rules_path` is not null; otherwise the only workspace in the current directory.
 * The caller frees the result. */
char *workspace_find(const char *requested_path, const char *rules_path, struct error *error);

/* Opens the workspace that workspace_find selects for `requested_path`, and recovers from any
 * crash. Fails with STATUS_USAGE if no workspace exists, and with STATUS_REFUSED for a newer
 * format. */
struct workspace *workspace_open(const char *requested_path, struct error *error);
/* Opens or creates the workspace at `path`. The result holds the lock. */
struct workspace *workspace_create(const char *path, const struct progress *progress,
                                   struct error *error);
/* Locks the existing workspace that workspace_find selects for `requested_path`. Does not open the
 * journal, which may be corrupt or missing. */
struct workspace *workspace_open_locked(const char *requested_path, const struct progress *progress,
                                        struct error *error);
/* Frees `workspace`, which may be null, and releases its lock. */
void workspace_close(struct workspace *workspace);

/* Creates the missing subdirectories of `workspace`. Users may delete cache/ at any time. */
bool workspace_create_directories(struct workspace *workspace, struct error *error);

/* Returns true if this account can write to cache/ in `workspace`, creating the directory if
 * necessary. */
bool workspace_has_cache(const struct workspace *workspace);

/* Returns the path of `format`, such as "inputs/%s", in `workspace`. The caller frees the path. */
[[gnu::format(printf, 2, 3)]]
char *workspace_make_path(const struct workspace *workspace, const char *format, ...);
/* Returns the path of the current rules file of `workspace`, either absolute or relative to the
 * working directory. The caller frees the path. */
char *workspace_get_rules_path(struct workspace *workspace, struct error *error);

/* Returns the effective user's name, allocated in `arena`. */
const char *workspace_get_account_name(struct arena *arena);

/* Blocks until the write lock of `workspace` is acquired or the wait is cancelled through
 * `progress`. Called by commit_begin. */
bool workspace_lock(struct workspace *workspace, const struct progress *progress,
                    struct error *error);
void workspace_unlock(struct workspace *workspace);

/* Waits until the files of the last commit to `workspace` are renamed to their final paths. Call
 * this function after reading a run or receipt from the journal and before opening the
 * corresponding files. */
bool workspace_wait_for_commit(struct workspace *workspace, struct error *error);

#endif
