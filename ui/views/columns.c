/* columns.c - the root view of the Values tab: lists the columns, and opens the values view for the
 * selected column. */
#include <stdlib.h>

#include "ui/tabs.h"
#include "ui/term/text.h"
#include "ui/views.h"

struct column_entry {
    const char *name;
    enum value_type type;
    size_t field; /* index in the schema's fields; NONE for a lookup or derived column */
};

struct columns_view {
    struct view view;
    LIST(struct column_entry) entries;
    /* Location of the row that supplies example cells; `line` is 0 if there is no clean row. */
    struct row_location example_location;
};

static void fill_column_row(void *context, uint64_t index, struct table_row *out)
{
    struct columns_view *self = context;
    const struct column_entry *entry = &self->entries.items[index];
    table_put_cstr(out, ROLE_TEXT, entry->name);
    table_put_cstr(out, ROLE_FAINT, type_get_name(entry->type));
    const struct row *row = self->example_location.line && entry->field != NONE
                                ? session_read_row(self->view.session, self->example_location)
                                : nullptr;
    if (row && row->has_values)
        table_put_text(out, ROLE_FAINT, cell_get_text(row->cells[entry->field]));
}

static void add_column_if_matching(struct columns_view *self, struct column_entry entry)
{
    if (text_contains_caseless(str_from_cstr(entry.name), buf_get_str(&self->view.search)))
        *LIST_ADD(self->entries) = entry;
}

static void reload_list(struct view *view)
{
    struct columns_view *self = (struct columns_view *)view;
    const struct row_schema *schema = run_rows_get_schema(view->session->rows);
    self->entries.count = 0;
    for (size_t i = 0; i < schema->field_count; i++)
        add_column_if_matching(self, (struct column_entry){schema->fields[i].name,
                                                           schema->fields[i].column->spec.type, i});
    for (size_t i = 0; i < schema->output_count; i++)
        if (schema->outputs[i].kind >= OUTPUT_LOOKUP)
            add_column_if_matching(self, (struct column_entry){schema->outputs[i].name,
                                                               schema->outputs[i].type, NONE});
    table_set_row_count(&view->table, self->entries.count);
}

static void draw_view(struct view *view, struct screen_area area)
{
    view_draw_table_and_separator(view, area, 0, STR("Choose a column, to see its spellings"));
}

static void open_column_values(struct view *view)
{
    tabs_push_view(values_view_new(
        view->session, ((struct columns_view *)view)->entries.items[view->table.cursor].name));
}

static const char *get_cursor_column(struct view *view)
{
    const struct columns_view *self = (struct columns_view *)view;
    return self->entries.count ? self->entries.items[view->table.cursor].name : nullptr;
}

static void close_view(struct view *view)
{
    free(((struct columns_view *)view)->entries.items);
}

static const struct action_handler handlers[] = {
    {.action = ACTION_OPEN,
     .run = open_column_values,
     .get_disabled_reason = view_get_list_disabled_reason,
     .hint = "Spellings",
     .help = "See this column's spellings"},
    CATEGORIES_HANDLER,
    {.action = ACTION_SEARCH, .run = view_prompt_search},
    {},
};

static const struct view_kind kind = {
    .description = "Any column's distinct values, with the spellings that look alike in clusters.",
    .handlers = handlers,
    .draw = draw_view,
    .get_column = get_cursor_column,
    .reload_list = reload_list,
    .close = close_view,
};

struct view *columns_view_new(struct session *session)
{
    struct columns_view *self = view_new(session, &kind, sizeof *self, fill_column_row);
    struct table *table = &self->view.table;
    struct error error;
    if (session->run->record->rows[FATE_CLEAN])
        session_check_result(
            session,
            index_locate_clean_row(session->run->index, 0, &self->example_location, &error),
            &error);
    table_add_column(table, "Column", COLUMN_TEXT);
    table_add_column(table, "Type", COLUMN_LABEL);
    table_add_column(table, self->example_location.line ? "For example" : "", COLUMN_TEXT);
    table->empty_message = "No column has that name.";
    reload_list(&self->view);
    return &self->view;
}
