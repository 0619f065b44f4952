#include "approval/closing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "state/status.h"

struct close_context {
    struct control_commit commit;
    struct workspace_status status;
    size_t first; /* numbers of the period's first and last delivery */
    size_t last;
};

static const char *describe_period(size_t first, size_t last, struct arena *arena)
{
    return first == last ? arena_format_text(arena, "delivery %zu", last)
                         : arena_format_text(arena, "deliveries %zu to %zu", first, last);
}

/* Sets `context->last` to the delivery whose name or number is `text`. Names take precedence over
 * numbers. Fails if several unclosed deliveries have that name. */
static bool find_last_delivery(struct close_context *context, const char *text, struct error *error)
{
    const struct history *history = &context->status.history;
    size_t match_count = 0;
    for (size_t i = 0; i < history->delivery_count; i++) {
        if (strcmp(history->deliveries[i].first_name, text) != 0)
            continue;
        if (!history->deliveries[i].closed && match_count++)
            return error_set(error, STATUS_USAGE,
                             "Deliveries %zu and %zu are both named %s. Give --through the number;"
                             " rowcall status --json lists them.",
                             context->last, i + 1, text);
        context->last = i + 1;
    }
    uint64_t number = 0;
    if (!context->last && str_to_uint(str_from_cstr(text), &number) &&
        number <= history->delivery_count)
        context->last = number;
    return context->last ||
           error_set(error, STATUS_USAGE,
                     "There is no delivery \"%s\". Give --through a name from rowcall status, or a"
                     " number from 1 to %zu.",
                     text, history->delivery_count);
}

static bool select_period(struct close_context *context, const struct close_request *request,
                          struct error *error)
{
    const struct history *history = &context->status.history;
    if (!history->delivery_count)
        return error_set(error, STATUS_USAGE,
                         "The workspace has no delivery to close. Start with rowcall clean.");
    context->first = 1;
    LIST_EACH(entry, context->status.deliveries)
        context->first += entry->delivery->closed;
    if (request->number || !request->through)
        context->last = request->number ? (size_t)request->number : history->delivery_count;
    else if (!find_last_delivery(context, request->through, error))
        return false;
    return context->last >= context->first ||
           error_set(error, STATUS_USAGE, "Delivery %zu (%s) is already closed.", context->last,
                     history->deliveries[context->last - 1].first_name);
}

static bool check_no_open_rows(const struct close_context *context, struct error *error)
{
    for (size_t number = context->first; number <= context->last; number++) {
        const struct delivery_status *entry = &context->status.deliveries.items[number - 1];
        if (delivery_state_is_open(entry->state))
            return error_set(
                error, STATUS_USAGE,
                "Delivery %zu (%s) %s, so nothing was closed. Resolve that with rowcall review"
                " --run %" PRId64 ", or add --carry-forward to keep it open in rowcall status.",
                number, entry->delivery->first_name,
                entry->state == DELIVERY_OPEN ? "has open rows" : "has a held run",
                entry->delivery->last->number);
    }
    return true;
}

/* Fails if `decisions` has a pending decision that only a rerun of the period could apply. */
static bool check_no_pending_decision(const struct close_context *context,
                                      const struct decision_list *decisions, struct error *error)
{
    LIST_EACH(decision, *decisions) {
        const struct journal_decision *subject =
            decision->kind == DECISION_UNDO ? &decisions->items[decision->target - 1] : decision;
        if (decision->state != DECISION_PENDING || decision_is_alert_dismissal(subject))
            continue;
        size_t delivery = decision_edits_rules(subject->kind)
                              ? context->status.history.delivery_count
                              : (size_t)subject->delivery;
        if (delivery <= context->last)
            return error_set(error, STATUS_USAGE,
                             "Decision %" PRId64 " (%s) is pending, so nothing was closed. %s"
                             " applies it with rowcall replay, or rowcall undo %" PRId64
                             " cancels it.",
                             decision->id, decision->description, decision->user, decision->id);
    }
    return true;
}

/* Repeats check_no_pending_decision in the transaction, because decisions are saved without the
 * workspace lock. */
static bool recheck_decisions(void *data, struct journal *journal, struct error *error)
{
    struct close_context *context = data;
    struct decision_list decisions;
    return journal_read_decisions(journal, &context->status.arena, &decisions, error) &&
           check_no_pending_decision(context, &decisions, error);
}

static cJSON *build_close_receipt(struct close_context *context,
                                  const struct close_request *request)
{
    struct arena *arena = &context->status.arena;
    const struct delivery_status *entries = context->status.deliveries.items;
    cJSON *body = controls_create_receipt(
        CONTROL_CLOSE,
        arena_format_text(arena, "Close %s (%s%s)",
                          describe_period(context->first, context->last, arena),
                          context->first == context->last ? "" : "through ",
                          entries[context->last - 1].delivery->first_name),
        request->options.note);
    json_add_count(body, "closed_through", context->last);
    struct error ignored;
    cJSON_AddBoolToObject(body, "carry_forward", !check_no_open_rows(context, &ignored));
    struct status_totals sum = {};
    status_sum_totals(&sum, entries + context->first - 1, context->last - context->first + 1);
    status_add_totals_json(body, &sum);
    free(sum.amounts.items);
    cJSON *deliveries = cJSON_AddArrayToObject(body, "deliveries");
    for (size_t number = context->first; number <= context->last; number++) {
        const struct delivery_status *entry = &entries[number - 1];
        const struct journal_run *run = entry->delivery->current;
        cJSON *object = json_append_object(deliveries);
        json_add_count(object, "delivery", number);
        json_add_cstr(object, "name", entry->delivery->first_name);
        json_add_cstr(object, "status", delivery_state_get_name(entry->state));
        cJSON_AddBoolToObject(object, "dismissed", entry->delivery->dismissed);
        json_add_id(object, "run", run->number);
        json_add_cstr(object, "clean_sha256", run->held ? "" : run->clean_sha256);
        status_add_totals_json(object, &entry->totals);
    }
    return body;
}

bool closing_close_period(struct workspace *workspace, const struct close_request *request,
                          struct control_result *result, struct error *error)
{
    struct close_context context = {.commit.workspace = workspace};
    bool ok =
        (request->dry_run || (controls_require_note(&request->options, "close", error) &&
                              control_commit_begin(&context.commit, &request->options, error))) &&
        status_read(workspace, &context.status, error) && select_period(&context, request, error) &&
        (request->carry_forward || check_no_open_rows(&context, error)) &&
        check_no_pending_decision(&context, &context.status.decisions, error);
    if (ok && request->dry_run) {
        result->receipts = cJSON_CreateArray();
        cJSON_AddItemToArray(result->receipts, build_close_receipt(&context, request));
    } else if (ok) {
        ok = control_commit_add_receipt(&context.commit, build_close_receipt(&context, request),
                                        error) &&
             control_commit_finish(&context.commit, recheck_decisions, &context, error);
        control_result_move_receipts(result, &context.commit);
    }
    control_commit_free(&context.commit);
    status_free(&context.status);
    return ok;
}

const struct control_event *closing_find_last_closed_period(const struct controls *controls)
{
    for (size_t i = controls->events.count; i-- > 0;) {
        const struct control_event *event = &controls->events.items[i];
        if (event->kind == CONTROL_CLOSE && event->closed_through == controls->closed_through)
            return event;
    }
    return nullptr;
}

/* Returns the value of `controls->closed_through` before the event `period`. */
static int64_t get_previous_closed_through(const struct controls *controls,
                                           const struct control_event *period)
{
    int64_t closed_through = 0;
    for (const struct control_event *event = controls->events.items; event < period; event++)
        if (event->kind == CONTROL_CLOSE || event->kind == CONTROL_REOPEN)
            closed_through = event->closed_through;
    return closed_through;
}

static const char *describe_reopening(const struct controls *controls, struct arena *arena)
{
    const struct control_event *period = closing_find_last_closed_period(controls);
    size_t first = (size_t)get_previous_closed_through(controls, period) + 1;
    return arena_format_text(arena, "Reopen %s, closed as \"%s\"",
                             describe_period(first, (size_t)period->closed_through, arena),
                             period->note);
}

bool closing_is_request_current(const struct controls *controls,
                                const struct journal_decision *request)
{
    const struct control_event *period = closing_find_last_closed_period(controls);
    uint64_t receipt = 0;
    return period && str_to_uint(str_from_cstr(request->value), &receipt) &&
           receipt == (uint64_t)period->receipt;
}

cJSON *closing_build_reopen_receipt(const struct controls *controls, const char *note,
                                    struct arena *arena)
{
    const struct control_event *period = closing_find_last_closed_period(controls);
    cJSON *body =
        controls_create_receipt(CONTROL_REOPEN, describe_reopening(controls, arena), note);
    json_add_id(body, "reopens", period->receipt);
    json_add_count(body, "closed_through", (uint64_t)get_previous_closed_through(controls, period));
    return body;
}

bool closing_reopen_period(struct workspace *workspace, const struct control_options *options,
                           struct control_result *result, struct error *error)
{
    struct control_commit commit = {.workspace = workspace};
    const struct controls *controls = &commit.controls;
    bool ok = controls_require_note(options, "reopen", error) &&
              control_commit_begin(&commit, options, error) &&
              (closing_find_last_closed_period(controls) ||
               error_set(error, STATUS_USAGE, "No delivery is closed, so none can be reopened."));
    if (ok && controls->has_policy) {
        result->request = (struct journal_decision){
            .kind = DECISION_REOPEN,
            .description = describe_reopening(controls, &result->arena),
            .note = options->note,
            .value = arena_format_text(&result->arena, "%" PRId64,
                                       closing_find_last_closed_period(controls)->receipt)};
        ok = controls_save_request(workspace, &result->request, &result->arena, error);
    } else if (ok) {
        cJSON *body = closing_build_reopen_receipt(controls, options->note, &commit.arena);
        ok = control_commit_add_receipt(&commit, body, error) &&
             control_commit_finish(&commit, nullptr, nullptr, error);
        control_result_move_receipts(result, &commit);
    }
    control_commit_free(&commit);
    return ok;
}

void closing_describe_totals(struct buf *out, const cJSON *body, bool is_open)
{
    const char *key = is_open ? "open" : "clean";
    buf_add_count_and_noun(out, json_get_count(json_get_member(body, "rows"), key), "row");
    JSON_EACH(total, json_get_member(body, "totals")) {
        struct decimal sum = json_get_amount(total, key);
        if (!sum.units)
            continue;
        buf_add_cstr(out, ", ");
        decimal_print_money(out, str_from_cstr(total->string), sum);
    }
    if (is_open && json_get_count(body, "unreadable")) {
        buf_add_cstr(out, ", and ");
        buf_add_count_and_noun(out, json_get_count(body, "unreadable"), "unreadable amount");
    }
}
