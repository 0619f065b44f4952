#include "approval/closing.h"
#include "cli/commands/control_command.h"

static bool reopen_period(struct workspace *workspace, const struct invocation *,
                          const struct control_options *options, struct control_result *result,
                          struct error *error)
{
    return closing_reopen_period(workspace, options, result, error);
}

static enum status run_reopen(const struct invocation *invocation, struct error *error)
{
    return control_command_execute(invocation, error, reopen_period);
}

const struct command command_reopen = {
    .name = "reopen",
    .summary = "reopen the newest closed period",
    .examples = "rowcall reopen --note 'audit adjustment'",
    .usage = "--note TEXT",
    .description = "Reopens the deliveries of the last rowcall close, and writes a receipt. Repeat "
                   "it to reopen the period before. Under a policy, it waits for another account's "
                   "approval, and exits with 3.",
    .options = {OPTION_NOTE, OPTION_KEY, OPTION_NO_SIGN, OPTION_WORKSPACE, OPTION_JSON},
    .run = run_reopen,
};
