/* near_duplicates.h - a read-only query for groups of rows that may be the same entity. */
#ifndef ROWCALL_QUERY_DUPLICATES_NEAR_DUPLICATES_H
#define ROWCALL_QUERY_DUPLICATES_NEAR_DUPLICATES_H

#include "base/currency_sums.h"
#include "state/run.h"

/* A zeroed request chooses the columns from the data. Names are matched like headers. */
struct near_duplicate_request {
    struct text_list columns; /* compared approximately; empty selects all other usable columns */
    struct text_list exact;   /* must be equal */
    const char *date_column;  /* null for no date window */
    uint32_t window_days;     /* maximum difference in `date_column` */
    bool all_deliveries;      /* search the current run of every delivery */
};

struct near_duplicate_row {
    int64_t run; /* the run whose inputs `location` refers to */
    int64_t delivery;
    const char *file_name;
    struct row_location location;
    uint64_t fingerprint; /* see row_compute_fingerprint */
};

struct near_duplicate_group {
    const struct near_duplicate_row *rows; /* by delivery, then in input order */
    size_t row_count;                      /* at least 2 */
    double score;                          /* the match probability, from 0 to 1 */
    /* Confident groups are disjoint. Another group may contain the first row of a confident one. */
    bool is_confident;
    const char *evidence; /* such as "same amount; supplier differs by a typo; date 4 days apart" */
    /* The stake of all rows but the first, by currency. */
    const struct currency_amount *amounts;
    size_t amount_count;
};

/* A zeroed struct is empty. Its members do not point into the run. */
struct near_duplicates {
    LIST(struct near_duplicate_group) groups; /* by descending absolute stake, then by score */
    size_t confident_count;
    uint64_t searched_row_count;
    struct text_list columns; /* the columns that were compared approximately */
    struct arena arena;
};

/* Fills `result` from the clean rows of `run`, and the rows that only a "similar" rule quarantined.
 * Two rows in one group of an applied or pending "same" or "distinct" decision are not grouped
 * again. `progress` can cancel the search. An unknown or unsuitable column fails with STATUS_USAGE.
 * The caller frees `result`, also after a failure. */
bool near_duplicates_find(struct run *run, const struct near_duplicate_request *request,
                          const struct progress *progress, struct near_duplicates *result,
                          struct error *error);
void near_duplicates_free(struct near_duplicates *result);

#endif
