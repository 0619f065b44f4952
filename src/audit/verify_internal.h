/* verify_internal.h - the checks that verify.c runs, in declaration order, on a valid receipt
 * chain. Each check adds its counts to `verification->result`. */
#ifndef ROWCALL_AUDIT_VERIFY_INTERNAL_H
#define ROWCALL_AUDIT_VERIFY_INTERNAL_H

#include "audit/verify.h"
#include "state/receipt_chain.h"

struct verification {
    const struct verify_request *request;
    struct receipt_chain chain;
    struct history history;
    LIST(const cJSON *) runs; /* The receipt of run N is at index N - 1. */
    cJSON *result;
};

/* Loads `chain`, `history` and `runs` of `verification` from `workspace`. The caller must free
 * `chain` and `runs` even on failure. */
bool verify_load_chain(struct verification *verification, struct workspace *workspace,
                       struct error *error);
/* Checks that the runs and decisions in review.db match `verification->chain`. Returns false and
 * sets `error` on a mismatch. */
bool verify_journal(struct verification *verification, struct error *error);
/* Checks that the control events in review.db match the receipts. Called by verify_journal. */
bool verify_control_events(struct verification *verification, struct error *error);
/* Checks that no closed delivery has changed, and that every rerun under a policy has an effect
 * receipt. */
bool verify_controls(struct verification *verification, struct error *error);
/* Checks that every stored file matches its receipt in `verification->chain`, and that there is no
 * unlisted file. Returns false and sets `error` otherwise. */
bool verify_files(struct verification *verification, struct error *error);
/* Implements --rerun: recomputes each selected run of `verification`, and compares the output
 * checksums with its receipt. */
bool verify_rerun(struct verification *verification, struct error *error);
/* Implements --warn-drift: adds a caveat to `verification->result` for each step that changes the
 * control totals. */
void verify_steps(struct verification *verification);
/* Implements --data: returns true if the file at `verification->request->data_path` has the
 * checksum of the last recorded output. */
bool verify_data_file(struct verification *verification, struct error *error);
/* Implements --data for an export of the workspace, and returns true if the file is unchanged and
 * current. For any other file, clears `*is_export` and does not set `error`. */
bool verify_exported_file(struct verification *verification, bool *is_export, struct error *error);

/* Sets "ok" and "broken" in `result`, and returns it. If `ok` is false and `cause` is not a
 * verification failure, deletes `result` and returns null. */
cJSON *verify_finish_result(cJSON *result, bool ok, const struct error *cause);

/* Returns the pack role of the run at `index`; always PACK_COVERED outside an audit pack. */
static inline enum pack_role verify_get_run_role(const struct verification *verification,
                                                 size_t index)
{
    return verification->request->pack_roles ? verification->request->pack_roles[index]
                                             : PACK_COVERED;
}

/* Adds a caveat about `step` of the receipt `body` to `verification->result`. Takes ownership of
 * `changes`, which may be null. */
void verify_add_caveat(struct verification *verification, const cJSON *body, const char *step,
                       const char *description, cJSON *changes);

#endif
