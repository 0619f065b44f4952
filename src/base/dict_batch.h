/* dict_batch.h - adds a batch of keys to a dict, with prefetching to overlap the cache misses. */
#ifndef ROWCALL_BASE_DICT_BATCH_H
#define ROWCALL_BASE_DICT_BATCH_H

#include "base/dict.h"

enum {
    DICT_BATCH_MAX = 64
};

/* Sets `indexes[i]` to the result of dict_add_key for `keys[i]`. `count` is at most
 * DICT_BATCH_MAX. */
void dict_add_batch(struct dict *dict, const struct str *keys, size_t count, size_t *indexes);

#endif
