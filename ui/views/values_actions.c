/* values_actions.c - maps the selected values, or the values on the line under the cursor if none
 * is selected. */
#include "ui/actions/confirm_bulk.h"
#include "ui/actions/map_value.h"
#include "ui/tabs.h"
#include "ui/views/values.h"

static const struct values_view_line *get_current_line(const struct values_view *self)
{
    return &self->lines.items[self->view.table.cursor];
}

static const struct value_cluster *get_current_cluster(const struct values_view *self)
{
    return values_view_get_line_cluster(self, get_current_line(self));
}

static void select_cluster_members(struct selection *selected, const struct value_cluster *cluster)
{
    for (size_t i = 0; i < cluster->count; i++)
        if (!cluster->members[i].is_ambiguous)
            selection_set_bit(selected, cluster->members[i].value_index, true);
}

/* Returns the indexes of the values selected in `self`, or under the cursor if none is selected,
 * with clusters expanded. The caller frees the result with selection_clear. */
static struct selection get_selected_values(const struct values_view *self)
{
    const struct column_values *values = &self->values_task->values;
    const struct selection *selection = &self->view.selection;
    struct selection selected = {};
    for (size_t index = selection_find_next_index(selection, 0); index != SELECTION_END;
         index = selection_find_next_index(selection, index + 1)) {
        if (index < values->count)
            selection_set_bit(&selected, index, true);
        else
            select_cluster_members(&selected, &values->clusters.list.items[index - values->count]);
    }
    if (!selection->count && get_current_cluster(self))
        select_cluster_members(&selected, get_current_cluster(self));
    else if (!selection->count)
        selection_set_bit(&selected, get_current_line(self)->value_index, true);
    return selected;
}

/* Returns the texts of the values selected in `self`, most frequent first, allocated in `arena`.
 * Omits values whose cleaned text equals `target`, unless `target` is null. */
static struct text_list list_selected_texts(const struct values_view *self, const char *target,
                                            struct arena *arena)
{
    struct selection selected = get_selected_values(self);
    const char **texts = arena_calloc(arena, selected.count, sizeof *texts);
    size_t count = 0;
    for (size_t index = selection_find_next_index(&selected, 0); index != SELECTION_END;
         index = selection_find_next_index(&selected, index + 1)) {
        struct column_value value = values_get_entry(&self->values_task->values, index);
        if (!target || !str_equal(value.cleaned, str_from_cstr(target)))
            texts[count++] = arena_copy_str(arena, value.text).ptr;
    }
    selection_clear(&selected);
    return (struct text_list){texts, count};
}

/* Clears the selection of `self` and moves the cursor down. If `self->opened_cluster` is set,
 * closes `self` and updates the parent view instead. */
static void move_to_next_line(struct values_view *self)
{
    struct view *list_view = self->opened_cluster ? self->view.parent : &self->view;
    if (self->opened_cluster)
        tabs_pop_view(list_view->session);
    selection_clear(&list_view->selection);
    table_handle_move(&list_view->table, ACTION_DOWN);
}

const char *values_view_get_map_disabled_reason(struct view *view)
{
    const struct values_view *self = (struct values_view *)view;
    if (!self->is_loaded || (!view->table.row_count && !view->selection.count))
        return "There is nothing in this list.";
    if (self->opened_cluster && !view->selection.count)
        return "Mark the spellings to merge, with Space.";
    return self->values_task->values.mappable
               ? nullptr
               : "This column is derived from other columns, and cannot be mapped.";
}

const char *values_view_get_merge_disabled_reason(struct view *view)
{
    const struct values_view *self = (struct values_view *)view;
    const char *disabled_reason = values_view_get_map_disabled_reason(view);
    if (disabled_reason || self->opened_cluster)
        return disabled_reason;
    if (view->selection.count)
        return "Press m to map all the marked lines to one value.";
    return get_current_cluster(self) ? nullptr
                                     : "Nothing else is spelt like this. Press m to map it.";
}

static const char *find_default_target(const struct values_view *self, struct arena *arena)
{
    const struct column_values *values = &self->values_task->values;
    struct selection selected = get_selected_values(self);
    struct str target = values_get_entry(values, selection_find_next_index(&selected, 0)).cleaned;
    bool has_multiple = selected.count > 1;
    selection_clear(&selected);
    return has_multiple && target.len ? arena_copy_str(arena, target).ptr : nullptr;
}

void values_view_map_selected_values(struct view *view)
{
    struct values_view *self = (struct values_view *)view;
    struct arena arena = {};
    bool is_category = self->values_task->values.type == TYPE_CATEGORY;
    struct mapping_request request = {.column = self->values_task->column,
                                      .values = list_selected_texts(self, nullptr, &arena),
                                      .known_values =
                                          is_category ? nullptr : &self->values_task->values,
                                      .default_target = find_default_target(self, &arena)};
    if (map_value_prompt_target(view->session, &request))
        move_to_next_line(self);
    arena_free(&arena);
}

void values_view_merge_cluster(struct view *view)
{
    struct values_view *self = (struct values_view *)view;
    if (decide_needs_factor(view->session->run, self->values_task->column)) {
        values_view_map_selected_values(view);
        return;
    }
    const struct value_cluster *cluster =
        self->opened_cluster ? self->opened_cluster : get_current_cluster(self);
    const char *target = values_get_cluster_target(&self->values_task->values, cluster).ptr;
    struct arena arena = {};
    struct decision map = {.kind = DECISION_MAP,
                           .column = self->values_task->column,
                           .values = list_selected_texts(self, target, &arena),
                           .value = target};
    struct suggestion merge = {.title = arena_format_text(&arena, "Merge into %s", target),
                               .decisions = &map,
                               .decision_count = 1};
    if (!map.values.count)
        session_show_message(
            view->session, ROLE_WARNING,
            "The others are doubtful. Open the cluster, and include them with Space.");
    else if (confirm_bulk_mappings(view->session, &merge, 0))
        move_to_next_line(self);
    arena_free(&arena);
}
