#include "base/text_list.h"

#include <stdlib.h>

struct text_list text_list_copy(struct arena *arena, struct text_list list)
{
    if (!list.items)
        return list;
    const char **items = arena_calloc(arena, list.count, sizeof *items);
    for (size_t i = 0; i < list.count; i++)
        items[i] = arena_strdup(arena, list.items[i]);
    return (struct text_list){items, list.count};
}

bool text_list_contains(struct text_list list, const char *text)
{
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i], text) == 0)
            return true;
    return false;
}

static int compare_cstrs(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void text_list_sort(const char **items, size_t count)
{
    if (count > 1)
        qsort((void *)items, count, sizeof *items, compare_cstrs);
}

const char *text_list_get_separator(size_t index, size_t count, const char *last_separator)
{
    if (!index)
        return "";
    return index + 1 < count ? ", " : last_separator;
}

bool text_list_equal(struct text_list left, struct text_list right)
{
    for (size_t i = 0; i < left.count && i < right.count; i++)
        if (strcmp(left.items[i], right.items[i]) != 0)
            return false;
    return left.count == right.count;
}
