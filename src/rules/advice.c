#include "rules/advice.h"

/* Returns the advice for `reason` in a formula, or null if no formula can fail with `reason`. */
static const char *get_formula_advice(enum reason reason)
{
    switch (reason) {
    case REASON_NOT_A_NUMBER:
        return "The formula divides by zero. Fix the divisor's cell, or guard the division, as in "
               "if(qty = 0, 0, round(total / qty, 2)).";
    case REASON_TOO_PRECISE:
        return "Round the formula's result, as in round(amount * rate, 2).";
    case REASON_OUT_OF_RANGE:
        return "The formula's result is too large. Fix the cell that causes it, or drop the row.";
    case REASON_WRONG_CURRENCY:
        return "The formula adds amounts in different currencies. Fix the wrong cell, or convert "
               "one amount with a rate in another derived column.";
    case REASON_FORMULA:
        return "Fix the cell that the text comes from. To allow such text, set the derived "
               "column's formulas to true.";
    default:
        return nullptr;
    }
}

bool rules_is_formula_problem(const struct rules *rules, enum reason reason, const char *column)
{
    if (!get_formula_advice(reason))
        return false;
    size_t output = rules_find_output(rules, column);
    if (output != NONE)
        return rules->outputs.items[output].kind == OUTPUT_DERIVED;
    LIST_EACH(check, rules->checks)
        if (strcmp(check->name, column) == 0)
            return true;
    return false;
}

const char *rules_get_advice(const struct rules *rules, enum reason reason, const char *column)
{
    return rules_is_formula_problem(rules, reason, column) ? get_formula_advice(reason)
                                                           : reason_get_info(reason)->advice;
}
