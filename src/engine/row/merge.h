/* merge.h - selects the cells that dedupe.merge copies from losers into a keeper. */
#ifndef ROWCALL_ENGINE_ROW_MERGE_H
#define ROWCALL_ENGINE_ROW_MERGE_H

#include "engine/row/row.h"

enum merge_role {
    MERGE_EXCLUDED, /* a number, an amount's currency or sign, or a cell that failed to parse */
    MERGE_EMPTY,
    MERGE_FILLED,
};

enum merge_role merge_get_cell_role(const struct row_schema *schema, const struct row *row,
                                    size_t field);

/* Appends the cells of `row` to `out`, in the form that merge_add_fills reads. */
void merge_write_cells(struct buf *out, const struct row_schema *schema, const struct row *row);

/* A row's location, and the output of merge_write_cells for that row. */
struct merge_row {
    struct row_location location;
    const char *cells;
};

/* A zeroed list is empty. */
struct cell_fill_list {
    LIST(struct cell_fill) list;
    struct arena arena; /* owns the text of the cells */
};

/* Appends a fill to `fills` for each empty cell of `keeper` that is nonempty in one of the `count`
 * `losers`. `losers` is in descending order of rank. */
void merge_add_fills(struct cell_fill_list *fills, struct merge_row keeper,
                     const struct merge_row *losers, size_t count);

/* Appends a deep copy of `fill` to `fills`. */
void cell_fill_list_add(struct cell_fill_list *fills, struct cell_fill fill);
/* Sorts `fills` by location and field, and keeps only the first fill of each cell. */
void cell_fill_list_sort(struct cell_fill_list *fills);
void cell_fill_list_free(struct cell_fill_list *fills);

#endif
