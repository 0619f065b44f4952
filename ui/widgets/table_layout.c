#include "ui/widgets/table_layout.h"

#include <limits.h>

enum {
    COMPACT_WIDTH = 13,   /* text column width limit that is tried first */
    SCROLLING_WIDTH = 28, /* limit if the columns overflow and some are pinned */
    MINIMUM_WIDTH = 8,    /* limit if the columns overflow and none is pinned */
    LONG_TEXT_WIDTH = 60, /* width limit in the first round of width distribution */
    /* With a column cursor and overflowing columns, the text column width limit is this fraction of
     * the screen width, and the title is clipped to SHORT_TITLE_WIDTH if the cells are narrower. */
    SCREEN_WIDTH_DIVISOR = 4,
    SHORT_TITLE_WIDTH = 16,
};

static void measure_column(struct table *table, size_t index, const struct table_row *rows,
                           size_t count)
{
    struct table_column *column = &table->columns.items[index];
    for (size_t i = 0; i < count; i++) {
        int width = line_writer_measure_text(rows[i].cells[index].text);
        if (width > column->content_width)
            column->content_width = width;
        if (width > column->cell_width)
            column->cell_width = width;
    }
}

static int get_min_width(const struct table *table, const struct table_column *column,
                         int text_width)
{
    bool is_clippable = column->kind <= COLUMN_SECONDARY ||
                        (column->kind == COLUMN_LABEL && text_width == MINIMUM_WIDTH);
    int width = column->content_width;
    if (column->fixed_width)
        return is_clippable || column->fixed_width > column->cell_width ? column->fixed_width
                                                                        : column->cell_width;
    if (table->has_column_cursor && width > SHORT_TITLE_WIDTH)
        width = column->cell_width > SHORT_TITLE_WIDTH ? column->cell_width : SHORT_TITLE_WIDTH;
    if (table->has_column_cursor && column->kind == COLUMN_SECONDARY)
        text_width = COMPACT_WIDTH;
    return is_clippable && width > text_width ? text_width : width;
}

static int get_available_width(const struct table *table)
{
    struct line_writer line = line_writer_new(0);
    return line.end_x - line.x - table->right_margin - GUTTER_WIDTH + COLUMN_GAP;
}

/* Widens the clipped columns of `kind` in `table` round-robin, up to `max_width`, so that short
 * columns reach full width first. Returns the unused part of `available_width`. */
static int distribute_width(struct table *table, enum table_column_kind kind, int max_width,
                            int available_width)
{
    for (int previous_width = 0; available_width > 0 && available_width != previous_width;) {
        previous_width = available_width;
        for (size_t i = 0; i < table->columns.count && available_width > 0; i++) {
            struct table_column *column = &table->columns.items[i];
            if (column->kind == kind && column->width && !column->fixed_width &&
                column->width < column->content_width && column->width < max_width) {
                column->width++;
                available_width--;
            }
        }
    }
    return available_width;
}

/* Assigns the minimum width to each column of `table`, up to the screen width. Measures the `count`
 * `rows`, and limits text columns to `text_width`. Returns the unused width. */
static int assign_minimum_widths(struct table *table, const struct table_row *rows, size_t count,
                                 int text_width)
{
    int available_width = get_available_width(table);
    table->has_more_columns = false;
    for (size_t i = 0; i < table->columns.count; i++) {
        struct table_column *column = &table->columns.items[i];
        column->width = 0;
        if (table->has_more_columns ||
            (i >= table->pinned_count && i < table->pinned_count + table->column_offset))
            continue;
        measure_column(table, i, rows, count);
        int width = get_min_width(table, column, text_width);
        table->has_more_columns = width + COLUMN_GAP > available_width;
        if (table->has_more_columns) {
            int min_width = column->kind == COLUMN_NUMBER && column->cell_width > MINIMUM_WIDTH
                                ? column->cell_width
                                : MINIMUM_WIDTH;
            bool fills_remainder =
                table->has_column_cursor && available_width - COLUMN_GAP >= min_width;
            width = fills_remainder ? available_width - COLUMN_GAP : 0;
        }
        if (width && column->content_width) {
            column->width = width;
            available_width -= width + COLUMN_GAP;
        }
    }
    return available_width;
}

/* Assigns the minimum widths of a `table` with a column cursor, scrolled so that the cursor's
 * column is visible. Returns the unused width. */
static int scroll_to_cursor_column(struct table *table, const struct table_row *rows, size_t count)
{
    int text_width = line_writer_new(0).end_x / SCREEN_WIDTH_DIVISOR + COLUMN_GAP;
    size_t cursor_offset =
        table->cursor_column > table->pinned_count ? table->cursor_column - table->pinned_count : 0;
    if (table->column_offset > cursor_offset)
        table->column_offset = cursor_offset;
    for (;; table->column_offset++) {
        int available_width = assign_minimum_widths(table, rows, count, text_width);
        const struct table_column *column = &table->columns.items[table->cursor_column];
        if (column->width >= get_min_width(table, column, text_width))
            return available_width;
        if (table->column_offset == cursor_offset)
            break;
    }
    /* The pinned columns scroll too if they leave no space for the cursor's column. */
    size_t pinned_count = table->pinned_count;
    size_t column_offset = table->column_offset;
    if (!table->columns.items[table->cursor_column].width) {
        table->pinned_count = 0;
        table->column_offset = table->cursor_column;
    }
    int available_width = assign_minimum_widths(table, rows, count, text_width);
    table->pinned_count = pinned_count;
    table->column_offset = column_offset;
    return available_width;
}

void table_layout_set_widths(struct table *table, const struct table_row *rows, size_t count)
{
    int available_width = table->has_column_cursor
                              ? scroll_to_cursor_column(table, rows, count)
                              : assign_minimum_widths(table, rows, count, COMPACT_WIDTH);
    if (table->has_more_columns && !table->has_column_cursor)
        available_width = assign_minimum_widths(
            table, rows, count, table->pinned_count ? SCROLLING_WIDTH : MINIMUM_WIDTH);
    static const enum table_column_kind priorities[] = {COLUMN_LABEL, COLUMN_TEXT, COLUMN_SECONDARY,
                                                        COLUMN_NUMBER};
    static const int max_widths[] = {LONG_TEXT_WIDTH, INT_MAX};
    for (size_t round = 0; round < COUNT_OF(max_widths); round++)
        for (size_t i = 0; i < COUNT_OF(priorities); i++)
            available_width =
                distribute_width(table, priorities[i], max_widths[round], available_width);
    table->end_x = line_writer_new(0).end_x - table->right_margin - available_width;
}
