/* policy.h - sets the amount above which a change needs a second account's approval. */
#ifndef ROWCALL_OPS_CONTROLS_POLICY_H
#define ROWCALL_OPS_CONTROLS_POLICY_H

#include "decide/controls.h"

#define POLICY_OFF "none" /* the threshold argument that turns approvals off */

/* Sets the threshold of `workspace` to `threshold`, an amount or POLICY_OFF. A less restrictive
 * policy is saved as `result->request` instead. An unchanged policy leaves `result` empty. */
bool policy_set_threshold(struct workspace *workspace, const char *threshold,
                          const struct control_options *options, struct control_result *result,
                          struct error *error);

/* Returns the receipt body for the approved `request` of kind DECISION_POLICY. */
cJSON *policy_build_requested_receipt(const struct journal_decision *request, struct arena *arena);

/* Returns the threshold of `controls` for display, or POLICY_OFF. */
const char *policy_format_threshold(const struct controls *controls, struct arena *arena);

#endif
