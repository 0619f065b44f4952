/* staging.h - the staging/ directory, and recovery after a crash.
 *
 * staging/N belongs to commit N. If the journal contains commit N, recovery executes the commit's
 * idempotent steps; otherwise recovery deletes staging/N. staging/trial-* belongs to a dry run
 * while the dry run holds the directory's flock. */
#ifndef ROWCALL_STORE_WORKSPACE_STAGING_H
#define ROWCALL_STORE_WORKSPACE_STAGING_H

#include "store/journal/journal_write.h"
#include "store/workspace/workspace.h"

bool staging_is_empty(const struct workspace *workspace);
/* Sets `*unfinished` if the directory of the last commit to `workspace` still exists. */
bool staging_has_incomplete_commit(struct workspace *workspace, bool *unfinished,
                                   struct error *error);
/* Completes the last commit to `workspace` and removes all unused entries of staging/. The caller
 * holds the workspace lock. */
bool staging_recover(struct workspace *workspace, struct error *error);

/* Sets `*matches` if the file at `path` has the checksum `sha256`; "" matches a missing file. */
bool staging_compare_file_checksum(const char *path, const char *sha256, bool *matches,
                                   struct error *error);

#endif
