/* task_wait.h - waits for a task, and shows a progress dialog after PROGRESS_DELAY_MS. */
#ifndef ROWCALL_UI_TASKS_TASK_WAIT_H
#define ROWCALL_UI_TASKS_TASK_WAIT_H

#include "ui/session.h"

/* Runs `task` on `worker`, with `title` on the progress dialog. Returns true if `task` completed or
 * failed, and false if the user cancelled `task`. Keys typed during the wait are deferred, or
 * discarded after a cancellation. */
bool task_wait_until_finished(struct worker *worker, struct task *task, const char *title);

/* Calls `callback` with `context` on the worker thread and waits for completion, with `title` on
 * the progress dialog. `callback` has exclusive access to `session`. Returns false if the user
 * cancels before `callback` starts. */
bool task_wait_run_callback(struct session *session, const char *title,
                            void (*callback)(struct session *session, void *context),
                            void *context);

/* Draws the stage and progress bar of `task` on line `y`. */
void task_wait_draw_progress(struct worker *worker, const struct task *task, int y);

#endif
