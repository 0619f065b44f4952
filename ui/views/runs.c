/* runs.c - the Runs view: all deliveries, newest first, with their open rows and amounts. */
#include <stdlib.h>

#include "base/currency_sums.h"
#include "base/timestamp.h"
#include "state/status.h"
#include "ui/actions/control_dialogs.h"
#include "ui/actions/replay_dialog.h"
#include "ui/tabs.h"
#include "ui/views.h"
#include "ui/widgets/dialog.h"

enum {
    PANEL_HEIGHT = 7
};

struct runs_view {
    struct view view;
    struct workspace_status status;
    const struct delivery_status *report_owner; /* the delivery that `report` belongs to */
    /* null if `report_owner` was pruned or the report failed to load */
    struct report *report;
};

static const struct delivery_status *get_delivery_status(const struct runs_view *self,
                                                         uint64_t index)
{
    return &self->status.deliveries.items[self->status.deliveries.count - 1 - index];
}

static const struct delivery_status *get_current_delivery(struct view *view)
{
    return view->table.row_count ? get_delivery_status((struct runs_view *)view, view->table.cursor)
                                 : nullptr;
}

/* Returns the last run of `delivery_status` if the state is DELIVERY_RERUN_HELD, otherwise the
 * current run. */
static const struct journal_run *select_run_to_show(const struct delivery_status *delivery_status)
{
    return delivery_status->state == DELIVERY_RERUN_HELD ? delivery_status->delivery->last
                                                         : delivery_status->delivery->current;
}

static struct currency_sums sum_amounts(const struct status_totals *totals, bool use_open)
{
    struct currency_sums sums = {};
    for (size_t i = 0; i < totals->amounts.count; i++) {
        const struct status_amount *amount = &totals->amounts.items[i];
        if ((use_open ? amount->open : amount->clean).units)
            currency_sums_add_amount(&sums, str_from_cstr(amount->currency),
                                     use_open ? amount->open : amount->clean);
    }
    return sums;
}

static void fill_delivery_row(void *context, uint64_t index, struct table_row *row)
{
    struct runs_view *self = context;
    const struct delivery_status *delivery_status = get_delivery_status(self, index);
    bool is_open = delivery_state_is_open(delivery_status->state);
    enum theme_role role =
        delivery_status->delivery->number == self->view.session->run->delivery->number ? ROLE_STRONG
        : is_open                                                                      ? ROLE_TEXT
                                                                                       : ROLE_FAINT;
    table_put_count(row, role, (uint64_t)delivery_status->delivery->current->number);
    journal_describe_delivery(&row->text, delivery_status->delivery);
    table_flush_cell(row, role);
    if (delivery_status->age_days > 0)
        buf_add_count_and_noun(&row->text, (uint64_t)delivery_status->age_days, "day");
    else
        buf_add_cstr(&row->text, "today");
    table_flush_cell(row, role);
    table_put_cstr(row,
                   delivery_status->state == DELIVERY_DONE ? ROLE_SUCCESS
                   : is_open                               ? ROLE_WARNING
                                                           : ROLE_FAINT,
                   delivery_status_get_label(delivery_status));
    table_put_count(row, role, delivery_status->totals.clean_rows);
    table_put_count(row, role, delivery_status->totals.open_rows);
    struct currency_sums open_sums = sum_amounts(&delivery_status->totals, true);
    view_format_stake(&row->text, self->view.session, open_sums.list.items, open_sums.list.count,
                      false);
    table_flush_cell(row, role);
    currency_sums_free(&open_sums);
}

static struct task *update_view(struct view *view)
{
    struct runs_view *self = (struct runs_view *)view;
    const struct delivery_status *delivery_status = get_current_delivery(view);
    struct error error;
    if (delivery_status == self->report_owner)
        return nullptr;
    report_free(self->report);
    self->report_owner = delivery_status;
    self->report = nullptr;
    if (delivery_status && delivery_status->state != DELIVERY_PRUNED) {
        self->report =
            run_load_report(view->session->workspace, select_run_to_show(delivery_status), &error);
        session_check_result(view->session, self->report != nullptr, &error);
    }
    return nullptr;
}

static void add_totals(struct text_page *page, const char *label,
                       const struct status_totals *totals, bool use_open)
{
    struct currency_sums sums = sum_amounts(totals, use_open);
    buf_add_count_and_noun(&page->text, use_open ? totals->open_rows : totals->clean_rows, "row");
    buf_add_cstr(&page->text, sums.list.count ? ", " : "");
    if (sums.list.count)
        currency_sums_print(&page->text, sums.list.items, sums.list.count, false);
    if (use_open && totals->unreadable_count) {
        buf_add_cstr(&page->text, ", and ");
        buf_add_count_and_noun(&page->text, totals->unreadable_count, "unreadable amount");
    }
    text_page_flush_text(page, label, ROLE_TEXT);
    currency_sums_free(&sums);
}

static void add_hold_and_drift_messages(struct text_page *page, const struct report *report)
{
    LIST_EACH(balance, report->balances) {
        report_print_balance(&page->text, balance);
        buf_printf(&page->text, " (%s)", report_get_balance_result(balance));
        text_page_flush_text(
            page, "Balance: ", balance->result == FOOTER_DIFFERS ? ROLE_WARNING : ROLE_TEXT);
    }
    LIST_EACH(hold, report->holds) {
        buf_add_cstr(&page->text, hold->message);
        text_page_flush_text(page, " Held: ", ROLE_WARNING);
    }
    LIST_EACH(finding, report->drift) {
        buf_add_cstr(&page->text, finding->message);
        text_page_flush_text(page, "Drift: ", ROLE_WARNING);
    }
}

static void add_run_history(const struct history *history, int64_t delivery, struct text_page *page)
{
    const char *label = " Runs: ";
    for (size_t i = history->run_count; i--;) {
        const struct journal_run *run = &history->runs[i];
        if (run->delivery != delivery)
            continue;
        buf_printf(&page->text, "%lld, %s by %s, ", (long long)run->number,
                   run->held ? "held" : "published", run->user);
        buf_add_cstr(&page->text, timestamp_format(run->timestamp, TIMESTAMP_MINUTE).text);
        text_page_flush_text(page, label, ROLE_FAINT);
        label = "       ";
    }
}

static void draw_view(struct view *view, struct screen_area area)
{
    const struct runs_view *self = (struct runs_view *)view;
    const struct delivery_status *delivery_status = get_current_delivery(view);
    struct text_page page = {};
    if (!delivery_status)
        return;
    if (view->table.row_count > 1) {
        add_totals(&page, "Clean in all: ", &self->status.sum, false);
        add_totals(&page, " Open in all: ", &self->status.sum, true);
        view_draw_page(&page, &area);
    }
    journal_describe_delivery(&page.text, delivery_status->delivery);
    area = view_draw_table_and_separator(view, area, PANEL_HEIGHT, buf_get_str(&page.text));
    page.text.len = 0;
    add_totals(&page, "Clean: ", &delivery_status->totals, false);
    add_totals(&page, " Open: ", &delivery_status->totals, true);
    if (self->report)
        add_hold_and_drift_messages(&page, self->report);
    add_run_history(&self->status.history, delivery_status->delivery->number, &page);
    view_draw_page(&page, &area);
}

static const char *get_open_disabled_reason(struct view *view)
{
    if (!get_current_delivery(view))
        return view_get_list_disabled_reason(view);
    return get_current_delivery(view)->state == DELIVERY_PRUNED ? "This delivery has been pruned."
                                                                : nullptr;
}

static void open_delivery(struct view *view)
{
    struct error error;
    if (!tabs_show_run(view->session, select_run_to_show(get_current_delivery(view))->number,
                       &error))
        dialog_show_error("Cannot open that run", &error);
}

static void replay_all_deliveries(struct view *view)
{
    replay_dialog_run(view->session, true);
}

static const char *get_close_disabled_reason(struct view *view)
{
    if (!get_current_delivery(view))
        return view_get_list_disabled_reason(view);
    return get_current_delivery(view)->delivery->closed ? "This delivery is already closed."
                                                        : nullptr;
}

static void close_period(struct view *view)
{
    control_dialog_close_period(view->session, get_current_delivery(view)->delivery->number);
}

static const char *get_reopen_disabled_reason(struct view *view)
{
    const struct history *history = &((struct runs_view *)view)->status.history;
    return history->delivery_count && history->deliveries[0].closed ? nullptr
                                                                    : "No delivery is closed.";
}

static void reopen_period(struct view *view)
{
    control_dialog_reopen_period(view->session);
}

static void set_policy(struct view *view)
{
    control_dialog_set_policy(view->session);
}

static void close_view(struct view *view)
{
    struct runs_view *self = (struct runs_view *)view;
    report_free(self->report);
    status_free(&self->status);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_OPEN,
     .run = open_delivery,
     .get_disabled_reason = get_open_disabled_reason,
     .hint = "Review it",
     .help = "Review this delivery"},
    {.action = ACTION_REPLAY,
     .run = replay_all_deliveries,
     .hint = "Replay all",
     .help = "Replay, and also rerun earlier deliveries that have open rows"},
    {.action = ACTION_CLOSE_PERIOD,
     .run = close_period,
     .get_disabled_reason = get_close_disabled_reason},
    {.action = ACTION_REOPEN_PERIOD,
     .run = reopen_period,
     .get_disabled_reason = get_reopen_disabled_reason},
    {.action = ACTION_SET_POLICY, .run = set_policy},
    {},
};

static const struct view_kind kind = {
    .description =
        "Every delivery of this feed, so that no open row is forgotten. Drift is how a delivery "
        "differs from those before it.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .close = close_view,
};

struct view *runs_view_new(struct session *session)
{
    struct runs_view *self = view_new(session, &kind, sizeof *self, fill_delivery_row);
    struct table *table = &self->view.table;
    struct error error;
    table_add_column(table, "Run", COLUMN_NUMBER);
    table_add_column(table, "Delivery", COLUMN_TEXT);
    table_add_column(table, "Age", COLUMN_NUMBER);
    table_add_column(table, "State", COLUMN_LABEL);
    table_add_column(table, "Clean", COLUMN_NUMBER);
    table_add_column(table, "Open", COLUMN_NUMBER);
    const char *stake = view_get_stake_title(session);
    char *title = mem_format_text("%s%s", stake, *stake ? " open" : "");
    table_add_column(table, title, COLUMN_NUMBER);
    free(title);
    if (session_check_result(session, status_read(session->workspace, &self->status, &error),
                             &error)) {
        table_set_row_count(table, self->status.deliveries.count);
        table_jump_to_row(table, table->row_count - (uint64_t)session->run->delivery->number);
    }
    return &self->view;
}
