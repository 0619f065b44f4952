/* recover.h - replaces an outdated, damaged or missing review.db with the newest checkpoint. */
#ifndef ROWCALL_AUDIT_RECOVER_H
#define ROWCALL_AUDIT_RECOVER_H

#include "base/json.h"
#include "base/progress.h"

/* Replaces an invalid review.db with the newest checkpoint; a review.db that matches the receipts
 * is left unchanged. `workspace_option` is the value of -w, or null. Returns {"recovered", "runs",
 * "decisions", "replaced_copy"}, which the caller deletes. */
cJSON *recover_journal(const char *workspace_option, const struct progress *progress,
                       struct error *error);

#endif
