/* value_batch.h - parses one column of a record batch. Row sets are 64-bit masks. */
#ifndef ROWCALL_VALUE_VALUE_BATCH_H
#define ROWCALL_VALUE_VALUE_BATCH_H

#include "base/arena.h"
#include "input/record_batch.h"
#include "value/value.h"

struct value_batch {
    /* The arguments of value_batch_parse. */
    struct record_batch_column cells;
    uint64_t rows;
    /* Sets `context` for `row`, with `factor` as storage. Null if no row has a context. */
    void (*get_context)(const void *argument, size_t row, struct value_context *context,
                        struct decimal *factor);
    const void *context_argument;
    uint64_t scaled_rows; /* rows whose context may change the number of a plain amount */

    /* The results, which are defined only for `rows`. The columns and arrays contain the members of
     * struct value. A cell with VALUE_TOKEN is itself the token. */
    uint64_t empty_rows;
    uint64_t changed_rows; /* rows with any of VALUE_CHANGES */
    uint64_t parsed_rows;  /* rows that have `flags`; the others are their own clean value */
    unsigned all_flags;    /* the union of `flags` */
    struct record_batch_column texts;
    struct record_batch_column seconds;
    unsigned *flags;
    struct decimal *numbers;
    struct decimal *written; /* only for `changed_rows` */

    /* The storage of `texts` and `seconds`. */
    struct cell *text_cells;
    struct cell *second_cells;
};

/* Allocates the arrays of `batch` for `capacity` rows of a column of `spec`. */
void value_batch_init(struct value_batch *batch, const struct value_spec *spec, size_t capacity);
void value_batch_free(struct value_batch *batch);

/* Parses `batch->rows` of `batch->cells`. Removes from `batch->rows` each row whose value has a
 * reason, or cannot be described by the results: for example, a rounded or replaced value. The
 * results point into the cells, the spec of `reader` or `arena`. */
void value_batch_parse(struct value_batch *batch, struct value_reader *reader, struct arena *arena);

/* Returns those of `rows` whose value in `batch` has any of `flags`. */
uint64_t value_batch_select_rows(const struct value_batch *batch, uint64_t rows, unsigned flags);

#endif
