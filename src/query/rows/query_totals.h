/* query_totals.h - exact sums of the number columns of a query_table, by currency and by keys. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_TOTALS_H
#define ROWCALL_QUERY_ROWS_QUERY_TOTALS_H

#include "query/rows/query_groups.h"
#include "query/rows/query_scan.h"

/* Add the keys and columns to a zeroed struct, then call query_totals_compute. */
struct query_totals {
    LIST(struct query_key) keys;
    LIST(size_t) columns; /* the summed columns */

    /* In the order of the keys, with empty keys last. Without keys, there is exactly one group. */
    struct query_groups groups;
    struct arena arena;
};

/* Compiles a copy of `source`, as query_key_compile does, and adds it to `totals->keys`. */
bool query_totals_add_key(struct query_totals *totals, const struct query_table *table,
                          const char *source, struct error *error);
/* Adds the stake columns of `table` to `totals->columns`, followed by the other number columns
 * unless `is_stake_only` is true. */
void query_totals_add_columns(struct query_totals *totals, const struct query_table *table,
                              bool is_stake_only);
/* Sets the groups of `totals` from the rows of `table` that match `filter`. */
bool query_totals_compute(struct query_totals *totals, const struct query_table *table,
                          const struct query_filter *filter, const struct progress *progress,
                          struct error *error);
void query_totals_free(struct query_totals *totals);
/* Appends the row count and the stake sums of `group` of `totals` to `out`, as in
 * "3 rows · EUR 1,200.00 · 1 unreadable amount". */
void query_totals_format_summary(struct buf *out, const struct query_totals *totals,
                                 const struct query_group *group, const struct query_table *table);

enum query_group_order {
    GROUP_ORDER_KEYS,
    GROUP_ORDER_AMOUNT, /* by the largest magnitude in the first summed column, descending */
    GROUP_ORDER_ROWS,   /* descending */
    GROUP_ORDER_COUNT,
};

/* Fills the zeroed `selected` with the groups of `groups` that have a text that contains `search`,
 * ignoring case, in `order`. */
bool query_totals_select_groups(struct query_groups *selected, const struct query_groups *groups,
                                struct str search, enum query_group_order order,
                                const struct progress *progress, struct error *error);

#endif
