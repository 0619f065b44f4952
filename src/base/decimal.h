/* decimal.h - exact fixed-point decimal numbers. A zeroed decimal is 0. */
#ifndef ROWCALL_BASE_DECIMAL_H
#define ROWCALL_BASE_DECIMAL_H

#include "base/buf.h"

typedef _BitInt(128) int128;

enum {
    DECIMAL_INTEGER_DIGITS = 18, /* maximum digits before the point in one amount */
    DECIMAL_SCALE_MAX = 12,      /* maximum digits after the point */
    DECIMAL_TEXT_MAX = 48,
};

/* The value is units / 10^scale. Within DECIMAL_INTEGER_DIGITS and DECIMAL_SCALE_MAX, 10^8 maximal
 * amounts can be summed without overflow; decimal_is_sum_in_range checks a total against that
 * bound. */
struct decimal {
    int128 units;
    int scale;
};

/* Copies `source` to `destination` member by member. A struct assignment uses one wide load, which
 * causes a store-forwarding stall after two 64-bit stores. */
static inline void decimal_store(struct decimal *destination, struct decimal source)
{
    destination->units = source.units;
    destination->scale = source.scale;
}

/* Returns 10 to the power of `exponent`, which is 0 to 38. */
int128 decimal_pow10(int exponent);

/* Returns `number` with at least `scale` decimal places. The value is unchanged. */
static inline struct decimal decimal_widen(struct decimal number, int scale)
{
    if (scale > number.scale) {
        number.units *= decimal_pow10(scale - number.scale);
        number.scale = scale;
    }
    return (struct decimal){number.units, number.scale};
}

/* Returns `a` + `b`, with the larger of their scales. */
static inline struct decimal decimal_add(struct decimal a, struct decimal b)
{
    if (a.scale != b.scale) {
        a = decimal_widen(a, b.scale);
        b = decimal_widen(b, a.scale);
    }
    return (struct decimal){a.units + b.units, a.scale};
}

static inline struct decimal decimal_negate(struct decimal number)
{
    return (struct decimal){-number.units, number.scale};
}

static inline struct decimal decimal_subtract(struct decimal a, struct decimal b)
{
    return decimal_add(a, decimal_negate(b));
}

static inline struct decimal decimal_abs(struct decimal number)
{
    return number.units < 0 ? decimal_negate(number) : number;
}

static inline int decimal_compare(struct decimal a, struct decimal b)
{
    if (a.scale != b.scale) {
        a = decimal_widen(a, b.scale);
        b = decimal_widen(b, a.scale);
    }
    return (a.units > b.units) - (a.units < b.units);
}

static inline bool decimal_is_less(struct decimal a, struct decimal b)
{
    return __builtin_expect(a.scale == b.scale, 1) ? a.units < b.units : decimal_compare(a, b) < 0;
}

/* Stores `a` * `b` in `*product`, or returns false on overflow. `product->scale` is `a.scale` +
 * `b.scale`, so round `*product` before passing it to decimal_add. */
bool decimal_multiply(struct decimal a, struct decimal b, struct decimal *product);
/* Rounds `number` to exactly `scale` decimal places, half away from zero. */
struct decimal decimal_round(struct decimal number, int scale);
/* Returns `number` without trailing zeros after the point. */
struct decimal decimal_trim_zeros(struct decimal number);
/* Returns true if `number` has at most DECIMAL_INTEGER_DIGITS digits before the point. */
bool decimal_is_amount(struct decimal number);
/* Returns true if the magnitude of `total` is below 10^25, so that adding an amount cannot
 * overflow. */
bool decimal_is_sum_in_range(struct decimal total);

/* Parses `text` into `*number`, in the format of decimal_write with an optional leading +. Returns
 * false if `text` is invalid. */
bool decimal_parse(struct str text, struct decimal *number);
/* Writes `number` to `out`, as in -1234.50, using at most DECIMAL_TEXT_MAX bytes and no NUL.
 * Returns the length. */
size_t decimal_write(struct decimal number, char *out);
/* Appends `number` to `out` without thousands separators, as in -1234.50. */
void decimal_print(struct buf *out, struct decimal number);
/* Appends `number` for display, as in -1,234.50, preceded by `currency` and a space unless
 * `currency` is empty. */
void decimal_print_money(struct buf *out, struct str currency, struct decimal number);
/* Converts `number` inexactly, for ratios, charts and sorting. Never display the result as an
 * amount. */
double decimal_to_double(struct decimal number);

#endif
