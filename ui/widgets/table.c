#include "ui/widgets/table.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "base/word_wrap.h"
#include "ui/widgets/table_layout.h"

enum {
    TITLE_WIDTH_MAX = 24,
};

static const struct {
    const char *symbol;
    enum theme_role role;
} marker_styles[] = {
    [MARKER_EXCLUDED] = {"○", ROLE_FAINT},  [MARKER_DIFFERS] = {"≠", ROLE_WARNING},
    [MARKER_FAILED] = {"✗", ROLE_WARNING},  [MARKER_PARTLY_DECIDED] = {"·", ROLE_SUCCESS},
    [MARKER_DECIDED] = {"✓", ROLE_SUCCESS}, [MARKER_SELECTED] = {"●", ROLE_ACCENT},
};

void table_add_column(struct table *table, const char *title, enum table_column_kind kind)
{
    int width = line_writer_measure_text(str_from_cstr(title));
    *LIST_ADD(table->columns) =
        (struct table_column){.title = mem_strdup(title),
                              .kind = kind,
                              .content_width = width < TITLE_WIDTH_MAX ? width : TITLE_WIDTH_MAX};
}

void table_clear_columns(struct table *table)
{
    for (size_t i = 0; i < table->columns.count; i++)
        free(table->columns.items[i].title);
    free(table->columns.items);
    memset(&table->columns, 0, sizeof table->columns);
    free(table->row_heights.items);
    memset(&table->row_heights, 0, sizeof table->row_heights);
    table->column_offset = 0;
}

void table_set_row_count(struct table *table, uint64_t count)
{
    table->row_count = count;
    if (table->cursor >= count)
        table->cursor = count ? count - 1 : 0;
}

void table_jump_to_row(struct table *table, uint64_t index)
{
    table->cursor = index;
    table_set_row_count(table, table->row_count);
    if (table->cursor < table->top_row ||
        table->cursor >= table->top_row + table->row_heights.count)
        table->top_row = UINT64_MAX;
}

void table_put_marker(struct table_row *row, enum row_marker marker)
{
    if (marker > row->marker)
        row->marker = marker;
}

void table_put_text(struct table_row *row, enum theme_role role, struct str text)
{
    if (row->count < row->capacity)
        row->cells[row->count++] =
            (struct table_cell){.text = arena_copy_str(row->arena, text), .role = role};
}

void table_put_cstr(struct table_row *row, enum theme_role role, const char *text)
{
    table_put_text(row, role, str_from_cstr(text));
}

void table_flush_cell(struct table_row *row, enum theme_role role)
{
    table_put_text(row, role, buf_get_str(&row->text));
    row->text.len = 0;
}

void table_put_count(struct table_row *row, enum theme_role role, uint64_t count)
{
    buf_add_count(&row->text, count);
    table_flush_cell(row, role);
}

static void scroll_to_cursor(struct table *table)
{
    uint64_t height = (uint64_t)table->row_area.height;
    if (table->top_row == UINT64_MAX)
        table->top_row = table->cursor > height / 2 ? table->cursor - height / 2 : 0;
    if (table->top_row > table->cursor)
        table->top_row = table->cursor;
    if (table->top_row + height <= table->cursor)
        table->top_row = table->cursor + 1 - height;
    if (table->top_row + height > table->row_count)
        table->top_row = table->row_count > height ? table->row_count - height : 0;
}

static void fetch_row(struct table *table, uint64_t index, struct arena *arena,
                      struct table_row *row)
{
    row->arena = arena;
    row->capacity = table->columns.count;
    row->cells = arena_calloc(arena, row->capacity, sizeof *row->cells);
    table->fill_row(table->context, index, row);
    buf_free(&row->text);
}

bool table_is_clipped(const struct table *table)
{
    bool is_clipped = false;
    LIST_EACH(column, table->columns) {
        is_clipped |= column->width < column->content_width;
    }
    return is_clipped || table->has_more_columns;
}

static void draw_cell(struct line_writer *line, const struct table_column *column,
                      struct table_cell cell)
{
    if (!column->width)
        return;
    struct line_writer writer = *line;
    writer.end_x = writer.x + column->width;
    int padding = column->width - line_writer_measure_text(cell.text);
    if (column->kind == COLUMN_NUMBER && padding > 0)
        writer.x += padding;
    line_writer_put_text(&writer, cell.role, str_slice(cell.text, 0, cell.invalid_start));
    line_writer_put_text(&writer, ROLE_INVALID,
                         str_slice(cell.text, cell.invalid_start, cell.invalid_end));
    line_writer_put_text(&writer, cell.role, str_slice(cell.text, cell.invalid_end, cell.text.len));
    line->x += column->width + COLUMN_GAP;
}

static void draw_header(const struct table *table, int y)
{
    struct line_writer writer = line_writer_new(y);
    struct line_writer edge = writer;
    writer.x += GUTTER_WIDTH;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct table_column *column = &table->columns.items[i];
        enum theme_role role = column->is_highlighted ? ROLE_CURSOR : ROLE_FAINT;
        if (table->has_column_cursor && !table->hide_cursor && i == table->cursor_column)
            role = ROLE_ACCENT;
        draw_cell(&writer, column,
                  (struct table_cell){.text = str_from_cstr(column->title), .role = role});
    }
    if (table->column_offset)
        line_writer_put_cstr(&edge, ROLE_ACCENT, "‹");
    edge.end_x -= table->right_margin;
    edge.x = edge.end_x++;
    if (table->has_more_columns)
        line_writer_put_cstr(&edge, ROLE_ACCENT, "›");
}

static void draw_row(const struct table *table, const struct table_row *row, int y,
                     bool is_cursor_row, bool is_continuation)
{
    struct line_writer writer = line_writer_new(y);
    writer.is_cursor_row = is_cursor_row;
    struct line_writer gutter = writer;
    if (is_cursor_row)
        theme_set_line_role(y, ROLE_CURSOR);
    line_writer_put_cstr(&gutter, ROLE_TEXT, is_cursor_row && !is_continuation ? ">" : " ");
    line_writer_put_cstr(&gutter, marker_styles[row->marker].role,
                         is_continuation ? "" : marker_styles[row->marker].symbol);
    writer.x += GUTTER_WIDTH;
    for (size_t i = 0; i < row->count; i++) {
        const struct table_column *column = &table->columns.items[i];
        int start_x = writer.x;
        draw_cell(&writer, column, row->cells[i]);
        if (is_cursor_row && table->has_column_cursor && i == table->cursor_column && column->width)
            theme_set_span_role(y, start_x - 1, column->width + COLUMN_GAP, ROLE_CURSOR_CELL);
    }
}

/* Returns the length of the longest prefix of `text` within `max_width` columns. The prefix has at
 * least one character, unless `text` is empty. */
static size_t measure_line_prefix(struct str text, int max_width)
{
    struct str rest = text;
    size_t length = 0;
    for (int width = 0; rest.len; length = text.len - rest.len) {
        const char *start = rest.ptr;
        bool is_combining = !unicode_get_character_width(unicode_decode_character(&rest));
        width += line_writer_measure_text((struct str){start, (size_t)(rest.ptr - start)}) -
                 is_combining;
        if (width > max_width && length)
            break;
    }
    return length;
}

size_t table_measure_wrapped_prefix(struct str text, int width)
{
    size_t offset = 0;
    for (int line = 1; line <= WRAPPED_ROW_HEIGHT_MAX; line++) {
        struct str rest = str_slice(text, offset, text.len);
        size_t length = measure_line_prefix(rest, width);
        bool is_wrapped = length < rest.len && line < WRAPPED_ROW_HEIGHT_MAX;
        offset += is_wrapped ? word_wrap_find_delimited_break(rest, length) : length;
    }
    return offset;
}

/* Removes and returns the part of `*cell` for one line of `column`. */
static struct table_cell consume_cell_line(const struct table *table,
                                           const struct table_column *column,
                                           struct table_cell *cell)
{
    size_t length = !column->width || column->kind == COLUMN_NUMBER
                        ? cell->text.len
                        : measure_line_prefix(cell->text, column->width);
    size_t space = length < cell->text.len && table->wrapping != WRAP_ALWAYS
                       ? word_wrap_find_break(cell->text, length)
                       : 0;
    if (length < cell->text.len && !space)
        length = word_wrap_find_delimited_break(cell->text, length);
    size_t end = space ? space : length;
    size_t next = space ? space + 1 : length;
    struct table_cell line = {str_slice(cell->text, 0, end), cell->role,
                              min_size(cell->invalid_start, end), min_size(cell->invalid_end, end)};
    cell->text = str_slice(cell->text, next, cell->text.len);
    cell->invalid_start -= min_size(cell->invalid_start, next);
    cell->invalid_end -= min_size(cell->invalid_end, next);
    return line;
}

static int measure_row_height(const struct table *table, const struct table_row *row,
                              int max_height)
{
    int height = 1;
    for (size_t i = 0; i < row->count && max_height > 1; i++) {
        struct table_cell cell = row->cells[i];
        int line_count = 0;
        for (; cell.text.len && line_count < max_height; line_count++)
            consume_cell_line(table, &table->columns.items[i], &cell);
        height = line_count > height ? line_count : height;
    }
    return height;
}

/* Sets `table->row_heights` for the `count` `rows`. */
static void measure_row_heights(struct table *table, const struct table_row *rows, size_t count)
{
    int spare_count =
        table->wrapping == WRAP_INTO_SPARE_LINES ? table->row_area.height - (int)count : 0;
    int max_height = table->hide_cursor ? table->row_area.height : WRAPPED_ROW_HEIGHT_MAX;
    for (size_t i = 0; i < count; i++) {
        int height = measure_row_height(
            table, &rows[i], table->wrapping == WRAP_ALWAYS ? max_height : 1 + spare_count);
        *LIST_ADD(table->row_heights) = height;
        spare_count -= height - 1;
    }
}

static int sum_row_heights(const struct table *table, size_t start, size_t end)
{
    int sum = 0;
    for (size_t i = start; i < end; i++)
        sum += table->row_heights.items[i];
    return sum;
}

/* Returns the number of measured rows to scroll off, so that the cursor's row is visible although
 * rows have several lines. `previous_top_row` is UINT64_MAX to centre the cursor. */
static size_t count_scrolled_rows(const struct table *table, uint64_t previous_top_row)
{
    int height = table->row_area.height;
    size_t cursor = table->cursor - table->top_row;
    bool is_centred = previous_top_row == UINT64_MAX;
    size_t first = is_centred || previous_top_row < table->top_row
                       ? 0
                       : min_size(previous_top_row - table->top_row, cursor);
    while (first < cursor && (sum_row_heights(table, first, cursor + 1) > height ||
                              (is_centred && sum_row_heights(table, first, cursor) > height / 2)))
        first++;
    while (first && sum_row_heights(table, first - 1, table->row_heights.count) <= height)
        first--;
    return first;
}

/* Draws `row` in `area`, and consumes its cells. Text that does not fit is clipped in the last
 * line. */
static void draw_wrapped_row(const struct table *table, struct table_row *row,
                             struct screen_area area, bool is_cursor_row)
{
    struct table_row line = *row;
    line.cells = arena_calloc(row->arena, row->count, sizeof *line.cells);
    for (int i = 0; i < area.height; i++) {
        bool is_last = i + 1 == area.height;
        for (size_t k = 0; !is_last && k < row->count; k++)
            line.cells[k] = consume_cell_line(table, &table->columns.items[k], &row->cells[k]);
        draw_row(table, is_last ? row : &line, area.y + i, is_cursor_row, i > 0);
    }
}

static void draw_empty_message(const struct table *table, struct screen_area area)
{
    struct line_writer writer = line_writer_new(area.y + (area.height > 2));
    writer.x += GUTTER_WIDTH;
    line_writer_put_cstr(&writer, ROLE_FAINT, table->empty_message);
}

void table_draw(struct table *table, struct screen_area area)
{
    uint64_t previous_top_row = table->top_row;
    table->row_heights.count = 0;
    table->row_area = area;
    area_split_top(&table->row_area, !table->hide_header);
    if (!table->row_count && area.height)
        draw_empty_message(table, area);
    if (!table->row_count || !table->row_area.height)
        return;
    scroll_to_cursor(table);
    uint64_t remaining_count = table->row_count - table->top_row;
    size_t count = remaining_count < (uint64_t)table->row_area.height
                       ? remaining_count
                       : (size_t)table->row_area.height;
    struct arena arena = {};
    struct table_row *rows = arena_calloc(&arena, count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        fetch_row(table, table->top_row + i, &arena, &rows[i]);
    table_layout_set_widths(table, rows, count);
    if (!table->hide_header)
        draw_header(table, area.y);
    measure_row_heights(table, rows, count);
    size_t first =
        table->wrapping == WRAP_ALWAYS ? count_scrolled_rows(table, previous_top_row) : 0;
    table->top_row += first;
    table->row_heights.count = 0;
    struct screen_area rest = table->row_area;
    for (size_t i = first; i < count && rest.height; i++) {
        struct screen_area row_area = area_split_top(&rest, table->row_heights.items[i]);
        draw_wrapped_row(table, &rows[i], row_area,
                         !table->hide_cursor && table->top_row + i - first == table->cursor);
        table->row_heights.items[table->row_heights.count++] = row_area.height;
    }
    arena_free(&arena);
}

void table_format_position(const struct table *table, struct buf *out)
{
    buf_add_count(out, table->row_count ? table->cursor + 1 : 0);
    buf_add_cstr(out, " of ");
    buf_add_count(out, table->row_count);
}

static uint64_t subtract_saturating(uint64_t value, uint64_t amount)
{
    return value > amount ? value - amount : 0;
}

static bool scroll_horizontally(struct table *table, bool right)
{
    if (table->has_column_cursor) {
        size_t column = right ? table->cursor_column + 1 : table->cursor_column - 1;
        if (column < table->columns.count)
            table->cursor_column = column;
        return column < table->columns.count;
    }
    if (right ? !table->has_more_columns ||
                    table->pinned_count + table->column_offset + 1 >= table->columns.count
              : !table->column_offset)
        return false;
    table->column_offset = right ? table->column_offset + 1 : table->column_offset - 1;
    return true;
}

bool table_handle_move(struct table *table, enum action action)
{
    uint64_t page_size = table->row_heights.count ? table->row_heights.count : 1;
    switch (action) {
    case ACTION_LEFT:
    case ACTION_RIGHT:
        return scroll_horizontally(table, action == ACTION_RIGHT);
    case ACTION_UP:
        table->cursor = subtract_saturating(table->cursor, 1);
        break;
    case ACTION_DOWN:
        table->cursor++;
        break;
    case ACTION_PAGE_UP:
        table->cursor = subtract_saturating(table->cursor, page_size);
        table->top_row = subtract_saturating(table->top_row, page_size);
        break;
    case ACTION_PAGE_DOWN:
        table->cursor += page_size;
        table->top_row += page_size;
        break;
    case ACTION_FIRST:
        table->cursor = 0;
        break;
    case ACTION_LAST:
        table->cursor = table->row_count;
        break;
    default:
        return false;
    }
    table_set_row_count(table, table->row_count);
    return true;
}

bool table_handle_click(struct table *table, int y)
{
    int offset = y - table->row_area.y;
    for (size_t i = 0; offset >= 0 && i < table->row_heights.count; i++) {
        offset -= table->row_heights.items[i];
        if (offset < 0 && table->top_row + i < table->row_count) {
            uint64_t previous_cursor = table->cursor;
            table->cursor = table->top_row + i;
            return table->cursor == previous_cursor;
        }
    }
    return false;
}
