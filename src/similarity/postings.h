/* postings.h - an inverted index from hash keys to items. Colliding keys share a posting list. */
#ifndef ROWCALL_SIMILARITY_POSTINGS_H
#define ROWCALL_SIMILARITY_POSTINGS_H

#include <stdint.h>

#include "base/mem.h"

/* A zeroed index is empty. For each item, add its keys and call postings_end_item. Call
 * postings_build_index before any lookup. */
struct postings {
    LIST(uint32_t) keys;
    LIST(size_t) ends; /* end offset in `keys`, by item */
    uint32_t *starts;  /* start offset in `items`, by bucket */
    uint32_t *items;
    uint8_t *tags; /* parallel to `items`: 8 more bits of each key */
    uint32_t mask;
};

/* Items in ascending order. An item whose entry in `tags` is not `tag` belongs to a colliding
 * key. */
struct posting_list {
    const uint32_t *items;
    const uint8_t *tags;
    uint8_t tag;
    size_t count;
};

void postings_add_key(struct postings *postings, uint64_t key);
void postings_end_item(struct postings *postings);
void postings_build_index(struct postings *postings);
struct posting_list postings_find_list(const struct postings *postings, uint64_t key);
/* Prefetches the lists of the `count` `keys`, so that their cache misses overlap. */
void postings_prefetch_lists(const struct postings *postings, const uint64_t *keys, size_t count);
void postings_free(struct postings *postings);

#endif
