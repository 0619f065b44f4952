#include "approval/approve.h"

#include <inttypes.h>

#include "approval/closing.h"
#include "decide/decide.h"
#include "ops/controls/policy.h"
#include "store/journal/journal_write.h"

enum {
    EFFECT_CODE_MIN = 8
};

struct approval_context {
    struct control_commit commit;
    struct id_list ids;
    const char *note;
    bool has_reopened;
};

static bool contains_id(struct id_list ids, int64_t id)
{
    LIST_EACH(item, ids)
        if (*item == id)
            return true;
    return false;
}

bool approve_selects_decision(const struct approval_item *item, struct id_list ids, int64_t id)
{
    return contains_id(ids, id) || contains_id(ids, item->rerun_request);
}

/* Fails unless each of `context->ids` is a pending or requested decision of another account. */
static bool check_decisions(struct approval_context *context, struct decision_list *decisions,
                            struct error *error)
{
    struct control_commit *commit = &context->commit;
    if (!journal_read_decisions(commit->workspace->journal, &commit->arena, decisions, error))
        return false;
    LIST_EACH(id, context->ids) {
        if (*id < 1 || (size_t)*id > decisions->count)
            return error_set(error, STATUS_USAGE,
                             "There is no decision %" PRId64 ". rowcall approve lists what waits.",
                             *id);
        const struct journal_decision *decision = &decisions->items[*id - 1];
        if (decision->state != DECISION_PENDING && decision->state != DECISION_REQUESTED)
            return error_set(error, STATUS_USAGE,
                             "Decision %" PRId64 " does not wait: its state is \"%s\"."
                             " rowcall approve lists what waits.",
                             *id, decision_get_state_name(decision->state));
        if (strcmp(decision->user, commit->user) == 0)
            return error_set(error, STATUS_USAGE,
                             "Decision %" PRId64 " is your own, so another account must approve or"
                             " reject it. rowcall undo %" PRId64 " cancels it.",
                             *id, *id);
    }
    return true;
}

/* Returns a summary such as "Approve decisions 1 and 2". */
static const char *format_review_summary(const char *verb, struct id_list ids, struct arena *arena)
{
    struct buf text = {};
    buf_printf(&text, "%s ", verb);
    buf_add_noun(&text, ids.count, "decision");
    for (size_t i = 0; i < ids.count; i++)
        buf_printf(&text, "%s%" PRId64, i ? text_list_get_separator(i, ids.count, " and ") : " ",
                   ids.items[i]);
    return arena_consume_buf(arena, &text);
}

/* Stages `body` with the checksums of the decisions `ids` as the list `key`. */
static bool stage_receipt(struct control_commit *commit, cJSON *body, const char *key,
                          struct id_list ids, struct error *error)
{
    if (controls_add_decisions(commit->workspace, body, key, ids, error))
        return control_commit_add_receipt(commit, body, error);
    cJSON_Delete(body);
    return false;
}

/* Stages the policy or reopen receipt for the approved `decision`; ignores other kinds. */
static bool execute_approved_request(struct approval_context *context,
                                     const struct journal_decision *decision, struct error *error)
{
    struct control_commit *commit = &context->commit;
    if (decision->kind != DECISION_POLICY && decision->kind != DECISION_REOPEN)
        return true;
    if (decision->kind == DECISION_REOPEN && context->has_reopened)
        return error_set(error, STATUS_USAGE,
                         "Two of these decisions reopen the same period. Approve only one.");
    context->has_reopened |= decision->kind == DECISION_REOPEN;
    cJSON *body =
        decision->kind == DECISION_POLICY
            ? policy_build_requested_receipt(decision, &commit->arena)
            : closing_build_reopen_receipt(&commit->controls, decision->note, &commit->arena);
    json_add_cstr(body, "author", decision->user);
    return stage_receipt(commit, body, "decisions", (struct id_list){&decision->id, 1}, error);
}

static bool approve_item(struct approval_context *context, const struct approval_queue *queue,
                         const struct approval_item *item, const char *effect_code,
                         struct error *error)
{
    struct control_commit *commit = &context->commit;
    int64_t *selected = arena_calloc(&commit->arena, item->waiting.count, sizeof *selected);
    struct id_list ids = {selected, 0};
    LIST_EACH(id, item->waiting)
        if (approve_selects_decision(item, context->ids, *id))
            selected[ids.count++] = *id;
    if (!ids.count)
        return true;
    if (item->state == APPROVAL_INVALID)
        return error_set(error, item->failure, "Decision %" PRId64 " cannot be approved. %s",
                         selected[0], item->effect);
    if (effect_code &&
        !str_starts_with(str_from_cstr(item->effect_sha256), str_from_cstr(effect_code)))
        return error_set(error, STATUS_ATTENTION,
                         "Nothing was approved: the effect of decision %" PRId64 " has changed"
                         " since it was shown. Now it %s. Look at it again before you approve.",
                         selected[0], item->effect);
    cJSON *body = controls_create_receipt(
        CONTROL_APPROVE,
        arena_format_text(&commit->arena, "%s by %s: %s",
                          format_review_summary("Approve", ids, &commit->arena), item->author,
                          item->effect),
        context->note);
    json_add_cstr(body, "author", item->author);
    json_add_cstr(body, "cause", item->cause);
    json_add_cstr(body, "effect_sha256", item->effect_sha256);
    cJSON_AddItemToObject(body, "amounts",
                          currency_sums_build_json(item->amounts.items, item->amounts.count));
    return stage_receipt(commit, body, "reviewed", ids, error) &&
           execute_approved_request(context, &queue->decisions.items[selected[0] - 1], error);
}

static bool check_decisions_queued(const struct approval_context *context,
                                   const struct approval_queue *queue,
                                   const struct decision_list *decisions, struct error *error)
{
    LIST_EACH(id, context->ids) {
        bool is_queued = false;
        LIST_EACH(item, queue->items)
            is_queued |= item->rerun_request == *id || contains_id(item->decisions, *id);
        if (!is_queued)
            return error_set(error, STATUS_USAGE,
                             "Decision %" PRId64 " needs no approval%s. %s can run rowcall replay.",
                             *id, queue->controls.has_policy ? "" : ", because there is no policy",
                             decisions->items[*id - 1].user);
    }
    return true;
}

/* Sets the approved policy and reopen requests to applied. Revalidates the decisions, because an
 * undo does not acquire the workspace lock. */
static bool record_approvals(void *data, struct journal *journal, struct error *error)
{
    struct approval_context *context = data;
    struct decision_list decisions;
    if (!check_decisions(context, &decisions, error))
        return false;
    LIST_EACH(id, context->ids) {
        const struct journal_decision *decision = &decisions.items[*id - 1];
        if (decision->kind == DECISION_POLICY || decision->kind == DECISION_REOPEN)
            journal_set_decision_applied(journal, decision);
    }
    return true;
}

bool approve_decisions(struct workspace *workspace, struct id_list ids, const char *effect_code,
                       const struct control_options *options, struct approval_queue *queue,
                       struct control_result *result, struct error *error)
{
    if (effect_code && strlen(effect_code) < EFFECT_CODE_MIN)
        return error_set(error, STATUS_USAGE,
                         "--effect needs at least %d characters of the code that rowcall approve"
                         " shows.",
                         EFFECT_CODE_MIN);
    struct approval_context context = {
        .commit.workspace = workspace, .ids = ids, .note = options->note};
    struct decision_list decisions;
    bool ok = control_commit_begin(&context.commit, options, error) &&
              check_decisions(&context, &decisions, error) &&
              approval_queue_read(workspace, &options->progress, queue, error) &&
              check_decisions_queued(&context, queue, &decisions, error);
    for (size_t i = 0; ok && i < queue->items.count; i++)
        ok = approve_item(&context, queue, &queue->items.items[i], effect_code, error);
    ok = ok && (!context.commit.receipts->child ||
                control_commit_finish(&context.commit, record_approvals, &context, error));
    control_result_move_receipts(result, &context.commit);
    control_commit_free(&context.commit);
    return ok;
}

static bool record_rejections(void *data, struct journal *, struct error *error)
{
    struct approval_context *context = data;
    struct decision_list decisions;
    bool ok = check_decisions(context, &decisions, error);
    for (size_t i = context->ids.count; ok && i-- > 0;)
        ok = decide_cancel_decision(context->commit.workspace, context->ids.items[i], context->note,
                                    error);
    return ok;
}

bool approve_reject_decisions(struct workspace *workspace, struct id_list ids,
                              const struct control_options *options, struct control_result *result,
                              struct error *error)
{
    struct approval_context context = {
        .commit.workspace = workspace, .ids = ids, .note = options->note};
    struct control_commit *commit = &context.commit;
    struct decision_list decisions;
    bool ok =
        controls_require_note(options, "reject", error) &&
        control_commit_begin(commit, options, error) &&
        check_decisions(&context, &decisions, error) &&
        stage_receipt(commit,
                      controls_create_receipt(CONTROL_REJECT,
                                              format_review_summary("Reject", ids, &commit->arena),
                                              options->note),
                      "reviewed", ids, error) &&
        control_commit_finish(commit, record_rejections, &context, error);
    control_result_move_receipts(result, commit);
    control_commit_free(commit);
    return ok;
}
