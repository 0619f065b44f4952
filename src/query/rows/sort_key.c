#include "query/rows/sort_key.h"

enum {
    ZERO_MAGNITUDE = 0x80, /* the first byte of a non-negative number below 1 */
    PAIR_MAX = 99,
    NEGATIVE_TERMINATOR = 0x7F, /* above every digit pair, so that -1.5 sorts after -1.55 */
};

/* Writes the digits of `text` to `out`, two per byte, without trailing zeros. Returns the end. */
static char *write_digit_pairs(char *out, struct str text, bool is_reversed)
{
    char *end = out;
    int pair = -1;
    for (size_t i = 0; i < text.len || pair >= 0; i++) {
        int digit = i < text.len ? text.ptr[i] - '0' : 0;
        if (digit < 0 || digit > 9)
            continue;
        if (pair < 0) {
            pair = digit * 10;
            continue;
        }
        pair += digit;
        *out++ = (char)(1 + (is_reversed ? PAIR_MAX - pair : pair));
        end = pair ? out : end;
        pair = -1;
    }
    return end;
}

void sort_key_append_value(struct buf *out, enum value_type type, struct str value)
{
    if (!type_is_number(type) && !type_is_date(type)) {
        unicode_add_folded_text(out, value);
        return;
    }
    char *cursor = buf_reserve(out, value.len + 2);
    bool is_negative = value.ptr[0] == '-';
    size_t start = is_negative;
    if (type_is_number(type)) {
        while (start < value.len && value.ptr[start] == '0')
            start++;
        size_t point = start;
        while (point < value.len && value.ptr[point] != '.')
            point++;
        size_t digit_count = point - start;
        *cursor++ =
            (char)(is_negative ? ZERO_MAGNITUDE - 1 - digit_count : ZERO_MAGNITUDE + digit_count);
    }
    cursor = write_digit_pairs(cursor, str_slice(value, start, value.len), is_negative);
    if (is_negative)
        *cursor++ = NEGATIVE_TERMINATOR;
    out->len = (size_t)(cursor - out->ptr);
}
