/* row_detail.c - shows each cell of one row: its raw text, its cleaned value and the reason for
 * the change. */
#include <stdlib.h>

#include "query/explain/explain.h"
#include "rules/advice.h"
#include "ui/actions/fix_cell.h"
#include "ui/actions/map_value.h"
#include "ui/actions/record_example.h"
#include "ui/actions/repair_rows.h"
#include "ui/actions/row_actions.h"
#include "ui/views.h"

enum {
    PANEL_HEIGHT = 4
};

struct row_detail_view {
    struct view view;
    struct row_explanation explanation;
    struct row_location location;
    uint64_t revision;
    bool is_spot_check;
};

static void fill_cell_row(void *context, uint64_t index, struct table_row *row)
{
    const struct explained_cell *cell =
        &((struct row_detail_view *)context)->explanation.cells.items[index];
    if (cell->reason)
        table_put_marker(row, MARKER_FAILED);
    table_put_cstr(row, ROLE_TEXT, cell->column);
    if (cell->raw.len || cell->reason)
        view_format_cell(&row->text, cell->raw);
    table_flush_cell(row, cell->reason ? ROLE_WARNING : ROLE_TEXT);
    if (cell->raw.len && str_equal(cell->cleaned, cell->raw))
        table_put_cstr(row, ROLE_FAINT, "(same)");
    else
        table_put_text(row, ROLE_STRONG, cell->cleaned);
    table_put_cstr(row, cell->reason ? ROLE_WARNING : ROLE_FAINT,
                   cell->reason ? reason_get_info(cell->reason)->label : cell->description);
}

static void load_explanation(struct row_detail_view *self)
{
    struct session *session = self->view.session;
    struct error error;
    bool ok = explain_line(session->run, self->location, &self->explanation, &error);
    if (!session_check_result(session, ok, &error))
        row_explanation_free(&self->explanation);
    self->revision = session->revision;
    table_set_row_count(&self->view.table, self->explanation.cells.count);
}

static void show_row(struct row_detail_view *self, struct row_location location)
{
    struct table *table = &self->view.table;
    self->location = location;
    load_explanation(self);
    table_clear_columns(table);
    table_add_column(table, "Column", COLUMN_TEXT);
    table_add_column(table, "In the file", COLUMN_TEXT);
    table_add_column(table, "Cleaned", COLUMN_TEXT);
    table_add_column(table, "Why", COLUMN_TEXT);
    for (size_t index = self->explanation.cells.count; index--;)
        if (self->explanation.cells.items[index].reason)
            table_jump_to_row(table, index);
}

static struct task *update_view(struct view *view)
{
    struct row_detail_view *self = (struct row_detail_view *)view;
    if (self->revision != view->session->revision)
        load_explanation(self);
    return nullptr;
}

static const struct explained_cell *get_current_cell(struct view *view)
{
    return view->table.row_count
               ? &((struct row_detail_view *)view)->explanation.cells.items[view->table.cursor]
               : nullptr;
}

static void add_cell_changes(const struct rules *rules, const struct explained_cell *cell,
                             struct text_page *page)
{
    if (cell->field != NONE) {
        view_format_cell(&page->text, cell->raw);
        text_page_flush_text(page, "In the file: ", ROLE_TEXT);
    }
    for (size_t i = 0; i < cell->change_count; i++) {
        view_format_cell(&page->text, cell->changes[i].result);
        buf_printf(&page->text, "  (%s)", cell->changes[i].description);
        text_page_flush_text(page, "          → ", ROLE_TEXT);
    }
    if (cell->reason) {
        buf_add_cstr(&page->text, rules_get_advice(rules, cell->reason, cell->column));
        text_page_flush_text(page, " What to do: ", ROLE_TEXT);
    }
}

static void add_decisions(const struct row_explanation *explanation, struct text_page *page)
{
    for (size_t i = 0; i < explanation->decisions.count; i++) {
        const struct explained_decision *decision = &explanation->decisions.items[i];
        buf_printf(&page->text, "%s · %s, %s%s%s", decision->description, decision->user,
                   decision->timestamp, *decision->note ? " · " : "", decision->note);
        text_page_flush_text(page,
                             decision->pending ? "    Pending: " : "    Decided: ", ROLE_TEXT);
    }
}

static void draw_fate(const struct row_detail_view *self, int y)
{
    const struct row_explanation *explanation = &self->explanation;
    struct line_writer writer = line_writer_new(y);
    struct buf location_text = {};
    run_describe_location(&location_text, self->view.session->run, explanation->location);
    if (self->view.session->run->job.input_count == 1)
        location_text.ptr[0] = ascii_upper(location_text.ptr[0]);
    line_writer_put_cstr(&writer, ROLE_FAINT, self->is_spot_check ? "Spot check: " : "");
    line_writer_printf(&writer, ROLE_STRONG, "%s is ", buf_get_cstr(&location_text));
    if (explanation->is_header)
        line_writer_put_cstr(&writer, ROLE_STRONG, "the header");
    else
        line_writer_put_cstr(&writer, theme_get_fate_role(explanation->fate),
                             fate_get_name(explanation->fate));
    buf_free(&location_text);
}

static void draw_view(struct view *view, struct screen_area area)
{
    struct row_detail_view *self = (struct row_detail_view *)view;
    if (!self->explanation.location.line)
        return;
    draw_fate(self, area_split_top(&area, 1).y);
    struct text_page page = {};
    row_add_problems(view->session, self->location, &page);
    int height = text_page_get_height(&page);
    const struct row *row = row_get_current(view);
    int max_height = area.height / (row && repair_is_possible(view->session->rows, row) ? 2 : 3);
    struct screen_area top = area_split_top(&area, height < max_height ? height : max_height);
    view_draw_page(&page, &top);
    const struct explained_cell *cell = get_current_cell(view);
    area = view_draw_table_and_separator(view, area, PANEL_HEIGHT,
                                         str_from_cstr(cell ? cell->column : ""));
    if (cell)
        add_cell_changes(view->session->run->rules, cell, &page);
    add_decisions(&self->explanation, &page);
    view_draw_page(&page, &area);
}

static const char *get_map_disabled_reason(struct view *view)
{
    const struct explained_cell *cell = get_current_cell(view);
    const char *disabled_reason = row_get_cell_edit_disabled_reason(view);
    if (disabled_reason || (cell && cell->field != NONE))
        return disabled_reason;
    return "This column is derived from other columns. Edit one of those.";
}

static const char *get_edit_disabled_reason(struct view *view)
{
    return row_is_unsplit(row_get_current(view)) ? nullptr : get_map_disabled_reason(view);
}

static void handle_edit(struct view *view)
{
    fix_cell_prompt_text(view->session, ((struct row_detail_view *)view)->location,
                         row_is_unsplit(row_get_current(view)) ? NONE
                                                               : get_current_cell(view)->field);
}

static void handle_map(struct view *view)
{
    const struct explained_cell *cell = get_current_cell(view);
    const struct row *row = row_get_current(view);
    if (!row)
        return;
    char *value = str_dup(row->values[cell->field].trimmed);
    const char *values[] = {value};
    map_value_prompt_target(
        view->session, &(struct mapping_request){.column = cell->column, .values = {values, 1}});
    free(value);
}

static const char *get_cursor_column(struct view *view)
{
    return get_current_cell(view) ? get_current_cell(view)->column : nullptr;
}

static const char *get_example_disabled_reason(struct view *view)
{
    const struct explained_cell *cell = get_current_cell(view);
    return cell && cell->field < view->session->run->rules->columns.count
               ? nullptr
               : "An example needs a cell of a column that the rules declare.";
}

static void handle_example(struct view *view)
{
    const struct explained_cell *cell = get_current_cell(view);
    const struct row *row = row_get_current(view);
    if (row)
        record_example_prompt_input(view->session, cell->column,
                                    cell_get_text(row->cells[cell->field]));
}

static void show_random_row(struct view *view)
{
    struct row_location location;
    size_t count = 1;
    struct error error;
    if (session_check_result(
            view->session, explain_sample_clean_rows(view->session->run, &location, &count, &error),
            &error) &&
        count)
        show_row((struct row_detail_view *)view, location);
}

static const char *get_spot_check_disabled_reason(struct view *view)
{
    return ((struct row_detail_view *)view)->is_spot_check ? nullptr
                                                           : "Spot checks start in the Clean tab.";
}

static bool get_cursor_location(struct view *view, struct row_location *location)
{
    *location = ((struct row_detail_view *)view)->explanation.location;
    return location->line != 0;
}

static void close_view(struct view *view)
{
    row_explanation_free(&((struct row_detail_view *)view)->explanation);
}

static const struct action_handler handlers[] = {
    ROW_REPAIR_HANDLERS,
    {.action = ACTION_SPOT_CHECK,
     .run = show_random_row,
     .get_disabled_reason = get_spot_check_disabled_reason,
     .hint = "Another"},
    {.action = ACTION_EDIT, .run = handle_edit, .get_disabled_reason = get_edit_disabled_reason},
    ROW_COMPARE_HANDLER,
    ROW_WAIVE_HANDLER,
    ROW_DROP_HANDLER,
    ROW_RAW_HANDLER,
    {.action = ACTION_MAP,
     .run = handle_map,
     .get_disabled_reason = get_map_disabled_reason,
     .help = "Map this cell's value, in every row and delivery"},
    {.action = ACTION_EXAMPLE,
     .run = handle_example,
     .get_disabled_reason = get_example_disabled_reason},
    {.action = ACTION_PREFER,
     .run = row_handle_prefer,
     .get_disabled_reason = row_get_duplicate_disabled_reason},
    {.action = ACTION_OPEN,
     .run = handle_edit,
     .get_disabled_reason = get_edit_disabled_reason,
     .hint = "",
     .help = "The same as e"},
    {},
};

static const struct view_kind kind = {
    .description =
        "One row, cell by cell: the text in the file, what it was cleaned to, and why. An edit "
        "never changes the file; it is a decision, on record with your name.",
    .handlers = handlers,
    .draw = draw_view,
    .get_column = get_cursor_column,
    .update = update_view,
    .get_location = get_cursor_location,
    .close = close_view,
};

struct view *row_detail_view_new(struct session *session, struct row_location location)
{
    struct row_detail_view *self = view_new(session, &kind, sizeof *self, fill_cell_row);
    show_row(self, location);
    return &self->view;
}

struct view *row_detail_view_new_spot_check(struct session *session)
{
    struct row_detail_view *self = view_new(session, &kind, sizeof *self, fill_cell_row);
    self->is_spot_check = true;
    self->revision = session->revision;
    show_random_row(&self->view);
    return &self->view;
}
