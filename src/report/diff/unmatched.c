#include "report/diff/unmatched.h"

#include <stdlib.h>

enum {
    BUCKETS_MIN = 64
};

static void link_row(struct unmatched *set, size_t index)
{
    uint32_t *bucket = &set->buckets[set->rows.items[index].hash & set->mask];
    set->rows.items[index].next = *bucket;
    *bucket = (uint32_t)index + 1;
}

/* Removes the cancelled rows of `set`, and allocates at least two buckets per remaining row. */
static void rebuild_buckets(struct unmatched *set)
{
    size_t count = 0;
    for (size_t index = 0; index < set->rows.count; index++)
        if (set->rows.items[index].offset != UNMATCHED_CANCELLED)
            set->rows.items[count++] = set->rows.items[index];
    set->rows.count = count;
    size_t size = BUCKETS_MIN;
    while (size < count * 2)
        size *= 2;
    if (size > UINT32_MAX)
        mem_handle_exhaustion();
    free(set->buckets);
    set->buckets = mem_calloc(size, sizeof *set->buckets);
    set->mask = size - 1;
    for (size_t index = 0; index < count; index++)
        link_row(set, index);
}

void unmatched_add_row(struct unmatched *set, uint32_t hash, uint64_t offset, uint64_t ordinal)
{
    if (!set->buckets || set->rows.count > set->mask)
        rebuild_buckets(set);
    *LIST_ADD(set->rows) = (struct unmatched_row){offset, ordinal, hash, 0};
    link_row(set, set->rows.count - 1);
}

bool unmatched_cancel_row(struct unmatched *set, uint32_t hash, unmatched_test *test, void *context,
                          bool *found, struct error *error)
{
    *found = false;
    if (!set->buckets)
        return true;
    for (uint32_t *link = &set->buckets[hash & set->mask]; *link;) {
        struct unmatched_row *row = &set->rows.items[*link - 1];
        if (row->hash == hash && !test(context, row->offset, found, error))
            return false;
        if (*found) {
            row->offset = UNMATCHED_CANCELLED;
            *link = row->next;
            break;
        }
        link = &row->next;
    }
    return true;
}

void unmatched_free(struct unmatched *set)
{
    free(set->rows.items);
    free(set->buckets);
    *set = (struct unmatched){};
}
