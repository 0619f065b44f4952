#include "approval/approve.h"

#include <inttypes.h>

#include "base/unicode.h"
#include "cli/commands/control_command.h"
#include "cli/output/print.h"
#include "state/next_step.h"

static void append_next_step(struct buf *out, const struct approval_item *item, const char *user,
                             const char *workspace)
{
    if (item->state == APPROVAL_INVALID)
        return;
    if (item->state == APPROVAL_APPROVED) {
        buf_add_cstr(out, "Next, by ");
        unicode_add_escaped_text(out, str_from_cstr(item->author));
        if (item->rerun_request) {
            buf_add_cstr(out, ": repeat the replay or clean that waited\n");
            return;
        }
        buf_add_cstr(out, ": rowcall replay");
    } else {
        buf_printf(out, "Next%s: rowcall approve",
                   strcmp(user, item->author) == 0 ? ", from another account" : "");
        LIST_EACH(id, item->waiting)
            buf_printf(out, " %" PRId64, *id);
        buf_printf(out, " --effect %.*s", EFFECT_CODE_LENGTH, item->effect_sha256);
    }
    next_step_add_workspace_option(out, workspace);
    buf_add_char(out, '\n');
}

static void print_queue(struct approval_queue *queue, const char *workspace, bool as_json)
{
    if (as_json) {
        cJSON *json = approval_queue_serialize(queue);
        print_json(json);
        cJSON_Delete(json);
        return;
    }
    struct buf text = {};
    const char *user = workspace_get_account_name(&queue->arena);
    LIST_EACH(item, queue->items) {
        buf_add_cstr(&text, text.len ? "\n" : "");
        control_command_append_item(&text, item, true);
        append_next_step(&text, item, user, workspace);
    }
    print_result(text.len ? buf_get_str(&text) : STR("Nothing waits for approval.\n"));
    buf_free(&text);
}

/* Prints each item of `queue` that has a decision in `ids`, and the item's unapproved decisions. */
static void print_approved_items(const struct approval_queue *queue, struct id_list ids)
{
    struct buf text = {};
    LIST_EACH(item, queue->items) {
        bool is_selected = false;
        LIST_EACH(id, item->decisions)
            is_selected |= approve_selects_decision(item, ids, *id);
        if (!is_selected)
            continue;
        struct buf remaining = {};
        LIST_EACH(id, item->waiting)
            if (!approve_selects_decision(item, ids, *id))
                buf_printf(&remaining, " %" PRId64, *id);
        item->state = remaining.len ? item->state : APPROVAL_APPROVED;
        control_command_append_item(&text, item, true);
        if (remaining.len)
            buf_printf(&text, "These are applied together, so also approve or reject:%s\n",
                       buf_get_cstr(&remaining));
        buf_free(&remaining);
    }
    print_result(buf_get_str(&text));
    buf_free(&text);
}

static bool approve_or_list_decisions(struct workspace *workspace,
                                      const struct invocation *invocation,
                                      const struct control_options *options,
                                      struct control_result *result, struct error *error)
{
    bool as_json = invocation->options[OPTION_JSON];
    struct approval_queue queue = {};
    struct id_list ids;
    bool ok = control_command_parse_ids(invocation, &result->arena, &ids, error) &&
              (ids.count ? approve_decisions(workspace, ids, invocation->options[OPTION_EFFECT],
                                             options, &queue, result, error)
                         : approval_queue_read(workspace, &options->progress, &queue, error));
    if (ok && !ids.count)
        print_queue(&queue, workspace->path, as_json);
    else if (ok && !as_json)
        print_approved_items(&queue, ids);
    approval_queue_free(&queue);
    return ok;
}

static enum status run_approve(const struct invocation *invocation, struct error *error)
{
    return control_command_execute(invocation, error, approve_or_list_decisions);
}

const struct command command_approve = {
    .name = "approve",
    .summary = "list what waits for approval, or approve it",
    .examples = "rowcall approve\n"
                "rowcall approve 12 13 --note 'agreed with the credit memo'",
    .usage = "[ID...] [--effect CODE]",
    .description =
        "Without an ID, lists the decisions that wait under the policy, with their effect, notes, "
        "and old and new values. With IDs, approves those decisions of another account and writes "
        "a receipt. Their author then replays; a looser policy or a reopening takes effect at "
        "once.\n\n"
        "An approval covers the effect of all its author's pending decisions, and lapses if that "
        "effect changes. With the --effect code from the list, nothing is approved if the effect "
        "has changed since you read it.",
    .options = {OPTION_EFFECT, OPTION_NOTE, OPTION_KEY, OPTION_NO_SIGN, OPTION_WORKSPACE,
                OPTION_JSON},
    .max_operands = SIZE_MAX,
    .run = run_approve,
};
