#include "ui/tasks/task_wait.h"

#include "base/timestamp.h"
#include "ui/term/screen.h"

enum {
    PROGRESS_DELAY_MS = 150,
    BAR_WIDTH = 30,
    MODAL_HEIGHT = 5,
};

struct task_wait_state {
    struct worker *worker;
    struct task *task;
    const char *title;
    bool cancelled;
};

void task_wait_draw_progress(struct worker *worker, const struct task *task, int y)
{
    const char *stage;
    double ratio = worker_get_progress(worker, task, &stage);
    struct line_writer writer = line_writer_new(y);
    line_writer_put_cstr(&writer, ROLE_TEXT, "   ");
    if (!stage || ratio >= 1) {
        line_writer_printf(&writer, ROLE_FAINT, "%s…", stage ? stage : "Just a moment");
        return;
    }
    line_writer_draw_bar(&writer, ratio, BAR_WIDTH, ROLE_ACCENT, ROLE_FAINT);
    line_writer_printf(&writer, ROLE_TEXT, " %3d%%  %s", (int)(ratio * 100), stage);
}

static void draw_progress_dialog(void *context)
{
    const struct task_wait_state *state = context;
    struct screen_area modal = screen_open_modal(MODAL_HEIGHT);
    line_writer_draw_separator(modal.y, str_from_cstr(state->cancelled ? "Stopping" : state->title),
                               STR(""));
    task_wait_draw_progress(state->worker, state->task, modal.y + 2);
    screen_draw_footer(&(struct footer_hint){ACTION_BACK, "Cancel"}, 1, 1);
}

/* Cancels `state->task` if `event` is a cancel event, and defers other keys and pastes. Esc is also
 * deferred unless `is_progress_visible` is true. */
static void handle_event(struct task_wait_state *state, struct event event,
                         bool is_progress_visible)
{
    if (screen_is_cancel_event(event) && (is_progress_visible || event.key != ESCAPE_KEY)) {
        state->cancelled = true;
        worker_cancel_task(state->worker, state->task);
    } else if (event.kind == EVENT_KEY || event.kind == EVENT_PASTE) {
        screen_defer_event(event);
    }
}

bool task_wait_until_finished(struct worker *worker, struct task *task, const char *title)
{
    struct task_wait_state state = {worker, task, title, false};
    double start = timestamp_get_monotonic_seconds();
    while (!task_is_finished(task) && !(state.cancelled && task->state == TASK_IDLE)) {
        if (!state.cancelled)
            worker_schedule_task_immediately(worker, task);
        double remaining_ms =
            PROGRESS_DELAY_MS - (timestamp_get_monotonic_seconds() - start) * 1000;
        if (remaining_ms <= 0)
            screen_draw_frame((struct draw_callback){draw_progress_dialog, &state});
        struct event event = terminal_read_event(remaining_ms > 0 ? (int)remaining_ms + 1 : -1);
        handle_event(&state, remaining_ms <= 0 ? screen_translate_click(event) : event,
                     remaining_ms <= 0);
    }
    if (state.cancelled)
        screen_discard_input();
    return task_is_finished(task);
}

struct callback_task {
    struct task task;
    void (*callback)(struct session *session, void *context);
    struct session *session;
    void *context;
};

static bool run_callback_task(struct task *task, struct worker_context *, struct error *)
{
    struct callback_task *call = (struct callback_task *)task;
    call->callback(call->session, call->context);
    return true;
}

bool task_wait_run_callback(struct session *session, const char *title,
                            void (*callback)(struct session *session, void *context), void *context)
{
    struct callback_task call = {.task.execute = run_callback_task,
                                 .callback = callback,
                                 .session = session,
                                 .context = context};
    screen_set_frozen(true);
    bool finished = task_wait_until_finished(session->worker, &call.task, title);
    screen_set_frozen(false);
    return finished;
}
