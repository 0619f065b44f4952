/* values.h - collects the distinct values of a column in one pass over the rows of every fate. */
#ifndef ROWCALL_QUERY_VALUES_VALUES_H
#define ROWCALL_QUERY_VALUES_VALUES_H

#include "base/currency_sums.h"
#include "similarity/spelling.h"
#include "state/run.h"

/* One distinct value. The strings are NUL-terminated, and valid until values_free. */
struct column_value {
    struct str text;    /* the trimmed cell */
    struct str cleaned; /* cleaned text in the row at `first_location`; empty if invalid */
    enum reason reason; /* the rejection reason; REASON_NONE if the value is valid */
    uint64_t rows;
    uint64_t clean_rows;
    struct row_location first_location;
    bool has_unknown_amount; /* some stake is unreadable, or in an unmapped unit */
};

/* A zeroed struct is empty. A value's index is its position in `spellings`. */
struct column_values {
    const char *column; /* the name in the rules or in the header */
    enum value_type type;
    size_t field;                     /* index in the schema's fields; NONE for a computed column */
    size_t output;                    /* index in the schema's outputs; used if `field` is NONE */
    bool mappable;                    /* true for an input column, false for a computed one */
    struct spelling_count *spellings; /* by descending row count, then by text */
    size_t count;
    struct cluster_list clusters; /* set by values_find_clusters */
    struct value_details *details;
};

/* Reads the distinct values of `column`, which is an input, lookup or derived column; an unknown
 * name fails with STATUS_USAGE. The caller frees `values`, also after a failure. */
bool values_read(struct run *run, const char *column, const struct progress *progress,
                 struct column_values *values, struct error *error);
/* Passes every row of `run` to `sink`, in order and on one thread. */
bool values_observe_rows(struct run *run, const struct progress *progress,
                         const struct pass_sink *sink, struct error *error);
/* Returns the text of `row` in the column of `values`. `row->has_values` must be true. */
struct str values_get_row_text(const struct column_values *values, const struct row *row);
struct column_value values_get_entry(const struct column_values *values, size_t index);
/* Adds the stakes of the rows with value `index` to `sums`. */
void values_add_stake_sums(const struct column_values *values, size_t index,
                           struct currency_sums *sums);
/* Returns true if the cleaned text of any of `values` equals `target`. */
bool values_has_cleaned_value(const struct column_values *values, struct str target);
void values_free(struct column_values *values);

/* Fills `values->clusters` with similar spellings whose cleaned texts differ; no value is merged.
 * Checking typos takes one more pass over `run`, which `values` was read from. */
bool values_find_clusters(struct run *run, const struct progress *progress,
                          struct column_values *values, struct error *error);
/* Returns the NUL-terminated mapping target of `cluster`: the cleaned text of the first member, or
 * the member's raw text if the cleaned text is empty. */
struct str values_get_cluster_target(const struct column_values *values,
                                     const struct value_cluster *cluster);
/* Returns a one-element list with the cluster of value `index`, extended with matching
 * abbreviations from `values`. If the value is not an unambiguous member of a cluster, starts from
 * a new cluster with only that value. The caller frees the list with clusters_free. */
struct cluster_list values_extend_cluster(const struct column_values *values, size_t index);

#endif
