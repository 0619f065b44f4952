#include "base/dict.h"

#include <stdlib.h>

#include "base/dict_batch.h"

/* A slot holds the key's hash in its upper 32 bits and its index plus 1 in the lower. An empty
 * slot is 0. */
enum {
    TAG_SHIFT = 32,
    INITIAL_SLOT_COUNT = 16,
    PREFETCHED_KEYS_MIN = 2048, /* a dict with fewer keys is CPU-cached */
};

static uint64_t *find_slot(const struct dict *dict, struct str key, uint32_t tag)
{
    for (size_t index = tag & dict->mask;; index = (index + 1) & dict->mask) {
        uint64_t slot = dict->slots[index];
        if (!slot ||
            (slot >> TAG_SHIFT == tag && str_equal(dict->keys.items[(uint32_t)slot - 1], key)))
            return &dict->slots[index];
    }
}

static void grow_slots(struct dict *dict)
{
    size_t old_size = dict->slots ? dict->mask + 1 : 0;
    size_t size = old_size ? old_size * 2 : INITIAL_SLOT_COUNT;
    if (size > UINT32_MAX)
        mem_handle_exhaustion();
    uint64_t *slots = mem_calloc(size, sizeof *slots);
    mem_advise_huge_pages(slots, size * sizeof *slots);
    dict->mask = size - 1;
    for (size_t i = 0; i < old_size; i++) {
        if (!dict->slots[i])
            continue;
        size_t index = dict->slots[i] >> TAG_SHIFT & dict->mask;
        while (slots[index])
            index = (index + 1) & dict->mask;
        slots[index] = dict->slots[i];
    }
    free(dict->slots);
    dict->slots = slots;
}

size_t dict_add_hashed_key(struct dict *dict, struct str key, uint32_t hash)
{
    if (!dict->slots || dict->keys.count * 3 >= dict->mask * 2)
        grow_slots(dict);
    uint64_t *slot = find_slot(dict, key, hash);
    if (!*slot) {
        *LIST_ADD(dict->keys) = arena_copy_str(&dict->arena, key);
        *slot = (uint64_t)hash << TAG_SHIFT | dict->keys.count;
    }
    return (uint32_t)*slot - 1;
}

size_t dict_add_key(struct dict *dict, struct str key)
{
    return dict_add_hashed_key(dict, key, (uint32_t)str_hash(key));
}

/* A lookup reads a slot, an entry of `dict->keys` and the key's bytes. Each of the first three
 * loops prefetches one of these. */
void dict_add_batch(struct dict *dict, const struct str *keys, size_t count, size_t *indexes)
{
    uint32_t hashes[DICT_BATCH_MAX];
    const struct str *candidates[DICT_BATCH_MAX];
    size_t candidate_count = 0;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)str_hash(keys[i]);
        dict_prefetch_slot(dict, hashes[i]);
    }
    for (size_t i = 0; dict->keys.count >= PREFETCHED_KEYS_MIN && i < count; i++) {
        size_t index = hashes[i] & dict->mask;
        while (dict->slots[index] && dict->slots[index] >> TAG_SHIFT != hashes[i])
            index = (index + 1) & dict->mask;
        if (dict->slots[index]) {
            candidates[candidate_count] = &dict->keys.items[(uint32_t)dict->slots[index] - 1];
            __builtin_prefetch(candidates[candidate_count++]);
        }
    }
    for (size_t i = 0; i < candidate_count; i++) {
        __builtin_prefetch(candidates[i]->ptr);
        __builtin_prefetch(candidates[i]->ptr + candidates[i]->len);
    }
    for (size_t i = 0; i < count; i++)
        indexes[i] = dict_add_hashed_key(dict, keys[i], hashes[i]);
}

size_t dict_find_key(const struct dict *dict, struct str key)
{
    uint64_t slot = dict->keys.count ? *find_slot(dict, key, (uint32_t)str_hash(key)) : 0;
    return slot ? (uint32_t)slot - 1 : DICT_ABSENT;
}

void dict_clear(struct dict *dict)
{
    if (dict->keys.count)
        memset(dict->slots, 0, (dict->mask + 1) * sizeof *dict->slots);
    dict->keys.count = 0;
    arena_reset(&dict->arena);
}

void dict_free(struct dict *dict)
{
    free(dict->keys.items);
    free(dict->slots);
    arena_free(&dict->arena);
    *dict = (struct dict){};
}
