/* range_sort.h - a stable sort of row numbers by 64-bit keys. Private to src/query/rows. */
#ifndef ROWCALL_QUERY_ROWS_RANGE_SORT_H
#define ROWCALL_QUERY_ROWS_RANGE_SORT_H

#include <stdint.h>

#include "base/progress.h"

enum {
    CACHED_SORT_MAX = 1 << 17 /* the largest range for sort_by_key, which needs 20 bytes per row */
};

constexpr uint64_t EMPTY_KEY = UINT64_MAX;

/* A range of row numbers, with scratch space of the same size. */
struct sort_range {
    const uint64_t *keys;
    uint32_t *rows;
    uint32_t *scratch;
    size_t count;
};

static inline struct sort_range slice_range(struct sort_range range, size_t start, size_t end)
{
    return (struct sort_range){range.keys, range.rows + start, range.scratch + start, end - start};
}

/* Sorts `range`. If `progress` is not null, a large range is sorted in parallel. */
bool sort_range(struct sort_range range, const struct progress *progress, struct error *error);

#endif
