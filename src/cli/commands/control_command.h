/* control_command.h - the options and output that policy, approve, reject, close and reopen share.
 */
#ifndef ROWCALL_CLI_COMMANDS_CONTROL_COMMAND_H
#define ROWCALL_CLI_COMMANDS_CONTROL_COMMAND_H

#include "approval/approval_queue.h"
#include "cli/command.h"

typedef bool control_function(struct workspace *workspace, const struct invocation *invocation,
                              const struct control_options *options, struct control_result *result,
                              struct error *error);

/* Opens the workspace of `invocation`, calls `function`, and prints the resulting receipts or
 * approval request. Returns STATUS_ATTENTION if approval is required. */
enum status control_command_execute(const struct invocation *invocation, struct error *error,
                                    control_function *function);

/* Parses the operands of `invocation` as distinct decision ids, in ascending order. */
bool control_command_parse_ids(const struct invocation *invocation, struct arena *arena,
                               struct id_list *ids, struct error *error);

/* Appends `item` to `out`: one line, followed by all of its details if `is_detailed` is true. */
void control_command_append_item(struct buf *out, const struct approval_item *item,
                                 bool is_detailed);

#endif
