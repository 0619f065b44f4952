#include "ui/views/row_list/row_list.h"

#include <stdlib.h>

#include "ui/tabs.h"
#include "ui/tasks/task_wait.h"

static struct row_list *create_list(struct session *session, const struct view_kind *kind)
{
    struct row_list *list = view_new(session, kind, sizeof *list, row_list_fill_row);
    list->view.table.has_column_cursor = true;
    return list;
}

/* Replaces `list->rows` with `rows`, and takes ownership of the caller's reference. */
static void set_rows(struct row_list *list, struct query_table *rows)
{
    query_reader_free(&list->reader);
    query_table_release(list->rows);
    selection_clear(&list->view.selection);
    table_clear_columns(&list->view.table);
    list->rows = rows;
    list->reader.table = rows;
    list->scales = arena_calloc(&list->arena, rows->columns.count, sizeof *list->scales);
    list->ranking.count = list->columns.count = list->sampled_count = 0;
    list->is_ranking_final = false;
    row_list_reload(&list->view);
}

static bool check_columns_exist(const struct row_list *list, const struct query_table *rows,
                                struct error *error)
{
    struct query_filter filter = {};
    bool ok = !list->sort_column || query_table_find_column(rows, list->sort_column, error) != NONE;
    LIST_EACH(condition, list->conditions) {
        ok = ok && query_filter_add_condition(&filter, rows, *condition, error);
    }
    query_filter_free(&filter);
    return ok || error_prefix(error, "Remove the filters and the order with Esc first");
}

void row_list_change_scope(struct row_list *list, struct query_scope scope)
{
    struct session *session = list->view.session;
    struct error error;
    scope.run_number = session->run->record->number;
    struct query_table *rows = query_table_open(session->workspace->path, scope, &error);
    if (session_check_result(session, rows && check_columns_exist(list, rows, &error), &error))
        set_rows(list, rows);
    else
        query_table_release(rows);
}

struct row_list *row_list_new(struct session *session, const struct view_kind *kind,
                              struct query_scope scope)
{
    struct row_list *list = create_list(session, kind);
    row_list_change_scope(list, scope);
    return list;
}

void row_list_add_condition(struct row_list *list, struct query_condition condition)
{
    *LIST_ADD(list->conditions) =
        (struct query_condition){condition.kind, arena_strdup(&list->arena, condition.source),
                                 arena_copy_str(&list->arena, condition.text)};
}

void row_list_push_subset(const struct row_list *list, const struct query_condition *conditions,
                          size_t count)
{
    struct row_list *subset = create_list(list->view.session, list->view.kind);
    LIST_EACH(condition, list->conditions) {
        row_list_add_condition(subset, *condition);
    }
    if (list->view.search.len)
        row_list_add_condition(subset, (struct query_condition){CONDITION_SEARCH, nullptr,
                                                                buf_get_str(&list->view.search)});
    for (size_t i = 0; i < count; i++)
        row_list_add_condition(subset, conditions[i]);
    subset->inherited_count = subset->conditions.count;
    subset->title = list->title;
    set_rows(subset, query_table_retain(list->rows));
    tabs_push_view(&subset->view);
}

struct query_task *row_list_create_task(const struct row_list *list, enum query_task_kind kind,
                                        struct query_order order)
{
    struct query_task *task = query_task_new(kind, list->rows, order);
    struct query_filter *filter = &task->selection.filter;
    const struct query_condition search = {CONDITION_SEARCH, nullptr,
                                           buf_get_str(&list->view.search)};
    bool ok = true;
    LIST_EACH(condition, list->conditions) {
        ok = ok && query_filter_add_condition(filter, list->rows, *condition, &task->task.error);
    }
    if (!ok || (search.text.len &&
                !query_filter_add_condition(filter, list->rows, search, &task->task.error)))
        task->task.state = TASK_FAILED;
    return task;
}

void row_list_reload(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    struct error ignored; /* row_list_change_scope checks the column */
    struct query_order order = {
        .column = list->sort_column
                      ? query_table_find_column(list->rows, list->sort_column, &ignored)
                      : NONE,
        .is_descending = list->is_descending};
    worker_release_task(view->session->worker, list->task ? &list->task->task : nullptr);
    list->task = row_list_create_task(list, QUERY_TASK_SELECTION, order);
    list->layout_revision = UINT64_MAX;
    view->table.cursor = 0;
    /* Clear the selection, so that no decision applies to a row that is no longer listed. */
    selection_clear(&view->selection);
    query_task_start(list->task, view->session->worker);
    row_list_update(view);
}

struct task *row_list_update(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    if (!list->task)
        return nullptr;
    table_set_row_count(&view->table,
                        list->task->task.state == TASK_FAILED ? 0 : list->task->selection.count);
    row_list_update_columns(list);
    return &list->task->task;
}

/* Returns the query task unless the rows up to two pages after the cursor are already loaded. */
struct task *row_list_get_required_task(struct view *view)
{
    struct query_task *task = ((struct row_list *)view)->task;
    uint64_t required_count = view->table.cursor + 2 * (uint64_t)screen_get_area().height;
    return task && task->selection.count <= required_count ? &task->task : nullptr;
}

bool row_list_wait_for_all_rows(struct row_list *list)
{
    bool ok = list->task &&
              task_wait_until_finished(list->view.session->worker, &list->task->task,
                                       "Reading the rows") &&
              list->task->task.state == TASK_DONE;
    row_list_update(&list->view);
    return ok;
}

bool row_list_handle_move(struct view *view, enum action action)
{
    struct row_list *list = (struct row_list *)view;
    if (action == ACTION_LAST)
        return !row_list_wait_for_all_rows(list);
    if (action != ACTION_LEFT && action != ACTION_RIGHT)
        return false;
    if (list->task && !list->columns.count)
        row_list_wait_for_all_rows(list);
    list->is_ranking_final |= list->columns.count > 0;
    return false;
}

const struct query_row *row_list_read_row(struct row_list *list, uint64_t index)
{
    struct error error;
    if (index >= list->view.table.row_count)
        return nullptr;
    const struct query_row *row = query_reader_read_row(
        &list->reader, query_selection_get_row(&list->task->selection, index), &error);
    session_check_result(list->view.session, row != nullptr, &error);
    return row;
}

size_t row_list_get_cursor_column(const struct row_list *list)
{
    return list->columns.items[list->view.table.cursor_column];
}

bool row_list_get_location(struct view *view, struct row_location *location)
{
    const struct query_row *row = row_list_read_row((struct row_list *)view, view->table.cursor);
    if (!row || query_row_get_run(row)->number != view->session->run->record->number)
        return false;
    *location = row->location;
    return true;
}

const char *row_list_get_column(struct view *view)
{
    const struct row_list *list = (struct row_list *)view;
    size_t column = list->columns.count ? row_list_get_cursor_column(list) : 0;
    return column >= QUERY_FIRST_DATA_COLUMN ? list->rows->columns.items[column].name : nullptr;
}

size_t row_list_get_selection_index(struct view *view, uint64_t index)
{
    return query_selection_get_row(&((struct row_list *)view)->task->selection, index);
}

/* Cancels a running sort; else removes the last condition; else removes the order. */
bool row_list_clear_filter(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    bool is_sorting = list->sort_column && !task_is_finished(&list->task->task);
    if (!is_sorting && list->conditions.count > list->inherited_count)
        list->conditions.count--;
    else if (list->sort_column)
        list->sort_column = nullptr;
    else
        return false;
    row_list_reload(view);
    return true;
}

void row_list_close(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    worker_release_task(view->session->worker, list->task ? &list->task->task : nullptr);
    query_reader_free(&list->reader);
    query_table_release(list->rows);
    free(list->conditions.items);
    free(list->ranking.items);
    free(list->columns.items);
    arena_free(&list->arena);
}
