/* row_sorter.h - a stable sort of the rows of a query_table by one column, in 17 bytes per row. */
#ifndef ROWCALL_QUERY_ROWS_ROW_SORTER_H
#define ROWCALL_QUERY_ROWS_ROW_SORTER_H

#include "query/rows/query_scan.h"

/* Cells without a value sort last, in both directions. */
struct query_order {
    size_t column; /* NONE for input order */
    bool is_descending;
    /* If true, the sort key of a text cell, or of a cell that failed to parse, is its
     * case-sensitive text. */
    bool is_exact;
};

struct row_sorter;

struct row_sorter *row_sorter_new(const struct query_table *table, struct query_order order);
/* These two functions are called from the `visit_row` and `finish_block` callbacks of a scan. */
void row_sorter_add_row(struct row_sorter *sorter, size_t slot, const struct query_row *row);
void row_sorter_finish_block(struct row_sorter *sorter, size_t slot);
/* Sorts `rows`, the ascending numbers of the `count` added rows. May scan the table again. Sets
 * `is_first[i]` if row `i` of the result differs from its predecessor; the array must be zeroed,
 * and is complete only for an exact order. */
bool row_sorter_sort(struct row_sorter *sorter, uint32_t *rows, size_t count, bool *is_first,
                     const struct progress *progress, struct error *error);
/* Frees `sorter`, which may be null. */
void row_sorter_free(struct row_sorter *sorter);

#endif
