#include "ops/controls/policy.h"

#include "cli/commands/control_command.h"
#include "cli/output/print.h"
#include "report/summary.h"

static void print_policy(const struct controls *controls, bool as_json, struct arena *arena)
{
    if (as_json) {
        cJSON *json = cJSON_CreateObject();
        if (controls->has_policy)
            json_add_amount(json, "approve_above", controls->threshold);
        else
            cJSON_AddNullToObject(json, "approve_above");
        print_json(json);
        cJSON_Delete(json);
        return;
    }
    const char *description =
        controls->has_policy
            ? arena_format_text(arena,
                                "Another account must approve decisions that together move more "
                                "than %s in any currency, or an unknown amount. It must also "
                                "approve a publish, a reopening, a looser policy, and a rerun "
                                "under rules edited by hand.",
                                policy_format_threshold(controls, arena))
            : "No approval is required. To require it, add --approve-above AMOUNT.";
    struct buf text = {};
    summary_wrap_text(&text, "", str_from_cstr(description));
    print_result(buf_get_str(&text));
    buf_free(&text);
}

static bool show_or_set_policy(struct workspace *workspace, const struct invocation *invocation,
                               const struct control_options *options, struct control_result *result,
                               struct error *error)
{
    const char *threshold = invocation->options[OPTION_APPROVE_ABOVE];
    if (threshold && !policy_set_threshold(workspace, threshold, options, result, error))
        return false;
    if (result->receipts || result->request.id)
        return true;
    struct controls controls;
    if (!controls_read(workspace, &result->arena, &controls, error))
        return false;
    print_policy(&controls, invocation->options[OPTION_JSON], &result->arena);
    return true;
}

static enum status run_policy(const struct invocation *invocation, struct error *error)
{
    return control_command_execute(invocation, error, show_or_set_policy);
}

const struct command command_policy = {
    .name = "policy",
    .summary = "show or set the amount that needs a second approver",
    .examples = "rowcall policy\n"
                "rowcall policy --approve-above 10000",
    .usage = "[--approve-above AMOUNT]",
    .description =
        "Under a policy, a replay waits for another account's approval if it moves more than "
        "AMOUNT in any currency, or an unknown amount. What the same account has moved since its "
        "last approved replay counts too. A publish, a reopening, and a rerun under rules edited "
        "by hand always wait. A command that waits exits with 3.\n\n"
        "A first or lower AMOUNT takes effect at once, with a receipt. A higher one, or none, "
        "waits for approval.",
    .options = {OPTION_APPROVE_ABOVE, OPTION_NOTE, OPTION_KEY, OPTION_NO_SIGN, OPTION_WORKSPACE,
                OPTION_JSON},
    .run = run_policy,
};
