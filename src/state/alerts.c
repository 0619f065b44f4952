#include "state/alerts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "state/overdue.h"
#include "state/run.h"
#include "store/journal/checkpoint.h"

struct alert_context {
    struct workspace *workspace;
    const struct workspace_status *status;
    int64_t clearing_delivery; /* number of the newest delivery without drift, or 0 */
    cJSON *alerts;
    struct arena arena;
};

bool alerts_is_dismissed(const struct decision_list *decisions, const char *key)
{
    for (size_t i = 0; i < decisions->count; i++) {
        const struct journal_decision *decision = &decisions->items[i];
        if (decision->kind != DECISION_DISMISS || decision->state == DECISION_UNDONE)
            continue;
        for (size_t j = 0; j < decision->values.count; j++)
            if (strcmp(decision->values.items[j], key) == 0)
                return true;
    }
    return false;
}

static cJSON *add_alert(struct alert_context *context, const char *list_name, const char *message)
{
    cJSON *alert = json_append_object(json_get_member(context->alerts, list_name));
    json_add_cstr(alert, "message", message);
    return alert;
}

static bool add_question_alerts(struct alert_context *context, struct error *error)
{
    const struct history *history = &context->status->history;
    const struct journal_run *run = history->deliveries[history->delivery_count - 1].last;
    if (run->pruned)
        return true;
    struct report *report = run_load_report(context->workspace, run, error);
    if (!report)
        return false;
    LIST_EACH(question, report->questions)
        json_add_id(add_alert(context, "questions", question->text), "run", run->number);
    report_free(report);
    return true;
}

static bool add_drift_alerts(struct alert_context *context, struct error *error)
{
    for (size_t i = context->status->history.delivery_count;
         !context->clearing_delivery && i-- > 0;) {
        const struct journal_delivery *delivery = &context->status->history.deliveries[i];
        struct report *report = delivery->pruned
                                    ? mem_calloc(1, sizeof *report)
                                    : run_load_report(context->workspace, delivery->current, error);
        if (!report)
            return false;
        report_drift_list drift = report->drift;
        const char *key = arena_format_text(&context->arena, "drift %" PRId64, delivery->number);
        if (!drift.count)
            context->clearing_delivery = delivery->number;
        if (delivery->dismissed || alerts_is_dismissed(&context->status->decisions, key))
            drift.count = 0;
        LIST_EACH(entry, drift) {
            cJSON *alert = add_alert(context, "drift", entry->message);
            json_add_id(alert, "run", delivery->current->number);
            json_add_cstr(alert, "file", *entry->file ? entry->file : delivery->first_name);
            json_add_cstr(alert, "column", entry->column);
            json_add_cstr(alert, "key", key);
        }
        report_free(report);
    }
    return true;
}

static void add_rejected_delivery_alerts(struct alert_context *context)
{
    struct refusal_list refusals = context->status->refusals;
    struct dict messages = {};
    for (size_t i = refusals.count; i-- > 0;) {
        const struct journal_refusal *refusal = &refusals.items[i];
        if (refusal->after_delivery < context->clearing_delivery)
            break;
        const char *key = arena_format_text(&context->arena, "refusal %" PRId64, refusal->id);
        size_t known_count = messages.keys.count;
        if (dict_add_key(&messages, str_from_cstr(refusal->message)) < known_count ||
            alerts_is_dismissed(&context->status->decisions, key))
            continue;
        cJSON *alert = add_alert(context, "refusals", refusal->message);
        json_add_cstr(alert, "name", refusal->name);
        json_add_cstr(alert, "time", timestamp_format(refusal->timestamp, TIMESTAMP_ISO).text);
        json_add_cstr(alert, "key", key);
    }
    dict_free(&messages);
}

/* Adds the rules_changed alert to `context` if the current rules differ from the rules of the
 * newest run. Read errors are ignored, because the account may lack read access to the current
 * rules. */
static void add_rules_changed_alert(struct alert_context *context)
{
    const struct journal_run *run =
        &context->status->history.runs[context->status->history.run_count - 1];
    const char *run_directory = run_job_get_directory(context->workspace, run, &context->arena);
    struct bundle current = {};
    struct bundle stored = {};
    struct error ignored;
    char *path = workspace_get_rules_path(context->workspace, &ignored);
    if (path && bundle_read(&current, path, &ignored) &&
        bundle_read_copy(&stored, arena_format_text(&context->arena, "%s/rules", run_directory),
                         &ignored) &&
        !bundle_has_same_content(&current, &stored))
        add_alert(context, "rules_changed",
                  arena_format_text(&context->arena,
                                    "%s or one of its tables was changed outside this workspace"
                                    " since run %" PRId64 ". The next clean uses the change;"
                                    " rowcall replay --dry-run shows its effect.",
                                    path, run->number));
    bundle_free(&current);
    bundle_free(&stored);
    free(path);
}

static void add_overdue_alert(struct alert_context *context)
{
    const struct history *history = &context->status->history;
    const char *message = overdue_describe_delay(
        history, overdue_read_interval(context->workspace, history, &context->arena),
        &context->arena);
    if (message)
        add_alert(context, "overdue", message);
}

static bool collect_workspace_alerts(struct alert_context *context, struct error *error)
{
    struct error outdated;
    if (!checkpoint_check_journal(context->workspace, &outdated)) {
        add_alert(context, "journal", outdated.message);
        return true;
    }
    if (context->status->history.run_count) {
        if (!add_question_alerts(context, error) || !add_drift_alerts(context, error))
            return false;
        add_overdue_alert(context);
    }
    add_rejected_delivery_alerts(context);
    return true;
}

static const char *const list_names[] = {"questions", "drift",   "refusals",
                                         "overdue",   "journal", "rules_changed"};

cJSON *alerts_list_actionable_entries(struct workspace *workspace,
                                      const struct workspace_status *status, struct error *error)
{
    struct alert_context context = {
        .workspace = workspace, .status = status, .alerts = cJSON_CreateObject()};
    for (size_t i = 0; i < COUNT_OF(list_names); i++)
        cJSON_AddArrayToObject(context.alerts, list_names[i]);
    bool ok = collect_workspace_alerts(&context, error);
    arena_free(&context.arena);
    if (ok)
        return context.alerts;
    cJSON_Delete(context.alerts);
    return nullptr;
}

cJSON *alerts_list_entries(struct workspace *workspace, const struct workspace_status *status,
                           struct error *error)
{
    struct alert_context context = {.workspace = workspace, .status = status};
    context.alerts = alerts_list_actionable_entries(workspace, status, error);
    if (context.alerts && status->history.run_count)
        add_rules_changed_alert(&context);
    arena_free(&context.arena);
    return context.alerts;
}

cJSON *alerts_read(struct workspace *workspace, struct error *error)
{
    struct workspace_status status;
    cJSON *alerts = status_read(workspace, &status, error)
                        ? alerts_list_entries(workspace, &status, error)
                        : nullptr;
    status_free(&status);
    return alerts;
}

cJSON *alerts_read_before_first_run(struct workspace *workspace)
{
    struct arena arena = {};
    struct history history;
    struct error ignored; /* the caller then opens a run, which reports the error */
    bool is_empty =
        journal_read_history(workspace->journal, &arena, &history, &ignored) && !history.run_count;
    cJSON *alerts = is_empty ? alerts_read(workspace, &ignored) : nullptr;
    arena_free(&arena);
    if (json_get_first_child(json_get_member(alerts, "refusals")))
        return alerts;
    cJSON_Delete(alerts);
    return nullptr;
}

struct text_list alerts_list_keys(const cJSON *alerts, const char *kind, struct arena *arena)
{
    ARENA_LIST(const char *) keys = {};
    JSON_EACH(alert, json_get_member(alerts, kind))
        *ARENA_LIST_ADD(arena, keys) = json_get_text(alert, "key");
    return (struct text_list){keys.items, keys.count};
}

bool alerts_has_actionable_entry(const cJSON *alerts)
{
    JSON_EACH(list, alerts)
        if (json_get_first_child(list) && strcmp(list->string, "rules_changed") != 0)
            return true;
    return false;
}
