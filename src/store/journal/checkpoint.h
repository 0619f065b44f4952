/* checkpoint.h - detecting and replacing a review.db that is older than the workspace's files.
 *
 * Commit N saves a copy of the journal as checkpoint-N, and removes the previous copy. Restoring an
 * older backup over the workspace therefore overwrites review.db, but not the newest checkpoint. */
#ifndef ROWCALL_STORE_JOURNAL_CHECKPOINT_H
#define ROWCALL_STORE_JOURNAL_CHECKPOINT_H

#include "store/workspace/workspace.h"

#define CHECKPOINT_PREFIX "checkpoint-"

/* Fails with STATUS_FAILED if runs/ or receipts/ in `workspace` has an entry that is newer than the
 * journal. Every writer calls this function first. The lock is not required. */
bool checkpoint_check_journal(struct workspace *workspace, struct error *error);

/* Sets `*commit_id` to the commit id of the newest checkpoint in `workspace`, or 0 if none
 * exists. */
bool checkpoint_find_newest_id(const struct workspace *workspace, int64_t *commit_id,
                               struct error *error);

#endif
