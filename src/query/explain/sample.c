/* sample.c - samples clean rows at random for manual verification. */
#include "query/explain/explain.h"

#include <stdlib.h>
#include <sys/random.h>

static int compare_uint64(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Fills `numbers` with `count` distinct random integers below `total`, using Floyd's sampling
 * algorithm. */
static bool sample_distinct_numbers(uint64_t *numbers, size_t count, uint64_t total,
                                    struct error *error)
{
    struct dict sampled = {};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        uint64_t highest = total - count + i;
        struct str key = STR_BYTES(numbers[i]);
        ok = getentropy(&numbers[i], sizeof numbers[i]) == 0 ||
             error_errno(error, "Cannot get a random number");
        numbers[i] %= highest + 1;
        if (dict_find_key(&sampled, key) != DICT_ABSENT)
            numbers[i] = highest;
        dict_add_key(&sampled, key);
    }
    dict_free(&sampled);
    return ok;
}

bool explain_sample_clean_rows(struct run *run, struct row_location *locations, size_t *count,
                               struct error *error)
{
    uint64_t total = run->record->rows[FATE_CLEAN];
    if (*count > total)
        *count = total;
    uint64_t *ordinals = mem_calloc(*count, sizeof *ordinals);
    bool ok = sample_distinct_numbers(ordinals, *count, total, error);
    qsort(ordinals, *count, sizeof *ordinals, compare_uint64);
    for (size_t i = 0; ok && i < *count; i++)
        ok = index_locate_clean_row(run->index, ordinals[i], &locations[i], error);
    free(ordinals);
    return ok;
}
