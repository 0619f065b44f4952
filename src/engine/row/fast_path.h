/* fast_path.h - cleans the rows of a record batch that have no reason or decision, column by
 * column. The cleaner would produce the same result. */
#ifndef ROWCALL_ENGINE_ROW_FAST_PATH_H
#define ROWCALL_ENGINE_ROW_FAST_PATH_H

#include "engine/row/cleaner.h"
#include "value/value_batch.h"

/* Per-thread state. `rows` is the bit mask of the selected rows of `batch`. */
struct fast_path {
    const struct plan *plan;
    const struct plan_file *file;
    struct record_batch batch;
    uint64_t rows;
    uint64_t changed_rows;               /* rows in which a step changed a cell */
    struct value_batch *fields;          /* indexed by field */
    struct record_batch_column *outputs; /* the cells of clean.csv, indexed by output */
    struct arena arena;
};

struct fast_path *fast_path_new(const struct plan *plan);
void fast_path_free(struct fast_path *fast_path);

/* Returns false if `file` lacks a field, or if `plan->rules` uses continuation lines, balance
 * labels, lookups, derived columns or checks. */
bool fast_path_is_supported(const struct plan *plan, uint32_t file);

/* Cleans `candidate_rows` with the value readers of `cleaner`, and sets `fast_path->rows` to those
 * that do not need `cleaner` itself. */
void fast_path_select_rows(struct fast_path *fast_path, struct cleaner *cleaner, uint32_t file,
                           uint64_t candidate_rows);

static inline struct str fast_path_get_output(const struct fast_path *fast_path, size_t output,
                                              size_t row)
{
    return cell_get_text(record_batch_get_cell(fast_path->outputs[output], row));
}

/* Returns the currency of each amount in the number field `field`. The result has width 0 if all
 * are equal, and may point to `storage`. */
struct record_batch_column fast_path_get_currencies(const struct fast_path *fast_path, size_t field,
                                                    struct cell *storage);

static inline struct row_location fast_path_get_location(const struct fast_path *fast_path,
                                                         size_t row)
{
    return (struct row_location){(uint32_t)(fast_path->file - fast_path->plan->files),
                                 fast_path->batch.start.line + (uint32_t)row};
}

/* Returns the sum of `numbers` over `rows`. */
static inline struct decimal fast_path_sum_rows(const struct decimal *numbers, uint64_t rows)
{
    struct decimal sum = {0, rows ? numbers[bitset_find_first(rows)].scale : 0};
    BITS_EACH(row, rows)
        sum = decimal_add(sum, numbers[row]);
    return sum;
}

#endif
