/* row_list_actions.c - the actions that sort, filter, open, copy and save the rows of a row list.
 */
#include "ui/actions/row_actions.h"
#include "ui/tabs.h"
#include "ui/views.h"
#include "ui/views/row_list/row_list.h"

const char *row_list_get_query_disabled_reason(struct view *view)
{
    return ((struct row_list *)view)->columns.count ? nullptr : "There is nothing in this list.";
}

const char *row_list_get_deliveries_disabled_reason(struct view *view)
{
    const struct query_table *rows = ((struct row_list *)view)->rows;
    if (!rows || rows->scope.group_id)
        return "A group belongs to one delivery. Press Esc, then L to list all rows of the tab.";
    return view->session->run->history.delivery_count > 1 ? nullptr : "There is only one delivery.";
}

void row_list_toggle_deliveries(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    struct query_scope scope = list->rows->scope;
    scope.all_deliveries = !scope.all_deliveries;
    row_list_change_scope(list, scope);
}

/* Opens the row under the cursor. If the row belongs to another run, first displays that run. */
void row_list_open_row(struct view *view)
{
    struct session *session = view->session;
    const struct query_row *row = row_list_read_row((struct row_list *)view, view->table.cursor);
    if (!row)
        return;
    struct row_location location = row->location;
    int64_t run_number = query_row_get_run(row)->number;
    struct error error;
    if (run_number == session->run->record->number ||
        session_check_result(session, tabs_show_run(session, run_number, &error), &error))
        tabs_push_view(row_detail_view_new(session, location));
}

void row_list_sort_by_cursor_column(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    size_t index = row_list_get_cursor_column(list);
    const struct query_column *column = &list->rows->columns.items[index];
    if (list->sort_column && strcmp(list->sort_column, column->name) == 0)
        list->is_descending = !list->is_descending;
    else
        list->is_descending = type_is_number(column->type) && index >= QUERY_FIRST_DATA_COLUMN;
    list->sort_column = arena_strdup(&list->arena, column->name);
    list->is_ranking_final = true;
    row_list_reload(view);
}

static void filter_by_cursor_cell(struct view *view, enum query_condition_kind kind)
{
    struct row_list *list = (struct row_list *)view;
    const struct query_row *row = row_list_read_row(list, view->table.cursor);
    size_t column = row_list_get_cursor_column(list);
    if (!row)
        return;
    row_list_add_condition(list,
                           (struct query_condition){kind, list->rows->columns.items[column].name,
                                                    query_row_get_cell(row, column).text});
    list->is_ranking_final = true;
    row_list_reload(view);
}

void row_list_filter_equal_rows(struct view *view)
{
    filter_by_cursor_cell(view, CONDITION_EQUAL);
}

void row_list_filter_unequal_rows(struct view *view)
{
    filter_by_cursor_cell(view, CONDITION_NOT_EQUAL);
}

void row_list_save_csv(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    if (!row_list_wait_for_all_rows(list))
        return;
    query_task_prompt_save(view->session, "rows",
                           (struct query_csv){.selection = &list->task->selection,
                                              .row_count = list->task->selection.count,
                                              .columns = list->columns.items,
                                              .column_count = list->columns.count});
}

void row_list_copy_text(struct session *session, struct str text)
{
    struct error error;
    if (terminal_copy_text(text, &error))
        session_show_message(session, ROLE_SUCCESS, "Sent to the terminal's clipboard: %.*s",
                             STR_ARG(text));
    else
        session_show_message(session, ROLE_WARNING, "%s", error.message);
}

void row_list_copy_cell(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    const struct query_row *row = row_list_read_row(list, view->table.cursor);
    if (row)
        row_list_copy_text(view->session,
                           query_row_get_cell(row, row_list_get_cursor_column(list)).text);
}
