/* suggestion_task.h - computes the suggestions for the current group, hold or question, and the
 * impact of each suggestion, on the worker thread. */
#ifndef ROWCALL_UI_TASKS_SUGGESTION_TASK_H
#define ROWCALL_UI_TASKS_SUGGESTION_TASK_H

#include "ui/session.h"
#include "ui/widgets/text_page.h"

enum suggestion_subject_kind {
    SUBJECT_NONE,
    SUBJECT_GROUP,    /* `number` is the group id */
    SUBJECT_HOLD,     /* `number` indexes the report's holds */
    SUBJECT_QUESTION, /* `number` indexes the rules' questions */
    SUBJECT_ROW,      /* `number` is the sort key of the location of a row to repair */
};

struct suggestion_subject {
    enum suggestion_subject_kind kind;
    int64_t number;
};

/* Suggestion search and impact tasks for `subject`. A zeroed struct has SUBJECT_NONE. */
struct suggestion_task {
    struct suggestion_subject subject;
    uint64_t revision; /* session revision for which the results were computed */
    struct task *search_task;
    LIST(struct task *) impact_tasks; /* one impact task per displayed suggestion */
};

/* Sets `suggestions->subject` to `subject`, discarding outdated results. Returns the next task to
 * schedule, or null if there is none. */
struct task *suggestion_task_update(struct suggestion_task *suggestions, struct session *session,
                                    struct suggestion_subject subject);
void suggestion_task_free(struct suggestion_task *suggestions, struct session *session);

/* Waits until the search task of `suggestions` finishes. Returns false if the user cancels. */
bool suggestion_task_wait_for_results(struct suggestion_task *suggestions, struct session *session);
/* Returns the results of `suggestions` and sets `*count`, or returns null while the search runs. */
const struct suggestion *suggestion_task_get_results(const struct suggestion_task *suggestions,
                                                     size_t *count);
/* Adds the first result of `suggestions`, with evidence and impact, to `page`. If that result has
 * `is_guess` set, adds up to VISIBLE_CHOICES_MAX results instead. Returns false if `page` is
 * unchanged. */
bool suggestion_task_add_results_to_page(const struct suggestion_task *suggestions,
                                         struct text_page *page);

/* Both functions return true if a decision was saved. suggestion_task_accept_best_suggestion waits
 * for the impact of the first result of `suggestions`, which must exist, and saves that result.
 * suggestion_task_prompt_choice lists all results below the optional `question`. */
bool suggestion_task_accept_best_suggestion(struct suggestion_task *suggestions,
                                            struct session *session);
bool suggestion_task_prompt_choice(struct suggestion_task *suggestions, struct session *session,
                                   const char *question);

#endif
