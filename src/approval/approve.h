/* approve.h - approves or rejects another account's decisions and requests. */
#ifndef ROWCALL_APPROVAL_APPROVE_H
#define ROWCALL_APPROVAL_APPROVE_H

#include "approval/approval_queue.h"

/* Approves the decisions `ids` with their current effect, and executes any policy or reopen request
 * in `ids`. Fails if `effect_code` is not null and is not a prefix of the effect's checksum. Fills
 * `queue` with the state before the approval. The caller frees `queue` and `result` even on
 * failure. */
bool approve_decisions(struct workspace *workspace, struct id_list ids, const char *effect_code,
                       const struct control_options *options, struct approval_queue *queue,
                       struct control_result *result, struct error *error);

/* Cancels the pending or requested decisions `ids`, with a receipt. Requires `options->note`. */
bool approve_reject_decisions(struct workspace *workspace, struct id_list ids,
                              const struct control_options *options, struct control_result *result,
                              struct error *error);

/* Returns whether `ids` contains decision `id` of `item`, or the rerun request of `item`. */
bool approve_selects_decision(const struct approval_item *item, struct id_list ids, int64_t id);

#endif
