/* fraction.h - exact arithmetic on the `number` and `divisor` of values. Each function stores its
 * result in its first parameter, and returns false on overflow. */
#ifndef ROWCALL_EXPR_FRACTION_H
#define ROWCALL_EXPR_FRACTION_H

#include "expr/expr.h"

/* Gives `number` at least `scale` decimal places. */
bool fraction_widen_scale(struct decimal *number, int scale);
/* Gives `left` and `right` the same scale and divisor, without changing their values. */
bool fraction_align_operands(struct expr_value *left, struct expr_value *right);
bool fraction_add(struct expr_value *sum, struct expr_value *term);
bool fraction_multiply(struct expr_value *product, const struct expr_value *factor);
/* Replaces the nonzero `value` with 1 / `value`. */
bool fraction_invert(struct expr_value *value);
/* Rounds `value` half away from zero to exactly `scale` decimal places. */
bool fraction_round(struct expr_value *value, int scale);

#endif
