/* digits.h - formats unsigned integers in decimal, faster than printf. */
#ifndef ROWCALL_BASE_DIGITS_H
#define ROWCALL_BASE_DIGITS_H

#include "base/bitset.h"
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DIGITS_MAX = 20
};

/* 10^0 to 10^19. */
extern const uint64_t digits_powers_of_ten[DIGITS_MAX];

/* The concatenated strings "00" to "99". */
extern const char digits_pairs[201];

/* Writes the last `width` digits of `number` to `out`, padded with leading zeros. */
static inline void digits_write_padded(char *out, uint64_t number, size_t width)
{
    for (; width >= 2; number /= 100) {
        width -= 2;
        memcpy(out + width, digits_pairs + number % 100 * 2, 2);
    }
    if (width)
        out[0] = (char)('0' + number % 10);
}

/* Returns the eight decimal digits of `number`, which is below 10^8, one per byte. The most
 * significant digit is in the lowest byte. */
static inline uint64_t digits_unpack(uint64_t number)
{
    uint64_t quads = number / 10000 | number % 10000 << 32;
    uint64_t high = quads * 10486 >> 20 & 0x0000007F0000007FU; /* each half divided by 100 */
    uint64_t pairs = high | (quads - high * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000FU;
    return tens | (pairs - tens * 10) << 8;
}

/* Writes `number` to `out` without a NUL, and returns the digit count. May overwrite up to
 * DIGITS_MAX bytes of `out`. */
static inline size_t digits_write(char *out, uint64_t number)
{
    /* Most numbers are below 10^8 and their lengths are unpredictable, so this path is
     * branchless. */
    if (number < 100000000 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        uint64_t digits = digits_unpack(number);
        size_t leading_zeros = bitset_find_first(digits | (uint64_t)1 << 56) / 8;
        digits = (digits | 0x3030303030303030U) >> leading_zeros * 8;
        memcpy(out, &digits, sizeof digits);
        return sizeof digits - leading_zeros;
    }
    /* 1233 / 4096 approximates log10(2), so the bit length gives the digit count to within one. */
    size_t width = (bitset_find_last(number | 1) + 1) * 1233 >> 12;
    width += (number | 1) >= digits_powers_of_ten[width];
    digits_write_padded(out, number, width);
    return width;
}

#endif
