/* row_list_draw.c - draws a row list, its totals, and the details of the row under the cursor. */
#include <stdlib.h>

#include "ui/actions/row_actions.h"
#include "ui/term/text.h"
#include "ui/views/row_list/row_list.h"

enum {
    LABEL_WIDTH_MAX = 24,
    DETAIL_BYTES_MAX = 2048,
    FRAME_HEIGHT = 3, /* the column titles, the separator and a blank line */
    FILE_NAME_LENGTH_MAX = 13,
    PROBLEM_HEIGHT = 2,
    PANEL_HEIGHT_MAX = 8,
    WRAPPED_LINE_RESERVE = 2, /* lines of a detail panel that are kept free for long cells */
};

/* Appends `cell`, which has `type`, to `out` for display. */
static void format_cell(struct buf *out, enum value_type type, struct query_cell cell)
{
    if (cell.is_failed)
        view_format_cell(out, cell.text);
    else
        query_format_value(out, type, cell.text);
}

static int count_decimal_places(struct str number)
{
    const char *point = number.len ? memchr(number.ptr, '.', number.len) : nullptr;
    return point ? (int)(number.ptr + number.len - point) - 1 : 0;
}

/* Pads the amount in `out` to `*scale` decimal places to align the decimal points. Increases
 * `*scale` if the amount has more places. */
static void align_amount(struct buf *out, int *scale)
{
    int places = count_decimal_places(buf_get_str(out));
    *scale = places > *scale ? places : *scale;
    if (out->len && places < *scale)
        buf_printf(out, "%*s", *scale - places + !places, "");
}

/* Appends the file `name` to `out`. If the screen is narrow and `fixed_width` is 0, truncates a
 * long name from the left, because the file names of a feed differ in their suffix. */
static void format_file_name(struct buf *out, struct str name, int fixed_width)
{
    if (!fixed_width && !view_get_side_panel_width() &&
        unicode_count_characters(name) > FILE_NAME_LENGTH_MAX) {
        buf_add_cstr(out, "…");
        while (unicode_count_characters(name) >= FILE_NAME_LENGTH_MAX)
            unicode_decode_character(&name);
    }
    buf_add_str(out, name);
}

static void put_markers(struct row_list *list, const struct query_row *row, struct table_row *out)
{
    struct session *session = list->view.session;
    if (selection_contains(&list->view.selection, row->number))
        table_put_marker(out, MARKER_SELECTED);
    if (!session->pending.count || query_row_get_run(row)->number != session->run->record->number)
        return;
    const struct row *cleaned = session_read_row(session, row->location);
    if (cleaned && row_is_decided(session, cleaned))
        table_put_marker(out, MARKER_DECIDED);
}

void row_list_fill_row(void *context, uint64_t index, struct table_row *out)
{
    struct row_list *list = context;
    const struct query_row *row = row_list_read_row(list, index);
    if (!row)
        return;
    LIST_EACH(column, list->columns) {
        enum value_type type = list->rows->columns.items[*column].type;
        struct query_cell cell = query_row_get_cell(row, *column);
        if (*column == QUERY_LINE)
            buf_add_count(&out->text, row->location.line);
        else if (*column == QUERY_FILE)
            format_file_name(&out->text, cell.text,
                             list->view.table.columns.items[out->count].fixed_width);
        else
            format_cell(&out->text, type, cell);
        if (type_is_number(type) && !cell.is_failed)
            align_amount(&out->text, &list->scales[*column]);
        table_flush_cell(out, cell.is_failed          ? ROLE_WARNING
                              : *column <= QUERY_LINE ? ROLE_FAINT
                                                      : ROLE_TEXT);
    }
    put_markers(list, row, out);
}

/* Updates `list->scales` from the rows around the cursor, before any of them is formatted. */
static void measure_scales(struct row_list *list, int height)
{
    const struct table *table = &list->view.table;
    uint64_t first = table->cursor > (uint64_t)height ? table->cursor - (uint64_t)height : 0;
    const struct query_row *row;
    for (uint64_t index = first;
         index < table->cursor + (uint64_t)height && (row = row_list_read_row(list, index));
         index++) {
        LIST_EACH(column, list->columns) {
            struct query_cell cell = query_row_get_cell(row, *column);
            int places = type_is_number(list->rows->columns.items[*column].type) && !cell.is_failed
                             ? count_decimal_places(cell.text)
                             : 0;
            list->scales[*column] = places > list->scales[*column] ? places : list->scales[*column];
        }
    }
}

/* A rectangle of the screen in which the cells of one row are listed with their names. */
struct detail_panel {
    struct screen_area area;
    int x;
    int end_x;
    int label_width;
};

/* Draws `title` and `text` at the top of `panel->area`, in at most `max_line_count` lines. */
static void draw_detail(struct detail_panel *panel, const char *title, enum theme_role title_role,
                        struct str text, enum theme_role role, int max_line_count)
{
    struct buf escaped = {};
    text_append_escaped(&escaped, str_slice(text, 0, min_size(text.len, DETAIL_BYTES_MAX)));
    struct str rest = buf_get_str(&escaped);
    for (int line = 0; line < max_line_count && panel->area.height && (!line || rest.len); line++) {
        int y = area_split_top(&panel->area, 1).y;
        struct line_writer label = {y, panel->x, panel->x + panel->label_width, false};
        struct line_writer value = {y, label.end_x + 2, panel->end_x, false};
        line_writer_put_cstr(&label, title_role, line ? "" : title);
        if (rest.len)
            line_writer_put_text(&value, role,
                                 line + 1 == max_line_count
                                     ? rest
                                     : text_wrap_next_line(&rest, value.end_x - value.x));
    }
    buf_free(&escaped);
}

/* Draws the cells of the row under the cursor in `panel`. If they do not all fit, omits empty cells
 * and cells that the table displays unclipped. */
static void draw_details(struct row_list *list, struct detail_panel panel)
{
    const struct table *table = &list->view.table;
    const struct query_row *row = row_list_read_row(list, table->cursor);
    bool is_crowded = list->columns.count + WRAPPED_LINE_RESERVE > (size_t)panel.area.height;
    LIST(size_t) indexes = {};
    struct buf text = {};
    for (size_t i = 0; row && i < list->columns.count; i++) {
        struct query_cell cell = query_row_get_cell(row, list->columns.items[i]);
        if (is_crowded && table->columns.items[i].width >= line_writer_measure_text(cell.text))
            continue;
        int width = line_writer_measure_text(
            str_from_cstr(row_list_get_column_title(list, list->columns.items[i])));
        panel.label_width = width > panel.label_width ? width : panel.label_width;
        *LIST_ADD(indexes) = i;
    }
    int max_label_width = (int)min_size((size_t)(panel.end_x - panel.x) * 2 / 5, LABEL_WIDTH_MAX);
    panel.label_width = panel.label_width < max_label_width ? panel.label_width : max_label_width;
    for (size_t i = 0; i < indexes.count; i++) {
        size_t column = list->columns.items[indexes.items[i]];
        struct query_cell cell = query_row_get_cell(row, column);
        int spare_line_count = panel.area.height - (int)(indexes.count - i);
        text.len = 0;
        format_cell(&text, list->rows->columns.items[column].type, cell);
        draw_detail(&panel, row_list_get_column_title(list, column),
                    indexes.items[i] == table->cursor_column ? ROLE_ACCENT : ROLE_FAINT,
                    buf_get_str(&text), cell.is_failed ? ROLE_WARNING : ROLE_TEXT,
                    1 + (spare_line_count > 0 ? spare_line_count : 0));
    }
    buf_free(&text);
    free(indexes.items);
}

static void draw_side_panel(struct row_list *list, struct screen_area area)
{
    int x = view_open_side_panel(&list->view, area);
    draw_details(list,
                 (struct detail_panel){.area = area, .x = x, .end_x = line_writer_new(0).end_x});
}

void row_list_describe_conditions(struct buf *out, const struct row_list *list)
{
    LIST_EACH(condition, list->conditions) {
        if (condition->kind == CONDITION_SEARCH) {
            buf_printf(out, " · search “%.*s”", STR_ARG(condition->text));
            continue;
        }
        buf_printf(out, " · %s", condition->source);
        if (condition->kind != CONDITION_EXPRESSION) {
            buf_add_cstr(out, condition->kind == CONDITION_EQUAL ? " = " : " ≠ ");
            struct error ignored; /* the source may be an expression */
            size_t column = query_table_find_column(list->rows, condition->source, &ignored);
            if (column != NONE && condition->text.len &&
                type_is_number(list->rows->columns.items[column].type))
                query_format_value(out, list->rows->columns.items[column].type, condition->text);
            else
                view_format_cell(out, condition->text);
        }
    }
    if (list->view.search.len)
        buf_printf(out, " · search “%.*s”", STR_ARG(buf_get_str(&list->view.search)));
}

static void format_title(struct buf *out, const struct row_list *list)
{
    const struct query_table *rows = list->rows;
    if (list->title) {
        buf_add_cstr(out, list->title);
    } else if (rows->scope.all_deliveries) {
        buf_printf(out, "The %s rows of ", fate_get_name(rows->scope.fate));
        buf_add_count_and_noun(out, rows->run_count, "delivery");
        buf_add_cstr(out, rows->held_count || rows->pruned_count ? ", without " : "");
        query_table_describe_omissions(out, rows);
    } else if (rows->scope.fate != FATE_CLEAN) {
        buf_printf(out, "The %s rows", fate_get_name(rows->scope.fate));
    } else {
        buf_add_cstr(out, list->view.session->run->record->held
                              ? "These would be clean, if the run were not held"
                              : "The rows of clean.csv");
    }
}

static void add_summary(const struct row_list *list, struct text_page *page)
{
    const struct query_task *task = list->task;
    if (task->task.state == TASK_DONE) {
        query_totals_format_summary(&page->text, &task->selection.totals,
                                    &task->selection.totals.groups.overall, list->rows);
    } else if (list->view.table.row_count) {
        buf_add_count_and_noun(&page->text, list->view.table.row_count, "row");
        buf_add_cstr(&page->text, " so far…");
    } else {
        buf_add_cstr(&page->text, task->task.state == TASK_FAILED ? "No result" : "Working…");
    }
    row_list_describe_conditions(&page->text, list);
    text_page_flush_text(page, nullptr, ROLE_STRONG);
    if (list->sort_column && !task_is_finished(&task->task))
        text_page_printf(page, ROLE_FAINT, "Esc cancels the sort.");
    for (size_t i = 0; list->rows->scope.all_deliveries && i < list->rows->run_count; i++) {
        const struct journal_run *run = query_table_get_run(list->rows, i);
        if (query_table_has_held_rerun(list->rows, run))
            text_page_printf(page, ROLE_WARNING, "Delivery %lld has a newer run that is held.",
                             (long long)run->delivery);
    }
}

static int get_panel_height(const struct row_list *list, const struct text_page *summary,
                            const struct text_page *panel)
{
    int height = text_page_get_height(panel);
    if (list->rows->scope.fate != FATE_CLEAN && height < PROBLEM_HEIGHT)
        height = PROBLEM_HEIGHT;
    height += text_page_get_height(summary);
    return height < PANEL_HEIGHT_MAX ? height : PANEL_HEIGHT_MAX;
}

/* Draws the rows, or else the progress or the error of the task. Returns the area below them. */
static struct screen_area draw_rows(struct row_list *list, struct screen_area area,
                                    int panel_height)
{
    struct view *view = &list->view;
    struct table *table = &view->table;
    struct buf title = {};
    bool is_filtered = list->conditions.count || view->search.len;
    bool has_status = !table->row_count && view_draw_task_status(view, &list->task->task, area);
    table->empty_message = has_status    ? ""
                           : is_filtered ? "No row matches. Esc removes the last filter."
                                         : "There are no such rows.";
    /* A short list uses the full width, because the details fit below it. */
    bool is_short = table->row_count + list->columns.count + (size_t)panel_height + FRAME_HEIGHT <=
                    (size_t)area.height;
    table->right_margin = table->row_count && !is_short ? view_get_side_panel_width() : 0;
    table->fills_area = table->right_margin;
    measure_scales(list, area.height);
    format_title(&title, list);
    struct screen_area rest =
        view_draw_table_and_separator(view, area, panel_height, buf_get_str(&title));
    if (table->right_margin)
        draw_side_panel(list, (struct screen_area){area.y, rest.y - 1 - area.y});
    buf_free(&title);
    return rest;
}

void row_list_draw(struct row_list *list, struct screen_area area, struct text_page *panel)
{
    struct text_page summary = {};
    if (!row_list_update(&list->view)) {
        text_page_free(panel);
        return;
    }
    add_summary(list, &summary);
    area = draw_rows(list, area, get_panel_height(list, &summary, panel));
    view_draw_page(&summary, &area);
    view_draw_page(panel, &area);
    area_split_top(&area, 1);
    const struct table *table = &list->view.table;
    struct line_writer line = line_writer_new(0);
    if (area.height > 1 && !table->right_margin && table_is_clipped(table))
        draw_details(list,
                     (struct detail_panel){.area = area, .x = line.x + 3, .end_x = line.end_x});
}

void row_list_draw_bar(int y, int x, int max_width, double ratio)
{
    struct line_writer writer = line_writer_new(y);
    double magnitude = ratio < 0 ? -ratio : ratio;
    writer.x = x;
    int width = writer.end_x - x < max_width ? writer.end_x - x : max_width;
    int length = (int)(magnitude * width + 0.5);
    theme_set_span_role(y, x - 1, -1, ROLE_TEXT);
    for (int i = 0; i < length || (!i && magnitude > 0); i++)
        line_writer_put_cstr(&writer, ratio < 0 ? ROLE_WARNING : ROLE_ACCENT, length ? "■" : "·");
}
