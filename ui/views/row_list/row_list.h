/* row_list.h - the base of every view that lists rows: its filters, order, columns and totals. */
#ifndef ROWCALL_UI_VIEWS_ROW_LIST_ROW_LIST_H
#define ROWCALL_UI_VIEWS_ROW_LIST_ROW_LIST_H

#include "ui/tasks/query_task.h"
#include "ui/view.h"

struct row_list {
    struct view view;         /* `view.selection` contains row numbers of `rows` */
    struct query_table *rows; /* null if it could not be opened */
    const char *title;        /* replaces the default title; may be null */
    struct query_reader reader;
    struct query_task *task;

    LIST(struct query_condition) conditions;
    size_t inherited_count;  /* the leading conditions, which Esc does not remove */
    const char *sort_column; /* null for input order */
    bool is_descending;

    LIST(size_t) ranking; /* the listed columns of `rows`, most informative first */
    LIST(size_t) columns; /* the column of `rows` for each column of `view.table` */
    int *scales;          /* by column of `rows`: the most decimal places of a displayed amount */
    size_t sampled_count; /* the number of rows from which `ranking` was sampled */
    bool is_ranking_final;
    uint64_t layout_revision;
    struct arena arena;
};

/* Allocates a view of `kind` that lists the rows of `scope`. `scope.run_number` is ignored. */
struct row_list *row_list_new(struct session *session, const struct view_kind *kind,
                              struct query_scope scope);
/* Pushes a copy of `list` with its search and the `count` `conditions` added. */
void row_list_push_subset(const struct row_list *list, const struct query_condition *conditions,
                          size_t count);
/* Replaces the rows of `list` with those of `scope`. On failure, sets the status message and leaves
 * `list` unchanged. */
void row_list_change_scope(struct row_list *list, struct query_scope scope);
/* Appends a copy of `condition` to `list->conditions`. */
void row_list_add_condition(struct row_list *list, struct query_condition condition);
/* Returns a new task for the rows of `list` that match its conditions and search. */
struct query_task *row_list_create_task(const struct row_list *list, enum query_task_kind kind,
                                        struct query_order order);
/* Waits until all rows of `list` are loaded. Returns false after a cancellation or a failure. */
bool row_list_wait_for_all_rows(struct row_list *list);
/* Returns the row at table row `index`, or null. The result is valid until the next read. */
const struct query_row *row_list_read_row(struct row_list *list, uint64_t index);
/* Returns the column of `list->rows` under the cursor. The list must have rows. */
size_t row_list_get_cursor_column(const struct row_list *list);

/* row_list_columns.c */
/* Samples the known rows of `list` if necessary, and rebuilds the table's columns after a change.
 */
void row_list_update_columns(struct row_list *list);
const char *row_list_get_column_title(const struct row_list *list, size_t column);

/* row_list_draw.c */
void row_list_fill_row(void *context, uint64_t index, struct table_row *out);
/* Appends the conditions and the search of `list` to `out`, each preceded by " · ". */
void row_list_describe_conditions(struct buf *out, const struct row_list *list);
/* Draws `list`, with the paragraphs of `panel` below its summary, and frees `panel`. */
void row_list_draw(struct row_list *list, struct screen_area area, struct text_page *panel);
/* Draws a bar at screen column `x` of line `y`. Its length is the absolute value of `ratio` times
 * `max_width`, which is limited to the available width. */
void row_list_draw_bar(int y, int x, int max_width, double ratio);

/* The view_kind callbacks. */
struct task *row_list_update(struct view *view);
struct task *row_list_get_required_task(struct view *view);
bool row_list_get_location(struct view *view, struct row_location *location);
const char *row_list_get_column(struct view *view);
size_t row_list_get_selection_index(struct view *view, uint64_t index);
void row_list_reload(struct view *view);
bool row_list_clear_filter(struct view *view);
bool row_list_handle_move(struct view *view, enum action action);
void row_list_close(struct view *view);

#define ROW_LIST_CALLBACKS                                                               \
    .update = row_list_update, .get_required_task = row_list_get_required_task,          \
    .get_location = row_list_get_location, .get_column = row_list_get_column,            \
    .get_selection_index = row_list_get_selection_index, .reload_list = row_list_reload, \
    .clear_filter = row_list_clear_filter, .handle_move = row_list_handle_move,          \
    .close = row_list_close

/* The action handlers. */
void row_list_open_row(struct view *view);
void row_list_sort_by_cursor_column(struct view *view);
void row_list_prompt_filter(struct view *view);
void row_list_filter_equal_rows(struct view *view);
void row_list_filter_unequal_rows(struct view *view);
void row_list_prompt_totals(struct view *view);
void row_list_open_profile(struct view *view);
void row_list_toggle_deliveries(struct view *view);
void row_list_save_csv(struct view *view);
void row_list_copy_cell(struct view *view);
void row_list_hide_column(struct view *view);
void row_list_pin_column(struct view *view);
void row_list_widen_column(struct view *view);
void row_list_narrow_column(struct view *view);
void row_list_prompt_columns(struct view *view);
const char *row_list_get_query_disabled_reason(struct view *view);
const char *row_list_get_deliveries_disabled_reason(struct view *view);

/* Sends `text` to the clipboard, and reports the result in the status message of `session`. */
void row_list_copy_text(struct session *session, struct str text);

#define ROW_LIST_HANDLER(key, function, hint_text, help_text) \
    {.action = (key),                                         \
     .run = (function),                                       \
     .get_disabled_reason = view_get_list_disabled_reason,    \
     .hint = (hint_text),                                     \
     .help = (help_text)}

#define ROW_LIST_OPEN_HANDLER                                   \
    ROW_LIST_HANDLER(ACTION_OPEN, row_list_open_row, "Details", \
                     "Show this row's details, cell by cell")

/* The handlers of the most frequent queries, and then those of the other actions. */
#define ROW_LIST_QUERY_HANDLERS                                                       \
    {.action = ACTION_SEARCH,                                                         \
     .run = view_prompt_search,                                                       \
     .get_disabled_reason = row_list_get_query_disabled_reason},                      \
        ROW_LIST_HANDLER(ACTION_SORT, row_list_sort_by_cursor_column, nullptr,        \
                         "Sort by this column; press it again to reverse the order"), \
        {.action = ACTION_FILTER,                                                     \
         .run = row_list_prompt_filter,                                               \
         .get_disabled_reason = row_list_get_query_disabled_reason,                   \
         .help = "Filter by an expression, such as amount > 100"},                    \
        ROW_LIST_HANDLER(ACTION_TOTALS, row_list_prompt_totals, nullptr, nullptr),    \
        ROW_LIST_HANDLER(ACTION_KEEP_LIKE, row_list_filter_equal_rows, "Like", nullptr)

#define ROW_LIST_OTHER_HANDLERS                                                             \
    ROW_LIST_HANDLER(ACTION_EXCLUDE_LIKE, row_list_filter_unequal_rows, "Unlike", nullptr), \
        ROW_LIST_HANDLER(ACTION_PROFILE, row_list_open_profile, nullptr, nullptr),          \
        {.action = ACTION_ALL_DELIVERIES,                                                   \
         .run = row_list_toggle_deliveries,                                                 \
         .get_disabled_reason = row_list_get_deliveries_disabled_reason},                   \
        ROW_LIST_HANDLER(ACTION_SAVE, row_list_save_csv, nullptr, nullptr),                 \
        ROW_LIST_HANDLER(ACTION_COPY, row_list_copy_cell, nullptr, nullptr),                \
        ROW_LIST_HANDLER(ACTION_COLUMNS, row_list_prompt_columns, nullptr, nullptr),        \
        ROW_LIST_HANDLER(ACTION_HIDE_COLUMN, row_list_hide_column, nullptr, nullptr),       \
        ROW_LIST_HANDLER(ACTION_PIN_COLUMN, row_list_pin_column, nullptr, nullptr),         \
        ROW_LIST_HANDLER(ACTION_WIDEN_COLUMN, row_list_widen_column, nullptr, nullptr),     \
        ROW_LIST_HANDLER(ACTION_NARROW_COLUMN, row_list_narrow_column, nullptr, nullptr)

#endif
