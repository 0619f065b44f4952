#include "ui/term/line_writer.h"

#include <curses.h>

#include "base/unicode.h"
#include "ui/term/text.h"

enum {
    MARGIN = 1,
    /* Maximum bytes of text drawn per call. Exceeds the length of a screen line, and limits the
     * time to draw a large cell. */
    TEXT_BYTES_MAX = 4096,
};

static int clamp_height(const struct screen_area *area, int height)
{
    return height < 0 ? 0 : height < area->height ? height : area->height;
}

struct screen_area area_split_top(struct screen_area *area, int height)
{
    struct screen_area top = {area->y, clamp_height(area, height)};
    area->y += top.height;
    area->height -= top.height;
    return top;
}

struct screen_area area_split_bottom(struct screen_area *area, int height)
{
    height = clamp_height(area, height);
    area->height -= height;
    return (struct screen_area){area->y + area->height, height};
}

struct line_writer line_writer_new(int y)
{
    return (struct line_writer){.y = y, .x = MARGIN, .end_x = COLS - MARGIN};
}

static struct buf escape_text(struct str text)
{
    struct buf escaped = {};
    text_append_escaped(&escaped,
                        str_slice(text, 0, text.len < TEXT_BYTES_MAX ? text.len : TEXT_BYTES_MAX));
    return escaped;
}

int line_writer_measure_text(struct str text)
{
    struct buf escaped = escape_text(text);
    int width = (int)unicode_get_width(buf_get_str(&escaped));
    buf_free(&escaped);
    return width;
}

void line_writer_put_text(struct line_writer *writer, enum theme_role role, struct str text)
{
    if (!text.len)
        return;
    struct buf escaped = escape_text(text);
    struct buf clipped = {};
    text_append_clipped(&clipped, buf_get_str(&escaped), writer->end_x - writer->x);
    theme_set_role(!writer->is_cursor_row ? role
                   : role == ROLE_INVALID ? ROLE_CURSOR_INVALID
                                          : ROLE_CURSOR);
    mvaddstr(writer->y, writer->x, buf_get_cstr(&clipped));
    writer->x += (int)unicode_get_width(buf_get_str(&clipped));
    /* If `text` was clipped, suppress further output on this line, which would appear to be part of
     * `text`. */
    if (!str_equal(buf_get_str(&clipped), buf_get_str(&escaped)))
        writer->x = writer->end_x;
    buf_free(&clipped);
    buf_free(&escaped);
}

void line_writer_put_cstr(struct line_writer *writer, enum theme_role role, const char *text)
{
    line_writer_put_text(writer, role, str_from_cstr(text));
}

void line_writer_printf(struct line_writer *writer, enum theme_role role, const char *format, ...)
{
    struct buf text = {};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    line_writer_put_text(writer, role, buf_get_str(&text));
    buf_free(&text);
}

void line_writer_flush_buf(struct line_writer *writer, enum theme_role role, struct buf *text)
{
    line_writer_put_text(writer, role, buf_get_str(text));
    text->len = 0;
}

void line_writer_put_right_aligned_text(struct line_writer *writer, enum theme_role role,
                                        struct str text)
{
    struct line_writer right = *writer;
    right.x = writer->end_x - line_writer_measure_text(text);
    if (!text.len || right.x < writer->x)
        return;
    writer->end_x = right.x - 1;
    line_writer_put_text(&right, role, text);
}

static void put_repeated_symbol(struct line_writer *writer, enum theme_role role,
                                const char *symbol, int count)
{
    struct buf text = {};
    for (int i = 0; i < count && i < writer->end_x - writer->x; i++)
        buf_add_cstr(&text, symbol);
    line_writer_put_text(writer, role, buf_get_str(&text));
    buf_free(&text);
}

void line_writer_draw_bar(struct line_writer *writer, double ratio, int width,
                          enum theme_role filled_role, enum theme_role empty_role)
{
    int filled = ratio <= 0 ? 0 : ratio >= 1 ? width : 1 + (int)(ratio * (width - 1));
    put_repeated_symbol(writer, filled_role, "█", filled);
    put_repeated_symbol(writer, empty_role, "░", width - filled);
}

void line_writer_draw_separator(int y, struct str title, struct str right_text)
{
    struct line_writer writer = line_writer_new(y);
    line_writer_put_right_aligned_text(&writer, ROLE_FAINT, right_text);
    if (title.len) {
        line_writer_put_cstr(&writer, ROLE_FAINT, "── ");
        line_writer_put_text(&writer, ROLE_ACCENT, title);
        put_repeated_symbol(&writer, ROLE_FAINT, " ", 1);
    }
    put_repeated_symbol(&writer, ROLE_FAINT, "─", COLS);
}
