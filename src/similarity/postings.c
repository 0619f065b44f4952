#include "similarity/postings.h"

#include <stdlib.h>

enum {
    BUCKETS_MIN = 1 << 14,
    BUCKETS_MAX = 1 << 22,
    TAG_SHIFT = 24,
};

static uint32_t fold_key(uint64_t key)
{
    return (uint32_t)(key >> 32 ^ key >> 48);
}

void postings_add_key(struct postings *postings, uint64_t key)
{
    if (postings->keys.count == UINT32_MAX)
        mem_handle_exhaustion();
    *LIST_ADD(postings->keys) = fold_key(key);
}

void postings_end_item(struct postings *postings)
{
    *LIST_ADD(postings->ends) = postings->keys.count;
}

void postings_build_index(struct postings *postings)
{
    size_t bucket_count = BUCKETS_MIN;
    while (bucket_count < BUCKETS_MAX && bucket_count < postings->keys.count / 2)
        bucket_count *= 2;
    uint32_t mask = postings->mask = (uint32_t)bucket_count - 1;
    uint32_t *starts = postings->starts = mem_calloc(bucket_count + 1, sizeof *starts);
    postings->items = mem_calloc(postings->keys.count, sizeof *postings->items);
    postings->tags = mem_calloc(postings->keys.count, sizeof *postings->tags);
    for (size_t i = 0; i < postings->keys.count; i++)
        starts[postings->keys.items[i] & mask]++;
    for (size_t i = 1; i <= bucket_count; i++)
        starts[i] += starts[i - 1];
    /* `starts` now holds the end offset of each bucket. Filling in reverse decrements each entry to
     * the start offset. */
    size_t key_index = postings->keys.count;
    for (size_t item = postings->ends.count; item--;) {
        while (key_index > (item ? postings->ends.items[item - 1] : 0)) {
            uint32_t key = postings->keys.items[--key_index];
            uint32_t position = --starts[key & mask];
            postings->items[position] = (uint32_t)item;
            postings->tags[position] = (uint8_t)(key >> TAG_SHIFT);
        }
    }
    free(postings->keys.items);
    free(postings->ends.items);
    postings->keys.items = nullptr;
    postings->ends.items = nullptr;
}

struct posting_list postings_find_list(const struct postings *postings, uint64_t key)
{
    const uint32_t *start = &postings->starts[fold_key(key) & postings->mask];
    return (struct posting_list){postings->items + start[0], postings->tags + start[0],
                                 (uint8_t)(fold_key(key) >> TAG_SHIFT), start[1] - start[0]};
}

void postings_prefetch_lists(const struct postings *postings, const uint64_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct posting_list list = postings_find_list(postings, keys[i]);
        __builtin_prefetch(list.tags);
        __builtin_prefetch(list.items);
    }
}

void postings_free(struct postings *postings)
{
    free(postings->keys.items);
    free(postings->ends.items);
    free(postings->starts);
    free(postings->items);
    free(postings->tags);
}
