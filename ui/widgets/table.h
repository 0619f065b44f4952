/* table.h - a scrollable table that fetches only the visible rows through a callback. */
#ifndef ROWCALL_UI_WIDGETS_TABLE_H
#define ROWCALL_UI_WIDGETS_TABLE_H

#include "base/arena.h"
#include "ui/term/screen.h"

enum table_column_kind {
    COLUMN_TEXT,      /* clipped if the screen is too narrow */
    COLUMN_SECONDARY, /* like COLUMN_TEXT, but has lower priority for extra width */
    COLUMN_LABEL,     /* short text that is clipped last */
    COLUMN_NUMBER,    /* right-aligned and never clipped */
};

struct table_column {
    char *title;
    enum table_column_kind kind;
    int fixed_width;     /* the width that the user chose; 0 for automatic */
    bool is_highlighted; /* if true, `title` is drawn with ROLE_CURSOR */
    int content_width;   /* maximum cell width so far; keeps widths stable while scrolling */
    int cell_width;      /* like `content_width`, but excludes the title */
    int width;           /* drawn width in screen columns; 0 if off screen or empty */
};

struct table_cell {
    struct str text;
    enum theme_role role;
    size_t invalid_start; /* start of the byte range drawn as invalid */
    size_t invalid_end;
};

/* The symbol drawn in the gutter of a row, in ascending order of priority. */
enum row_marker {
    MARKER_NONE,
    MARKER_EXCLUDED,
    MARKER_DIFFERS,
    MARKER_FAILED,
    MARKER_PARTLY_DECIDED,
    MARKER_DECIDED,
    MARKER_SELECTED,
};

/* A row that the `fill_row` callback populates from left to right. */
struct table_row {
    enum row_marker marker;
    struct buf text; /* scratch buffer for table_flush_cell */
    struct table_cell *cells;
    size_t count;
    size_t capacity;
    struct arena *arena; /* freed after the frame is drawn */
};

enum table_wrapping {
    WRAP_NEVER,
    WRAP_INTO_SPARE_LINES, /* if all rows fit, clipped text continues in the unused lines */
    /* Text is broken after a delimiter or space, if possible. Beside a cursor, a row has at most
     * WRAPPED_ROW_HEIGHT_MAX lines. */
    WRAP_ALWAYS,
};

enum {
    WRAPPED_ROW_HEIGHT_MAX = 3
};

/* The caller sets the members from `fill_row` to `empty_message`, adds the columns and sets the
 * row count. */
struct table {
    void (*fill_row)(void *context, uint64_t index, struct table_row *row);
    void *context;
    size_t pinned_count;    /* number of leading columns that do not scroll */
    bool hide_cursor;       /* read-only table without a cursor */
    bool hide_header;       /* omit the line of column titles */
    bool has_column_cursor; /* left and right move `cursor_column` instead of scrolling */
    bool fills_area;        /* a view keeps its separator at the bottom, even with few rows */
    enum table_wrapping wrapping;
    int right_margin;          /* screen columns to leave free on the right */
    const char *empty_message; /* displayed if there are no rows */

    LIST(struct table_column) columns;
    uint64_t row_count;
    uint64_t cursor;
    size_t cursor_column;
    uint64_t top_row;
    size_t column_offset; /* number of columns scrolled off to the left */
    bool has_more_columns;
    int end_x;                   /* the screen column after the last drawn column */
    struct screen_area row_area; /* area of the rows at the last draw */
    LIST(int) row_heights;       /* of the rows from `top_row` at the last draw */
};

void table_add_column(struct table *table, const char *title, enum table_column_kind kind);
/* Removes the columns, and frees all memory that `table` owns. */
void table_clear_columns(struct table *table);
/* Sets the row count of `table` to `count`, and clamps `table->cursor` to the last row. */
void table_set_row_count(struct table *table, uint64_t count);
/* Moves the cursor of `table` to row `index`, and centres that row if it is not visible. */
void table_jump_to_row(struct table *table, uint64_t index);

/* Sets the marker of `row` to `marker`, unless the current marker has a higher priority. */
void table_put_marker(struct table_row *row, enum row_marker marker);
void table_put_text(struct table_row *row, enum theme_role role, struct str text);
void table_put_cstr(struct table_row *row, enum theme_role role, const char *text);
void table_put_count(struct table_row *row, enum theme_role role, uint64_t count);
/* Adds `row->text` as the next cell of `row`, with `role`, and clears that buffer. */
void table_flush_cell(struct table_row *row, enum theme_role role);

void table_draw(struct table *table, struct screen_area area);
/* Returns true if the last draw of `table` clipped or omitted a column. */
bool table_is_clipped(const struct table *table);
/* Returns the length of the prefix of `text` that WRAP_ALWAYS displays beside a cursor, in a column
 * of `width`. */
size_t table_measure_wrapped_prefix(struct str text, int width);
/* Appends the cursor position of `table`, such as "3 of 120", to `out`. */
void table_format_position(const struct table *table, struct buf *out);

/* Applies a navigation `action` to `table`. Returns false for any other action, and for a
 * horizontal scroll beyond the first or last column. */
bool table_handle_move(struct table *table, enum action action);
/* Moves the cursor of `table` to the row on screen line `y`. Returns true if the cursor was already
 * on the clicked row. */
bool table_handle_click(struct table *table, int y);

#endif
