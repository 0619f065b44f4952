/* unmatched.c - the Unmatched view: the rows of lookup tables that no data row matched. */
#include <stdlib.h>

#include "engine/stats/unmatched_rows.h"
#include "input/csv/csv_reader.h"
#include "ui/term/text.h"
#include "ui/views.h"

enum {
    PANEL_HEIGHT = 3,
    LINE_COLUMN = 1,
};

struct unmatched_view {
    struct view view;
    char *path;
    struct csv_reader reader;
    uint64_t first_offset;  /* of the row after the header */
    LIST(uint64_t) offsets; /* of the listed rows */
    struct csv_cells cells;
};

/* Returns the next row of the file, or an empty string at its end or on failure. */
static struct str read_next_row(struct unmatched_view *self)
{
    struct str row = {};
    struct error error;
    bool ok = csv_reader_read_row(&self->reader, &row, &error);
    return session_check_result(self->view.session, ok, &error) ? row : STR("");
}

static void fill_table_row(void *context, uint64_t index, struct table_row *row)
{
    struct unmatched_view *self = context;
    self->reader.offset = self->offsets.items[index];
    csv_reader_split_row(read_next_row(self), &self->cells);
    for (size_t i = 0; i < self->cells.list.count && i < self->view.table.columns.count; i++)
        table_put_text(row, i <= LINE_COLUMN ? ROLE_FAINT : ROLE_TEXT, self->cells.list.items[i]);
}

static void reload_list(struct view *view)
{
    struct unmatched_view *self = (struct unmatched_view *)view;
    self->offsets.count = 0;
    uint64_t offset = self->reader.offset = self->first_offset;
    for (struct str row; (row = read_next_row(self)).len; offset = self->reader.offset)
        if (text_contains_caseless(row, buf_get_str(&view->search)))
            *LIST_ADD(self->offsets) = offset;
    table_set_row_count(&view->table, self->offsets.count);
}

/* Adds the clipped cells of the row under the cursor to `page`. */
static void add_cursor_cells(struct unmatched_view *self, struct text_page *page)
{
    const struct table *table = &self->view.table;
    self->reader.offset = self->offsets.items[table->cursor];
    csv_reader_split_row(read_next_row(self), &self->cells);
    for (size_t i = LINE_COLUMN + 1; i < self->cells.list.count && i < table->columns.count; i++)
        if (table->columns.items[i].width < line_writer_measure_text(self->cells.list.items[i]))
            text_page_printf(page, ROLE_TEXT, "%s: %.*s", table->columns.items[i].title,
                             STR_ARG(self->cells.list.items[i]));
}

static void draw_view(struct view *view, struct screen_area area)
{
    struct unmatched_view *self = (struct unmatched_view *)view;
    struct text_page page = {};
    area = view_draw_table_and_separator(view, area, PANEL_HEIGHT,
                                         STR("Table rows that no row of this delivery matched"));
    if (view->table.row_count)
        add_cursor_cells(self, &page);
    text_page_printf(&page, ROLE_FAINT, "They are also in %s.", self->path);
    view_draw_page(&page, &area);
}

static void close_view(struct view *view)
{
    struct unmatched_view *self = (struct unmatched_view *)view;
    csv_reader_close(&self->reader);
    csv_cells_free(&self->cells);
    free(self->offsets.items);
    free(self->path);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_SEARCH, .run = view_prompt_search},
    {},
};

static const struct view_kind kind = {
    .description = "The rows of a lookup table that no row matched, such as orders without a "
                   "payment. A lookup lists them if it has report_unmatched.",
    .handlers = handlers,
    .draw = draw_view,
    .reload_list = reload_list,
    .close = close_view,
};

bool unmatched_view_has_rows(const struct session *session)
{
    LIST_EACH(table, session->run->report->unmatched)
        if (table->rows)
            return true;
    return false;
}

struct view *unmatched_view_new(struct session *session)
{
    struct unmatched_view *self = view_new(session, &kind, sizeof *self, fill_table_row);
    struct table *table = &self->view.table;
    struct error error;
    self->path = mem_format_text("%s/" UNMATCHED_FILE_NAME, session->run->directory);
    if (session_check_result(session, csv_reader_open(&self->reader, self->path, &error), &error))
        csv_reader_split_row(read_next_row(self), &self->cells);
    self->first_offset = self->reader.offset;
    table_add_column(table, "Table", COLUMN_TEXT);
    table_add_column(table, "Line", COLUMN_NUMBER);
    for (size_t i = LINE_COLUMN + 1; i < self->cells.list.count; i++) {
        char *title = str_dup(self->cells.list.items[i]);
        table_add_column(table, title, COLUMN_TEXT);
        free(title);
    }
    table->empty_message = "No row contains that text.";
    if (self->first_offset)
        reload_list(&self->view);
    return &self->view;
}
