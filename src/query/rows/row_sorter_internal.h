/* row_sorter_internal.h - the state that row_sorter.c and row_sorter_keys.c share.
 *
 * Each row has a 64-bit key: CHUNK_BITS bits of its encoded sort key and their count. Rows that tie
 * and have more bits are sorted by their next chunk, after another scan. The ties that
 * remain after a few scans are sorted externally by their whole keys. A text column with few
 * distinct values needs only one scan, because its keys are ranks in a dictionary. */
#ifndef ROWCALL_QUERY_ROWS_ROW_SORTER_INTERNAL_H
#define ROWCALL_QUERY_ROWS_ROW_SORTER_INTERNAL_H

#include <stdatomic.h>

#include "query/rows/range_sort.h"
#include "query/rows/row_sorter.h"

enum {
    CHUNK_BITS = 56,
    HAS_MORE_CHUNKS = CHUNK_BITS + 1, /* the low byte of a key that is not the last chunk */
};

struct pending_key {
    uint32_t row;
    uint32_t offset; /* in the `bytes` of its slot */
    uint32_t length;
};

struct sorter_slot {
    struct buf bytes;
    LIST(struct pending_key) keys;
    bool has_more_chunks;
};

struct byte_code {
    uint16_t bits;
    uint16_t bit_count;
};

struct row_sorter {
    const struct query_table *table;
    struct query_order order;
    enum value_type type;
    uint64_t *keys;      /* indexed by row number */
    size_t chunk_offset; /* in bits */
    struct byte_code codes[UINT8_MAX + 1];
    struct sorter_slot *slots[PIPELINE_SLOTS_MAX];

    /* While `uses_dictionary` is true, a key is an index in `dictionary` plus 1, or EMPTY_KEY. */
    atomic_bool uses_dictionary;
    struct dict dictionary;
    size_t dictionary_bytes;
    uint32_t end_row; /* one more than the last row with a dictionary key */
    bool has_more_chunks;
};

static inline uint64_t apply_sort_direction(const struct row_sorter *sorter, uint64_t key)
{
    return sorter->order.is_descending ? ~key : key;
}

static inline bool has_more_chunks(const struct row_sorter *sorter, uint64_t key)
{
    return (uint8_t)apply_sort_direction(sorter, key) == HAS_MORE_CHUNKS;
}

/* Appends the sort key of `row` to `out`, and returns the key, which is empty if `row` has no
 * value. */
struct str row_sorter_append_sort_key(const struct row_sorter *sorter, const struct query_row *row,
                                      struct buf *out);
/* Replaces each dictionary key of `sorter` with the rank of its text. */
void row_sorter_switch_to_rank_keys(struct row_sorter *sorter);

#endif
