/* line_writer.h - writes escaped text to one screen line, clipped at the right margin. */
#ifndef ROWCALL_UI_TERM_LINE_WRITER_H
#define ROWCALL_UI_TERM_LINE_WRITER_H

#include "base/buf.h"
#include "ui/term/theme.h"

/* A range of full-width screen lines. */
struct screen_area {
    int y;
    int height;
};

/* Both functions remove up to `height` lines from the top or bottom of `area`, and return the
 * removed lines. */
struct screen_area area_split_top(struct screen_area *area, int height);
struct screen_area area_split_bottom(struct screen_area *area, int height);

struct line_writer {
    int y;
    int x;
    int end_x;
    bool is_cursor_row; /* if true, text is drawn with ROLE_CURSOR or ROLE_CURSOR_INVALID */
};

/* Returns a writer for screen line `y`, with a one-column margin on each side. */
struct line_writer line_writer_new(int y);
/* Returns the display width of `text` in columns, after escaping. */
int line_writer_measure_text(struct str text);

void line_writer_put_text(struct line_writer *writer, enum theme_role role, struct str text);
void line_writer_put_cstr(struct line_writer *writer, enum theme_role role, const char *text);
[[gnu::format(printf, 3, 4)]]
void line_writer_printf(struct line_writer *writer, enum theme_role role, const char *format, ...);
/* Writes `text` to `writer` with `role`, then sets `text->len` to 0. */
void line_writer_flush_buf(struct line_writer *writer, enum theme_role role, struct buf *text);
/* Writes `text` right-aligned with `role`, and reduces `writer->end_x` to exclude `text`. Does
 * nothing if `text` is wider than the remaining width. */
void line_writer_put_right_aligned_text(struct line_writer *writer, enum theme_role role,
                                        struct str text);
/* Draws a bar of `width` columns, filled to `ratio`. The bar is completely empty or full only if
 * `ratio` is at most 0 or at least 1. */
void line_writer_draw_bar(struct line_writer *writer, double ratio, int width,
                          enum theme_role filled_role, enum theme_role empty_role);

/* Draws a horizontal rule on line `y`, with `title` on the left and `right_text` on the right.
 * `title` and `right_text` may be empty. */
void line_writer_draw_separator(int y, struct str title, struct str right_text);

#endif
