/* values_task.h - reads the distinct values of a column on the worker thread. */
#ifndef ROWCALL_UI_TASKS_VALUES_TASK_H
#define ROWCALL_UI_TASKS_VALUES_TASK_H

#include "query/values/values.h"
#include "ui/session.h"

struct column_values_task {
    struct task task;
    char *column;
    bool finds_clusters;
    struct column_values values;
};

/* Returns an idle task for `column`. The caller releases it with worker_release_task. */
struct column_values_task *values_task_new(struct session *session, const char *column,
                                           bool finds_clusters);
/* Runs a new task for `column`, without clusters, and returns it. Returns null if the user cancels,
 * or after showing the error if it fails. */
struct column_values_task *values_task_read_column(struct session *session, const char *column);

#endif
