#include "approval/approve.h"
#include "cli/commands/control_command.h"

static bool reject_requested_decisions(struct workspace *workspace,
                                       const struct invocation *invocation,
                                       const struct control_options *options,
                                       struct control_result *result, struct error *error)
{
    struct id_list ids;
    return control_command_parse_ids(invocation, &result->arena, &ids, error) &&
           approve_reject_decisions(workspace, ids, options, result, error);
}

static enum status run_reject(const struct invocation *invocation, struct error *error)
{
    return control_command_execute(invocation, error, reject_requested_decisions);
}

const struct command command_reject = {
    .name = "reject",
    .summary = "reject another account's pending decisions",
    .examples = "rowcall reject 12 --note 'the customer has paid'",
    .usage = "ID... --note TEXT",
    .description = "Cancels the decisions or requests, and writes a receipt with the note. They "
                   "remain in the log. rowcall approve lists what waits.",
    .options = {OPTION_NOTE, OPTION_KEY, OPTION_NO_SIGN, OPTION_WORKSPACE, OPTION_JSON},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_reject,
};
