#include "expr/fraction.h"

/* Units stay below 10^38 in magnitude, so that they can be negated and written. */
enum {
    DIGITS_MAX = 38
};

typedef _BitInt(256) int256;

static bool is_in_range(int128 units)
{
    return units == (int64_t)units ||
           (units < decimal_pow10(DIGITS_MAX) && units > -decimal_pow10(DIGITS_MAX));
}

static bool multiply_units(int128 *units, int128 factor)
{
    if (*units == (int64_t)*units && factor == (int64_t)factor) {
        *units = (int128)(int64_t)*units * (int64_t)factor;
        return true;
    }
    return !__builtin_mul_overflow(*units, factor, units) && is_in_range(*units);
}

bool fraction_widen_scale(struct decimal *number, int scale)
{
    int shift = scale - number->scale;
    if (shift <= 0)
        return true;
    number->scale = scale;
    return multiply_units(&number->units, decimal_pow10(shift));
}

bool fraction_align_operands(struct expr_value *left, struct expr_value *right)
{
    if (left->divisor != right->divisor) {
        if (!multiply_units(&left->number.units, right->divisor) ||
            !multiply_units(&right->number.units, left->divisor) ||
            !multiply_units(&left->divisor, right->divisor))
            return false;
        right->divisor = left->divisor;
    }
    return fraction_widen_scale(&left->number, right->number.scale) &&
           fraction_widen_scale(&right->number, left->number.scale);
}

bool fraction_add(struct expr_value *sum, struct expr_value *term)
{
    return fraction_align_operands(sum, term) &&
           !__builtin_add_overflow(sum->number.units, term->number.units, &sum->number.units) &&
           is_in_range(sum->number.units);
}

bool fraction_multiply(struct expr_value *product, const struct expr_value *factor)
{
    product->number.scale += factor->number.scale;
    return product->number.scale <= DIGITS_MAX &&
           multiply_units(&product->number.units, factor->number.units) &&
           multiply_units(&product->divisor, factor->divisor);
}

bool fraction_invert(struct expr_value *value)
{
    struct decimal number = decimal_trim_zeros(value->number);
    value->number = (struct decimal){number.units < 0 ? -value->divisor : value->divisor, 0};
    value->divisor = decimal_abs(number).units;
    return multiply_units(&value->number.units, decimal_pow10(number.scale));
}

bool fraction_round(struct expr_value *value, int scale)
{
    int shift = scale - value->number.scale;
    if (value->divisor == 1 && shift >= 0)
        return fraction_widen_scale(&value->number, scale);
    if (value->divisor == 1) {
        value->number = decimal_round(value->number, scale);
        return true;
    }
    int256 dividend =
        (int256)decimal_abs(value->number).units * decimal_pow10(shift > 0 ? shift : 0);
    int256 divisor = (int256)value->divisor * decimal_pow10(shift < 0 ? -shift : 0);
    int256 units = (dividend + divisor / 2) / divisor;
    value->number = (struct decimal){(int128)(value->number.units < 0 ? -units : units), scale};
    value->divisor = 1;
    return units < decimal_pow10(DIGITS_MAX);
}
