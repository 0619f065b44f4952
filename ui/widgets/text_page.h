/* text_page.h - a scrollable list of paragraphs, wrapped to the screen width. A zeroed page is
 * empty. */
#ifndef ROWCALL_UI_WIDGETS_TEXT_PAGE_H
#define ROWCALL_UI_WIDGETS_TEXT_PAGE_H

#include "base/arena.h"
#include "base/text_table.h"
#include "ui/term/screen.h"

struct paragraph {
    struct str label; /* prefix; wrapped lines are indented by its width */
    struct str text;
    enum theme_role role;
};

struct text_page {
    LIST(struct paragraph) paragraphs;
    struct arena arena;
    struct buf text;       /* scratch buffer for text_page_flush_text */
    int left_margin;       /* screen columns to leave free on the left */
    bool needs_full_width; /* it has aligned lines, which must not wrap in a side panel */
    int scroll_offset;     /* lines scrolled off the top */
    int height;            /* height at the last draw */
};

[[gnu::format(printf, 3, 4)]]
void text_page_printf(struct text_page *page, enum theme_role role, const char *format, ...);
/* Adds `page->text` as a paragraph with `role` and the prefix `label`, which may be null, and
 * clears that buffer. */
void text_page_flush_text(struct text_page *page, const char *label, enum theme_role role);
void text_page_add_blank_line(struct text_page *page);
/* Adds one paragraph with `role` to `page` for each line of `lines`. */
void text_page_add_lines(struct text_page *page, enum theme_role role, struct str lines);
/* Adds the rows of `table` to `page`, with the first styled as a header, and empties `table`. */
void text_page_add_table(struct text_page *page, struct text_table *table);
void text_page_free(struct text_page *page);

/* Returns the number of screen lines that `page` needs after wrapping. */
int text_page_get_height(const struct text_page *page);
/* Draws `page` in `area` at `page->scroll_offset`. An ellipsis at the right edge indicates hidden
 * lines. */
void text_page_draw(struct text_page *page, struct screen_area area);
void text_page_scroll(struct text_page *page, enum action action);

#endif
