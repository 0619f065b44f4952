/* dict.h - a string interner: assigns each distinct key an index, from 0 in insertion order.
 *
 * Callers store per-key data in arrays with the same index. A zeroed dict is empty. Concurrent
 * reads are safe while no thread adds keys. */
#ifndef ROWCALL_BASE_DICT_H
#define ROWCALL_BASE_DICT_H

#include "base/arena.h"

constexpr size_t DICT_ABSENT = SIZE_MAX;

struct dict {
    LIST(struct str) keys; /* by index; each is a NUL-terminated copy that never moves */
    uint64_t *slots;
    size_t mask;
    struct arena arena;
};

/* Returns the index of `key`. A new key is copied, and its index equals the previous key count. */
size_t dict_add_key(struct dict *dict, struct str key);
/* Like dict_add_key, with a caller-supplied `hash`. Must not be combined with dict_add_key or
 * dict_find_key on the same `dict`. For bulk insertion, call dict_prefetch_slot a few keys
 * ahead. */
size_t dict_add_hashed_key(struct dict *dict, struct str key, uint32_t hash);

static inline void dict_prefetch_slot(const struct dict *dict, uint32_t hash)
{
    if (dict->slots)
        __builtin_prefetch(&dict->slots[hash & dict->mask]);
}

/* Returns the index of `key`, or DICT_ABSENT. */
size_t dict_find_key(const struct dict *dict, struct str key);
/* Removes every key from `dict`, but keeps the allocated memory. */
void dict_clear(struct dict *dict);
void dict_free(struct dict *dict);

#endif
