/* sheet_rewrite.h - copies a decoded sheet (see sheet_text.h) with changes to its cells. */
#ifndef ROWCALL_XLSX_SHEET_REWRITE_H
#define ROWCALL_XLSX_SHEET_REWRITE_H

#include "input/sheet_text.h"

/* The bounds are inclusive and 1-based. */
struct cell_range {
    uint32_t first_row;
    uint32_t first_column;
    uint32_t last_row;
    uint32_t last_column;
};

/* Appends the first `size` bytes of `from`, which are whole lines of at most `width` cells, to
 * `to`. Each of the merged `ranges` keeps only its first cell. */
bool sheet_rewrite_clear_merged_cells(const struct blob *from, uint64_t size, size_t width,
                                      const struct cell_range *ranges, size_t range_count,
                                      struct blob *to, struct error *error);

/* The mapping from the columns of one sheet to those of the joined table. */
struct sheet_alignment {
    const size_t *targets; /* column index in the table, by column of the sheet */
    size_t target_count;   /* length of `targets`; further cells follow the table's last column */
    size_t table_width;
    uint32_t header_line; /* 0 if the sheet has no header */
    /* For the first sheet: replacement header names by table column; a null entry keeps the header
     * cell. Null for later sheets, whose rows up to `header_line` become RECORD_SHEET_TITLE or
     * RECORD_SHEET_HEADER. */
    const char *const *added_names;
};

/* Appends the first `size` bytes of `from`, which are whole lines, to `to`, with the cells
 * reordered by `alignment`. */
bool sheet_rewrite_align_columns(const struct blob *from, uint64_t size,
                                 const struct sheet_alignment *alignment, struct blob *to,
                                 struct error *error);

#endif
