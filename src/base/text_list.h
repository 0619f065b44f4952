/* text_list.h - a borrowed array of C strings. A zeroed list is empty. */
#ifndef ROWCALL_BASE_TEXT_LIST_H
#define ROWCALL_BASE_TEXT_LIST_H

#include "base/arena.h"

struct text_list {
    /* null for an unspecified list, as opposed to an empty one */
    const char *const *items;
    size_t count;
};

/* Returns a deep copy of `list` in `arena`. An unspecified list stays unspecified. */
struct text_list text_list_copy(struct arena *arena, struct text_list list);
bool text_list_equal(struct text_list left, struct text_list right);
bool text_list_contains(struct text_list list, const char *text);
/* Sorts the `count` strings of `items` in bytewise order. */
void text_list_sort(const char **items, size_t count);

/* Returns the separator before item `index` of `count` in a sentence: "", ", ", or
 * `last_separator`, such as " and ". */
const char *text_list_get_separator(size_t index, size_t count, const char *last_separator);

#endif
