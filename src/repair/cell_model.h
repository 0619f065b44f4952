/* cell_model.h - a statistical model of the cells of each column, trained on sampled rows.
 *
 * A column's model is the frequency of its values, with a character n-gram model for unseen values.
 * A cost is a negative binary logarithm of a probability, in bits. */
#ifndef ROWCALL_REPAIR_CELL_MODEL_H
#define ROWCALL_REPAIR_CELL_MODEL_H

#include "base/dict.h"

enum {
    CELL_MODEL_BYTES_MAX = 256 /* later bytes of a cell are ignored */
};

/* Counts the symbols that occurred in one context, or the occurrences of one symbol. */
struct symbol_counts {
    uint32_t total;
    uint32_t distinct;
    uint32_t singletons; /* number of symbols that occurred once */
};

/* A zeroed model is untrained. */
struct cell_model {
    struct dict keys;                  /* hashes of the contexts and of their symbols */
    LIST(struct symbol_counts) counts; /* indexed like `keys` */
};

void cell_model_add_cell(struct cell_model *model, size_t column, struct str text);
void cell_model_free(struct cell_model *model);

/* Returns the cost of `text` in `column`. If the cost exceeds `max_cost`, may return any value
 * above `max_cost`. */
double cell_model_get_cost(const struct cell_model *model, size_t column, struct str text,
                           double max_cost);
/* Returns true if `text` was added to `column`. */
bool cell_model_has_value(const struct cell_model *model, size_t column, struct str text);
/* Returns the number of cells that were added to `column` if all are empty, and otherwise 0. */
size_t cell_model_count_empty_column(const struct cell_model *model, size_t column);
/* Returns true if the length and character classes of `text` occur in `column`, or if unseen
 * feature values are probable in `column`. If `is_number` is true, also compares the decimal
 * places, and requires at least two singleton feature values to accept an unseen form. */
bool cell_model_is_typical(const struct cell_model *model, size_t column, struct str text,
                           bool is_number);

#endif
