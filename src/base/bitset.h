/* bitset.h - a set of the integers 0 to 63, stored in a uint64_t. */
#ifndef ROWCALL_BASE_BITSET_H
#define ROWCALL_BASE_BITSET_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t bitset_make_single_bit(size_t index)
{
    return (uint64_t)1 << index;
}

/* Returns the set of all integers below `end`, which may be 64. */
static inline uint64_t bitset_make_mask(size_t end)
{
    return end < 64 ? bitset_make_single_bit(end) - 1 : UINT64_MAX;
}

/* bitset_find_first and bitset_find_last return the index of the lowest and highest set bit. `bits`
 * must not be 0. Builtins are used because <stdbit.h> requires glibc 2.39. */
static inline size_t bitset_find_first(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

static inline size_t bitset_find_last(uint64_t bits)
{
    return 63 - (unsigned)__builtin_clzll(bits);
}

/* Returns the first index in [`index`, `end`) whose bit is set in the array `words`, or `end`. */
static inline size_t bitset_find_next(const uint64_t *words, size_t index, size_t end)
{
    for (; index < end; index += 64 - index % 64) {
        uint64_t bits = words[index / 64] >> index % 64;
        if (bits)
            return bitset_find_first(bits) < end - index ? index + bitset_find_first(bits) : end;
    }
    return end;
}

/* Returns `bits` with each bit replaced by the XOR of itself and all lower bits. */
static inline uint64_t bitset_prefix_xor(uint64_t bits)
{
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* Returns the number of set bits in `bits`. Avoids __builtin_popcountll, which compiles to a
 * function call without a target CPU option. */
static inline uint32_t bitset_popcount(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555U;
    bits = (bits & 0x3333333333333333U) + (bits >> 2 & 0x3333333333333333U);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56);
}

/* Loops over the members of `bits` in ascending order, declaring `number` as the loop variable. */
#define BITS_EACH(number, bits)                                             \
    for (uint64_t number##_rest = (bits), number;                           \
         number##_rest && ((number) = bitset_find_first(number##_rest), 1); \
         number##_rest &= number##_rest - 1)

#endif
