#include "repair/repair_column.h"

#include <math.h>

/* Costs, in bits. */
/* An invalid cell is possible, because the original row may have been invalid. */
constexpr double INVALID_CELL_COST = 20;
constexpr double RULE_VIOLATION_COST = 6; /* for a cell that parses, such as one out of range */

enum reason repair_column_validate_cell(const struct repair_column *column, struct str text)
{
    struct value value = {};
    if (column->reader && text.len)
        value_read(column->reader, cell_wrap_str(text), nullptr, &value);
    return value.reason;
}

bool repair_column_is_typical(const struct cell_model *model, const struct repair_column *column,
                              struct str text)
{
    /* A valid category is a known value, even if the sample lacks it. */
    return (column->type == TYPE_CATEGORY && text.len && str_strip(text).len == text.len) ||
           (text.len <= CELL_MODEL_BYTES_MAX &&
            cell_model_is_typical(model, column->model_column, text, type_is_number(column->type)));
}

double repair_column_get_cost(const struct cell_model *model, const struct repair_column *column,
                              struct str text, double max_cost)
{
    double cost = cell_model_get_cost(model, column->model_column, text, max_cost);
    enum reason reason = cost > max_cost ? REASON_NONE : repair_column_validate_cell(column, text);
    if (!reason)
        return cost;
    return cost + (reason_get_info(reason)->waivable || reason == REASON_NOT_PLAIN
                       ? RULE_VIOLATION_COST
                       : INVALID_CELL_COST);
}

bool repair_column_is_alternative(const struct cell_model *model,
                                  const struct repair_column *column,
                                  const struct repair_column *other, struct str text)
{
    if (repair_column_is_typical(model, column, text))
        return true;
    if (column->is_required && !text.len)
        return false;
    if (type_is_number(column->type) && type_is_number(other->type))
        return true;
    size_t empty_count =
        cell_model_count_empty_column(model, (text.len ? column : other)->model_column);
    return column->type == other->type && empty_count &&
           log2((double)empty_count) < AMBIGUITY_MARGIN;
}
