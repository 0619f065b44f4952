/* commit.h - atomic changes to a workspace.
 *
 * Files are written under staging/ and recorded in one journal transaction, the commit point. The
 * files are then renamed to their final paths; after a crash, the next command completes the
 * renames. The `struct commit` owns all returned paths. */
#ifndef ROWCALL_STORE_WORKSPACE_COMMIT_H
#define ROWCALL_STORE_WORKSPACE_COMMIT_H

#include "store/workspace/workspace.h"

struct commit;

/* Begins a commit to `workspace`. Holds the lock until commit_free, unless `workspace` already
 * holds the lock. */
struct commit *commit_begin(struct workspace *workspace, const struct progress *progress,
                            struct error *error);
/* Begins a commit that only provides scratch space in `workspace` for a dry run. The commit takes
 * no lock and is never passed to commit_finish. */
struct commit *commit_begin_dry_run(struct workspace *workspace, struct error *error);
/* Frees `commit`, which may be null, and discards its uncommitted files. */
void commit_free(struct commit *commit);

/* Returns a directory for temporary files, which is removed with `commit`. */
const char *commit_get_scratch_directory(const struct commit *commit);
/* Returns a path prefix for temporary cache files. commit_finish moves files with this prefix from
 * the staging directory of `commit` to cache/, ignoring failures. */
const char *commit_make_cache_prefix(struct commit *commit);
/* Returns the path at which to create the file or directory `name`, such as
 * "receipts/0007.json". The commit syncs that entry, but not a directory's contents. */
const char *commit_stage_file(struct commit *commit, const char *name);
/* Reverts the last staging call on `commit`, which must be commit_stage_file, and removes its file
 * or directory. */
bool commit_discard_last_file(struct commit *commit, struct error *error);
/* Stages the existing file `path`, a direct child of the scratch directory, as `name`. */
void commit_stage_existing_file(struct commit *commit, const char *path, const char *name);
/* Returns the staging path for a replacement of the external file `path`, or null if `path` is not
 * writable. If `expected_sha256` is not null, `path` is replaced only if its checksum equals
 * `expected_sha256` ("" matches a missing file). */
const char *commit_stage_external_file(struct commit *commit, const char *path,
                                       const char *expected_sha256, struct error *error);
/* Schedules the removal of `name` from the workspace. */
void commit_stage_removal(struct commit *commit, const char *name);

/* Stages `body` as the next receipt. `signer` may be null. */
bool commit_add_receipt(struct commit *commit, cJSON *body, const struct signer *signer,
                        struct error *error);

/* Commits the staged changes of `commit` and links `latest` to the newest delivery's current run.
 * `record`, if not null, is called with `context` within the journal transaction. */
bool commit_finish(struct commit *commit,
                   bool (*record)(void *context, struct journal *journal, struct error *error),
                   void *context, struct error *error);

#endif
