/* session.h - state shared by all views: the displayed run, the pending decisions and the status
 * message. */
#ifndef ROWCALL_UI_SESSION_H
#define ROWCALL_UI_SESSION_H

#include "decide/decision_coverage.h"
#include "ui/tasks/worker.h"
#include "ui/term/theme.h"

typedef LIST(size_t) step_list;

struct session {
    struct workspace *workspace;
    const char *key_path;
    struct worker *worker;
    struct tabs *tabs;

    struct run *run;
    struct run_rows *rows;
    struct suggestion_context *suggester;
    cJSON *alerts; /* result of alerts_read when `run` was opened; null on failure */

    /* incremented when `pending`, `preferred` or `coverage` changes */
    uint64_t revision;
    struct decision_list pending; /* the current user's pending decisions */
    row_decision_list preferred;  /* rows selected by pending DECISION_PREFER decisions */
    /* rows affected by `pending`; null if the rules cannot be loaded */
    struct decision_coverage *coverage;
    struct arena arena;

    /* The number of decisions in each saved or undone step, so that one undo or redo reverses a
     * whole step. */
    step_list undo_steps;
    step_list redo_steps;

    cJSON *column_settings; /* see column_settings.h; null until first used */
    uint64_t layout_revision;

    struct buf message; /* status message, displayed until the next key press */
    enum theme_role message_role;
    bool quitting;
};

/* Closes the previous run of `session` and takes ownership of `run`, whose rows must be open. */
void session_set_run(struct session *session, struct run *run);
/* Reloads the pending decisions, and increments `session->revision`. */
void session_reload_pending_decisions(struct session *session);
void session_free(struct session *session);

/* Initializes the zeroed `task` with its callbacks and the number of the displayed run. */
void session_init_task(const struct session *session, struct task *task, task_function *execute,
                       void (*release)(struct task *task));

[[gnu::format(printf, 3, 4)]]
void session_show_message(struct session *session, enum theme_role role, const char *format, ...);
/* Returns `ok`. If `ok` is false, first sets `session->message` to the message of `error`. */
static inline bool session_check_result(struct session *session, bool ok, const struct error *error)
{
    if (!ok)
        session_show_message(session, ROLE_ERROR, "%s", error->message);
    return ok;
}

/* Returns the row at `location`, valid until the next read. On failure, sets the status message
 * and returns null. */
const struct row *session_read_row(struct session *session, struct row_location location);
/* Reads group `id` into `group`, allocating in `arena`. For a LEVEL_PROBLEM group with one distinct
 * value, also sets `group->value`. On failure, sets `session->message` and returns false. */
bool session_read_group(struct session *session, int64_t id, struct arena *arena,
                        struct group *group);

/* Returns the rows of `session->run` with the pending decisions applied, without duplicate
 * detection. */
struct run_rows *session_get_preview_rows(struct session *session);
/* Returns the rule of the column `name` under the pending decisions, or null if there is no such
 * column. The result is valid until `session->revision` changes. */
const struct column_rule *session_find_column(struct session *session, const char *name);
/* Returns the row at `location` with the pending decisions of `session` applied. Returns null if
 * there are no preview rows or the read fails. */
const struct row *session_read_preview_row(struct session *session, struct row_location location);
enum coverage session_get_coverage(struct session *session, const struct group *group);

#endif
