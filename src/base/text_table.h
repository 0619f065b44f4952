/* text_table.h - formats text in aligned columns. */
#ifndef ROWCALL_BASE_TEXT_TABLE_H
#define ROWCALL_BASE_TEXT_TABLE_H

#include "base/arena.h"
#include "base/buf.h"

/* Set `align` and zero the other members. Cells are added in row-major order. */
struct text_table {
    const char *align; /* one letter per column: 'l' for left or 'r' for right */
    /* Optional, for a table that is rendered in parts: the minimum width of each column, which
     * text_table_render increases to fit the cells. */
    size_t *widths;
    LIST(struct str) cells;
    struct arena arena;
    struct buf scratch;
};

/* Adds a copy of `cell`, as truncate_append_escaped_text writes it. */
void text_table_add_cstr(struct text_table *table, const char *cell);
/* Adds `count` as a cell with thousands separators. */
void text_table_add_count(struct text_table *table, uint64_t count);
/* Adds the contents of `cell` to `table`, and sets `cell->len` to 0. */
void text_table_add_buf(struct text_table *table, struct buf *cell);

/* Appends the rows to `out`, each indented by `indent` spaces, and empties `table`. */
void text_table_render(struct text_table *table, size_t indent, struct buf *out);

#endif
