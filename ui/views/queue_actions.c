/* queue_actions.c - decisions on the selected groups of the queue, or on the group under the
 * cursor if none is selected. */
#include <stdlib.h>

#include "base/dict.h"
#include "rules/advice.h"
#include "ui/actions/confirm_decision.h"
#include "ui/actions/map_value.h"
#include "ui/views/queue.h"

enum {
    LOOKAHEAD_LIMIT = 50 /* maximum list rows searched for the next undecided group */
};

typedef LIST(int64_t) id_list;

static const struct group *get_current_group(struct view *view)
{
    return &((struct queue_view *)view)->current_rows.group;
}

static id_list get_selected_group_ids(struct view *view)
{
    id_list ids = {};
    for (size_t id = selection_find_next_index(&view->selection, 0); id != SELECTION_END;
         id = selection_find_next_index(&view->selection, id + 1))
        *LIST_ADD(ids) = (int64_t)id;
    if (!ids.count)
        *LIST_ADD(ids) = get_current_group(view)->id;
    return ids;
}

static void move_to_next_undecided_group(struct view *view)
{
    struct queue_view *queue = (struct queue_view *)view;
    struct arena arena = {};
    struct group group;
    uint64_t start = view->table.cursor + (view->selection.count ? 0 : 1);
    selection_clear(&view->selection);
    for (uint64_t index = start; index < queue->list.count && index < start + LOOKAHEAD_LIMIT;
         index++) {
        if (session_read_group(view->session, group_list_get_id(&queue->list, index), &arena,
                               &group) &&
            session_get_coverage(view->session, &group) != COVERAGE_ALL) {
            view->table.cursor = index;
            break;
        }
    }
    arena_free(&arena);
}

static const char *get_suggestion_disabled_reason(struct view *view)
{
    struct queue_view *queue = (struct queue_view *)view;
    size_t count;
    if (!get_current_group(view)->id)
        return "There is nothing in this list.";
    if (view->selection.count)
        return "A suggestion is for one line. Press m to map the marked ones, or Esc to unmark.";
    if (queue->is_decided)
        return "This is decided already. Press r to replay, or u to undo.";
    return suggestion_task_get_results(&queue->suggestions, &count) && !count
               ? "There is no suggestion for this."
               : nullptr;
}

const char *queue_get_accept_disabled_reason(struct view *view)
{
    size_t count;
    const struct suggestion *best =
        suggestion_task_get_results(&((struct queue_view *)view)->suggestions, &count);
    const char *disabled_reason = get_suggestion_disabled_reason(view);
    if (disabled_reason || !count || !best->is_guess)
        return disabled_reason;
    return "The file has no evidence for one answer, so none is advised. Press o to choose.";
}

const char *queue_get_options_disabled_reason(struct view *view)
{
    size_t count;
    const struct suggestion *best =
        suggestion_task_get_results(&((struct queue_view *)view)->suggestions, &count);
    const char *disabled_reason = get_suggestion_disabled_reason(view);
    return disabled_reason || count != 1 || best->is_guess
               ? disabled_reason
               : "There is just this one suggestion: a takes it.";
}

void queue_accept_suggestion(struct view *view)
{
    struct suggestion_task *suggestions = &((struct queue_view *)view)->suggestions;
    if (!suggestion_task_wait_for_results(suggestions, view->session))
        return;
    const char *disabled_reason = queue_get_accept_disabled_reason(view);
    if (disabled_reason)
        view_reject_action(view, disabled_reason);
    else if (suggestion_task_accept_best_suggestion(suggestions, view->session))
        move_to_next_undecided_group(view);
}

void queue_choose_suggestion(struct view *view)
{
    if (suggestion_task_prompt_choice(&((struct queue_view *)view)->suggestions, view->session,
                                      nullptr))
        move_to_next_undecided_group(view);
}

static bool is_group_mappable(const struct session *session, const struct group *group)
{
    return group->level <= LEVEL_PROBLEM && group->reason > REASON_MISSING &&
           group->reason < REASON_CHECK_FAILED &&
           !rules_is_formula_problem(session->run->rules, group->reason, group->column);
}

const char *queue_get_map_disabled_reason(struct view *view)
{
    const struct group *group = get_current_group(view);
    if (view->selection.count)
        return nullptr;
    if (!group->id || !is_group_mappable(view->session, group))
        return "Only the values of a column can be mapped.";
    return group->value_count > 1
               ? "This line has several values. Press Enter to open it, or Space to mark them all."
               : nullptr;
}

struct group_value_collector {
    struct session *session;
    const char *column;
    struct dict values;
    struct arena arena;
};

static bool collect_group_values(struct group_value_collector *collector, int64_t id)
{
    struct session *session = collector->session;
    struct group group;
    if (!session_read_group(session, id, &collector->arena, &group))
        return false;
    if (!is_group_mappable(session, &group) ||
        (collector->column && strcmp(collector->column, group.column) != 0)) {
        session_show_message(session, ROLE_WARNING,
                             "Only values of one column can be mapped together.");
        return false;
    }
    collector->column = group.column;
    struct arena arena = {};
    bool ok = true;
    for (uint64_t i = 0; ok && i < group.value_count; i++) {
        struct group value;
        if ((ok = session_read_group(session, group.first_value + (int64_t)i, &arena, &value)))
            dict_add_key(&collector->values, value.value);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return ok;
}

void queue_map_values(struct view *view)
{
    struct group_value_collector collector = {.session = view->session};
    id_list ids = get_selected_group_ids(view);
    bool ok = true;
    for (size_t i = 0; ok && i < ids.count; i++)
        ok = collect_group_values(&collector, ids.items[i]);
    size_t count = collector.values.keys.count;
    const char **values = arena_calloc(&collector.arena, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = collector.values.keys.items[i].ptr;
    struct mapping_request request = {.column = collector.column, .values = {values, count}};
    if (ok && map_value_prompt_target(view->session, &request))
        move_to_next_undecided_group(view);
    dict_free(&collector.values);
    arena_free(&collector.arena);
    free(ids.items);
}

const char *queue_get_drop_disabled_reason(struct view *view)
{
    if (((struct queue_view *)view)->query.fate == FATE_DROPPED)
        return "These rows are dropped already.";
    return view->selection.count ? nullptr : view_get_list_disabled_reason(view);
}

const char *queue_get_waive_disabled_reason(struct view *view)
{
    const struct group *group = get_current_group(view);
    return group->reason && reason_get_info(group->reason)->waivable
               ? nullptr
               : "Only a range, a pattern, a placeholder date or a check can be waived.";
}

static void confirm_drop_or_waive(struct view *view, bool is_drop)
{
    id_list ids = get_selected_group_ids(view);
    struct row_selector rows = {.groups = ids.items, .group_count = ids.count};
    struct buf rows_label = {};
    if (view->selection.count) {
        buf_add_cstr(&rows_label, "the rows of ");
        buf_add_count_and_noun(&rows_label, ids.count, "marked line");
    } else {
        buf_add_count_and_noun(&rows_label, get_current_group(view)->row_count, "row");
    }
    if (is_drop ? confirm_decision_drop(view->session, rows, buf_get_cstr(&rows_label))
                : confirm_decision_waive(view->session, rows, buf_get_cstr(&rows_label),
                                         view->selection.count ? REASON_NONE
                                                               : get_current_group(view)->reason,
                                         get_current_group(view)->column))
        move_to_next_undecided_group(view);
    buf_free(&rows_label);
    free(ids.items);
}

void queue_drop_rows(struct view *view)
{
    confirm_drop_or_waive(view, true);
}

void queue_waive_rows(struct view *view)
{
    confirm_drop_or_waive(view, false);
}
