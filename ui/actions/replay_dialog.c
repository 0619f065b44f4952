#include "ui/actions/replay_dialog.h"

#include <stdlib.h>

#include "ops/replay.h"
#include "report/report.h"
#include "report/summary.h"
#include "ui/tabs.h"
#include "ui/tasks/task_wait.h"
#include "ui/widgets/dialog.h"

enum {
    DECISIONS_LISTED_MAX = 4
};

struct replay_task {
    struct task task;
    struct replay_request request;
    struct replay_result result;
};

static bool run_replay_task(struct task *task, struct worker_context *context, struct error *error)
{
    struct replay_task *replay = (struct replay_task *)task;
    replay_result_free(&replay->result);
    replay->result = (struct replay_result){};
    replay->request.progress = context->progress;
    return replay_run(context->run->workspace, &replay->request, &replay->result, error);
}

static void free_replay_task(struct task *task)
{
    replay_result_free(&((struct replay_task *)task)->result);
    free(task);
}

/* Replays the run of `session` on the worker thread; `all_deliveries` and `dry_run` correspond to
 * --all and --dry-run. Returns the finished task, which the caller releases, or null after
 * reporting a failure or cancellation. */
static struct replay_task *execute_replay(struct session *session, bool all_deliveries,
                                          bool dry_run)
{
    struct replay_task *replay = mem_calloc(1, sizeof *replay);
    session_init_task(session, &replay->task, run_replay_task, free_replay_task);
    replay->request = (struct replay_request){.run = replay->task.run_number,
                                              .all = all_deliveries,
                                              .dry_run = dry_run,
                                              .key_path = session->key_path};
    if (!task_wait_until_finished(session->worker, &replay->task,
                                  dry_run ? "Calculating the effect" : "Replaying"))
        session_show_message(session, ROLE_WARNING, "Cancelled. Nothing was changed.");
    else if (replay->task.state == TASK_FAILED)
        dialog_show_error("Nothing was replayed", &replay->task.error);
    else
        return replay;
    worker_release_task(session->worker, &replay->task);
    return nullptr;
}

static void add_comparison_row(struct text_table *table, struct buf *cell, struct decimal before,
                               struct decimal after)
{
    struct decimal change = decimal_subtract(after, before);
    text_table_add_buf(table, cell);
    decimal_print_money(cell, STR(""), before);
    text_table_add_buf(table, cell);
    decimal_print_money(cell, STR(""), after);
    text_table_add_buf(table, cell);
    buf_add_cstr(cell, change.units > 0 ? "+" : "");
    if (change.units)
        decimal_print_money(cell, STR(""), change);
    text_table_add_buf(table, cell);
}

static struct decimal get_stake_amount(const struct report *report, const char *currency,
                                       enum fate fate)
{
    const struct report_total *total = report_find_total(report_get_stake_totals(report), currency);
    return total ? total->by_fate[fate] : (struct decimal){};
}

static void add_currency_rows(struct text_table *table, struct buf *cell,
                              const struct rerun_result *rerun, const char *currency)
{
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++) {
        struct decimal before = get_stake_amount(rerun->previous_report, currency, fate);
        struct decimal after = get_stake_amount(rerun->report, currency, fate);
        if (!before.units && !after.units)
            continue;
        buf_printf(cell, "%s %s", *currency ? currency : "Money", fate_get_name(fate));
        add_comparison_row(table, cell, decimal_widen(before, after.scale),
                           decimal_widen(after, before.scale));
    }
}

static void add_comparison_table(const struct rerun_result *rerun, struct text_page *page)
{
    static const char *const titles[] = {"", "Before", "After", "Change"};
    struct text_table table = {.align = "lrrr"};
    struct buf cell = {};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        text_table_add_cstr(&table, titles[i]);
    for (enum fate fate = FATE_CLEAN; fate < ROW_FATE_COUNT; fate++) {
        buf_printf(&cell, "Rows %s", fate_get_name(fate));
        add_comparison_row(&table, &cell,
                           (struct decimal){rerun->previous_report->rows.by_fate[fate], 0},
                           (struct decimal){rerun->report->rows.by_fate[fate], 0});
    }
    const struct report_column_totals *after = report_get_stake_totals(rerun->report);
    LIST_EACH(total, after->currencies)
        add_currency_rows(&table, &cell, rerun, total->currency);
    const struct report_column_totals *before = report_get_stake_totals(rerun->previous_report);
    LIST_EACH(total, before->currencies)
        if (!report_find_total(after, total->currency))
            add_currency_rows(&table, &cell, rerun, total->currency);
    text_page_add_table(page, &table);
    buf_free(&cell);
}

static void add_moved_rows(const struct rerun_result *rerun, struct text_page *page)
{
    struct buf text = {};
    const cJSON *moved = rerun->report->moved;
    if (moved)
        summary_write_moved_totals(&text, moved, rerun->report->stake);
    text_page_add_lines(page, ROLE_TEXT, buf_get_str(&text));
    if (json_get_count(json_get_member(moved, "released"), "rows") &&
        json_get_count(json_get_member(moved, "withdrawn"), "rows"))
        text_page_printf(page, ROLE_FAINT, "  A clean row whose cells change counts as both.");
    buf_free(&text);
    LIST_EACH(hold, rerun->report->holds) {
        buf_add_cstr(&page->text, hold->message);
        text_page_flush_text(page, "Held: ", ROLE_WARNING);
    }
}

static void add_replay_impact(const struct replay_result *result, struct text_page *page)
{
    add_comparison_table(result->main_rerun, page);
    text_page_add_blank_line(page);
    add_moved_rows(result->main_rerun, page);
    for (size_t i = 0; i < result->reruns.count; i++) {
        const struct rerun_result *rerun = &result->reruns.items[i];
        if (rerun == result->main_rerun || rerun->unchanged)
            continue;
        text_page_printf(page, ROLE_STRONG, "Also delivery %lld, %s:", (long long)rerun->delivery,
                         rerun->report->inputs.items[0].name);
        add_moved_rows(rerun, page);
    }
    if (result->closed_count) {
        buf_add_cstr(&page->text, "Skipped: ");
        buf_add_count_and_noun(&page->text, result->closed_count, "closed delivery");
        text_page_printf(page, ROLE_FAINT, " with open rows.");
    }
    if (result->other_pending_count) {
        buf_add_cstr(&page->text, "Left alone: ");
        buf_add_count_and_noun(&page->text, result->other_pending_count, "pending decision");
        text_page_printf(page, ROLE_FAINT, " of other people.");
    }
}

static bool is_replay_noop(const struct replay_result *result)
{
    for (size_t i = 0; i < result->reruns.count; i++)
        if (!result->reruns.items[i].unchanged)
            return false;
    return !result->applied_count;
}

static bool confirm_replay(struct session *session, const struct replay_result *result)
{
    struct dialog dialog = {.title = "What a replay would do",
                            .confirm_label =
                                result->approval_cause ? "Ask for approval" : "Replay"};
    if (result->approval_cause)
        text_page_printf(&dialog.body, ROLE_WARNING,
                         "Another account must approve this, because %s.", result->approval_cause);
    /* The replay also applies decisions that this user has saved in another process since the
     * last refresh. */
    if (result->applied_count != session->pending.count)
        session_reload_pending_decisions(session);
    const struct decision_list *pending = &session->pending;
    for (size_t i = 0; i < pending->count && i < DECISIONS_LISTED_MAX; i++) {
        if (i + 1 == DECISIONS_LISTED_MAX && i + 1 < pending->count)
            buf_printf(&dialog.body.text, "and %zu more", pending->count - i);
        else
            buf_add_cstr(&dialog.body.text, pending->items[i].description);
        text_page_flush_text(&dialog.body, "✓ ", ROLE_TEXT);
    }
    if (pending->count)
        text_page_add_blank_line(&dialog.body);
    add_replay_impact(result, &dialog.body);
    bool confirmed = dialog_run(&dialog);
    dialog_free(&dialog);
    return confirmed;
}

void replay_dialog_format_status(struct buf *out, const struct report *report)
{
    if (report_is_held(report)) {
        buf_add_cstr(out, "It is held, so nothing was published.");
        return;
    }
    size_t start = out->len;
    report_print_money(out, report, FATE_CLEAN);
    if (out->len == start)
        buf_add_count_and_noun(out, report->rows.by_fate[FATE_CLEAN], "row");
    buf_add_cstr(out, " clean, with ");
    if (report->rows.by_fate[FATE_QUARANTINED])
        buf_add_count_and_noun(out, report->rows.by_fate[FATE_QUARANTINED], "row");
    else
        buf_add_cstr(out, "nothing");
    buf_add_cstr(out, " left to review.");
}

static void show_result(struct session *session, const struct replay_result *result)
{
    const struct rerun_result *rerun = result->main_rerun;
    struct error error;
    session_check_result(session, tabs_show_run(session, rerun->run, &error), &error);
    char *title = mem_format_text("Replayed: this is run %lld", (long long)rerun->run);
    struct dialog dialog = {.title = title};
    replay_dialog_format_status(&dialog.body.text, rerun->report);
    text_page_flush_text(&dialog.body, nullptr, rerun->held ? ROLE_ERROR : ROLE_STRONG);
    text_page_add_blank_line(&dialog.body);
    add_replay_impact(result, &dialog.body);
    for (size_t i = 0; i < result->edited_paths.count; i++)
        text_page_printf(&dialog.body, ROLE_FAINT, "Written for later deliveries: %s",
                         result->edited_paths.items[i]);
    if (!rerun->held)
        text_page_printf(&dialog.body, ROLE_FAINT, "The clean rows: %s/clean.csv",
                         rerun->report->metadata.directory);
    dialog_run(&dialog);
    dialog_free(&dialog);
    free(title);
}

void replay_dialog_run(struct session *session, bool all_deliveries)
{
    struct replay_task *dry_run = execute_replay(session, all_deliveries, true);
    if (!dry_run)
        return;
    bool is_noop = is_replay_noop(&dry_run->result);
    if (is_noop)
        session_show_message(
            session, ROLE_TEXT,
            "Nothing to replay: you have no pending decision, and the rules are as they were.");
    bool confirmed = !is_noop && confirm_replay(session, &dry_run->result);
    worker_release_task(session->worker, &dry_run->task);
    struct replay_task *replay =
        confirmed ? execute_replay(session, all_deliveries, false) : nullptr;
    if (replay) {
        show_result(session, &replay->result);
        worker_release_task(session->worker, &replay->task);
    }
}
