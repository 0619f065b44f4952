#include "query/rows/range_sort.h"

#include <string.h>

#include "base/bitset.h"
#include "base/pipeline.h"
#include "base/sort.h"

enum {
    INSERTION_SORT_MAX = 32,
    BUCKET_BITS = 11,
    BUCKET_COUNT = 1 << BUCKET_BITS,
};

struct partitioned_range {
    struct sort_range range;
    const struct progress *progress;
    uint32_t starts[BUCKET_COUNT + 2]; /* the last bucket has the empty keys */
};

static uint64_t get_row_key(const void *keys, uint32_t row)
{
    return ((const uint64_t *)keys)[row];
}

static void sort_by_insertion(struct sort_range range)
{
    /* The keys are loaded first, so that their cache misses overlap. */
    uint64_t keys[INSERTION_SORT_MAX];
    for (size_t i = 0; i < range.count; i++)
        keys[i] = range.keys[range.rows[i]];
    for (size_t i = 1; i < range.count; i++) {
        uint32_t row = range.rows[i];
        uint64_t key = keys[i];
        size_t position = i;
        for (; position && keys[position - 1] > key; position--) {
            keys[position] = keys[position - 1];
            range.rows[position] = range.rows[position - 1];
        }
        keys[position] = key;
        range.rows[position] = row;
    }
}

/* Distributes `partition->range` to buckets by the most significant bits in which the keys differ.
 * Returns false if the range is then sorted. */
static bool partition_range(struct partitioned_range *partition)
{
    const struct sort_range range = partition->range;
    uint64_t min = EMPTY_KEY;
    uint64_t max = 0;
    for (size_t i = 0; i < range.count; i++) {
        uint64_t key = range.keys[range.rows[i]];
        min = key < min ? key : min;
        max = key > max && key != EMPTY_KEY ? key : max;
    }
    size_t bit_count = max > min ? bitset_find_last(max - min) + 1 : 0;
    size_t shift = bit_count > BUCKET_BITS ? bit_count - BUCKET_BITS : 0;
    uint32_t ends[BUCKET_COUNT + 1];
    for (size_t i = 0; i < range.count; i++) {
        uint64_t key = range.keys[range.rows[i]];
        partition->starts[1 + (key == EMPTY_KEY ? BUCKET_COUNT : (key - min) >> shift)]++;
    }
    for (size_t i = 0; i <= BUCKET_COUNT; i++) {
        ends[i] = partition->starts[i];
        partition->starts[i + 1] += ends[i];
    }
    for (size_t i = 0; i < range.count; i++) {
        uint64_t key = range.keys[range.rows[i]];
        range.scratch[ends[key == EMPTY_KEY ? BUCKET_COUNT : (key - min) >> shift]++] =
            range.rows[i];
    }
    memcpy(range.rows, range.scratch, range.count * sizeof *range.rows);
    return shift;
}

static bool is_range_sorted(struct sort_range range)
{
    for (size_t i = 1; i < range.count; i++)
        if (range.keys[range.rows[i - 1]] > range.keys[range.rows[i]])
            return false;
    return true;
}

static bool sort_bucket(void *context, size_t worker, size_t bucket, struct error *error)
{
    const struct partitioned_range *partition = context;
    return (worker || !partition->progress ||
            progress_report(partition->progress, "Sorting", 1, error)) &&
           sort_range(slice_range(partition->range, partition->starts[bucket],
                                  partition->starts[bucket + 1]),
                      nullptr, error);
}

bool sort_range(struct sort_range range, const struct progress *progress, struct error *error)
{
    if (range.count <= INSERTION_SORT_MAX) {
        sort_by_insertion(range);
        return true;
    }
    if (is_range_sorted(range))
        return true;
    if (range.count <= CACHED_SORT_MAX) {
        sort_by_key(range.rows, range.count, get_row_key, range.keys);
        return true;
    }
    struct partitioned_range partition = {.range = range, .progress = progress};
    return !partition_range(&partition) ||
           pipeline_for_each(BUCKET_COUNT, progress ? pipeline_count_cpus() : 1, sort_bucket,
                             &partition, error);
}
