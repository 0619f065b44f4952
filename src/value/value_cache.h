/* value_cache.h - a fixed-size, set-associative cache of the results for short cells. */
#ifndef ROWCALL_VALUE_VALUE_CACHE_H
#define ROWCALL_VALUE_VALUE_CACHE_H

#include "value/value.h"

enum {
    VALUE_CACHE_KEY_MAX = 24,
    VALUE_CACHE_SET_BITS = 9,
    VALUE_CACHE_WAYS = 2
};

/* A lossless encoding of a short text: equal `words` and `len` imply equal text. */
struct value_cache_key {
    uint64_t words[3];
    uint64_t len;
};

struct value_cache_entry {
    struct value_cache_key key;
    struct str text;
    const struct decimal *factor;
    unsigned flags;
    enum reason reason : 8;
    uint8_t trimmed_offset; /* the value's `trimmed` text, as a range of the cell */
    uint8_t trimmed_length;
};

/* Zero-initialize before use. */
struct value_cache {
    struct value_cache_entry sets[1 << VALUE_CACHE_SET_BITS][VALUE_CACHE_WAYS];
};

/* Returns the cache key for `text`, which must have 1 to VALUE_CACHE_KEY_MAX bytes. */
static inline struct value_cache_key value_cache_make_key(struct str text)
{
    struct value_cache_key key = {.len = text.len};
    const unsigned char *bytes = (const unsigned char *)text.ptr;
    if (text.len >= sizeof(uint64_t)) {
        size_t last = text.len - sizeof(uint64_t);
        memcpy(&key.words[0], bytes, sizeof(uint64_t));
        memcpy(&key.words[1], bytes + last / 2, sizeof(uint64_t));
        memcpy(&key.words[2], bytes + last, sizeof(uint64_t));
    } else if (text.len >= sizeof(uint32_t)) {
        uint32_t head;
        uint32_t tail;
        memcpy(&head, bytes, sizeof head);
        memcpy(&tail, bytes + text.len - sizeof tail, sizeof tail);
        key.words[0] = (uint64_t)head << 32 | tail;
    } else {
        key.words[0] =
            (uint64_t)bytes[0] << 16 | (uint64_t)bytes[text.len / 2] << 8 | bytes[text.len - 1];
    }
    return key;
}

static inline bool value_cache_are_keys_equal(const struct value_cache_key *a,
                                              struct value_cache_key b)
{
    return !((a->words[0] ^ b.words[0]) | (a->words[1] ^ b.words[1]) | (a->words[2] ^ b.words[2]) |
             (a->len ^ b.len));
}

/* Returns a hash of `key` and `salt` that has `bits` bits. */
static inline size_t value_cache_hash_key(struct value_cache_key key, uint64_t salt, int bits)
{
    uint64_t mixed = key.words[0] + key.words[1] * 3 + key.words[2] * 5 + key.len + salt;
    return mixed * 0x9E3779B97F4A7C15U >> (64 - bits);
}

static inline struct value_cache_entry *value_cache_get_set(struct value_cache *cache,
                                                            struct value_cache_key key)
{
    return cache->sets[value_cache_hash_key(key, 0, VALUE_CACHE_SET_BITS)];
}

static inline const struct value_cache_entry *value_cache_find_entry(struct value_cache *cache,
                                                                     struct value_cache_key key)
{
    const struct value_cache_entry *entry = value_cache_get_set(cache, key);
    for (const struct value_cache_entry *end = entry + VALUE_CACHE_WAYS; entry < end; entry++)
        if (value_cache_are_keys_equal(&entry->key, key))
            return entry;
    return nullptr;
}

/* Adds `entry` to `cache`, evicting the oldest entry in the same set. */
static inline void value_cache_add_entry(struct value_cache *cache,
                                         const struct value_cache_entry *entry)
{
    struct value_cache_entry *set = value_cache_get_set(cache, entry->key);
    memmove(set + 1, set, (VALUE_CACHE_WAYS - 1) * sizeof *set);
    set[0] = *entry;
}

#endif
