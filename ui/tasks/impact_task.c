#include "ui/tasks/impact_task.h"

#include <stdlib.h>

#include "decide/impact.h"

struct impact_task {
    struct task task;
    struct decision *decisions;
    size_t count;
    int64_t group_id;
    struct buf description;
    /* true if `decisions` withdraw clean rows, release none, or leave the run held */
    bool is_adverse;
    struct arena arena;
};

static void *copy_array(struct arena *arena, const void *items, size_t count, size_t size)
{
    return count ? memcpy(arena_calloc(arena, count, size), items, count * size) : nullptr;
}

struct row_selector impact_task_copy_row_selector(struct arena *arena, struct row_selector rows)
{
    rows.locations = copy_array(arena, rows.locations, rows.location_count, sizeof *rows.locations);
    rows.groups = copy_array(arena, rows.groups, rows.group_count, sizeof *rows.groups);
    rows.column = arena_strdup_or_null(arena, rows.column);
    rows.value = arena_strdup_or_null(arena, rows.value);
    return rows;
}

static void deep_copy_decision(struct arena *arena, struct decision *decision)
{
    const char **texts[] = {&decision->column, &decision->key,    &decision->value,
                            &decision->factor, &decision->source, &decision->note};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_strdup_or_null(arena, *texts[i]);
    decision->values = text_list_copy(arena, decision->values);
    decision->rows = impact_task_copy_row_selector(arena, decision->rows);
    struct row_set *sets = copy_array(arena, decision->sets, decision->set_count, sizeof *sets);
    for (size_t i = 0; i < decision->set_count; i++)
        sets[i].rows = copy_array(arena, sets[i].rows, sets[i].count, sizeof *sets[i].rows);
    decision->sets = sets;
}

static bool run_impact_task(struct task *task, struct worker_context *context, struct error *error)
{
    struct impact_task *impact_task = (struct impact_task *)task;
    struct group group;
    struct impact impact = {};
    bool ok =
        (!impact_task->group_id || index_read_group(context->run->index, impact_task->group_id,
                                                    &impact_task->arena, &group, error)) &&
        impact_compute_cached(context->run, &context->baseline, impact_task->decisions,
                              impact_task->count, impact_task->group_id ? &group : nullptr,
                              &context->progress, &impact, error);
    if (ok) {
        impact_describe(&impact_task->description, &impact);
        impact_task->is_adverse =
            impact.withdrawn.row_count || impact.held_after || !impact.released.row_count;
    }
    impact_free(&impact);
    return ok;
}

static void free_impact_task(struct task *task)
{
    struct impact_task *impact_task = (struct impact_task *)task;
    buf_free(&impact_task->description);
    arena_free(&impact_task->arena);
    free(impact_task);
}

struct task *impact_task_new(struct session *session, const struct decision *decisions,
                             size_t count, int64_t group_id)
{
    struct impact_task *impact_task = mem_calloc(1, sizeof *impact_task);
    session_init_task(session, &impact_task->task, run_impact_task, free_impact_task);
    impact_task->task.is_debounced = true;
    impact_task->group_id = group_id;
    impact_task->count = count;
    impact_task->decisions = copy_array(&impact_task->arena, decisions, count, sizeof *decisions);
    for (size_t i = 0; i < count; i++)
        deep_copy_decision(&impact_task->arena, &impact_task->decisions[i]);
    return &impact_task->task;
}

void impact_task_replace(struct session *session, struct task **impact_task,
                         const struct decision *decision)
{
    worker_release_task(session->worker, *impact_task);
    *impact_task = decision ? impact_task_new(session, decision, 1, 0) : nullptr;
}

enum theme_role impact_task_format_result(struct buf *out, const struct task *task)
{
    const struct impact_task *impact_task = (const struct impact_task *)task;
    enum task_state state = task->state;
    switch (state) {
    case TASK_DONE:
        buf_add_str(out, buf_get_str(&impact_task->description));
        return impact_task->is_adverse ? ROLE_TEXT : ROLE_SUCCESS;
    case TASK_FAILED:
        buf_add_cstr(out, task->error.message);
        return ROLE_WARNING;
    default:
        buf_add_cstr(out, "working it out…");
        return ROLE_FAINT;
    }
}

void impact_task_add_result_to_page(struct session *session, struct task *impact_task,
                                    struct text_page *page)
{
    worker_schedule_task(session->worker, impact_task);
    text_page_flush_text(page, "Effect: ", impact_task_format_result(&page->text, impact_task));
}
