/* query_task.h - runs a query of src/query/rows on the worker thread. */
#ifndef ROWCALL_UI_TASKS_QUERY_TASK_H
#define ROWCALL_UI_TASKS_QUERY_TASK_H

#include "query/rows/query_csv.h"
#include "query/rows/query_profile.h"
#include "ui/session.h"

enum query_task_kind {
    QUERY_TASK_SELECTION,
    QUERY_TASK_TOTALS,
    QUERY_TASK_PROFILE,
};

/* Every kind uses the table and the filter of `selection`. Release it with worker_release_task. */
struct query_task {
    struct task task;
    enum query_task_kind kind;
    struct query_selection selection;
    struct query_totals totals;
    struct query_profile profile;
};

struct query_task *query_task_new(enum query_task_kind kind, struct query_table *table,
                                  struct query_order order);
/* Schedules `task`, and waits up to 30 ms for completion or the first page of rows, so that a fast
 * query shows no progress bar. */
void query_task_start(struct query_task *task, struct worker *worker);

/* Prompts for a file name, with the default `stem`.csv, and saves `csv` to that file. */
void query_task_prompt_save(struct session *session, const char *stem, struct query_csv csv);

#endif
