#include "cli/command.h"
#include "cli/output/outcome.h"
#include "decide/decide.h"

static bool parse_decision_id(const struct invocation *invocation, uint64_t *id,
                              struct error *error)
{
    if (!invocation->operands.count)
        return true;
    const char *argument = invocation->operands.items[0];
    if (invocation->options[OPTION_REDO])
        return error_set(error, STATUS_USAGE, "undo takes a number or --redo, but not both.");
    return (str_to_uint(str_from_cstr(argument), id) && *id > 0 && *id <= INT64_MAX) ||
           error_set(error, STATUS_USAGE,
                     "\"%s\" is not the number of a decision. rowcall log lists them.", argument);
}

static enum status run_undo(const struct invocation *invocation, struct error *error)
{
    const char *const *options = invocation->options;
    uint64_t id = 0;
    struct workspace *workspace = parse_decision_id(invocation, &id, error)
                                      ? workspace_open(options[OPTION_WORKSPACE], error)
                                      : nullptr;
    if (!workspace)
        return error->status;
    struct arena arena = {};
    struct journal_decision decision;
    bool ok = options[OPTION_REDO]
                  ? decide_redo_decision(workspace, &arena, &decision, error)
                  : decide_undo_decision(workspace, (int64_t)id, options[OPTION_NOTE], &arena,
                                         &decision, error);
    if (ok)
        outcome_print_decision(workspace->path, &decision, options[OPTION_JSON]);
    arena_free(&arena);
    workspace_close(workspace);
    return ok ? STATUS_OK : error->status;
}

const struct command command_undo = {
    .name = "undo",
    .summary = "undo a decision, or redo it",
    .examples = "rowcall undo\n"
                "rowcall undo 12 --note 'it was a real payment'",
    .usage = "[ID]\n"
             "--redo",
    .description = "Undoes your most recent decision that is still in effect, or the decision that "
                   "rowcall log shows as ID. A pending decision is cancelled immediately. If the "
                   "decision has been applied, the undo is pending until the next replay. The "
                   "decision and the undo both remain in the log.",
    .options = {OPTION_NOTE, OPTION_REDO, OPTION_WORKSPACE, OPTION_JSON},
    .max_operands = 1,
    .run = run_undo,
};
