#include "base/text_table.h"

#include <stdlib.h>

#include "base/truncate.h"
#include "base/unicode.h"

enum {
    COLUMN_GAP = 2
};

static void add_cell(struct text_table *table, struct str cell)
{
    table->scratch.len = 0;
    truncate_append_escaped_text(&table->scratch, cell);
    *LIST_ADD(table->cells) = arena_copy_str(&table->arena, buf_get_str(&table->scratch));
}

void text_table_add_cstr(struct text_table *table, const char *cell)
{
    add_cell(table, str_from_cstr(cell));
}

void text_table_add_count(struct text_table *table, uint64_t count)
{
    struct buf cell = {};
    buf_add_count(&cell, count);
    add_cell(table, buf_get_str(&cell));
    buf_free(&cell);
}

void text_table_add_buf(struct text_table *table, struct buf *cell)
{
    add_cell(table, buf_get_str(cell));
    cell->len = 0;
}

void text_table_render(struct text_table *table, size_t indent, struct buf *out)
{
    size_t column_count = strlen(table->align);
    size_t *widths =
        table->widths ? table->widths : arena_calloc(&table->arena, column_count, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = unicode_get_width(table->cells.items[i]);
        if (width > widths[i % column_count])
            widths[i % column_count] = width;
    }
    size_t pending_spaces = indent; /* written only before text, to avoid trailing spaces */
    for (size_t i = 0; i < table->cells.count; i++) {
        struct str cell = table->cells.items[i];
        size_t column = i % column_count;
        size_t padding = widths[column] - unicode_get_width(cell);
        bool align_right = table->align[column] == 'r';
        pending_spaces += align_right ? padding : 0;
        if (cell.len) {
            memset(buf_reserve(out, pending_spaces), ' ', pending_spaces);
            out->len += pending_spaces;
            buf_add_str(out, cell);
            pending_spaces = 0;
        }
        pending_spaces += (align_right ? 0 : padding) + (widths[column] ? COLUMN_GAP : 0);
        if (column + 1 == column_count || i + 1 == table->cells.count) {
            buf_add_char(out, '\n');
            pending_spaces = indent;
        }
    }
    free(table->cells.items);
    arena_free(&table->arena);
    buf_free(&table->scratch);
    *table = (struct text_table){.align = table->align, .widths = table->widths};
}
