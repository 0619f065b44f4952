#include "rules/edit/row_positions.h"

#include <stdlib.h>

#include "base/binary_search.h"
#include "base/mem.h"

/* A set of positions below `size`, as a Fenwick tree. */
struct position_set {
    size_t *counts;
    size_t size;
};

/* Returns an empty set with capacity for each of the `count` `positions`, shifted by up to
 * `count`. */
static struct position_set create_set(const size_t *positions, size_t count)
{
    size_t max_position = 0;
    for (size_t i = 0; i < count; i++)
        max_position = positions[i] > max_position ? positions[i] : max_position;
    size_t size = max_position + count + 1;
    return (struct position_set){mem_calloc(size, sizeof(size_t)), size};
}

static void add_positions(struct position_set set, const size_t *positions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t node = positions[i]; node && node < set.size; node += node & -node)
            set.counts[node]++;
}

/* Returns the number of positions from 1 to `last` that are not in `set`. */
static size_t count_absent_positions(struct position_set set, size_t last)
{
    size_t count = last;
    for (size_t node = last; node; node &= node - 1)
        count -= set.counts[node];
    return count;
}

static size_t sum_counts(const size_t *counts, size_t count)
{
    size_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += counts[i];
    return sum;
}

void row_positions_split_removals(size_t *positions, const size_t *row_counts, size_t edit_count)
{
    size_t count = sum_counts(row_counts, edit_count);
    struct position_set removed = create_set(positions, count);
    size_t *original = mem_calloc(count, sizeof *original);
    for (size_t edit = 0; edit < edit_count; positions += row_counts[edit++]) {
        for (size_t i = 0; i < row_counts[edit]; i++) {
            original[i] = positions[i];
            positions[i] = count_absent_positions(removed, positions[i]);
        }
        add_positions(removed, original, row_counts[edit]);
    }
    free(original);
    free(removed.counts);
}

/* Returns the `rank`th position that is not in `set`. */
static size_t find_absent_position(struct position_set set, size_t rank)
{
    size_t position;
    FIND_LOWER_BOUND(position, set.size - 1, count_absent_positions(set, position) < rank);
    return position;
}

void row_positions_merge_insertions(size_t *positions, const size_t *row_counts, size_t edit_count)
{
    size_t count = sum_counts(row_counts, edit_count);
    struct position_set inserted_later = create_set(positions, count);
    positions += count;
    for (size_t edit = edit_count; edit--;) {
        positions -= row_counts[edit];
        for (size_t i = 0; i < row_counts[edit]; i++)
            positions[i] = find_absent_position(inserted_later, positions[i]);
        add_positions(inserted_later, positions, row_counts[edit]);
    }
    free(inserted_later.counts);
}
