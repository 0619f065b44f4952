/* hash_prefilter.h - uses key hashes to find the rows that may share a key with another row.
 *
 * It has no false negatives. A hash collision causes a false positive, which the duplicate
 * resolver removes by comparing the full keys. */
#ifndef ROWCALL_DEDUPE_HASH_PREFILTER_H
#define ROWCALL_DEDUPE_HASH_PREFILTER_H

#include "dedupe/published_rows.h"
#include "engine/row/cleaner.h"

struct duplicate_candidates {
    uint64_t *bitmap; /* one bit per global line */
    /* Indexed by block: the number of preceding rows in the same published file. */
    uint64_t *ordinals;
};

struct hash_prefilter;

/* The key under which the prefilter hashes every row without a key. */
#define PREFILTER_EMPTY_KEY STR("")

/* Supplies the keys of other deliveries that are missing from clean.csv. `add_keys` runs once,
 * after the inputs have been hashed, and calls hash_prefilter_add_key. */
struct prefilter_key_provider {
    bool (*add_keys)(void *context, struct hash_prefilter *prefilter, struct error *error);
    void *context;
};

/* Adds `key` to `prefilter`, so that input rows with `key` become candidates. Sets `*may_match` to
 * false if the Bloom filter excludes `key`. */
bool hash_prefilter_add_key(struct hash_prefilter *prefilter, struct str key, bool *may_match,
                            struct error *error);

/* Fills `candidates`, which the caller frees after success and after failure. `cleaners` has one
 * cleaner per thread of `scan`. */
bool hash_prefilter_find_candidates(const struct published_rows *published, struct block_scan *scan,
                                    struct cleaner **cleaners,
                                    struct prefilter_key_provider provider,
                                    struct duplicate_candidates *candidates, struct error *error);
void duplicate_candidates_free(struct duplicate_candidates *candidates);

#endif
