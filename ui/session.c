#include "ui/session.h"

#include <stdlib.h>

#include "state/alerts.h"

static void close_coverage(struct session *session)
{
    decision_coverage_close(session->coverage);
    session->coverage = nullptr;
}

static void close_run(struct session *session)
{
    close_coverage(session);
    suggestion_context_free(session->suggester);
    cJSON_Delete(session->alerts);
    run_close(session->run);
}

void session_set_run(struct session *session, struct run *run)
{
    close_run(session);
    session->run = run;
    session->rows = run->rows;
    session->suggester = suggestion_context_new(run);
    struct error error;
    session->alerts = alerts_read(session->workspace, &error);
    session_check_result(session, session->alerts != nullptr, &error);
    session->undo_steps.count = session->redo_steps.count = 0;
    session_reload_pending_decisions(session);
}

static bool load_preferred_rows(struct session *session, struct error *error)
{
    for (size_t i = 0; i < session->pending.count; i++) {
        const struct journal_decision *decision = &session->pending.items[i];
        if (decision->kind == DECISION_PREFER &&
            !decide_list_row_decisions(session->run, decision, &session->arena, &session->preferred,
                                       error))
            return false;
    }
    return true;
}

void session_reload_pending_decisions(struct session *session)
{
    struct error error;
    session->revision++;
    session->pending.count = session->preferred.count = 0;
    arena_reset(&session->arena);
    close_coverage(session);
    bool ok = decide_list_pending_decisions(session->workspace, &session->arena, &session->pending,
                                            &error) &&
              load_preferred_rows(session, &error) &&
              (session->coverage = decision_coverage_open(session->run, &error));
    session_check_result(session, ok, &error);
}

void session_free(struct session *session)
{
    close_run(session);
    workspace_close(session->workspace);
    arena_free(&session->arena);
    free(session->preferred.items);
    free(session->undo_steps.items);
    free(session->redo_steps.items);
    cJSON_Delete(session->column_settings);
    buf_free(&session->message);
}

void session_init_task(const struct session *session, struct task *task, task_function *execute,
                       void (*release)(struct task *task))
{
    task->execute = execute;
    task->release = release;
    task->run_number = session->run->record->number;
}

void session_show_message(struct session *session, enum theme_role role, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    session->message.len = 0;
    session->message_role = role;
    buf_vprintf(&session->message, format, arguments);
    va_end(arguments);
}

const struct row *session_read_row(struct session *session, struct row_location location)
{
    struct error error;
    const struct row *row = run_rows_read(session->rows, location, &error);
    session_check_result(session, row != nullptr, &error);
    return row;
}

bool session_read_group(struct session *session, int64_t id, struct arena *arena,
                        struct group *group)
{
    struct error error;
    struct index *index = session->run->index;
    bool ok = index_read_group(index, id, arena, group, &error);
    if (ok && group->level == LEVEL_PROBLEM && group->value_count == 1) {
        struct group value_group;
        if ((ok = index_read_group(index, group->first_value, arena, &value_group, &error)))
            group->value = value_group.value;
    }
    return session_check_result(session, ok, &error);
}

struct run_rows *session_get_preview_rows(struct session *session)
{
    struct run_rows *preview_rows =
        session->coverage ? decision_coverage_get_rows(session->coverage) : nullptr;
    return preview_rows ? preview_rows : session->rows;
}

const struct column_rule *session_find_column(struct session *session, const char *name)
{
    const struct row_schema *schema = run_rows_get_schema(session_get_preview_rows(session));
    for (size_t i = 0; i < schema->field_count; i++)
        if (source_names_match(schema->fields[i].name, name))
            return schema->fields[i].column;
    return nullptr;
}

const struct row *session_read_preview_row(struct session *session, struct row_location location)
{
    struct error error;
    struct run_rows *preview_rows = session_get_preview_rows(session);
    return preview_rows == session->rows ? nullptr : run_rows_read(preview_rows, location, &error);
}

enum coverage session_get_coverage(struct session *session, const struct group *group)
{
    struct error error;
    enum coverage coverage = COVERAGE_NONE;
    if (session->coverage)
        session_check_result(
            session, decision_coverage_check_group(session->coverage, group, &coverage, &error),
            &error);
    return coverage;
}
