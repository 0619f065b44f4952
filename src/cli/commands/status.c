#include <inttypes.h>

#include "base/text_table.h"
#include "base/timestamp.h"
#include "base/unicode.h"
#include "cli/command.h"
#include "cli/commands/control_command.h"
#include "cli/commands/feed_selection.h"
#include "cli/output/feed_table.h"
#include "cli/output/outcome.h"
#include "cli/output/print.h"
#include "state/alerts.h"
#include "state/next_step.h"
#include "state/status.h"

static size_t count_unloaded_deliveries(const struct workspace_status *status,
                                        const struct journal_target *target)
{
    size_t count = 0;
    LIST_EACH(entry, status->deliveries)
        count += !journal_target_has_delivery(target, entry->delivery);
    return count;
}

static void add_targets_json(cJSON *array, const struct workspace_status *status)
{
    LIST_EACH(target, status->targets) {
        cJSON *object = json_append_object(array);
        json_add_cstr(object, "target", target->label);
        json_add_cstr(object, "table", target->table);
        json_add_count(object, "unloaded_deliveries", count_unloaded_deliveries(status, target));
    }
}

static void append_load_targets(struct buf *out, const struct workspace_status *status)
{
    buf_add_cstr(out, status->targets.count ? "\nTargets\n" : "");
    LIST_EACH(target, status->targets) {
        size_t count = count_unloaded_deliveries(status, target);
        buf_add_cstr(out, "  - ");
        unicode_add_escaped_text(out, str_from_cstr(target->label));
        buf_add_cstr(out, ", table ");
        unicode_add_escaped_text(out, str_from_cstr(target->table));
        buf_add_cstr(out, ": ");
        if (count)
            buf_add_count_and_noun(out, count, "delivery");
        buf_add_cstr(out, count ? " to load\n" : "up to date\n");
    }
}

static void print_status_json(const struct workspace_status *status, const cJSON *alerts,
                              const struct approval_queue *queue)
{
    cJSON *root = cJSON_CreateObject();
    cJSON *deliveries = cJSON_AddArrayToObject(root, "deliveries");
    struct buf name = {};
    for (size_t i = 0; i < status->deliveries.count; i++) {
        const struct delivery_status *entry = &status->deliveries.items[i];
        const struct journal_delivery *delivery = entry->delivery;
        cJSON *object = json_append_object(deliveries);
        name.len = 0;
        journal_describe_delivery(&name, delivery);
        json_add_count(object, "delivery", (uint64_t)delivery->number);
        json_add_text(object, "name", buf_get_str(&name));
        json_add_cstr(object, "time", timestamp_format(delivery->timestamp, TIMESTAMP_ISO).text);
        json_add_count(object, "age_days", (uint64_t)entry->age_days);
        json_add_cstr(object, "status", delivery_state_get_name(entry->state));
        cJSON_AddBoolToObject(object, "closed", delivery->closed);
        json_add_count(object, "run", (uint64_t)delivery->current->number);
        json_add_count(object, "last_run", (uint64_t)delivery->last->number);
        json_add_cstr(object, "stake", delivery->current->stake_column);
        status_add_totals_json(object, &entry->totals);
    }
    status_add_totals_json(root, &status->sum);
    json_add_count(root, "open_deliveries", status->open_delivery_count);
    json_add_count(root, "pending_decisions", status->pending_count);
    add_targets_json(cJSON_AddArrayToObject(root, "targets"), status);
    cJSON_AddItemToObject(root, "approvals", approval_queue_serialize(queue));
    JSON_EACH(list, alerts)
        cJSON_AddItemToObject(root, list->string, cJSON_Duplicate(list, true));
    print_json(root);
    cJSON_Delete(root);
    buf_free(&name);
}

/* Adds a cell to `table` with the first non-zero amount of `stats` at or after `*index`, and
 * advances `*index`. `open` selects the open amount instead of the clean amount. */
static void add_next_amount(struct text_table *table, const struct status_totals *stats, bool open,
                            size_t *index)
{
    struct buf cell = {};
    for (; *index < stats->amounts.count; ++*index) {
        const struct status_amount *amount = &stats->amounts.items[*index];
        struct decimal sum = open ? amount->open : amount->clean;
        if (sum.units && cell.len)
            break;
        if (sum.units)
            decimal_print_money(&cell, str_from_cstr(amount->currency), sum);
    }
    text_table_add_buf(table, &cell);
    buf_free(&cell);
}

/* Completes the current row of `table` with `stats`, and adds a row for each further currency. */
static void add_total_cells(struct text_table *table, const struct status_totals *stats)
{
    size_t clean = 0;
    size_t open = 0;
    text_table_add_count(table, stats->clean_rows);
    add_next_amount(table, stats, false, &clean);
    text_table_add_count(table, stats->open_rows);
    add_next_amount(table, stats, true, &open);
    while (clean < stats->amounts.count || open < stats->amounts.count) {
        for (int column = 0; column < 5; column++)
            text_table_add_cstr(table, "");
        add_next_amount(table, stats, false, &clean);
        text_table_add_cstr(table, "");
        add_next_amount(table, stats, true, &open);
    }
}

static void add_delivery(struct text_table *table, const struct delivery_status *entry)
{
    struct buf cell = {};
    text_table_add_count(table, (uint64_t)entry->delivery->current->number);
    journal_describe_delivery(&cell, entry->delivery);
    text_table_add_buf(table, &cell);
    if (entry->age_days)
        buf_add_count_and_noun(&cell, (uint64_t)entry->age_days, "day");
    else
        buf_add_cstr(&cell, "new");
    text_table_add_buf(table, &cell);
    text_table_add_cstr(table, delivery_status_get_label(entry));
    add_total_cells(table, &entry->totals);
    buf_free(&cell);
}

static void add_delivery_table(struct buf *out, const struct workspace_status *status)
{
    static const char *const headings[] = {"Run",   "Delivery", "Age",  "State",
                                           "Clean", "Amount",   "Open", "Amount"};
    static const char *const footers[] = {"", "All", "", ""};
    struct text_table table = {.align = "rlrlrrrr"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        text_table_add_cstr(&table, headings[i]);
    for (size_t i = 0; i < status->deliveries.count; i++)
        add_delivery(&table, &status->deliveries.items[i]);
    for (size_t i = 0; i < COUNT_OF(footers); i++)
        text_table_add_cstr(&table, footers[i]);
    add_total_cells(&table, &status->sum);
    text_table_render(&table, 0, out);
}

static void add_alerts(struct buf *out, const cJSON *alerts)
{
    static const struct {
        const char *list;
        const char *title;
    } sections[] = {{"journal", "Outdated journal"},
                    {"questions", "Open questions"},
                    {"refusals", "Refused deliveries"},
                    {"overdue", "Overdue"},
                    {"drift", "Drift"},
                    {"rules_changed", "Changed rules"}};
    struct buf line = {};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const cJSON *list = json_get_member(alerts, sections[i].list);
        if (json_get_first_child(list))
            buf_printf(out, "\n%s\n", sections[i].title);
        JSON_EACH(alert, list) {
            line.len = 0;
            if (json_get_count(alert, "run"))
                buf_printf(&line, "Run %" PRIu64 ": ", json_get_count(alert, "run"));
            if (json_get_member(alert, "name"))
                buf_printf(&line, "On %.10s, %s: ", json_get_text(alert, "time"),
                           json_get_text(alert, "name"));
            buf_add_cstr(&line, json_get_text(alert, "message"));
            /* The line is not wrapped, so that a script can search for the complete message. */
            buf_add_cstr(out, "  - ");
            unicode_add_escaped_text(out, buf_get_str(&line));
            buf_add_char(out, '\n');
        }
    }
    buf_free(&line);
}

/* Appends to `out` the command that resolves `alerts`. Called if no delivery is open,
 * or if the journal is outdated. */
static void append_alert_command(struct buf *out, const cJSON *alerts, const char *workspace)
{
    if (!alerts_has_actionable_entry(alerts)) {
        buf_add_cstr(out, "\nNothing is open.\n");
        return;
    }
    if (json_get_first_child(json_get_member(alerts, "journal")))
        buf_add_cstr(out, "\nNext: rowcall recover");
    else if (json_get_first_child(json_get_member(alerts, "questions")))
        buf_add_cstr(out, "\nNext: rowcall review");
    else if (json_get_first_child(json_get_member(alerts, "overdue")))
        buf_add_cstr(out, "\nAsk the sender, or allow more time: rowcall decide set "
                          "input.expect_every INTERVAL");
    else
        buf_add_cstr(out, "\nIf that is expected: rowcall decide dismiss --note WHY");
    next_step_add_workspace_option(out, workspace);
    buf_add_char(out, '\n');
}

static void add_next_step(struct buf *out, const struct workspace_status *status,
                          const cJSON *alerts, const char *workspace)
{
    const struct delivery_status *oldest = nullptr;
    for (size_t i = status->deliveries.count; i-- > 0;)
        if (delivery_state_is_open(status->deliveries.items[i].state) &&
            (!oldest || !status->deliveries.items[i].delivery->closed))
            oldest = &status->deliveries.items[i];
    if (!oldest || json_get_first_child(json_get_member(alerts, "journal"))) {
        append_alert_command(out, alerts, workspace);
        return;
    }
    if (status->sum.unreadable_count) {
        buf_add_cstr(out, "\nThe sums leave out ");
        buf_add_count_and_noun(out, status->sum.unreadable_count, "amount");
        buf_add_cstr(out, " that could not be read.");
    }
    if (oldest->delivery->closed) {
        buf_add_cstr(out, "\nTo resolve the rows carried forward: rowcall reopen --note WHY");
        next_step_add_workspace_option(out, workspace);
        buf_add_char(out, '\n');
        return;
    }
    buf_add_cstr(out, "\nNext: rowcall review");
    next_step_add_workspace_option(out, workspace);
    buf_printf(out, " --run %" PRId64 "\n", oldest->delivery->last->number);
}

static void append_approval_items(struct buf *out, const struct approval_queue *queue,
                                  const char *workspace)
{
    buf_add_cstr(out, queue->items.count ? "\nApprovals\n" : "");
    LIST_EACH(item, queue->items)
        control_command_append_item(out, item, false);
    if (!approval_queue_count_unapproved_items(queue)) {
        buf_add_cstr(out,
                     queue->items.count ? "\nNext: the author repeats the replay or clean.\n" : "");
        return;
    }
    buf_add_cstr(out, "\nNext: rowcall approve");
    next_step_add_workspace_option(out, workspace);
    buf_add_char(out, '\n');
}

static void print_status(struct workspace_status *status, const cJSON *alerts,
                         const struct approval_queue *queue, const char *workspace, bool as_json)
{
    struct buf text = {};
    if (as_json) {
        print_status_json(status, alerts, queue);
    } else {
        add_delivery_table(&text, status);
        append_load_targets(&text, status);
        add_alerts(&text, alerts);
        append_approval_items(&text, queue, workspace);
        if (!queue->items.count)
            add_next_step(&text, status, alerts, workspace);
        print_result(buf_get_str(&text));
    }
    if (status->history.run_count)
        outcome_print_pending_count(status->pending_count, "");
    buf_free(&text);
}

static enum status print_overview(const char *directory, bool as_json, struct error *error)
{
    struct overview overview;
    bool ok = overview_read(&overview, directory, error);
    if (ok)
        (as_json ? feed_table_print_json : feed_table_print_text)(&overview);
    enum status status = !ok                                        ? error->status
                         : overview.feeds.items[0].state == FEED_OK ? STATUS_OK
                                                                    : STATUS_ATTENTION;
    overview_free(&overview);
    return status;
}

static enum status run_status(const struct invocation *invocation, struct error *error)
{
    struct feed_selection selection;
    if (!feed_selection_parse(invocation, &selection, error))
        return error->status;
    if (selection.is_overview)
        return print_overview(selection.path, invocation->options[OPTION_JSON], error);
    struct workspace *workspace = workspace_open(selection.path, error);
    struct workspace_status status = {};
    cJSON *alerts = workspace && status_read(workspace, &status, error)
                        ? alerts_list_entries(workspace, &status, error)
                        : nullptr;
    struct approval_queue queue = {};
    struct progress progress = print_get_progress();
    bool is_outdated = json_get_first_child(json_get_member(alerts, "journal"));
    bool ok = alerts && (is_outdated || approval_queue_read(workspace, &progress, &queue, error));
    if (ok)
        print_status(&status, alerts, &queue, workspace->path, invocation->options[OPTION_JSON]);
    bool is_open = status.open_delivery_count || alerts_has_actionable_entry(alerts) ||
                   approval_queue_count_unapproved_items(&queue);
    enum status code = !ok ? error->status : is_open ? STATUS_ATTENTION : STATUS_OK;
    approval_queue_free(&queue);
    cJSON_Delete(alerts);
    status_free(&status);
    workspace_close(workspace);
    return code;
}

const struct command command_status = {
    .name = "status",
    .summary = "show each delivery's clean and open rows and money",
    .examples = "rowcall status\n"
                "rowcall status /data --json",
    .usage = "[DIRECTORY]",
    .description =
        "Lists every delivery with its current run and age, followed by the totals. Open rows are "
        "the quarantined rows and, in a held delivery, the rows that would be clean.\n\n"
        "It also shows open questions, drift, refused deliveries, and rules that were changed "
        "outside this workspace. The exit code is 3 while any row or question is open, or anything "
        "waits for approval. It is also "
        "3 after drift or a refusal, until a later delivery has neither or rowcall decide dismiss "
        "clears the alert. The same applies while the feed is overdue by input.expect_every.\n\n"
        "With a DIRECTORY, or with several workspaces in the current one, it prints a line for "
        "each feed, worst first. The exit code is 3 unless every feed is ok.",
    .options = {OPTION_WORKSPACE, OPTION_JSON},
    .max_operands = 1,
    .run = run_status,
};
