#include "ui/widgets/text_page.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "ui/term/text.h"

enum {
    LINE_WIDTH_MAX = 110, /* maximum wrap width in screen columns, for readability */
    PARAGRAPH_BYTES_MAX = 16384,
};

static struct str copy_escaped_text(struct text_page *page, struct str text)
{
    struct buf escaped = {};
    bool is_within_limit = text.len <= PARAGRAPH_BYTES_MAX;
    text_append_escaped(&escaped, is_within_limit ? text : str_slice(text, 0, PARAGRAPH_BYTES_MAX));
    if (!is_within_limit)
        text_append_escaped(&escaped, STR("…"));
    struct str copy = arena_copy_str(&page->arena, buf_get_str(&escaped));
    buf_free(&escaped);
    return copy;
}

void text_page_flush_text(struct text_page *page, const char *label, enum theme_role role)
{
    *LIST_ADD(page->paragraphs) =
        (struct paragraph){copy_escaped_text(page, str_from_cstr(label)),
                           copy_escaped_text(page, buf_get_str(&page->text)), role};
    page->text.len = 0;
}

void text_page_printf(struct text_page *page, enum theme_role role, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&page->text, format, arguments);
    va_end(arguments);
    text_page_flush_text(page, nullptr, role);
}

void text_page_add_blank_line(struct text_page *page)
{
    text_page_flush_text(page, nullptr, ROLE_TEXT);
}

void text_page_add_lines(struct text_page *page, enum theme_role role, struct str lines)
{
    while (lines.len) {
        const char *end = memchr(lines.ptr, '\n', lines.len);
        size_t len = end ? (size_t)(end - lines.ptr) : lines.len;
        buf_add_str(&page->text, str_slice(lines, 0, len));
        text_page_flush_text(page, nullptr, role);
        lines = str_slice(lines, len + (end != nullptr), lines.len);
    }
}

void text_page_add_table(struct text_page *page, struct text_table *table)
{
    struct buf rows = {};
    size_t header_index = page->paragraphs.count;
    text_table_render(table, 2, &rows);
    text_page_add_lines(page, ROLE_TEXT, buf_get_str(&rows));
    if (header_index < page->paragraphs.count)
        page->paragraphs.items[header_index].role = ROLE_FAINT;
    buf_free(&rows);
}

void text_page_free(struct text_page *page)
{
    free(page->paragraphs.items);
    arena_free(&page->arena);
    buf_free(&page->text);
    *page = (struct text_page){};
}

/* Wraps `paragraph` starting at line `y`, indented by `left_margin`, and draws only the lines
 * inside `area`. Returns the line after the paragraph. */
static int layout_paragraph(const struct paragraph *paragraph, int left_margin, int y,
                            struct screen_area area)
{
    int indent = (int)unicode_get_width(paragraph->label);
    struct str rest = paragraph->text;
    struct str label = paragraph->label;
    do {
        struct line_writer writer = line_writer_new(y);
        writer.x += left_margin;
        int width =
            writer.end_x - writer.x < LINE_WIDTH_MAX ? writer.end_x - writer.x : LINE_WIDTH_MAX;
        struct str line = text_wrap_next_line(&rest, width - indent);
        if (y >= area.y && y < area.y + area.height) {
            line_writer_put_text(&writer, ROLE_ACCENT, label);
            writer.x = line_writer_new(y).x + left_margin + indent;
            line_writer_put_text(&writer, paragraph->role, line);
        }
        label.len = 0;
        y++;
    } while (rest.len);
    return y;
}

static int layout_page(const struct text_page *page, int y, struct screen_area area)
{
    for (size_t i = 0; i < page->paragraphs.count; i++)
        y = layout_paragraph(&page->paragraphs.items[i], page->left_margin, y, area);
    return y;
}

int text_page_get_height(const struct text_page *page)
{
    return layout_page(page, 0, (struct screen_area){0, 0});
}

static void draw_scroll_indicator(int y)
{
    struct line_writer writer = line_writer_new(y);
    writer.x = writer.end_x++;
    line_writer_put_cstr(&writer, ROLE_ACCENT, "…");
}

void text_page_draw(struct text_page *page, struct screen_area area)
{
    int hidden_line_count = text_page_get_height(page) - area.height;
    page->height = area.height;
    page->scroll_offset =
        page->scroll_offset < hidden_line_count ? page->scroll_offset : hidden_line_count;
    page->scroll_offset = page->scroll_offset > 0 ? page->scroll_offset : 0;
    layout_page(page, area.y - page->scroll_offset, area);
    if (area.height && page->scroll_offset)
        draw_scroll_indicator(area.y);
    if (area.height && page->scroll_offset < hidden_line_count)
        draw_scroll_indicator(area.y + area.height - 1);
}

void text_page_scroll(struct text_page *page, enum action action)
{
    if (action == ACTION_UP || action == ACTION_PAGE_UP)
        page->scroll_offset -= action == ACTION_UP ? 1 : page->height;
    else if (action == ACTION_DOWN || action == ACTION_PAGE_DOWN)
        page->scroll_offset += action == ACTION_DOWN ? 1 : page->height;
    else if (action == ACTION_FIRST || action == ACTION_LAST)
        page->scroll_offset = action == ACTION_FIRST ? 0 : text_page_get_height(page);
}
