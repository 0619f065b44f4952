/* worker.h - runs slow tasks off the UI thread, one at a time. Scheduling a task stops the
 * previous one. */
#ifndef ROWCALL_UI_TASKS_WORKER_H
#define ROWCALL_UI_TASKS_WORKER_H

#include <stdatomic.h>

#include "suggest/suggest.h"

/* The run handles of the current task, used only by the worker thread. */
struct worker_context {
    struct run *run;
    struct suggestion_context *suggester;
    struct impact_baseline *baseline; /* shared by all impact tasks of `run` */
    struct progress progress;
};

enum task_state {
    TASK_IDLE, /* not started, or stopped before completion */
    TASK_BUSY,
    TASK_DONE,
    TASK_FAILED,
};

struct task;

/* Executes `task` with the handles in `context`, or returns false and sets `error`. May be called
 * again after `task` was stopped. */
typedef bool task_function(struct task *task, struct worker_context *context, struct error *error);

/* Base struct, embedded as the first member of a struct that stores a task's input and result.
 * While `state` is TASK_BUSY, only `execute` may access the input and result. */
struct task {
    task_function *execute;
    void (*release)(struct task *task);
    int64_t run_number; /* number of the run to open in the worker_context; 0 for none */
    /* if true, execution is delayed by DEBOUNCE_DELAY_NS */
    bool is_debounced;

    _Atomic enum task_state state;
    struct error error;
    /* The remaining members are guarded by the worker's mutex. */
    bool stop_requested;
    bool release_requested;
    const char *stage;
    double progress_ratio;
};

struct worker;

struct worker *worker_start(const char *workspace_path, struct error *error);
/* Joins the thread and frees `worker`, which may be null. All tasks must have been released. */
void worker_stop(struct worker *worker);

/* If `task->state` is TASK_IDLE, stops the queued and running tasks of `worker` and queues
 * `task`. */
void worker_schedule_task(struct worker *worker, struct task *task);
/* Schedules `task` on `worker` like worker_schedule_task, but without the debounce delay. */
void worker_schedule_task_immediately(struct worker *worker, struct task *task);
/* Requests cancellation of `task` on `worker`. A running `task` may still complete. */
void worker_cancel_task(struct worker *worker, struct task *task);
/* Cancels `task` without waiting. Frees `task` immediately, or after execution ends if `task` is
 * running on `worker`. `task` may be null. */
void worker_release_task(struct worker *worker, struct task *task);
/* Returns the completed fraction of the current stage of `task`, and stores the stage name in
 * `*stage`. */
double worker_get_progress(struct worker *worker, const struct task *task, const char **stage);

static inline bool task_is_finished(const struct task *task)
{
    return task->state >= TASK_DONE;
}

#endif
