#include "ui/review.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/unicode.h"
#include "report/summary.h"
#include "state/alerts.h"
#include "state/next_step.h"
#include "ui/actions/repair_rows.h"
#include "ui/actions/replay_dialog.h"
#include "ui/actions/save_decision.h"
#include "ui/dispatch.h"
#include "ui/feed_picker.h"
#include "ui/tabs.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/header_bar.h"

enum {
    MESSAGE_HEIGHT_MAX = 3,
    PADDED_LAYOUT_HEIGHT = 30,  /* minimum height for a blank line above the tabs */
    MMAP_THRESHOLD = 128 << 10, /* minimum allocation size in bytes that uses mmap */
};

bool review_is_available(void)
{
    return terminal_is_available();
}

void review_restore_terminal(void)
{
    terminal_restore_on_exit();
}

/* Draws `session->message`. A multiline message overlays the last lines of the view, so the layout
 * is unchanged. */
static void draw_message(const struct session *session)
{
    struct text_page page = {};
    text_page_add_lines(&page, session->message_role, buf_get_str(&session->message));
    struct screen_area area = screen_get_area();
    area_split_bottom(&area, 1);
    int height = text_page_get_height(&page);
    area = area_split_bottom(&area, height < MESSAGE_HEIGHT_MAX ? height : MESSAGE_HEIGHT_MAX);
    screen_clear_area(area);
    view_draw_page(&page, &area);
}

static void draw_review(void *context)
{
    struct session *session = context;
    struct view *view = tabs_get_current_view(session);
    struct screen_area area = screen_get_area();
    bool has_padding = area.height >= PADDED_LAYOUT_HEIGHT;
    header_bar_draw(session, &area);
    area_split_top(&area, has_padding);
    tabs_draw(session, &area);
    area_split_bottom(&area, 2);
    view->kind->draw(view, area);
    draw_message(session);
    dispatch_draw_footer(view);
}

static void run_event_loop(struct session *session)
{
    struct draw_callback callback = {draw_review, session};
    screen_set_background(callback);
    while (!session->quitting) {
        struct view *view = tabs_get_current_view(session);
        struct task *task = view->kind->update ? view->kind->update(view) : nullptr;
        struct task *repair_task = repair_rows_update_suggestions(view);
        if (!task || task_is_finished(task))
            task = repair_task;
        if (task)
            worker_schedule_task(session->worker, task);
        dispatch_event(session, screen_draw_and_read_event(callback));
    }
}

static void show_drift_warning(struct session *session)
{
    const report_drift_list *drift = &session->run->report->drift;
    if (drift->count && !session->message.len && !tabs_is_alerts_selected(session))
        session_show_message(session, ROLE_WARNING, "See Alerts: %s", drift->items[0].message);
}

/* Prints the pending decision count of `session` to stderr. If the number of `session->run` differs
 * from `initial_run_number`, also prints the totals of `session->run`. */
static void print_exit_summary(const struct session *session, int64_t initial_run_number)
{
    const struct run *run = session->run;
    struct buf text = {};
    struct buf line = {};
    if (run->record->number != initial_run_number) {
        buf_add_char(&text, '\n');
        buf_printf(&line, "Run %lld: ", (long long)run->record->number);
        replay_dialog_format_status(&line, run->report);
        summary_wrap_text(&text, "", buf_get_str(&line));
    }
    if (run->record->number != initial_run_number && !run->record->held) {
        buf_add_cstr(&text, "Clean rows: ");
        unicode_add_escaped_text(&text, str_from_cstr(run->report->metadata.directory));
        buf_add_cstr(&text, "/clean.csv\n");
    }
    if (session->pending.count) {
        buf_add_count_and_noun(&text, session->pending.count, "decision");
        buf_printf(&text, " %s saved, but not yet applied.\nNext: rowcall replay",
                   session->pending.count == 1 ? "is" : "are");
        line.len = 0;
        next_step_add_workspace_option(&line, session->workspace->path);
        unicode_add_escaped_text(&text, buf_get_str(&line));
        buf_add_char(&text, '\n');
    }
    fputs(buf_get_cstr(&text), stderr);
    buf_free(&text);
    buf_free(&line);
}

static bool run_review(struct session *session, struct error *error)
{
    int64_t initial_run_number = session->run->record->number;
    if (!terminal_start(error))
        return false;
    session->worker = worker_start(session->workspace->path, error);
    if (session->worker) {
        show_drift_warning(session);
        run_event_loop(session);
    }
    bool started = session->worker != nullptr;
    tabs_close_all_views(session);
    worker_stop(session->worker);
    screen_free();
    terminal_stop();
    print_exit_summary(session, initial_run_number);
    return started;
}

static void draw_workspace_path(void *workspace)
{
    screen_clear_area(screen_get_area());
    struct line_writer writer = line_writer_new(0);
    line_writer_put_cstr(&writer, ROLE_STRONG, ((const struct workspace *)workspace)->path);
}

/* Shows the refusals in `alerts`, for a `workspace` that has no run, and offers to dismiss them. */
static bool review_refusals(struct workspace *workspace, const cJSON *alerts, struct error *error)
{
    if (!terminal_start(error))
        return false;
    screen_set_background((struct draw_callback){draw_workspace_path, workspace});
    struct dialog dialog = {.title = "Refused, so there is no run to review",
                            .field_label = "Why",
                            .confirm_label = "Dismiss",
                            .validate = save_decision_validate_text};
    JSON_EACH(refusal, json_get_member(alerts, "refusals"))
        text_page_printf(&dialog.body, ROLE_WARNING, "%s", json_get_text(refusal, "message"));
    text_page_printf(&dialog.body, ROLE_TEXT,
                     "If that is expected, type why to dismiss it. It stays on record, and "
                     "rowcall status no longer reports it.");
    struct arena arena = {};
    struct journal_decision saved;
    bool is_confirmed = dialog_run(&dialog);
    const struct decision decision = {.kind = DECISION_DISMISS,
                                      .values = alerts_list_keys(alerts, "refusals", &arena),
                                      .note = dialog_get_input(&dialog, &arena)};
    dialog_free(&dialog);
    screen_free();
    terminal_stop();
    bool ok = !is_confirmed ||
              decide_save_dismissal_without_run(workspace, &decision, &arena, &saved, error);
    if (is_confirmed && ok)
        fputs("The refusal is dismissed.\n", stderr);
    arena_free(&arena);
    return ok;
}

/* Sets the mmap threshold to MMAP_THRESHOLD. The default glibc threshold increases dynamically,
 * which prevents large freed blocks from being returned to the operating system. */
static void set_mmap_threshold(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
#endif
}

static bool require_terminal(struct error *error)
{
    return review_is_available() ||
           error_set(error, STATUS_USAGE,
                     "The review needs a terminal. Without one, these commands do the same:\n"
                     "  rowcall groups          the problems, by money at stake\n"
                     "  rowcall explain LINE    how one row was processed\n"
                     "  rowcall values COLUMN   a column's spellings\n"
                     "  rowcall keepers         the rules for duplicates, side by side\n"
                     "  rowcall decide ...      map, set, fix, drop, waive, prefer or publish\n"
                     "  rowcall replay          apply the decisions\n"
                     "  rowcall status          what is still open");
}

bool review_open(const char *workspace_path, int64_t run_number, const char *key_path,
                 struct error *error)
{
    if (!require_terminal(error))
        return false;
    set_mmap_threshold();
    struct session session = {.workspace = workspace_open(workspace_path, error),
                              .key_path = key_path};
    cJSON *alerts = session.workspace ? alerts_read_before_first_run(session.workspace) : nullptr;
    bool ok = alerts ? review_refusals(session.workspace, alerts, error)
                     : session.workspace && tabs_show_run(&session, run_number, error) &&
                           run_review(&session, error);
    cJSON_Delete(alerts);
    tabs_close_all_views(&session);
    session_free(&session);
    return ok;
}

bool review_open_overview(const char *directory, const char *key_path, struct error *error)
{
    char *last_path = nullptr;
    bool ok = require_terminal(error);
    for (bool is_done = !ok; !is_done;) {
        struct overview overview;
        const struct feed_summary *feed = nullptr;
        ok = overview_read(&overview, directory, error) && terminal_start(error);
        if (ok) {
            feed = feed_picker_run(&overview, last_path);
            screen_free();
            terminal_stop();
        }
        if (feed) {
            free(last_path);
            last_path = mem_strdup(feed->workspace);
            ok = review_open(feed->workspace, feed->run, key_path, error);
        }
        is_done = !ok || !feed || !review_is_available();
        overview_free(&overview);
    }
    free(last_path);
    return ok;
}
