#include "dedupe/published_blocks.h"

#include <stdlib.h>

void published_blocks_add_to_scan(const struct published_blocks *cache, struct block_scan *scan)
{
    LIST_EACH(cached, cache->blocks) {
        struct block block = cached->block;
        block.number = scan->blocks.count;
        *LIST_ADD(scan->blocks) = block;
        scan->partitioned_file_count = block.file + 1;
        scan->bases[block.file + 1] = block.base + block.end.line - 1;
    }
}

void published_blocks_free(struct published_blocks *cache)
{
    LIST_EACH(cached, cache->blocks)
        free(cached->key_hashes.items);
    free(cache->blocks.items);
    *cache = (struct published_blocks){};
}
