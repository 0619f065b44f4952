#include "value/substring_index.h"

#include <stdlib.h>

enum {
    /* Maximum entry count of the transition table, chosen to fit the CPU cache. Each target state
     * is the root or a child of a state in the table, so target numbers fit in 16 bits. */
    TRANSITION_COUNT_MAX = 1 << 15
};

struct substring_state {
    uint32_t first_child;
    uint16_t child_count;
    char last_label;   /* of the last child; saves a memory access if it is the only child */
    uint32_t fallback; /* the state of the longest proper suffix */
    uint32_t first_id; /* the lowest id that ends here or in a fallback state */
};

/* The sorted substrings that pass through `state`, which is `depth` bytes from the root. */
struct substring_range {
    uint32_t state;
    size_t start;
    size_t end;
    size_t depth;
};

[[gnu::always_inline]] static inline uint32_t find_next_state(const struct substring_index *index,
                                                              uint32_t state, char byte)
{
    for (;; state = index->states.items[state].fallback) {
        if (state < index->table_state_count)
            return index->transitions[state * index->class_count +
                                      index->byte_classes[(unsigned char)byte]];
        const struct substring_state *parent = &index->states.items[state];
        if (parent->child_count == 1 && parent->last_label == byte)
            return parent->first_child;
        const char *label =
            parent->child_count > 1
                ? memchr(index->labels.ptr + parent->first_child, byte, parent->child_count)
                : nullptr;
        if (label)
            return (uint32_t)(label - index->labels.ptr);
        if (!state)
            return 0;
    }
}

static int compare_substrings(const void *left, const void *right)
{
    return str_compare(((const struct substring *)left)->text,
                       ((const struct substring *)right)->text);
}

/* Assigns a class number, starting at 1, in `index->byte_classes` to each distinct byte of the
 * `count` `substrings`. */
static void assign_byte_classes(struct substring_index *index, const struct substring *substrings,
                                size_t count)
{
    index->class_count = 1;
    for (size_t i = 0; i < count; i++)
        for (size_t offset = 0; offset < substrings[i].text.len; offset++) {
            unsigned char byte = (unsigned char)substrings[i].text.ptr[offset];
            if (!index->byte_classes[byte])
                index->byte_classes[byte] = (uint16_t)index->class_count++;
        }
}

/* Adds a child of `range->state` for the substrings from `range->start` that share their next byte.
 * Advances `range->start` past them, and returns those that continue beyond the child. */
static struct substring_range add_child_state(struct substring_index *index,
                                              const struct substring *substrings,
                                              struct substring_range *range)
{
    char byte = substrings[range->start].text.ptr[range->depth];
    struct substring_state state = {.first_id = SUBSTRING_ABSENT};
    struct substring_range child = {(uint32_t)index->states.count, range->start, range->start,
                                    range->depth + 1};
    for (; child.end < range->end && substrings[child.end].text.ptr[range->depth] == byte;
         child.end++) {
        if (substrings[child.end].text.len > child.depth)
            continue;
        child.start++;
        if (substrings[child.end].id < state.first_id)
            state.first_id = substrings[child.end].id;
    }
    range->start = child.end;
    *LIST_ADD(index->states) = state;
    buf_add_char(&index->labels, byte);
    index->states.items[range->state].child_count++;
    index->states.items[range->state].last_label = byte;
    return child;
}

/* Adds the states of the `count` sorted `substrings`. The first `table_state_limit` states are
 * expanded breadth-first. The others are expanded depth-first, so that the states of one substring
 * share cache lines. */
static void build_trie(struct substring_index *index, const struct substring *substrings,
                       size_t count, size_t table_state_limit)
{
    LIST(struct substring_range) pending = {};
    *LIST_ADD(pending) = (struct substring_range){.end = count};
    *LIST_ADD(index->states) = (struct substring_state){.first_id = SUBSTRING_ABSENT};
    buf_add_char(&index->labels, 0);
    for (size_t front = 0; front < pending.count;) {
        struct substring_range range =
            pending.items[front < table_state_limit ? front++ : --pending.count];
        index->states.items[range.state].first_child = (uint32_t)index->states.count;
        while (range.start < range.end) {
            struct substring_range child = add_child_state(index, substrings, &range);
            *LIST_ADD(pending) = child;
        }
    }
    free(pending.items);
}

/* Sets the `fallback` of each state, breadth-first, and merges the fallback's `first_id`. */
static void link_fallback_states(struct substring_index *index)
{
    struct substring_state *states = index->states.items;
    uint32_t *queue = mem_calloc(index->states.count, sizeof *queue);
    for (size_t front = 0, back = 1; front < back; front++) {
        const struct substring_state *parent = &states[queue[front]];
        for (uint32_t i = 0; i < parent->child_count; i++) {
            uint32_t child = queue[back++] = parent->first_child + i;
            uint32_t fallback =
                front ? find_next_state(index, parent->fallback, index->labels.ptr[child]) : 0;
            states[child].fallback = fallback;
            if (states[fallback].first_id < states[child].first_id)
                states[child].first_id = states[fallback].first_id;
        }
    }
    free(queue);
}

/* Precomputes the transitions of the lowest-depth states of `index`, which are visited most
 * often. */
static void build_transition_table(struct substring_index *index, size_t table_state_limit)
{
    size_t count =
        table_state_limit < index->states.count ? table_state_limit : index->states.count;
    index->transitions = mem_calloc(count * index->class_count, sizeof *index->transitions);
    for (uint32_t state = 0; state < count; index->table_state_count = ++state)
        for (size_t byte = 0; byte < COUNT_OF(index->byte_classes); byte++)
            if (index->byte_classes[byte])
                index->transitions[state * index->class_count + index->byte_classes[byte]] =
                    (uint16_t)find_next_state(index, state, (char)byte);
}

void substring_index_build(struct substring_index *index, struct substring *substrings,
                           size_t count)
{
    if (!count)
        return;
    qsort(substrings, count, sizeof *substrings, compare_substrings);
    assign_byte_classes(index, substrings, count);
    size_t table_state_limit = TRANSITION_COUNT_MAX / index->class_count;
    build_trie(index, substrings, count, table_state_limit);
    link_fallback_states(index);
    build_transition_table(index, table_state_limit);
}

uint32_t substring_index_find_first_id(const struct substring_index *index, struct str text)
{
    uint32_t first_id = SUBSTRING_ABSENT;
    if (!index->states.count)
        return first_id;
    uint32_t state = find_next_state(index, 0, SUBSTRING_ANCHOR);
    for (size_t i = 0; i < text.len; i++) {
        state = find_next_state(index, state, text.ptr[i]);
        if (index->states.items[state].first_id < first_id)
            first_id = index->states.items[state].first_id;
    }
    return first_id;
}

void substring_index_free(struct substring_index *index)
{
    free(index->states.items);
    free(index->transitions);
    buf_free(&index->labels);
}
