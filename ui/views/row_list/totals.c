/* totals.c - the view of the totals of a row list by one or more keys, with bars. */
#include <stdlib.h>

#include "ui/tabs.h"
#include "ui/tasks/task_wait.h"
#include "ui/term/text.h"
#include "ui/views/row_list/row_list.h"
#include "ui/widgets/dialog.h"

enum {
    BAR_WIDTH_MIN = 14,
    BAR_WIDTH_MAX = 60,
    CHOICE_HEIGHT = 8,
};

/* A group has one line for each currency of the summed column with the most currencies. */
struct totals_line {
    const struct query_group *group; /* null if it could not be read */
    size_t currency_index;
};

struct totals_view {
    struct view view;
    const struct row_list *list; /* a view below this one on the stack */
    struct query_task *task;
    enum query_group_order order;
    struct query_groups selected_groups; /* for a search, or an order other than the keys' */
    struct query_group_reader reader;    /* of the listed groups; zeroed until they are computed */
};

struct group_selection_task {
    struct task task;
    const struct totals_view *view;
    enum query_group_order order;
    struct query_groups result;
};

static const struct view_kind kind;

/* Returns line `index`, which is valid until the next call. */
static struct totals_line read_line(struct totals_view *self, size_t index)
{
    struct error error;
    const struct query_group *group = query_group_reader_read_line(&self->reader, &index, &error);
    session_check_result(self->view.session, group != nullptr, &error);
    return (struct totals_line){group, index};
}

/* Returns the amount of the summed column `column_index` on `line`, or null. */
static const struct currency_amount *get_line_amount(const struct query_totals *totals,
                                                     struct totals_line line, size_t column_index)
{
    const struct query_sums *sums = &line.group->sums[column_index];
    return column_index < totals->columns.count && line.currency_index < sums->amounts.count
               ? &sums->amounts.items[line.currency_index]
               : nullptr;
}

static void fill_totals_row(void *context, uint64_t index, struct table_row *out)
{
    struct totals_view *self = context;
    const struct query_totals *totals = &self->task->totals;
    struct totals_line line = read_line(self, index);
    const struct query_group *group = line.group;
    if (!group)
        return;
    for (size_t i = 0; i < totals->keys.count; i++) {
        if (type_is_number(totals->keys.items[i].type) && group->texts[i].len)
            query_format_value(&out->text, totals->keys.items[i].type, group->texts[i]);
        else
            view_format_cell(&out->text, group->texts[i]);
        table_flush_cell(out, line.currency_index ? ROLE_FAINT : ROLE_TEXT);
    }
    if (!line.currency_index)
        buf_add_count(&out->text, group->row_count);
    table_flush_cell(out, ROLE_TEXT);
    for (size_t i = 0; i < totals->columns.count; i++) {
        const struct currency_amount *amount = get_line_amount(totals, line, i);
        if (!line.currency_index && group->sums[i].unreadable_count)
            buf_add_cstr(&out->text, amount ? "? " : "?");
        if (amount)
            decimal_print_money(&out->text, STR(""), amount->sum);
        table_flush_cell(out, ROLE_TEXT);
        table_put_cstr(out, ROLE_FAINT, amount ? amount->currency : "");
    }
}

static void show_groups(struct totals_view *self, const struct query_groups *groups,
                        enum query_group_order order)
{
    query_group_reader_free(&self->reader);
    self->reader.groups = groups;
    self->order = order;
    self->view.table.cursor = 0;
    table_set_row_count(&self->view.table, groups->line_count);
}

static bool execute_group_selection(struct task *base, struct worker_context *context,
                                    struct error *error)
{
    struct group_selection_task *task = (struct group_selection_task *)base;
    return query_totals_select_groups(&task->result, &task->view->task->totals.groups,
                                      buf_get_str(&task->view->view.search), task->order,
                                      &context->progress, error);
}

/* Lists the groups that match the search of `self` in `order`. After a cancellation or a failure,
 * lists all groups in the order of their keys. */
static void select_groups(struct totals_view *self, enum query_group_order order)
{
    struct session *session = self->view.session;
    struct group_selection_task task = {
        .task.execute = execute_group_selection, .view = self, .order = order};
    bool is_selected =
        (self->view.search.len || order != GROUP_ORDER_KEYS) &&
        task_wait_until_finished(session->worker, &task.task, "Listing the totals") &&
        session_check_result(session, task.task.state == TASK_DONE, &task.task.error);
    query_groups_free(&self->selected_groups);
    if (is_selected) {
        self->selected_groups = task.result;
        show_groups(self, &self->selected_groups, order);
        return;
    }
    query_groups_free(&task.result);
    self->view.search.len = 0;
    show_groups(self, &self->task->totals.groups, GROUP_ORDER_KEYS);
}

static void reload_list(struct view *view)
{
    struct totals_view *self = (struct totals_view *)view;
    if (self->reader.groups)
        select_groups(self, self->order);
}

static struct task *get_task(struct view *view)
{
    return &((struct totals_view *)view)->task->task;
}

static struct task *update_view(struct view *view)
{
    struct totals_view *self = (struct totals_view *)view;
    if (!self->reader.groups && get_task(view)->state == TASK_DONE)
        show_groups(self, &self->task->totals.groups, GROUP_ORDER_KEYS);
    return get_task(view);
}

static void draw_bars(struct totals_view *self)
{
    const struct query_groups *groups = self->reader.groups;
    const struct query_totals *totals = &self->task->totals;
    const struct table *table = &self->view.table;
    for (int i = 0; i < table->row_area.height && table->top_row + (uint64_t)i < table->row_count;
         i++) {
        struct totals_line line = read_line(self, table->top_row + (uint64_t)i);
        if (!line.group)
            return;
        const struct currency_amount *amount = get_line_amount(totals, line, 0);
        double ratio = 0;
        if (self->order == GROUP_ORDER_ROWS || !totals->columns.count)
            ratio = (double)(line.currency_index ? 0 : line.group->row_count) /
                    (double)groups->max_row_count;
        else if (amount && amount->sum.units)
            ratio = decimal_to_double(amount->sum) /
                    decimal_to_double(*currency_amount_list_find(&groups->max_magnitudes,
                                                                 str_from_cstr(amount->currency)));
        row_list_draw_bar(table->row_area.y + i, table->end_x + 2, BAR_WIDTH_MAX, ratio);
    }
}

static void draw_view(struct view *view, struct screen_area area)
{
    static const char *const order_labels[] = {"", ", largest first", ", most rows first"};
    struct totals_view *self = (struct totals_view *)view;
    const struct query_totals *totals = &self->task->totals;
    update_view(view);
    if (!self->reader.groups) {
        view_draw_task_status(view, get_task(view), area);
        return;
    }
    struct text_page page = {};
    struct buf title = {};
    buf_printf(&title, "Totals of the %s rows by ", fate_get_name(self->list->rows->scope.fate));
    for (size_t i = 0; i < totals->keys.count; i++)
        buf_printf(&title, "%s%s", text_list_get_separator(i, totals->keys.count, " and "),
                   totals->keys.items[i].source);
    buf_add_cstr(&title, order_labels[self->order]);
    query_totals_format_summary(&page.text, totals, &self->reader.groups->overall,
                                self->list->rows);
    buf_add_cstr(&page.text, self->list->rows->scope.all_deliveries ? " · all deliveries" : "");
    row_list_describe_conditions(&page.text, self->list);
    text_page_flush_text(&page, nullptr, ROLE_STRONG);
    area =
        view_draw_table_and_separator(view, area, text_page_get_height(&page), buf_get_str(&title));
    draw_bars(self);
    view_draw_page(&page, &area);
    buf_free(&title);
}

/* The dialog that chooses a key: a column, the month or year of a date, or a typed expression. */
struct key_prompt {
    const struct row_list *list;
    ARENA_LIST(struct key_choice {
        const char *source;
        const char *label;
    })
    choices, matches;
    struct error error;
    struct arena arena;
};

static void add_key_choices(struct key_prompt *prompt, size_t column)
{
    const struct query_column *info = &prompt->list->rows->columns.items[column];
    const char *title = row_list_get_column_title(prompt->list, column);
    struct arena *arena = &prompt->arena;
    struct buf name = {};
    query_format_column_name(&name, info->name);
    if (type_is_date(info->type)) {
        *ARENA_LIST_ADD(arena, prompt->choices) =
            (struct key_choice){arena_format_text(arena, "month(%s)", buf_get_cstr(&name)),
                                arena_format_text(arena, "The month of %s", title)};
        *ARENA_LIST_ADD(arena, prompt->choices) =
            (struct key_choice){arena_format_text(arena, "year(%s)", buf_get_cstr(&name)),
                                arena_format_text(arena, "The year of %s", title)};
    }
    *ARENA_LIST_ADD(arena, prompt->choices) = (struct key_choice){info->name, title};
    buf_free(&name);
}

/* Lists the cursor's column first and the number columns last. */
static void list_key_choices(struct key_prompt *prompt)
{
    const struct row_list *list = prompt->list;
    for (int rank = 0; rank < 3; rank++) {
        LIST_EACH(column, list->ranking) {
            bool is_number = type_is_number(list->rows->columns.items[*column].type);
            if (rank == (is_number ? 2 : *column != row_list_get_cursor_column(list)))
                add_key_choices(prompt, *column);
        }
    }
}

static void fill_choice_row(void *context, uint64_t index, struct table_row *out)
{
    table_put_cstr(out, ROLE_TEXT, ((struct key_prompt *)context)->matches.items[index].label);
}

static void update_key_prompt(struct dialog *dialog, bool input_changed)
{
    struct key_prompt *prompt = dialog->context;
    if (!input_changed)
        return;
    const char *input = dialog_get_input(dialog, &prompt->arena);
    prompt->matches = (typeof(prompt->matches)){};
    dialog->list.cursor = 0;
    LIST_EACH(choice, prompt->choices) {
        if (str_equal_caseless(str_from_cstr(choice->label), str_from_cstr(input)))
            dialog->list.cursor = prompt->matches.count;
        if (text_contains_caseless(str_from_cstr(choice->label), str_from_cstr(input)))
            *ARENA_LIST_ADD(&prompt->arena, prompt->matches) = *choice;
    }
    if (!prompt->matches.count)
        *ARENA_LIST_ADD(&prompt->arena, prompt->matches) = (struct key_choice){
            input, arena_format_text(&prompt->arena, "The expression %s", input)};
    table_set_row_count(&dialog->list, prompt->matches.count);
}

static const char *validate_key(struct dialog *dialog)
{
    struct key_prompt *prompt = dialog->context;
    struct query_key key;
    if (!query_key_compile(prompt->list->rows, prompt->matches.items[dialog->list.cursor].source,
                           &key, &prompt->error))
        return prompt->error.message;
    expr_free(key.expr);
    return nullptr;
}

/* Pushes the totals of `list` by the keys of `previous`, which may be null, and by `source`. */
static void push_totals_view(const struct row_list *list, const struct query_totals *previous,
                             const char *source)
{
    struct totals_view *self = view_new(list->view.session, &kind, sizeof *self, fill_totals_row);
    struct table *table = &self->view.table;
    self->list = list;
    self->task =
        row_list_create_task(list, QUERY_TASK_TOTALS, (struct query_order){.column = NONE});
    struct query_totals *totals = &self->task->totals;
    for (size_t i = 0, count = previous ? previous->keys.count : 0; i <= count; i++) {
        const char *key_source = i < count ? previous->keys.items[i].source : source;
        if (!query_totals_add_key(totals, list->rows, key_source, &self->task->task.error))
            self->task->task.state = TASK_FAILED;
        table_add_column(table, key_source, COLUMN_TEXT);
    }
    size_t cursor_column = row_list_get_cursor_column(list);
    const struct query_column *info = &list->rows->columns.items[cursor_column];
    query_totals_add_columns(totals, list->rows, true);
    if (cursor_column >= QUERY_FIRST_DATA_COLUMN && type_is_number(info->type) && !info->is_stake)
        *LIST_ADD(totals->columns) = cursor_column;
    table_add_column(table, "Rows", COLUMN_NUMBER);
    LIST_EACH(column, totals->columns) {
        table_add_column(table, list->rows->columns.items[*column].name, COLUMN_NUMBER);
        table_add_column(table, "", COLUMN_LABEL);
    }
    table->empty_message = "No total matches.";
    table->right_margin = BAR_WIDTH_MIN;
    query_task_start(self->task, list->view.session->worker);
    tabs_push_view(&self->view);
}

static void prompt_key(const struct row_list *list, const struct query_totals *previous)
{
    struct key_prompt prompt = {.list = list};
    struct dialog dialog = {
        .title = previous ? "Split each total by" : "Total these rows by",
        .list = {.fill_row = fill_choice_row, .context = &prompt, .hide_header = true},
        .list_height = CHOICE_HEIGHT,
        .field_label = "Column or expression",
        .field_first = true,
        .confirm_label = "Total",
        .context = &prompt,
        .update = update_key_prompt,
        .validate = validate_key};
    table_add_column(&dialog.list, "", COLUMN_TEXT);
    list_key_choices(&prompt);
    if (dialog_run(&dialog))
        push_totals_view(list, previous, prompt.matches.items[dialog.list.cursor].source);
    dialog_free(&dialog);
    arena_free(&prompt.arena);
}

void row_list_prompt_totals(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    list->is_ranking_final = true;
    prompt_key(list, nullptr);
}

static void prompt_next_key(struct view *view)
{
    const struct totals_view *self = (struct totals_view *)view;
    prompt_key(self->list, &self->task->totals);
}

static void open_group_rows(struct view *view)
{
    struct totals_view *self = (struct totals_view *)view;
    const struct query_totals *totals = &self->task->totals;
    const struct query_group *group = read_line(self, view->table.cursor).group;
    if (!group)
        return;
    struct query_condition *conditions = mem_calloc(totals->keys.count, sizeof *conditions);
    for (size_t i = 0; i < totals->keys.count; i++)
        conditions[i] = (struct query_condition){CONDITION_EQUAL, totals->keys.items[i].source,
                                                 group->texts[i]};
    row_list_push_subset(self->list, conditions, totals->keys.count);
    free(conditions);
}

static void select_next_order(struct view *view)
{
    struct totals_view *self = (struct totals_view *)view;
    select_groups(self, (self->order + 1) % GROUP_ORDER_COUNT);
}

static void save_totals(struct view *view)
{
    const struct totals_view *self = (struct totals_view *)view;
    query_task_prompt_save(view->session, "totals",
                           (struct query_csv){.table = self->list->rows,
                                              .totals = &self->task->totals,
                                              .groups = self->reader.groups});
}

static void copy_sum(struct view *view)
{
    struct totals_view *self = (struct totals_view *)view;
    struct totals_line line = read_line(self, view->table.cursor);
    if (!line.group)
        return;
    const struct currency_amount *amount = get_line_amount(&self->task->totals, line, 0);
    struct buf text = {};
    if (amount)
        decimal_print(&text, amount->sum);
    else
        buf_add_uint(&text, line.group->row_count);
    row_list_copy_text(view->session, buf_get_str(&text));
    buf_free(&text);
}

static void close_view(struct view *view)
{
    struct totals_view *self = (struct totals_view *)view;
    worker_release_task(view->session->worker, get_task(view));
    query_group_reader_free(&self->reader);
    query_groups_free(&self->selected_groups);
}

static const struct action_handler handlers[] = {
    ROW_LIST_HANDLER(ACTION_OPEN, open_group_rows, "Rows", "List the rows of this total"),
    {.action = ACTION_SEARCH, .run = view_prompt_search},
    ROW_LIST_HANDLER(ACTION_SORT, select_next_order, nullptr,
                     "Sort by amount, by rows, or by name"),
    ROW_LIST_HANDLER(ACTION_TOTALS, prompt_next_key, "Split", "Split each total by another column"),
    ROW_LIST_HANDLER(ACTION_SAVE, save_totals, nullptr, nullptr),
    ROW_LIST_HANDLER(ACTION_COPY, copy_sum, nullptr, "Copy this sum to the clipboard"),
    {},
};

static const struct view_kind kind = {
    .description = "The exact sums of the listed rows. Each currency has its own line, and its own "
                   "scale of bars. A ? marks a sum that leaves out unreadable amounts.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .get_required_task = get_task,
    .reload_list = reload_list,
    .close = close_view,
};
