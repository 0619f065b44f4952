#include "ui/actions/repair_rows.h"

#include <stdlib.h>

#include "decide/repairs.h"
#include "ui/actions/confirm_bulk.h"
#include "ui/actions/row_actions.h"
#include "ui/tabs.h"
#include "ui/tasks/impact_task.h"
#include "ui/tasks/suggestion_task.h"
#include "ui/tasks/task_wait.h"
#include "ui/widgets/dialog.h"

void repair_rows_add_diff(struct line_diff diff, struct text_page *page)
{
    if (!diff.before)
        return;
    page->needs_full_width = true;
    buf_add_cstr(&page->text, diff.before);
    text_page_flush_text(page, "  - ", ROLE_WARNING);
    buf_add_cstr(&page->text, diff.after);
    text_page_flush_text(page, "  + ", ROLE_SUCCESS);
    int indent = line_writer_measure_text((struct str){diff.before, diff.offset});
    char *label = mem_format_text("    %*s^", indent, "");
    text_page_flush_text(page, label, ROLE_TEXT);
    free(label);
}

/* Finds the repairs of `rows`. The selector's arrays are copies in `arena`. */
struct repair_list_task {
    struct task task;
    const struct run *displayed_run; /* used only on the UI thread */
    struct row_selector rows;
    row_repair_list repairs;
    struct arena arena;
};

static bool run_list_task(struct task *task, struct worker_context *context, struct error *error)
{
    struct repair_list_task *list_task = (struct repair_list_task *)task;
    list_task->repairs.count = 0;
    return decide_list_repairs(context->run, &list_task->rows, &context->progress,
                               &list_task->arena, &list_task->repairs, error);
}

static void free_list_task(struct task *task)
{
    struct repair_list_task *list_task = (struct repair_list_task *)task;
    free(list_task->repairs.items);
    arena_free(&list_task->arena);
    free(list_task);
}

static void fill_repair_entry(void *context, uint64_t index, struct table_row *row)
{
    const struct repair_list_task *list_task = context;
    const struct row_repair *repair = &list_task->repairs.items[index];
    run_describe_location(&row->text, list_task->displayed_run, repair->location);
    table_flush_cell(row, ROLE_TEXT);
    table_put_cstr(row, ROLE_TEXT, repair->description);
}

static void describe_repair_entry(void *context, size_t index, struct text_page *page)
{
    text_page_add_blank_line(page);
    repair_rows_add_diff(((struct repair_list_task *)context)->repairs.items[index].diff, page);
}

static struct suggestion build_repair_decision(void *context, const struct selection *excluded,
                                               struct arena *arena)
{
    const row_repair_list *repairs = &((struct repair_list_task *)context)->repairs;
    struct row_location *locations = arena_calloc(arena, repairs->count, sizeof *locations);
    struct decision *decision = arena_calloc(arena, 1, sizeof *decision);
    *decision = (struct decision){.kind = DECISION_REPAIR, .rows.locations = locations};
    for (size_t i = 0; i < repairs->count; i++)
        if (!selection_contains(excluded, i))
            locations[decision->rows.location_count++] = repairs->items[i].location;
    return (struct suggestion){.decisions = decision, .decision_count = 1};
}

static bool confirm_repair_list(struct session *session, struct repair_list_task *list_task,
                                int64_t group_id)
{
    if (list_task->task.state == TASK_FAILED) {
        dialog_show_error("Not repaired", &list_task->task.error);
        return false;
    }
    struct buf title = {};
    buf_add_cstr(&title, "Repair ");
    buf_add_count_and_noun(&title, list_task->repairs.count, "row");
    bool saved = confirm_bulk_decisions(
        session, &(struct bulk_confirmation){.title = buf_get_cstr(&title),
                                             .entry_count = list_task->repairs.count,
                                             .group_id = group_id,
                                             .context = list_task,
                                             .fill_entry = fill_repair_entry,
                                             .describe_entry = describe_repair_entry,
                                             .build_decisions = build_repair_decision});
    buf_free(&title);
    return saved;
}

bool repair_rows_confirm_repairs(struct session *session, struct row_selector rows,
                                 int64_t group_id)
{
    struct repair_list_task *list_task = mem_calloc(1, sizeof *list_task);
    session_init_task(session, &list_task->task, run_list_task, free_list_task);
    list_task->displayed_run = session->run;
    list_task->rows = impact_task_copy_row_selector(&list_task->arena, rows);
    bool saved = task_wait_until_finished(session->worker, &list_task->task, "Finding repairs") &&
                 confirm_repair_list(session, list_task, group_id);
    worker_release_task(session->worker, &list_task->task);
    return saved;
}

static struct suggestion_subject make_row_subject(struct row_location location)
{
    return (struct suggestion_subject){SUBJECT_ROW, (int64_t)row_location_get_sort_key(location)};
}

static bool has_repair_handler(const struct view *view)
{
    const struct action_handler *handler = view->kind->handlers;
    while (handler->action && handler->action != ACTION_SHOW_OPTIONS)
        handler++;
    return handler->run == repair_rows_prompt_suggestion;
}

struct task *repair_rows_update_suggestions(struct view *view)
{
    struct session *session = view->session;
    const struct row *row = has_repair_handler(view) ? row_get_current(view) : nullptr;
    struct suggestion_subject subject = {};
    if (row && repair_is_possible(session->rows, row) && !row_is_decided(session, row))
        subject = make_row_subject(row->location);
    return suggestion_task_update(tabs_get_row_suggestions(session), session, subject);
}

void repair_rows_add_suggestions(struct session *session, struct row_location location,
                                 struct text_page *page)
{
    const struct suggestion_task *suggestions = tabs_get_row_suggestions(session);
    if (suggestions->subject.kind &&
        suggestions->subject.number == make_row_subject(location).number)
        suggestion_task_add_results_to_page(suggestions, page);
}

/* Returns the disabled reason of an action that requires ambiguous repairs if `needs_guess` is
 * true, or an unambiguous repair otherwise. Returns null while the search is running. */
static const char *get_disabled_reason(struct view *view, bool needs_guess)
{
    size_t count;
    repair_rows_update_suggestions(view);
    const struct suggestion *best =
        suggestion_task_get_results(tabs_get_row_suggestions(view->session), &count);
    if (best && !count)
        return "There is no repair for this row.";
    if (!best || best->is_guess == needs_guess)
        return nullptr;
    return needs_guess ? "There is just this one repair: a takes it."
                       : "This line can be read in more than one way. Press o to choose.";
}

const char *repair_rows_get_accept_disabled_reason(struct view *view)
{
    return get_disabled_reason(view, false);
}

const char *repair_rows_get_options_disabled_reason(struct view *view)
{
    return get_disabled_reason(view, true);
}

void repair_rows_accept_suggestion(struct view *view)
{
    struct suggestion_task *suggestions = tabs_get_row_suggestions(view->session);
    if (!suggestion_task_wait_for_results(suggestions, view->session))
        return;
    const char *disabled_reason = repair_rows_get_accept_disabled_reason(view);
    if (disabled_reason)
        view_reject_action(view, disabled_reason);
    else if (suggestion_task_accept_best_suggestion(suggestions, view->session))
        table_handle_move(&view->table, ACTION_DOWN);
}

void repair_rows_prompt_suggestion(struct view *view)
{
    if (suggestion_task_prompt_choice(tabs_get_row_suggestions(view->session), view->session,
                                      nullptr))
        table_handle_move(&view->table, ACTION_DOWN);
}
