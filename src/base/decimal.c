#include "base/decimal.h"

#include <assert.h>

#include "base/digits.h"

enum {
    SUM_DIGITS = 25,
    UINT64_SAFE_DIGITS = DIGITS_MAX - 1 /* digits that always fit in 64 bits */
};

int128 decimal_pow10(int exponent)
{
    assert(exponent >= 0 && exponent <= 2 * UINT64_SAFE_DIGITS);
    if (exponent <= UINT64_SAFE_DIGITS)
        return digits_powers_of_ten[exponent];
    return (int128)digits_powers_of_ten[UINT64_SAFE_DIGITS] *
           digits_powers_of_ten[exponent - UINT64_SAFE_DIGITS];
}

bool decimal_multiply(struct decimal a, struct decimal b, struct decimal *product)
{
    product->scale = a.scale + b.scale;
    /* ckd_mul does not accept _BitInt operands. */
    return !__builtin_mul_overflow(a.units, b.units, &product->units);
}

struct decimal decimal_round(struct decimal number, int scale)
{
    if (scale >= number.scale)
        return decimal_widen(number, scale);
    int128 divisor = decimal_pow10(number.scale - scale);
    int128 magnitude = decimal_abs(number).units;
    int128 units = magnitude / divisor + (magnitude % divisor >= divisor / 2);
    return (struct decimal){number.units < 0 ? -units : units, scale};
}

struct decimal decimal_trim_zeros(struct decimal number)
{
    while (number.scale && number.units % 10 == 0)
        number = (struct decimal){number.units / 10, number.scale - 1};
    return number;
}

bool decimal_is_amount(struct decimal number)
{
    return decimal_abs(number).units < decimal_pow10(DECIMAL_INTEGER_DIGITS + number.scale);
}

bool decimal_is_sum_in_range(struct decimal total)
{
    return decimal_abs(total).units < decimal_pow10(SUM_DIGITS + total.scale);
}

bool decimal_parse(struct str text, struct decimal *number)
{
    size_t index = text.len && (text.ptr[0] == '-' || text.ptr[0] == '+');
    bool has_point = false;
    int integer_digits = 0;
    *number = (struct decimal){};
    for (; index < text.len; index++) {
        char c = text.ptr[index];
        if (c == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (!ascii_is_digit(c) ||
            (has_point ? ++number->scale > DECIMAL_SCALE_MAX : ++integer_digits > SUM_DIGITS))
            return false;
        number->units = number->units * 10 + (c - '0');
    }
    if (integer_digits + number->scale == 0)
        return false;
    if (text.ptr[0] == '-')
        number->units = -number->units;
    return true;
}

static size_t write_integer_part(char *out, int128 integer_part)
{
    if (integer_part <= UINT64_MAX)
        return digits_write(out, (uint64_t)integer_part);
    size_t len =
        digits_write(out, (uint64_t)(integer_part / digits_powers_of_ten[UINT64_SAFE_DIGITS]));
    digits_write_padded(out + len,
                        (uint64_t)(integer_part % digits_powers_of_ten[UINT64_SAFE_DIGITS]),
                        UINT64_SAFE_DIGITS);
    return len + UINT64_SAFE_DIGITS;
}

size_t decimal_write(struct decimal number, char *out)
{
    assert(number.scale >= 0 && number.scale <= UINT64_SAFE_DIGITS);
    size_t scale = (size_t)number.scale;
    size_t len = 0;
    if (number.units < 0)
        out[len++] = '-';
    int128 magnitude = decimal_abs(number).units;
    uint64_t unit = digits_powers_of_ten[scale];
    /* Fast path: most amounts have scale 2, and division by a constant is much faster. */
    if (scale == 2 && magnitude <= UINT64_MAX) {
        len += digits_write(out + len, (uint64_t)magnitude / 100);
        out[len] = '.';
        digits_write_padded(out + len + 1, (uint64_t)magnitude % 100, 2);
        return len + 3;
    }
    /* A 128-bit division is a library call, and nearly every amount fits in 64 bits. */
    int128 integer_part =
        magnitude <= UINT64_MAX ? (int128)((uint64_t)magnitude / unit) : magnitude / unit;
    len += write_integer_part(out + len, integer_part);
    if (scale) {
        out[len++] = '.';
        digits_write_padded(out + len, (uint64_t)(magnitude - integer_part * unit), scale);
    }
    return len + scale;
}

void decimal_print(struct buf *out, struct decimal number)
{
    out->len += decimal_write(number, buf_reserve(out, DECIMAL_TEXT_MAX));
}

void decimal_print_money(struct buf *out, struct str currency, struct decimal number)
{
    char digits[DECIMAL_TEXT_MAX];
    struct str text = {digits, decimal_write(decimal_abs(number), digits)};
    size_t integer_length = text.len - (number.scale ? (size_t)number.scale + 1 : 0);
    if (currency.len) {
        buf_add_str(out, currency);
        buf_add_char(out, ' ');
    }
    if (number.units < 0)
        buf_add_char(out, '-');
    buf_add_grouped_digits(out, str_slice(text, 0, integer_length));
    buf_add_str(out, str_slice(text, integer_length, text.len));
}

double decimal_to_double(struct decimal number)
{
    /* Converting a 128-bit integer is a library call, so use 64 bits if possible. */
    if (number.units == (int64_t)number.units && number.scale < DIGITS_MAX)
        return (double)(int64_t)number.units / (double)digits_powers_of_ten[number.scale];
    return (double)number.units / (double)decimal_pow10(number.scale);
}
