#include <inttypes.h>

#include "base/timestamp.h"
#include "base/truncate.h"
#include "base/unicode.h"
#include "cli/command.h"
#include "cli/output/print.h"
#include "state/status.h"

#define INDENT "    "

static cJSON *build_run_json(const struct journal_run *run, const struct journal_delivery *delivery)
{
    cJSON *object = cJSON_CreateObject();
    struct buf name = {};
    journal_describe_delivery(&name, delivery);
    json_add_count(object, "run", (uint64_t)run->number);
    json_add_id(object, "supersedes", run->supersedes);
    json_add_count(object, "delivery", (uint64_t)run->delivery);
    json_add_text(object, "name", buf_get_str(&name));
    json_add_text(object, "status", run->held ? STR("held") : STR("published"));
    cJSON_AddBoolToObject(object, "pruned", run->pruned);
    json_add_cstr(object, "folder", run->directory);
    json_add_cstr(object, "user", run->user);
    json_add_cstr(object, "time", timestamp_format(run->timestamp, TIMESTAMP_ISO).text);
    json_add_cstr(object, "origin", run->origin);
    cJSON *rows = cJSON_AddObjectToObject(object, "rows");
    json_add_count(rows, "in", run->rows_in);
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++)
        json_add_count(rows, fate_get_name(fate), run->rows[fate]);
    buf_free(&name);
    return object;
}

static void print_log_json(const struct workspace_status *status)
{
    const struct history *history = &status->history;
    cJSON *root = cJSON_CreateObject();
    cJSON *runs = cJSON_AddArrayToObject(root, "runs");
    cJSON *decisions = cJSON_AddArrayToObject(root, "decisions");
    for (size_t i = 0; i < history->run_count; i++)
        cJSON_AddItemToArray(
            runs,
            build_run_json(&history->runs[i], &history->deliveries[history->runs[i].delivery - 1]));
    for (size_t i = 0; i < status->decisions.count; i++)
        cJSON_AddItemToArray(decisions, status_serialize_decision(&status->decisions.items[i]));
    cJSON *refusals = cJSON_AddArrayToObject(root, "refusals");
    for (size_t i = 0; i < status->refusals.count; i++) {
        const struct journal_refusal *refusal = &status->refusals.items[i];
        cJSON *object = json_append_object(refusals);
        json_add_cstr(object, "name", refusal->name);
        json_add_cstr(object, "message", refusal->message);
        json_add_cstr(object, "user", refusal->user);
        json_add_cstr(object, "time", timestamp_format(refusal->timestamp, TIMESTAMP_ISO).text);
    }
    cJSON *controls = cJSON_AddArrayToObject(root, "controls");
    LIST_EACH(event, status->controls)
        cJSON_AddItemToArray(controls, cJSON_Parse(event->body));
    print_json(root);
    cJSON_Delete(root);
}

static void add_line(struct buf *out, const char *prefix, struct str text)
{
    buf_add_cstr(out, prefix);
    unicode_add_escaped_text(out, text);
    buf_add_char(out, '\n');
}

static void add_log_heading(struct buf *out, struct buf *heading, int64_t timestamp,
                            const char *user)
{
    buf_printf(heading, ", by %s, %s", user, timestamp_format(timestamp, TIMESTAMP_MINUTE).text);
    add_line(out, "", buf_get_str(heading));
    heading->len = 0;
}

static void add_run(struct buf *out, struct buf *line, const struct journal_run *run,
                    const struct journal_delivery *delivery)
{
    buf_printf(line, "Run %" PRId64 ", %s%s", run->number, run->held ? "held" : "published",
               run->pruned ? " and pruned" : "");
    if (run->supersedes)
        buf_printf(line, ", after run %" PRId64, run->supersedes);
    add_log_heading(out, line, run->timestamp, run->user);
    journal_describe_delivery(line, delivery);
    buf_add_cstr(line, ": ");
    buf_add_count_and_noun(line, run->rows_in, "row");
    for (enum fate fate = 0; fate < ROW_FATE_COUNT; fate++) {
        buf_add_cstr(line, fate ? " + " : " = ");
        buf_add_count(line, run->rows[fate]);
        buf_printf(line, " %s", fate_get_name(fate));
    }
    add_line(out, INDENT, buf_get_str(line));
    if (*run->origin)
        add_line(out, INDENT "Origin: ", str_from_cstr(run->origin));
}

static void add_decision(struct buf *out, struct buf *line, const struct journal_decision *decision)
{
    buf_printf(line, "Decision %" PRId64 ", %s", decision->id,
               decision_get_state_name(decision->state));
    if (decision->state == DECISION_APPLIED && decision->applied_run)
        buf_printf(line, " in run %" PRId64, decision->applied_run);
    add_log_heading(out, line, decision->timestamp, decision->user);
    truncate_append_escaped_text(line, str_from_cstr(decision->description));
    if (decision_covers_rows(decision->kind))
        buf_printf(line, " (run %" PRId64 ")", decision->run);
    add_line(out, INDENT, buf_get_str(line));
    if (*decision->note)
        add_line(out, INDENT "Note: ", str_from_cstr(decision->note));
}

static void add_refusal(struct buf *out, struct buf *line, const struct journal_refusal *refusal)
{
    buf_printf(line, "Refused %s", refusal->name);
    add_log_heading(out, line, refusal->timestamp, refusal->user);
    add_line(out, INDENT, str_from_cstr(refusal->message));
}

static void add_control_event(struct buf *out, struct buf *line, const struct control_event *event)
{
    buf_printf(line, "Receipt %" PRId64 "%s", event->receipt, event->is_signed ? ", signed" : "");
    add_log_heading(out, line, event->timestamp, event->user);
    add_line(out, INDENT, str_from_cstr(event->summary));
    if (*event->note)
        add_line(out, INDENT "Note: ", str_from_cstr(event->note));
}

static void print_log_text(struct workspace_status *status)
{
    size_t entry_count = 0;
    const struct log_entry *entries = status_build_log(status, &entry_count);
    struct buf text = {};
    struct buf line = {};
    for (size_t i = 0; i < entry_count; i++) {
        const struct journal_run *run = entries[i].run;
        line.len = 0;
        if (run)
            add_run(&text, &line, run, &status->history.deliveries[run->delivery - 1]);
        else if (entries[i].control)
            add_control_event(&text, &line, entries[i].control);
        else if (entries[i].refusal)
            add_refusal(&text, &line, entries[i].refusal);
        else
            add_decision(&text, &line, entries[i].decision);
    }
    print_result(buf_get_str(&text));
    buf_free(&text);
    buf_free(&line);
}

static enum status run_log(const struct invocation *invocation, struct error *error)
{
    struct workspace *workspace = workspace_open(invocation->options[OPTION_WORKSPACE], error);
    struct workspace_status status = {};
    bool ok = workspace && status_read(workspace, &status, error);
    if (ok && invocation->options[OPTION_JSON])
        print_log_json(&status);
    else if (ok)
        print_log_text(&status);
    status_free(&status);
    workspace_close(workspace);
    return ok ? STATUS_OK : error->status;
}

const struct command command_log = {
    .name = "log",
    .summary = "list the runs, decisions and refusals, oldest first",
    .examples = "rowcall log\n"
                "rowcall log --json",
    .usage = "",
    .description = "Shows the author, time and note of each run, decision, approval, policy and "
                   "closing. Undone decisions and "
                   "pruned runs remain in the list.",
    .options = {OPTION_WORKSPACE, OPTION_JSON},
    .run = run_log,
};
