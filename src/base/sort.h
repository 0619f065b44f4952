/* sort.h - a stable radix sort by integer keys. */
#ifndef ROWCALL_BASE_SORT_H
#define ROWCALL_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Sorts the `count` indexes in `items` by ascending `key`. The sort is stable: for a multi-key
 * sort, call once per key, least significant key first. */
void sort_by_key(uint32_t *items, size_t count, uint64_t (*key)(const void *context, uint32_t item),
                 const void *context);
/* Like sort_by_key, and returns the sorted keys, which the caller frees. */
uint64_t *sort_and_get_keys(uint32_t *items, size_t count,
                            uint64_t (*key)(const void *context, uint32_t item),
                            const void *context);

/* Returns an array of the indexes 0 to `count` - 1. The caller frees the array. */
uint32_t *sort_new_index_array(size_t count);

#endif
