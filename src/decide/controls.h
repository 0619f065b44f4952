/* controls.h - the approval policy and the closed periods of a workspace, and their commits. */
#ifndef ROWCALL_DECIDE_CONTROLS_H
#define ROWCALL_DECIDE_CONTROLS_H

#include "base/currency_sums.h"
#include "store/journal/journal_controls.h"
#include "store/workspace/commit.h"

/* The policy and closing state derived from `events`. */
struct controls {
    struct control_event_list events;
    bool has_policy;
    struct decimal threshold;
    /* controls_hash_rules checksum of the trusted rules, used to detect manual edits; may be "" */
    const char *rules_sha256;
    int64_t closed_through; /* number of the newest closed delivery, or 0 */
};

bool controls_read(struct workspace *workspace, struct arena *arena, struct controls *controls,
                   struct error *error);

/* Stores an order-independent checksum of the used files of `bundle` in `hex`. */
void controls_hash_rules(const struct bundle *bundle, char hex[SHA256_HEX_SIZE]);

/* Fails with STATUS_USAGE if `delivery` is closed. */
bool controls_check_delivery_open(const struct journal_delivery *delivery, struct error *error);

/* Returns a receipt body of `kind`, which the caller deletes. `note` may be null. */
cJSON *controls_create_receipt(enum control_kind kind, const char *summary, const char *note);
/* Adds the ids and checksums of the decisions `ids` to the receipt `body`, as the list `key`. */
bool controls_add_decisions(struct workspace *workspace, cJSON *body, const char *key,
                            struct id_list ids, struct error *error);

/* Returns the newest unapproved request of `kind` by `user` in `decisions`, or null. */
const struct journal_decision *controls_find_request(const struct decision_list *decisions,
                                                     enum decision_kind kind, const char *user);
/* Saves `request`. The caller sets `kind`, `description`, `note` and `value`; this function sets
 * the other members. If the account has an open request of that kind with the same `value`, copies
 * it to `request` instead. An open request with another `value` is cancelled. */
bool controls_save_request(struct workspace *workspace, struct journal_decision *request,
                           struct arena *arena, struct error *error);

/* The options that all control commands share. */
struct control_options {
    const char *note;     /* may be null */
    const char *key_path; /* the --key argument, or null */
    struct progress progress;
};

/* Fails with STATUS_USAGE if `options->note` is blank. `command` is used in the message. */
bool controls_require_note(const struct control_options *options, const char *command,
                           struct error *error);

/* One atomic change of the controls. Set `workspace`, zero the rest, and call
 * control_commit_begin. */
struct control_commit {
    struct workspace *workspace;
    struct signer *signer;
    struct commit *commit;
    const char *user;
    struct controls controls; /* as of control_commit_begin */
    cJSON *receipts;          /* array of the staged receipts */
    struct arena arena;
};

/* Acquires the workspace lock. The caller calls control_commit_free after success and after
 * failure. */
bool control_commit_begin(struct control_commit *commit, const struct control_options *options,
                          struct error *error);
/* Stages `body` as a receipt and an event of `commit`, which takes ownership of `body`. */
bool control_commit_add_receipt(struct control_commit *commit, cJSON *body, struct error *error);
/* Like commit_finish. `record` may be null. */
bool control_commit_finish(struct control_commit *commit,
                           bool (*record)(void *context, struct journal *journal,
                                          struct error *error),
                           void *context, struct error *error);
void control_commit_free(struct control_commit *commit);

/* The result of a control command. A zeroed result is empty. */
struct control_result {
    cJSON *receipts;                 /* array of the written receipts; may be null */
    struct journal_decision request; /* `request.id` is nonzero if approval is required */
    struct arena arena;
};

/* Moves the receipts of the finished `commit` to `result`. */
void control_result_move_receipts(struct control_result *result, struct control_commit *commit);
void control_result_free(struct control_result *result);

#endif
