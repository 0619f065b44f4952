/* published_blocks.h - the blocks of other deliveries' clean.csv files, with their key hashes.
 *
 * Passes over a few rows share this cache, so that each reads only the blocks that may have the key
 * of one of its rows. They must run on one thread, with the same sources and dedupe key. */
#ifndef ROWCALL_DEDUPE_PUBLISHED_BLOCKS_H
#define ROWCALL_DEDUPE_PUBLISHED_BLOCKS_H

#include "engine/block_scan.h"

struct published_block {
    struct block block;
    size_t row_count;
    LIST(uint64_t) key_hashes;
};

/* Zero-initialize before use. The first pass fills the cache. */
struct published_blocks {
    LIST(struct published_block) blocks; /* in input order */
    bool is_complete;
};

/* Appends the blocks of the complete `cache` to `scan`, whose inputs are partitioned. */
void published_blocks_add_to_scan(const struct published_blocks *cache, struct block_scan *scan);
/* Frees the members of `cache`, and leaves it empty. */
void published_blocks_free(struct published_blocks *cache);

#endif
