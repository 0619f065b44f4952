/* alerts.c - the Alerts view: open questions, holds, drift findings and refusals. */
#include <stdlib.h>

#include "engine/plan/plan.h"
#include "formats/source_lines.h"
#include "state/alerts.h"
#include "state/report_entry.h"
#include "ui/actions/confirm_decision.h"
#include "ui/actions/row_actions.h"
#include "ui/actions/save_decision.h"
#include "ui/tasks/suggestion_task.h"
#include "ui/views.h"

enum {
    PANEL_HEIGHT = 10,
    CONTEXT_LINES_MAX = 4, /* input lines on each side of a hold's line */
};

enum alert_kind {
    ALERT_QUESTION,
    ALERT_HOLD,
    ALERT_DRIFT,
    ALERT_REFUSAL,
    ALERT_OVERDUE,
    ALERT_KIND_COUNT,
};

static const struct {
    const char *name;
    enum suggestion_subject_kind subject;
} alert_kinds[ALERT_KIND_COUNT] = {
    [ALERT_HOLD] = {"Held", SUBJECT_HOLD},       [ALERT_QUESTION] = {"Question", SUBJECT_QUESTION},
    [ALERT_DRIFT] = {"Drift", SUBJECT_NONE},     [ALERT_REFUSAL] = {"Refused", SUBJECT_NONE},
    [ALERT_OVERDUE] = {"Overdue", SUBJECT_NONE},
};

struct alert {
    enum alert_kind kind;
    int64_t index; /* index in the report's questions or holds; 0 for other kinds */
    const char *message;
    const char *key;  /* the question's rule key or the refusal's dismissal key; otherwise null */
    struct hold hold; /* zeroed unless `kind` is ALERT_HOLD */
    bool has_answers;
    const cJSON *refusal; /* the entry in `session->alerts` for ALERT_REFUSAL; otherwise null */
};

typedef LIST(struct alert) alert_list;

struct alerts_view {
    struct view view;
    alert_list list;
    struct suggestion_task suggestions;
};

/* Returns the alerts of `session`. Omits HOLD_QUESTION holds, which duplicate the ALERT_QUESTION
 * entries. The caller frees `items` of the result. */
static alert_list list_alerts(const struct session *session)
{
    const struct report *report = session->run->report;
    alert_list list = {};
    LIST_EACH(question, report->questions)
        *LIST_ADD(list) =
            (struct alert){ALERT_QUESTION, question - report->questions.items, question->text,
                           question->key, .has_answers = question->answers.count > 0};
    LIST_EACH(hold, report->holds)
        if (hold->kind != HOLD_QUESTION)
            *LIST_ADD(list) = (struct alert){ALERT_HOLD, hold - report->holds.items, hold->message,
                                             .hold = report_entry_get_hold(session->run, hold)};
    LIST_EACH(finding, report->drift)
        *LIST_ADD(list) = (struct alert){.kind = ALERT_DRIFT, .message = finding->message};
    JSON_EACH(refusal, json_get_member(session->alerts, "refusals"))
        *LIST_ADD(list) = (struct alert){.kind = ALERT_REFUSAL,
                                         .message = json_get_text(refusal, "message"),
                                         .key = json_get_text(refusal, "key"),
                                         .refusal = refusal};
    JSON_EACH(overdue, json_get_member(session->alerts, "overdue"))
        *LIST_ADD(list) =
            (struct alert){.kind = ALERT_OVERDUE, .message = json_get_text(overdue, "message")};
    return list;
}

size_t alerts_view_count_alerts(const struct session *session)
{
    alert_list list = list_alerts(session);
    free(list.items);
    return list.count;
}

static const struct alert *get_current_alert(struct view *view)
{
    return &((struct alerts_view *)view)->list.items[view->table.cursor];
}

static bool is_line_dropped(struct session *session, const struct alert *alert)
{
    struct row_location location = alert->hold.location;
    const struct row *preview =
        location.line ? session_read_preview_row(session, location) : nullptr;
    return preview && preview->fate == FATE_DROPPED;
}

/* Returns true if `alert` is a question with a matching HOLD_QUESTION hold in `session->run`. */
static bool is_question_holding_run(const struct session *session, const struct alert *alert)
{
    LIST_EACH(hold, session->run->report->holds) {
        const char *separator = strchr(hold->key, ':');
        if (alert->kind == ALERT_QUESTION && hold->kind == HOLD_QUESTION && separator &&
            strcmp(separator + 1, alert->key) == 0)
            return true;
    }
    return false;
}

/* Returns the key by which a decision dismisses `alert`, or "" if `alert` is not a drift finding or
 * refusal in `session->alerts`. */
static const char *get_dismissal_key(const struct session *session, const struct alert *alert)
{
    if (alert->kind == ALERT_REFUSAL)
        return alert->key;
    JSON_EACH(drift, json_get_member(session->alerts, "drift"))
        if (alert->kind == ALERT_DRIFT &&
            json_get_count(drift, "run") == (uint64_t)session->run->delivery->current->number)
            return json_get_text(drift, "key");
    return "";
}

static bool is_alert_decided(struct session *session, const struct alert *alert)
{
    if (alerts_is_dismissed(&session->pending, get_dismissal_key(session, alert)))
        return true;
    if ((alert->hold.kind == HOLD_TOTAL || alert->hold.kind == HOLD_BALANCE) &&
        is_line_dropped(session, alert))
        return true;
    for (size_t i = 0; i < session->pending.count; i++) {
        const struct journal_decision *decision = &session->pending.items[i];
        bool releases_hold =
            decision->kind == DECISION_PUBLISH || decision_dismisses_delivery(decision);
        if (releases_hold &&
            (alert->kind == ALERT_HOLD || is_question_holding_run(session, alert)) &&
            decision->delivery == session->run->delivery->number)
            return true;
        if (alert->kind == ALERT_QUESTION && decision->kind == DECISION_SET &&
            strcmp(decision->column, alert->key) == 0)
            return true;
    }
    return false;
}

/* Returns the message of `alert`, without the file name prefix if `run` has one input, because the
 * header already shows that name. */
static struct str get_short_message(const struct run *run, const struct alert *alert)
{
    struct str text = str_from_cstr(alert->message);
    struct str name = str_from_cstr(run->job.inputs[0].name);
    bool has_file_prefix = run->job.input_count == 1 && str_starts_with(text, name) &&
                           str_starts_with(str_slice(text, name.len, text.len), STR(" line "));
    return has_file_prefix ? str_slice(text, name.len + 1, text.len) : text;
}

static void fill_alert_row(void *context, uint64_t index, struct table_row *row)
{
    struct alerts_view *self = context;
    const struct alert *alert = &self->list.items[index];
    bool decided = is_alert_decided(self->view.session, alert);
    table_put_marker(row, decided ? MARKER_DECIDED : MARKER_NONE);
    table_put_cstr(row, alert->kind == ALERT_HOLD ? ROLE_ERROR : ROLE_WARNING,
                   alert_kinds[alert->kind].name);
    /* The panel shows the full message, so the list includes the message only to distinguish
     * multiple alerts. */
    if (self->list.count > 1)
        buf_add_str(&row->text, get_short_message(self->view.session->run, alert));
    else if (alert->hold.location.line)
        buf_printf(&row->text, "at line %u", alert->hold.location.line);
    table_flush_cell(row, decided ? ROLE_FAINT : ROLE_TEXT);
}

static struct task *update_view(struct view *view)
{
    const struct alert *alert = get_current_alert(view);
    return suggestion_task_update(
        &((struct alerts_view *)view)->suggestions, view->session,
        (struct suggestion_subject){alert_kinds[alert->kind].subject, alert->index});
}

/* Adds the input records that start within `radius` lines of `center` to `page`. */
static void add_input_lines(struct session *session, struct row_location center, uint32_t radius,
                            struct text_page *page)
{
    size_t input_count;
    uint64_t line_count = index_get_inputs(session->run->index, &input_count)[center.file].lines;
    text_page_add_blank_line(page);
    for (uint32_t line = center.line > radius ? center.line - radius : 1;
         line <= center.line + radius && line <= line_count; line++) {
        const struct row *row = session_read_row(session, (struct row_location){center.file, line});
        if (!row || row->location.line != line)
            continue;
        struct error error;
        const struct source *source = &run_rows_get_plan(session->rows)->sources[center.file];
        if (row->record->source_lines_cell.ptr)
            session_check_result(session,
                                 source_lines_read_record(source, row->record, &page->text, &error),
                                 &error);
        else
            buf_add_str(&page->text, row->record->raw);
        char *label = mem_format_text("%c %4u  ", line == center.line ? '>' : ' ', line);
        text_page_flush_text(page, label, line == center.line ? ROLE_STRONG : ROLE_TEXT);
        free(label);
    }
}

/* Draws as many input lines around `center` as fit in `area`. Draws nothing if the line at `center`
 * does not fit. */
static void draw_input_lines(struct session *session, struct row_location center,
                             struct screen_area area)
{
    for (uint32_t radius = CONTEXT_LINES_MAX + 1; radius--;) {
        struct text_page page = {};
        add_input_lines(session, center, radius, &page);
        if (text_page_get_height(&page) <= area.height) {
            view_draw_page(&page, &area);
            return;
        }
        text_page_free(&page);
    }
}

/* Returns true if the last draw of `view->table` showed the whole message of `alert`. */
static bool is_message_untruncated(const struct view *view, const struct alert *alert)
{
    return view->table.row_count > 1 &&
           line_writer_measure_text(get_short_message(view->session->run, alert)) <=
               view->table.columns.items[1].width;
}

static void draw_view(struct view *view, struct screen_area area)
{
    const struct alert *alert = get_current_alert(view);
    struct text_page page = {};
    area = view_draw_table_and_separator(view, area, PANEL_HEIGHT,
                                         alert->kind == ALERT_HOLD
                                             ? STR("Why nothing was published")
                                             : str_from_cstr(alert_kinds[alert->kind].name));
    if (!is_message_untruncated(view, alert))
        text_page_printf(&page, ROLE_STRONG, "%s", alert->message);
    if (alert->kind == ALERT_HOLD)
        text_page_printf(&page, ROLE_TEXT, "%s", alert->hold.advice);
    if (alert->hold.kind == HOLD_LIMIT)
        text_page_printf(&page, ROLE_ACCENT,
                         "Press 1 to see the quarantined rows, and what to do about them.");
    if (is_question_holding_run(view->session, alert))
        text_page_printf(&page, ROLE_ERROR, "The run is held until this is answered.");
    if (alert->kind == ALERT_DRIFT)
        text_page_printf(&page, ROLE_TEXT,
                         "This delivery differs from those before it. This does not hold the run, "
                         "but ask the sender whether it was intended.");
    if (alert->kind == ALERT_OVERDUE)
        text_page_printf(
            &page, ROLE_TEXT,
            "Ask the sender. If the schedule has changed, press = and change input.expect_every.");
    if (alert->kind == ALERT_REFUSAL)
        text_page_printf(&page, ROLE_TEXT, "%s arrived on %.10s and was refused, so it has no run.",
                         json_get_text(alert->refusal, "name"),
                         json_get_text(alert->refusal, "time"));
    if (*get_dismissal_key(view->session, alert) && !is_alert_decided(view->session, alert))
        text_page_printf(&page, ROLE_ACCENT, "If that is expected, press Enter to dismiss it.");
    if (page.paragraphs.count)
        text_page_add_blank_line(&page);
    if (is_alert_decided(view->session, alert))
        text_page_printf(&page, ROLE_SUCCESS, "✓ Decided. Press r to replay, or u to undo.");
    else
        suggestion_task_add_results_to_page(&((struct alerts_view *)view)->suggestions, &page);
    view_draw_page(&page, &area);
    if (alert->hold.location.line)
        draw_input_lines(view->session, alert->hold.location, area);
}

static const char *get_suggestion_disabled_reason(struct view *view)
{
    size_t count;
    bool has_no_suggestions =
        suggestion_task_get_results(&((struct alerts_view *)view)->suggestions, &count) && !count;
    return get_current_alert(view)->kind == ALERT_HOLD && !has_no_suggestions
               ? nullptr
               : "There is no suggestion for this.";
}

static const char *get_answer_disabled_reason(struct view *view)
{
    return get_current_alert(view)->kind == ALERT_QUESTION
               ? nullptr
               : "This alert is not a question. The keys that apply are on the last line.";
}

static bool is_dismissible(struct view *view)
{
    return *get_dismissal_key(view->session, get_current_alert(view)) &&
           !is_alert_decided(view->session, get_current_alert(view));
}

static void dismiss_alerts(struct view *view)
{
    struct arena arena = {};
    const char *kind = get_current_alert(view)->kind == ALERT_DRIFT ? "drift" : "refusals";
    /* The session's alerts may be reloaded while the dialog is open. */
    struct text_list keys =
        text_list_copy(&arena, alerts_list_keys(view->session->alerts, kind, &arena));
    confirm_decision(view->session, "Dismiss",
                     "It stays on record, and rowcall status no longer reports it.",
                     &(struct decision){.kind = DECISION_DISMISS, .column = kind, .values = keys});
    arena_free(&arena);
}

static const char *get_resolution_disabled_reason(struct view *view)
{
    if (is_dismissible(view))
        return nullptr;
    return get_answer_disabled_reason(view) ? get_suggestion_disabled_reason(view) : nullptr;
}

static void prompt_resolution(struct view *view)
{
    if (is_dismissible(view)) {
        dismiss_alerts(view);
        return;
    }
    const struct alert *alert = get_current_alert(view);
    bool is_free_text = alert->kind == ALERT_QUESTION && !alert->has_answers;
    const char *text = alert->message;
    if (is_free_text ? save_decision_prompt_rule(view->session, alert->key, text)
                     : suggestion_task_prompt_choice(&((struct alerts_view *)view)->suggestions,
                                                     view->session, text))
        table_handle_move(&view->table, ACTION_DOWN);
}

static void change_alert_setting(struct view *view)
{
    const struct alert *alert = get_current_alert(view);
    struct arena arena = {};
    const char *key = alert->kind == ALERT_QUESTION ? alert->key : nullptr;
    if (alert->kind == ALERT_HOLD)
        key = suggest_hold_setting(view->session->run->rules, &alert->hold, &arena);
    save_decision_prompt_setting(view->session, alert->hold.column, key);
    arena_free(&arena);
}

static const char *get_publish_disabled_reason(struct view *view)
{
    return view->session->run->record->held ? nullptr : "This run is published already.";
}

static void confirm_publish(struct view *view)
{
    confirm_decision(view->session, "Publish anyway",
                     "The next replay publishes this delivery despite what holds it now. A new "
                     "cause would hold it again.",
                     &(struct decision){.kind = DECISION_PUBLISH});
}

static const char *get_dismissal_disabled_reason(struct view *view)
{
    return view->session->run->delivery->current->held ? nullptr
                                                       : "This delivery has been published.";
}

static void confirm_delivery_dismissal(struct view *view)
{
    confirm_decision(view->session, "Set this delivery aside",
                     "It stays unpublished and on record, and no longer counts as open. Do this if "
                     "a corrected file replaces it.",
                     &(struct decision){.kind = DECISION_DISMISS});
}

static bool get_cursor_location(struct view *view, struct row_location *location)
{
    *location = get_current_alert(view)->hold.location;
    return location->line != 0;
}

static void close_view(struct view *view)
{
    struct alerts_view *self = (struct alerts_view *)view;
    suggestion_task_free(&self->suggestions, view->session);
    free(self->list.items);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_OPEN,
     .run = prompt_resolution,
     .get_disabled_reason = get_resolution_disabled_reason,
     .hint = "Choose",
     .help = "Choose an answer or a remedy, each with its effect"},
    {.action = ACTION_PUBLISH,
     .run = confirm_publish,
     .get_disabled_reason = get_publish_disabled_reason},
    {.action = ACTION_RAW,
     .run = row_open_raw_view,
     .get_disabled_reason = row_get_open_disabled_reason,
     .help = "See the line that this is about"},
    {.action = ACTION_DROP,
     .run = confirm_delivery_dismissal,
     .get_disabled_reason = get_dismissal_disabled_reason,
     .hint = "Set aside",
     .help = "Set this delivery aside, unpublished"},
    {.action = ACTION_EDIT_SETTING, .run = change_alert_setting},
    {.action = ACTION_ACCEPT,
     .run = prompt_resolution,
     .get_disabled_reason = get_resolution_disabled_reason,
     .hint = "",
     .help = "The same as Enter"},
    {},
};

static const struct view_kind kind = {
    .description = "Alerts concern the whole delivery: why the run is held, open questions in the "
                   "rules, differences from earlier deliveries, and refused deliveries.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .get_location = get_cursor_location,
    .close = close_view,
};

struct view *alerts_view_new(struct session *session)
{
    struct alerts_view *self = view_new(session, &kind, sizeof *self, fill_alert_row);
    self->list = list_alerts(session);
    table_add_column(&self->view.table, "", COLUMN_LABEL);
    table_add_column(&self->view.table, "", COLUMN_TEXT);
    self->view.table.hide_header = true;
    table_set_row_count(&self->view.table, self->list.count);
    return &self->view;
}
