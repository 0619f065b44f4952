#include "ui/tasks/query_task.h"

#include <stdlib.h>
#include <time.h>

#include "base/file.h"
#include "base/timestamp.h"
#include "ui/tasks/task_wait.h"
#include "ui/widgets/dialog.h"

enum {
    PROGRESS_STEPS = 10,
    POLL_INTERVAL_NS = 500000,
    FIRST_PAGE_ROWS = 200,
};

constexpr double QUICK_RESULT_SECONDS = 0.03;

/* Forwards `ratio` to the progress `context`, rounded down to PROGRESS_STEPS steps, because each
 * change redraws the screen and slows the scan. The minimum is nonzero, so that the first call also
 * redraws. */
static bool report_coarse_progress(void *context, const char *stage, double ratio)
{
    const struct progress *progress = context;
    double step = (double)(int)(ratio * PROGRESS_STEPS) / PROGRESS_STEPS;
    return progress->report(progress->context, stage, step > 0 ? step : 0.015);
}

static bool execute_query(struct task *base, struct worker_context *context, struct error *error)
{
    struct query_task *task = (struct query_task *)base;
    struct query_selection *selection = &task->selection;
    const struct progress progress = {.report = report_coarse_progress,
                                      .context = &context->progress};
    if (task->kind == QUERY_TASK_TOTALS)
        return query_totals_compute(&task->totals, selection->table, &selection->filter, &progress,
                                    error);
    return task->kind == QUERY_TASK_PROFILE
               ? query_profile_compute(&task->profile, selection, &progress, error)
               : query_selection_compute(selection, &progress, error);
}

static void free_query_task(struct task *base)
{
    struct query_task *task = (struct query_task *)base;
    query_totals_free(&task->totals);
    query_selection_free(&task->selection);
    arena_free(&task->profile.arena);
    free(task);
}

struct query_task *query_task_new(enum query_task_kind kind, struct query_table *table,
                                  struct query_order order)
{
    struct query_task *task = mem_calloc(1, sizeof *task);
    task->task.execute = execute_query;
    task->task.release = free_query_task;
    task->kind = kind;
    query_selection_init(&task->selection, table, order);
    return task;
}

void query_task_start(struct query_task *task, struct worker *worker)
{
    double deadline = timestamp_get_monotonic_seconds() + QUICK_RESULT_SECONDS;
    worker_schedule_task(worker, &task->task);
    while (!task_is_finished(&task->task) && task->selection.count < FIRST_PAGE_ROWS &&
           timestamp_get_monotonic_seconds() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL_NS}, nullptr);
}

struct save_task {
    struct task task;
    struct query_csv csv;
    struct session *session;
    const char *path;
    struct arena arena;
};

static bool execute_save(struct task *base, struct worker_context *context, struct error *error)
{
    struct save_task *task = (struct save_task *)base;
    task->csv.progress = context->progress;
    return query_csv_save(&task->csv, task->session->workspace, task->path, error);
}

static const char *save_file(struct dialog *dialog)
{
    struct save_task *task = dialog->context;
    const char *input = dialog_get_input(dialog, &task->arena);
    const char *home = getenv("HOME");
    if (!*input)
        return "Type a name for the file.";
    task->path = home && str_starts_with(str_from_cstr(input), STR("~/"))
                     ? arena_format_text(&task->arena, "%s%s", home, input + 1)
                     : input;
    task->task = (struct task){.execute = execute_save};
    if (!task_wait_until_finished(task->session->worker, &task->task, "Saving"))
        return "Cancelled; no file was saved.";
    return task->task.state == TASK_DONE ? nullptr : task->task.error.message;
}

void query_task_prompt_save(struct session *session, const char *stem, struct query_csv csv)
{
    struct save_task task = {.csv = csv, .session = session};
    struct dialog dialog = {.title = "Save this list as CSV",
                            .field_label = "File",
                            .confirm_label = "Save",
                            .context = &task,
                            .validate = save_file};
    const char *path = arena_format_text(&task.arena, "%s.csv", stem);
    for (int number = 2; file_exists(path); number++)
        path = arena_format_text(&task.arena, "%s-%d.csv", stem, number);
    line_editor_set_text(&dialog.field, str_from_cstr(path));
    dialog.field.selected = true;
    if (dialog_run(&dialog)) {
        struct buf count = {};
        buf_add_count_and_noun(&count, csv.selection ? csv.row_count : csv.groups->count,
                               csv.selection ? "row" : "total");
        session_show_message(session, ROLE_SUCCESS, "Saved %s to %s.", buf_get_cstr(&count),
                             task.path);
        buf_free(&count);
    }
    dialog_free(&dialog);
    arena_free(&task.arena);
}
