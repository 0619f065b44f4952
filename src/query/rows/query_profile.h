/* query_profile.h - the exact counts, range, most frequent values and histogram of one column. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_PROFILE_H
#define ROWCALL_QUERY_ROWS_QUERY_PROFILE_H

#include "query/rows/query_selection.h"

enum {
    PROFILE_COMMON_VALUES_MAX = 100
};

struct profile_value {
    struct str text;
    uint64_t row_count;
};

/* A histogram bin from `start`, formatted as in clean.csv, to the `start` of the next bin. */
struct profile_bin {
    struct str start;
    uint64_t row_count;
};

struct query_profile {
    uint64_t row_count;
    uint64_t empty_count;
    uint64_t unreadable_count; /* failed number and date cells that have no value */
    uint64_t distinct_count;   /* excludes the empty cells */
    /* Empty if no row has a value. Text is ordered bytewise. */
    struct str minimum;
    struct str median;
    struct str maximum;
    ARENA_LIST(struct profile_value) common_values; /* by descending `row_count` */
    ARENA_LIST(struct profile_bin) bins;            /* only for numbers and dates */
    struct arena arena;
};

/* Computes `selection`, whose order must be exact and ascending, and fills `profile` for the column
 * of that order. Frees the rows of `selection` afterwards. */
bool query_profile_compute(struct query_profile *profile, struct query_selection *selection,
                           const struct progress *progress, struct error *error);

#endif
