#include "input/csv/direct_splitter.h"

#include <stdckdint.h>

#include "base/unicode.h"

/* The state carried from one block to the next. */
struct block_carry {
    uint64_t in_quotes;           /* all ones if the block ended between quotes */
    uint64_t after_closing_quote; /* 1 if the block ended in a closing quote */
    uint64_t after_delimiter;     /* 1 if the block ended in a delimiter */
    uint64_t has_special_byte;    /* 1 if the current cell contains a special byte */
    struct str non_ascii_span;    /* from the first non-ASCII byte to the last */
};

/* Appends the cells that end at the bits of `stops` to `state->next`, without branching on cell
 * contents. */
static inline void append_block_cells(struct split_state *state, uint64_t stops, uint64_t special,
                                      struct block_carry *carry)
{
    const char *block = state->block;
    const char *from = state->from;
    const struct cell *cells_end = state->cells_end;
    struct cell *next = state->next;
    /* The addition propagates a carry from each special byte to the end of its cell, and sets that
     * bit in `ended`. */
    uint64_t ended;
    bool has_carry = ckd_add(&ended, ~stops, special);
    has_carry |= ckd_add(&ended, ended, carry->has_special_byte);
    for (; stops && next != cells_end; stops &= stops - 1) {
        const char *stop = block + bitset_find_first(stops);
        uint32_t quoted = *from == '"';
        uint32_t plain = !(ended >> bitset_find_first(stops) & 1);
        cell_set(next++, from + quoted, stop - quoted, quoted * CELL_QUOTED + plain * CELL_PLAIN);
        from = stop + 1;
    }
    carry->has_special_byte = has_carry;
    state->from = from;
    state->next = next;
}

static inline void extend_non_ascii_span(const char *block, uint64_t non_ascii, struct str *span)
{
    if (!non_ascii)
        return;
    if (!span->len)
        span->ptr = block + bitset_find_first(non_ascii);
    span->len = (size_t)(block + bitset_find_last(non_ascii) + 1 - span->ptr);
}

/* Splits `state->block` into cells. Sets `*end` to the bitmask of the line ending in the block, or
 * 0. Returns false if a pair of quotes does not enclose a whole single-line cell. */
static inline bool split_block(struct split_state *state, struct block_carry *carry, uint64_t *end,
                               bool *quoted)
{
    const char *block = state->block;
    uint64_t ends = 0;
    uint64_t non_ascii = 0;
#pragma GCC unroll 4
    for (int offset = 0; offset < SCAN_BYTES; offset += SCAN_LANES) {
        scan_lanes c = scan_load_lanes(block + offset);
        ends |= scan_get_mask((c == '\n') | (c == '\r')) << offset;
        non_ascii |= scan_get_mask(c) << offset;
    }
    uint64_t line_mask = ends ^ (ends - 1);
    uint64_t quotes = scan_find_equal_bytes(block, scan_broadcast_byte('"')) & line_mask;
    uint64_t inside = bitset_prefix_xor(quotes) ^ carry->in_quotes;
    uint64_t closing = quotes & ~inside;
    uint64_t stops = (state->masks.delimiters | ends) & line_mask & ~inside;
    *end = ends & line_mask;
    if ((quotes & inside & ~(stops << 1 | carry->after_delimiter)) |
        ((closing << 1 | carry->after_closing_quote) & ~stops) | (*end & inside))
        return false;
    if (state->next != state->cells_end) {
        extend_non_ascii_span(block, non_ascii & line_mask, &carry->non_ascii_span);
        append_block_cells(
            state, stops,
            (state->masks.special_bytes | state->masks.delimiters) & ~(stops | quotes), carry);
    }
    *quoted |= quotes != 0;
    carry->in_quotes = 0 - (inside >> 63);
    carry->after_closing_quote = closing >> 63;
    carry->after_delimiter = stops >> 63;
    return true;
}

const char *split_direct_remainder(struct split_state *state, bool *quoted)
{
    const char *block = state->block;
    struct block_carry carry = {.after_delimiter =
                                    block == state->from || block[-1] == state->delimiter};
    uint64_t end = 0;
    while (split_block(state, &carry, &end, quoted)) {
        if (end) {
            const char *stop = state->block + bitset_find_first(end);
            struct str non_ascii = carry.non_ascii_span;
            if (non_ascii.len && non_ascii.ptr + non_ascii.len > state->from)
                non_ascii.len =
                    non_ascii.ptr < state->from ? (size_t)(state->from - non_ascii.ptr) : 0;
            return !non_ascii.len || unicode_is_valid(non_ascii) ? stop : nullptr;
        }
        state->block += SCAN_BYTES;
        state->masks = split_allow_inner_spaces(
            state->block, split_classify_block(state->block, state->delimiter));
    }
    return nullptr;
}
