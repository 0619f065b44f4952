#include "approval/closing.h"
#include "cli/commands/control_command.h"

static bool close_period(struct workspace *workspace, const struct invocation *invocation,
                         const struct control_options *options, struct control_result *result,
                         struct error *error)
{
    const struct close_request request = {.through = invocation->options[OPTION_THROUGH],
                                          .carry_forward =
                                              invocation->options[OPTION_CARRY_FORWARD] != nullptr,
                                          .options = *options};
    return closing_close_period(workspace, &request, result, error);
}

static enum status run_close_command(const struct invocation *invocation, struct error *error)
{
    return control_command_execute(invocation, error, close_period);
}

const struct command command_close = {
    .name = "close",
    .summary = "close a period, so that its deliveries cannot change",
    .examples = "rowcall close --note October\n"
                "rowcall close --through october.csv --carry-forward --note October",
    .usage = "[--through DELIVERY] [--carry-forward] --note TEXT",
    .description =
        "Closes every delivery up to DELIVERY, a file name or a delivery number, and writes a "
        "receipt with the period's totals. A closed delivery accepts no decision, undo or rerun; "
        "such a command exits with 64. replay --all and prune skip it.\n\n"
        "Closing is refused while a decision for the period is pending. It is also refused while "
        "rows are open, unless --carry-forward keeps them open in rowcall status.",
    .options = {OPTION_THROUGH, OPTION_CARRY_FORWARD, OPTION_NOTE, OPTION_KEY, OPTION_NO_SIGN,
                OPTION_WORKSPACE, OPTION_JSON},
    .run = run_close_command,
};
