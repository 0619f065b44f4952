#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

#include "base/mem.h"

enum {
    DIGIT_BITS = 8,
    RADIX = 1 << DIGIT_BITS
};

struct radix_buffer {
    uint64_t *keys;
    uint32_t *items;
};

static void run_radix_pass(struct radix_buffer source, struct radix_buffer target, size_t count,
                           unsigned shift)
{
    size_t starts[RADIX] = {};
    for (size_t i = 0; i < count; i++)
        starts[(source.keys[i] >> shift) % RADIX]++;
    for (size_t digit = 0, offset = 0; digit < RADIX; digit++) {
        size_t bucket_size = starts[digit];
        starts[digit] = offset;
        offset += bucket_size;
    }
    for (size_t i = 0; i < count; i++) {
        size_t index = starts[(source.keys[i] >> shift) % RADIX]++;
        target.keys[index] = source.keys[i];
        target.items[index] = source.items[i];
    }
}

uint64_t *sort_and_get_keys(uint32_t *items, size_t count,
                            uint64_t (*key)(const void *context, uint32_t item),
                            const void *context)
{
    uint64_t *keys = mem_calloc(count, 2 * sizeof *keys);
    uint32_t *scratch_items = mem_calloc(count, sizeof *scratch_items);
    struct radix_buffer source = {keys, items};
    struct radix_buffer target = {keys + count, scratch_items};
    uint64_t varying_bits = 0;
    for (size_t i = 0; i < count; i++) {
        keys[i] = key(context, items[i]);
        varying_bits |= keys[i] ^ keys[0];
    }
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying_bits >> shift) % RADIX == 0)
            continue;
        run_radix_pass(source, target, count, shift);
        struct radix_buffer sorted = target;
        target = source;
        source = sorted;
    }
    if (source.items != items) {
        memcpy(items, scratch_items, count * sizeof *items);
        memcpy(keys, source.keys, count * sizeof *keys);
    }
    free(scratch_items);
    return keys;
}

void sort_by_key(uint32_t *items, size_t count, uint64_t (*key)(const void *context, uint32_t item),
                 const void *context)
{
    free(sort_and_get_keys(items, count, key, context));
}

uint32_t *sort_new_index_array(size_t count)
{
    uint32_t *items = mem_calloc(count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (uint32_t)i;
    return items;
}
