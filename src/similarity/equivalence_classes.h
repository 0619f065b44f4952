/* equivalence_classes.h - groups the values of a column that have the same letters or the same
 * words. */
#ifndef ROWCALL_SIMILARITY_EQUIVALENCE_CLASSES_H
#define ROWCALL_SIMILARITY_EQUIVALENCE_CLASSES_H

#include "similarity/spelling.h"

struct equivalence_class {
    size_t *values; /* indexes into the input values, most frequent first */
    size_t count;
    uint64_t rows;
};

struct equivalence_classes {
    LIST(struct equivalence_class) list; /* by descending row count */
    size_t *values;
};

/* Partitions the `count` entries of `values` into `classes`. The caller frees `classes` with
 * equivalence_classes_free. */
void equivalence_classes_build(struct equivalence_classes *classes,
                               const struct spelling_count *values, size_t count);
void equivalence_classes_free(struct equivalence_classes *classes);

/* Returns the qsort order of two entries: by descending `rows_a` and `rows_b`, then by ascending
 * `index_a` and `index_b`. */
static inline int equivalence_classes_compare_rank(uint64_t rows_a, size_t index_a, uint64_t rows_b,
                                                   size_t index_b)
{
    if (rows_a != rows_b)
        return rows_a > rows_b ? -1 : 1;
    return (index_a > index_b) - (index_a < index_b);
}

#endif
