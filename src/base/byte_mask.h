/* byte_mask.h - tests 16 or 64 bytes at once. Bit N of each mask corresponds to byte N. */
#ifndef ROWCALL_BASE_BYTE_MASK_H
#define ROWCALL_BASE_BYTE_MASK_H

#include <endian.h>

#include "base/bitset.h"
#include "base/mem.h"
#include "base/str.h"

enum {
    SCAN_BYTES = 64,
    SCAN_LANES = 16
};

/* The compiler uses SIMD instructions for operators on this type, where available. */
typedef signed char scan_lanes [[gnu::vector_size(SCAN_LANES)]];
typedef unsigned char scan_unsigned [[gnu::vector_size(SCAN_LANES)]];

static inline scan_lanes scan_load_lanes(const char *bytes)
{
    scan_lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

/* Returns the 8 bytes of `text` from `offset` as a little-endian number, with 0 for each byte past
 * the end. `text` must have at least 8 bytes. */
static inline uint64_t scan_load_word(struct str text, size_t offset)
{
    uint64_t word;
    size_t start = min_size(offset, text.len - sizeof word);
    size_t half_shift = min_size(offset - start, sizeof word) * 4; /* a shift by 64 is undefined */
    memcpy(&word, text.ptr + start, sizeof word);
    return le64toh(word) >> half_shift >> half_shift;
}

/* Like scan_load_word at offset 0, for a `text` of 1 to 7 bytes. */
static inline uint64_t scan_load_short_word(struct str text)
{
    const unsigned char *bytes = (const unsigned char *)text.ptr;
    uint32_t head;
    uint32_t tail;
    if (text.len < sizeof head)
        return bytes[0] | (uint64_t)bytes[text.len / 2] << text.len / 2 * 8 |
               (uint64_t)bytes[text.len - 1] << (text.len - 1) * 8;
    memcpy(&head, bytes, sizeof head);
    memcpy(&tail, bytes + text.len - sizeof tail, sizeof tail);
    return le32toh(head) | (uint64_t)le32toh(tail) << (text.len - sizeof tail) * 8;
}

/* Returns the SCAN_LANES bytes of `text` from `offset`, with 0 for each byte past the end. `offset`
 * is a multiple of SCAN_LANES below `text.len`. Reads no byte outside `text`. */
[[gnu::always_inline]] static inline scan_lanes scan_load_text(struct str text, size_t offset)
{
    typedef uint64_t words [[gnu::vector_size(SCAN_LANES)]];
    if (text.len - offset >= SCAN_LANES)
        return scan_load_lanes(text.ptr + offset);
    if (text.len < sizeof(uint64_t))
        return (scan_lanes)(words){htole64(scan_load_short_word(text))};
    return (scan_lanes)(words){htole64(scan_load_word(text, offset)),
                               htole64(scan_load_word(text, offset + sizeof(uint64_t)))};
}

/* Returns the mask of the lanes of scan_load_text(`text`, `offset`) that are inside `text`. */
static inline uint64_t scan_get_text_lanes(struct str text, size_t offset)
{
    return bitset_make_single_bit(min_size(text.len - offset, SCAN_LANES)) - 1;
}

/* Returns -1 in each of `lanes` that is from the ASCII character `first` to `last`, and 0 in the
 * others. */
static inline scan_lanes scan_match_range(scan_lanes lanes, signed char first, signed char last)
{
    return (scan_lanes)((scan_unsigned)lanes + (unsigned char)(INT8_MAX - last)) >=
           (signed char)(INT8_MAX - last + first);
}

static inline scan_lanes scan_broadcast_byte(char c)
{
    /* Broadcasts a 32-bit value, because compilers may broadcast a byte through memory. */
    typedef uint32_t words [[gnu::vector_size(SCAN_LANES)]];
    return (scan_lanes)((words){} + (unsigned char)c * 0x01010101U);
}

/* Returns a bitmask of the most significant bit of each byte in `lanes`. */
#if defined(__SSE2__) && !defined(SCAN_PORTABLE)
#include <emmintrin.h>

static inline uint64_t scan_get_mask(scan_lanes lanes)
{
    return (uint32_t)_mm_movemask_epi8((__m128i)lanes);
}

/* Returns the sum of `lanes`, each of which must be from 0 to 15. */
static inline uint32_t scan_sum_lanes(scan_lanes lanes)
{
    __m128i halves = _mm_sad_epu8((__m128i)lanes, _mm_setzero_si128());
    return (uint32_t)(_mm_cvtsi128_si32(halves) + _mm_extract_epi16(halves, 4));
}
#else
static inline uint64_t scan_get_mask(scan_lanes lanes)
{
    uint64_t halves[2];
    memcpy(halves, &lanes, sizeof halves);
    uint64_t bits = 0;
    for (int i = 0; i < 2; i++) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        halves[i] = __builtin_bswap64(halves[i]);
#endif
        /* The multiplication gathers the eight top bits in the highest byte. */
        bits |= (halves[i] & 0x8080808080808080U) * 0x0002040810204081U >> 56 << 8 * i;
    }
    return bits;
}

static inline uint32_t scan_sum_lanes(scan_lanes lanes)
{
    uint64_t halves[2];
    memcpy(halves, &lanes, sizeof halves);
    return (uint32_t)((halves[0] + halves[1]) * 0x0101010101010101U >> 56);
}
#endif

/* Returns the mask of the SCAN_BYTES bytes at `bytes` that equal `c`. */
static inline uint64_t scan_find_equal_bytes(const char *bytes, scan_lanes c)
{
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int offset = 0; offset < SCAN_BYTES; offset += SCAN_LANES)
        bits |= scan_get_mask(scan_load_lanes(bytes + offset) == c) << offset;
    return bits;
}

#endif
