/* query_selection.h - the filtered and sorted rows of a query_table, with their stake totals. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_SELECTION_H
#define ROWCALL_QUERY_ROWS_QUERY_SELECTION_H

#include <stdatomic.h>

#include "query/rows/query_totals.h"
#include "query/rows/row_sorter.h"

struct query_selection {
    struct query_table *table;
    struct query_filter filter; /* add its conditions before query_selection_compute */
    struct query_order order;

    /* The number of available rows. For unsorted rows, `count` increases during the scan, and
     * another thread may read the first `count` rows. */
    atomic_size_t count;
    uint32_t *rows; /* null if all rows are selected, in input order */
    /* For an exact order: true for each row whose value differs from its predecessor's. */
    bool *is_first;
    struct query_totals totals; /* of the stake; valid after query_selection_compute */
};

/* Initializes `selection` with a new reference to `table`, and with an empty filter. */
void query_selection_init(struct query_selection *selection, struct query_table *table,
                          struct query_order order);
/* Finds, totals and sorts the rows. May be called again after a failure or a cancellation. */
bool query_selection_compute(struct query_selection *selection, const struct progress *progress,
                             struct error *error);
/* Frees the members of `selection`, which may be zeroed. */
void query_selection_free(struct query_selection *selection);

/* Returns the table's row number for `index`, which is below `selection->count`. */
static inline uint32_t query_selection_get_row(const struct query_selection *selection,
                                               size_t index)
{
    return selection->rows ? selection->rows[index] : (uint32_t)index;
}

#endif
