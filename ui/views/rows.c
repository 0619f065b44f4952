/* rows.c - the view that lists the rows of one problem group, or all rejected rows of one fate. */
#include <stdlib.h>

#include "state/groups.h"
#include "ui/actions/confirm_decision.h"
#include "ui/actions/repair_rows.h"
#include "ui/actions/row_actions.h"
#include "ui/views.h"
#include "ui/views/row_list/row_list.h"

static void draw_view(struct view *view, struct screen_area area)
{
    struct text_page page = {};
    struct row_location location;
    row_list_update(view);
    if (row_list_get_location(view, &location))
        row_add_problems(view->session, location, &page);
    row_list_draw((struct row_list *)view, area, &page);
}

static bool waive_group_rows(struct row_list *list, struct row_selector choice, const char *label)
{
    struct session *session = list->view.session;
    struct group group;
    if (!list->rows->scope.group_id) {
        view_reject_action(&list->view, "To waive several rows at once, mark them in their group.");
        return false;
    }
    return session_read_group(session, list->rows->scope.group_id, &list->arena, &group) &&
           confirm_decision_waive(session, choice, label, group.reason, group.column);
}

static void drop_or_waive_selected_rows(struct view *view, bool is_drop)
{
    struct row_list *list = (struct row_list *)view;
    LIST(struct row_location) locations = {};
    struct error error;
    bool found = true;
    for (size_t number = selection_find_next_index(&view->selection, 0);
         found && number != SELECTION_END;
         number = selection_find_next_index(&view->selection, number + 1)) {
        const struct query_row *row =
            query_reader_read_row(&list->reader, (uint32_t)number, &error);
        found = session_check_result(view->session, row != nullptr, &error);
        if (row)
            *LIST_ADD(locations) = row->location;
    }
    struct row_selector choice = {.locations = locations.items, .location_count = locations.count};
    struct buf rows_label = {};
    buf_add_count_and_noun(&rows_label, locations.count, "marked row");
    if (found && (is_drop ? confirm_decision_drop(view->session, choice, buf_get_cstr(&rows_label))
                          : waive_group_rows(list, choice, buf_get_cstr(&rows_label))))
        selection_clear(&view->selection);
    buf_free(&rows_label);
    free(locations.items);
}

static void handle_drop(struct view *view)
{
    if (view->selection.count)
        drop_or_waive_selected_rows(view, true);
    else
        row_handle_drop(view);
}

static void handle_waive(struct view *view)
{
    if (view->selection.count)
        drop_or_waive_selected_rows(view, false);
    else
        row_handle_waive(view);
}

static void toggle_all_rows(struct view *view)
{
    if (row_list_wait_for_all_rows((struct row_list *)view))
        view_toggle_all_rows(view);
}

static const char *get_selection_disabled_reason(struct view *view)
{
    const struct query_table *rows = ((struct row_list *)view)->rows;
    return rows && rows->scope.all_deliveries ? "Rows are marked in one delivery. Press A first."
                                              : view_get_list_disabled_reason(view);
}

static const struct action_handler handlers[] = {
    ROW_REPAIR_HANDLERS,
    ROW_LIST_OPEN_HANDLER,
    ROW_COMPARE_HANDLER,
    {.action = ACTION_EDIT,
     .run = row_handle_edit,
     .get_disabled_reason = row_get_edit_disabled_reason},
    {.action = ACTION_WAIVE,
     .run = handle_waive,
     .get_disabled_reason = row_get_waive_disabled_reason},
    {.action = ACTION_DROP,
     .run = handle_drop,
     .get_disabled_reason = row_get_drop_disabled_reason},
    ROW_RAW_HANDLER,
    {.action = ACTION_PREFER,
     .run = row_handle_prefer,
     .get_disabled_reason = row_get_duplicate_disabled_reason},
    ROW_LIST_QUERY_HANDLERS,
    {.action = ACTION_SELECT,
     .run = view_toggle_selection,
     .get_disabled_reason = get_selection_disabled_reason},
    {.action = ACTION_SELECT_ALL,
     .run = toggle_all_rows,
     .get_disabled_reason = get_selection_disabled_reason},
    ROW_LIST_OTHER_HANDLERS,
    {},
};

static const struct view_kind kind = {
    .description =
        "Rows with a problem. A cell that failed is shown as it is in the file. A ✓ marks a row "
        "that your pending decisions deal with.",
    .handlers = handlers,
    .draw = draw_view,
    ROW_LIST_CALLBACKS,
};

struct view *rows_view_new(struct session *session, enum fate fate, const struct group *group)
{
    struct row_list *list = row_list_new(
        session, &kind, (struct query_scope){.fate = fate, .group_id = group ? group->id : 0});
    if (group) {
        struct buf title = {};
        groups_add_label(&title, group, view_format_cell);
        buf_printf(&title, "%s%s", title.len ? ": " : "", reason_get_info(group->reason)->label);
        list->title = arena_consume_buf(&list->arena, &title);
    }
    return &list->view;
}
