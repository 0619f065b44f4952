/* impact_task.h - computes the impact of a set of decisions on the worker thread. */
#ifndef ROWCALL_UI_TASKS_IMPACT_TASK_H
#define ROWCALL_UI_TASKS_IMPACT_TASK_H

#include "ui/session.h"
#include "ui/widgets/text_page.h"

/* Returns an idle task with a deep copy of the `count` `decisions`. `group_id` is the id of the
 * affected group, or 0 for none. The caller releases the task with worker_release_task. */
struct task *impact_task_new(struct session *session, const struct decision *decisions,
                             size_t count, int64_t group_id);
/* Releases `*impact_task`, then sets `*impact_task` to a new task for `decision`, or to null if
 * `decision` is null. */
void impact_task_replace(struct session *session, struct task **impact_task,
                         const struct decision *decision);

/* Returns a deep copy of `rows` in `arena`, for a task that may outlive the original. */
struct row_selector impact_task_copy_row_selector(struct arena *arena, struct row_selector rows);

/* Appends the impact, the error message or a placeholder to `out`, depending on the state of
 * `task`. Returns the theme role for that text. */
enum theme_role impact_task_format_result(struct buf *out, const struct task *task);
/* Schedules `impact_task` on `session->worker`, and adds the task's current result to `page` with
 * the label "Effect". */
void impact_task_add_result_to_page(struct session *session, struct task *impact_task,
                                    struct text_page *page);

#endif
