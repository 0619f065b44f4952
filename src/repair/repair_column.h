/* repair_column.h - judges how well a text fits one column of a file. */
#ifndef ROWCALL_REPAIR_REPAIR_COLUMN_H
#define ROWCALL_REPAIR_REPAIR_COLUMN_H

#include "repair/cell_model.h"
#include "value/value.h"

/* The minimum cost gap of an unambiguous edit, in bits (odds of 512 to 1). */
constexpr double AMBIGUITY_MARGIN = 9;

/* One cell position of a file. */
struct repair_column {
    size_t model_column; /* the column's index in the cell_model */
    enum value_type type;
    struct value_reader *reader; /* null if the column is not read */
    bool is_required;
};

/* Returns the failure reason of `text` in `column`. An empty required cell is valid, so that a
 * missing cell remains an alternative to splitting an adjacent cell. */
enum reason repair_column_validate_cell(const struct repair_column *column, struct str text);
/* Returns true if the valid cell `text` is typical of the sampled cells of `column`. */
bool repair_column_is_typical(const struct cell_model *model, const struct repair_column *column,
                              struct str text);
/* Returns the cost in bits of `text` as a cell of `column`, or any value above `max_cost` if the
 * cost exceeds that. */
double repair_column_get_cost(const struct cell_model *model, const struct repair_column *column,
                              struct str text, double max_cost);
/* Returns true if the valid cell `text` may belong to `column`, although the sample may have only
 * cells like it in the adjacent column `other`. */
bool repair_column_is_alternative(const struct cell_model *model,
                                  const struct repair_column *column,
                                  const struct repair_column *other, struct str text);

#endif
