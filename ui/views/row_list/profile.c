/* profile.c - the view of one column's profile over the rows of a row list. */
#include "ui/tabs.h"
#include "ui/views/row_list/row_list.h"

enum {
    BAR_WIDTH_MIN = 14,
    BAR_WIDTH_MAX = 50,
    VALUES_WIDTH = 34, /* width of the most frequent values list beside a histogram */
};

struct profile_view {
    struct view view;
    const struct row_list *list; /* a view below this one on the stack */
    struct query_task *task;
    size_t column;
};

static enum value_type get_column_type(const struct profile_view *self)
{
    return self->list->rows->columns.items[self->column].type;
}

static void fill_value_row(void *context, uint64_t index, struct table_row *out)
{
    const struct profile_view *self = context;
    const struct profile_value *value = &self->task->profile.common_values.items[index];
    query_format_value(&out->text, get_column_type(self), value->text);
    table_flush_cell(out, ROLE_TEXT);
    table_put_count(out, ROLE_TEXT, value->row_count);
}

static struct task *get_task(struct view *view)
{
    return &((struct profile_view *)view)->task->task;
}

static struct task *update_view(struct view *view)
{
    const struct query_task *task = ((struct profile_view *)view)->task;
    if (task->task.state == TASK_DONE)
        table_set_row_count(&view->table, task->profile.common_values.count);
    return get_task(view);
}

static void add_statistics(const struct profile_view *self, struct text_page *page)
{
    const struct query_profile *profile = &self->task->profile;
    enum value_type type = get_column_type(self);
    struct buf *text = &page->text;
    buf_add_count_and_noun(text, profile->row_count, "row");
    buf_add_cstr(text, " · ");
    buf_add_count(text, profile->distinct_count);
    buf_add_cstr(text, " distinct · ");
    buf_add_count(text, profile->empty_count);
    buf_add_cstr(text, " empty");
    if (profile->unreadable_count) {
        buf_add_cstr(text, " · ");
        buf_add_count(text, profile->unreadable_count);
        buf_add_cstr(text, " unreadable");
    }
    row_list_describe_conditions(text, self->list);
    text_page_flush_text(page, nullptr, ROLE_STRONG);
    if (!profile->minimum.len)
        return;
    buf_add_cstr(text, "From ");
    query_format_value(text, type, profile->minimum);
    buf_add_cstr(text, " to ");
    query_format_value(text, type, profile->maximum);
    if (profile->bins.count) {
        buf_add_cstr(text, " · median ");
        query_format_value(text, type, profile->median);
    }
    text_page_flush_text(page, nullptr, ROLE_TEXT);
}

/* Draws the histogram in `area`, from screen column `x`. */
static void draw_histogram(const struct profile_view *self, struct screen_area area, int x)
{
    const struct query_profile *profile = &self->task->profile;
    enum value_type type = type_is_number(get_column_type(self)) ? TYPE_DECIMAL : TYPE_DATE;
    struct text_table table = {.align = "rr"};
    struct buf text = {};
    uint64_t max_count = 1;
    text_table_add_cstr(&table, "From");
    text_table_add_cstr(&table, "Rows");
    LIST_EACH(bin, profile->bins) {
        query_format_value(&text, type, bin->start);
        text_table_add_buf(&table, &text);
        text_table_add_count(&table, bin->row_count);
        max_count = bin->row_count > max_count ? bin->row_count : max_count;
    }
    text_table_render(&table, 0, &text);
    const char *line = buf_get_cstr(&text);
    for (int i = 0; i < area.height; i++) {
        struct line_writer writer = {area.y + i, x, line_writer_new(0).end_x, false};
        size_t length = strcspn(line, "\n");
        theme_set_span_role(writer.y, x - 1, -1, ROLE_TEXT);
        line_writer_put_cstr(&writer, ROLE_FAINT, "│ ");
        line_writer_put_text(&writer, i ? ROLE_TEXT : ROLE_FAINT, (struct str){line, length});
        if (i && length)
            row_list_draw_bar(writer.y, writer.x + 2, BAR_WIDTH_MAX,
                              (double)profile->bins.items[i - 1].row_count / (double)max_count);
        line += length + (line[length] == '\n');
    }
    buf_free(&text);
}

static void draw_value_bars(const struct profile_view *self)
{
    const struct table *table = &self->view.table;
    const struct profile_value *values = self->task->profile.common_values.items;
    for (int i = 0; i < table->row_area.height && table->top_row + (uint64_t)i < table->row_count;
         i++)
        row_list_draw_bar(table->row_area.y + i, table->end_x + 2, BAR_WIDTH_MAX,
                          (double)values[table->top_row + (uint64_t)i].row_count /
                              (double)values[0].row_count);
}

static void draw_view(struct view *view, struct screen_area area)
{
    const struct profile_view *self = (struct profile_view *)view;
    if (view_draw_task_status(view, get_task(view), area))
        return;
    update_view(view);
    bool has_histogram = self->task->profile.bins.count;
    struct text_page page = {};
    struct buf title = {};
    buf_printf(&title, "Profile of %s (%s)", row_list_get_column_title(self->list, self->column),
               type_get_name(get_column_type(self)));
    add_statistics(self, &page);
    view->table.fills_area = has_histogram;
    view->table.right_margin =
        has_histogram ? line_writer_new(0).end_x - VALUES_WIDTH : BAR_WIDTH_MIN;
    struct screen_area rest =
        view_draw_table_and_separator(view, area, text_page_get_height(&page), buf_get_str(&title));
    if (has_histogram)
        draw_histogram(self, (struct screen_area){area.y, rest.y - 1 - area.y}, VALUES_WIDTH + 2);
    else
        draw_value_bars(self);
    view_draw_page(&page, &rest);
    buf_free(&title);
}

static struct str get_cursor_value(const struct profile_view *self)
{
    return self->task->profile.common_values.items[self->view.table.cursor].text;
}

static void open_value_rows(struct view *view)
{
    const struct profile_view *self = (struct profile_view *)view;
    const struct query_condition condition = {CONDITION_EQUAL,
                                              self->list->rows->columns.items[self->column].name,
                                              get_cursor_value(self)};
    row_list_push_subset(self->list, &condition, 1);
}

static void copy_value(struct view *view)
{
    row_list_copy_text(view->session, get_cursor_value((struct profile_view *)view));
}

static void close_view(struct view *view)
{
    worker_release_task(view->session->worker, get_task(view));
}

static const struct action_handler handlers[] = {
    ROW_LIST_HANDLER(ACTION_OPEN, open_value_rows, "Rows", "List the rows that have this value"),
    ROW_LIST_HANDLER(ACTION_COPY, copy_value, nullptr, nullptr),
    {},
};

static const struct view_kind kind = {
    .description =
        "One column of the listed rows: its commonest values, its range and, for numbers "
        "and dates, the number of rows from each bound up to the next.",
    .handlers = handlers,
    .draw = draw_view,
    .update = update_view,
    .get_required_task = get_task,
    .close = close_view,
};

void row_list_open_profile(struct view *view)
{
    struct row_list *list = (struct row_list *)view;
    struct profile_view *self = view_new(view->session, &kind, sizeof *self, fill_value_row);
    list->is_ranking_final = true;
    self->list = list;
    self->column = row_list_get_cursor_column(list);
    self->task = row_list_create_task(
        list, QUERY_TASK_PROFILE, (struct query_order){.column = self->column, .is_exact = true});
    table_add_column(&self->view.table, "Commonest",
                     type_is_number(get_column_type(self)) ? COLUMN_NUMBER : COLUMN_TEXT);
    table_add_column(&self->view.table, "Rows", COLUMN_NUMBER);
    self->view.table.empty_message = "Every cell of this column is empty.";
    query_task_start(self->task, view->session->worker);
    tabs_push_view(&self->view);
}
