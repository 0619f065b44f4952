/* batch_validation.h - the loop of a type_batch_validator, inlined with a per-type predicate. */
#ifndef ROWCALL_VALUE_BATCH_VALIDATION_H
#define ROWCALL_VALUE_BATCH_VALIDATION_H

#include "value/type.h"
#include "value/value_batch.h"

/* Sets `batch->empty_rows`, and sets `batch->parsed_rows` to the other rows for which
 * `is_unchanged`, called with `context`, returns false. `is_unchanged` may give false negatives,
 * but no false positives. For a number type, it sets `numbers[row]`. */
[[gnu::always_inline]] static inline void validate_batch_with_predicate(
    void *context, struct value_batch *batch,
    bool (*is_unchanged)(void *context, struct cell cell, struct decimal *numbers, size_t row))
{
    const struct record_batch_column column = batch->cells;
    struct decimal *numbers = batch->numbers;
    uint64_t parsed_rows = 0;
    uint64_t empty_rows = 0;
    BITS_EACH(row, batch->rows) {
        struct cell cell = record_batch_get_cell(column, row);
        if (__builtin_expect(!cell.len, 0))
            empty_rows |= bitset_make_single_bit(row);
        else if (!is_unchanged(context, cell, numbers, row))
            parsed_rows |= bitset_make_single_bit(row);
    }
    batch->parsed_rows = parsed_rows;
    batch->empty_rows = empty_rows;
}

#endif
