#include "ui/tasks/values_task.h"

#include <stdlib.h>

#include "ui/tasks/task_wait.h"

static bool run_values_task(struct task *task, struct worker_context *context, struct error *error)
{
    struct column_values_task *values_task = (struct column_values_task *)task;
    struct column_values *values = &values_task->values;
    values_free(values);
    if (!values_read(context->run, values_task->column, &context->progress, values, error))
        return false;
    return !values_task->finds_clusters ||
           (progress_report(&context->progress, "Comparing spellings", 1, error) &&
            values_find_clusters(context->run, &context->progress, values, error));
}

static void free_values_task(struct task *task)
{
    struct column_values_task *values_task = (struct column_values_task *)task;
    values_free(&values_task->values);
    free(values_task->column);
    free(values_task);
}

struct column_values_task *values_task_new(struct session *session, const char *column,
                                           bool finds_clusters)
{
    struct column_values_task *values_task = mem_calloc(1, sizeof *values_task);
    session_init_task(session, &values_task->task, run_values_task, free_values_task);
    values_task->column = mem_strdup(column);
    values_task->finds_clusters = finds_clusters;
    return values_task;
}

struct column_values_task *values_task_read_column(struct session *session, const char *column)
{
    struct column_values_task *values_task = values_task_new(session, column, false);
    struct task *task = &values_task->task;
    if (task_wait_until_finished(session->worker, task, "Reading the rows") &&
        session_check_result(session, task->state == TASK_DONE, &task->error))
        return values_task;
    worker_release_task(session->worker, task);
    return nullptr;
}
