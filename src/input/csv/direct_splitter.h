/* direct_splitter.h - the fast splitter for lines in which each pair of quotes encloses a whole
 * cell. record_splitter.h handles all other records, and a property test checks that the two
 * agree.
 *
 * The case of a line with only plain cells is inline, because it runs for every row. */
#ifndef ROWCALL_INPUT_CSV_DIRECT_SPLITTER_H
#define ROWCALL_INPUT_CSV_DIRECT_SPLITTER_H

#include "base/bitset.h"
#include "base/byte_mask.h"
#include "input/record.h"

#define SPLIT_INLINE [[gnu::always_inline]] static inline

struct direct_line {
    const char *end; /* the line's CR or LF */
    size_t count;
    bool quoted; /* the line contains a quote */
};

/* Masks of a block's delimiters, and of its other bytes that are not allowed in a plain cell. */
struct block_masks {
    uint64_t delimiters;
    uint64_t special_bytes;
};

SPLIT_INLINE struct block_masks split_classify_block(const char *block, char delimiter)
{
    uint64_t delimiters = 0;
    uint64_t plain = 0;
#pragma GCC unroll 4
    for (int offset = 0; offset < SCAN_BYTES; offset += SCAN_LANES) {
        scan_lanes c = scan_load_lanes(block + offset);
        /* Adding one wraps DEL to a negative value, like the non-ASCII bytes. */
        scan_lanes high = (scan_lanes)((scan_unsigned)c + 1) > '"' + 1;
        delimiters |= scan_get_mask(c == scan_broadcast_byte(delimiter)) << offset;
        plain |= scan_get_mask(delimiter == ',' ? high : high & (c != ',')) << offset;
    }
    return (struct block_masks){delimiters, ~(plain | delimiters)};
}

/* Returns `masks` without the special bytes of `block` that are a space between two plain bytes. */
SPLIT_INLINE struct block_masks split_allow_inner_spaces(const char *block,
                                                         struct block_masks masks)
{
    uint64_t plain = ~(masks.delimiters | masks.special_bytes);
    uint64_t spaces = scan_find_equal_bytes(block, scan_broadcast_byte(' '));
    return (struct block_masks){masks.delimiters,
                                masks.special_bytes & ~(spaces & plain << 1 & plain >> 1)};
}

/* The state of a line that has been split up to `block`, which contains a special byte. */
struct split_state {
    const char *block;
    struct block_masks masks;
    const char *from; /* the start of the current cell */
    struct cell *next;
    const struct cell *cells_end;
    char delimiter;
};

/* The slow path of split_direct_line. Advances `state->next`, and returns the line's end or null.
 */
const char *split_direct_remainder(struct split_state *state, bool *quoted);

SPLIT_INLINE const char *split_find_special_byte(const char *block, struct block_masks masks)
{
    return masks.special_bytes ? block + bitset_find_first(masks.special_bytes) : nullptr;
}

SPLIT_INLINE bool split_is_inside_line(const char *special_byte)
{
    return special_byte && *special_byte != '\n' && *special_byte != '\r';
}

SPLIT_INLINE bool split_direct_line_by_delimiter(const char *from, char delimiter,
                                                 struct cell *cells, size_t max_count,
                                                 struct direct_line *line)
{
    struct cell *next = cells;
    const struct cell *cells_end = cells + max_count;
    const char *block = from;
    for (;; block += SCAN_BYTES) {
        struct block_masks masks = split_classify_block(block, delimiter);
        const char *special = split_find_special_byte(block, masks);
        if (split_is_inside_line(special)) {
            masks = split_allow_inner_spaces(block, masks);
            special = split_find_special_byte(block, masks);
        }
        if (split_is_inside_line(special)) {
            struct split_state rest = {block, masks, from, next, cells_end, delimiter};
            bool quoted = false;
            const char *end = split_direct_remainder(&rest, &quoted);
            *line = (struct direct_line){end, (size_t)(rest.next - cells), quoted};
            return end;
        }
        uint64_t stops = (masks.delimiters | masks.special_bytes) &
                         (masks.special_bytes ^ (masks.special_bytes - 1));
        for (; stops && next != cells_end; stops &= stops - 1) {
            const char *stop = block + bitset_find_first(stops);
            cell_set(next++, from, stop, CELL_PLAIN);
            from = stop + 1;
        }
        if (special) {
            *line = (struct direct_line){special, (size_t)(next - cells), false};
            return true;
        }
    }
}

/* Splits the line at `start` into at most `max_count` `cells`, which point into the line. The line
 * must be terminated, with SCAN_BYTES readable after its end. Returns false if a pair of quotes
 * does not enclose a whole cell, or if `cells` are not UTF-8. */
SPLIT_INLINE bool split_direct_line(const char *start, char delimiter, struct cell *cells,
                                    size_t max_count, struct direct_line *line)
{
    return delimiter == ','
               ? split_direct_line_by_delimiter(start, ',', cells, max_count, line)
               : split_direct_line_by_delimiter(start, delimiter, cells, max_count, line);
}

#endif
