#include "rules/lookup.h"

#include <stdlib.h>

#include "base/binary_search.h"

enum {
    KEY_SEPARATOR = 0x1F,
    KEY_ESCAPE = 0x1B
};

void key_append_cell(struct buf *key, size_t index, struct str cell)
{
    if (index)
        buf_add_char(key, KEY_SEPARATOR);
    char *destination = buf_reserve(key, cell.len * 2);
    for (size_t i = 0; i < cell.len; i++) {
        if (cell.ptr[i] == KEY_SEPARATOR || cell.ptr[i] == KEY_ESCAPE)
            *destination++ = KEY_ESCAPE;
        *destination++ = cell.ptr[i];
    }
    key->len = (size_t)(destination - key->ptr);
}

static int compare_dated_entries(const void *left_entry, const void *right_entry)
{
    const struct dated_entry *left = left_entry;
    const struct dated_entry *right = right_entry;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return decimal_compare(left->date, right->date);
}

void lookup_sort_entries(struct lookup_rule *lookup)
{
    if (lookup->dated_entries.count)
        qsort(lookup->dated_entries.items, lookup->dated_entries.count, sizeof(struct dated_entry),
              compare_dated_entries);
}

size_t lookup_find_entry(const struct lookup_rule *lookup, struct str key, struct decimal date)
{
    const struct dated_entry target = {dict_find_key(&lookup->keys, key), date, 0};
    if (!lookup->dated_entries.count || target.key == DICT_ABSENT)
        return target.key;
    const struct dated_entry *entries = lookup->dated_entries.items;
    size_t end;
    FIND_LOWER_BOUND(end, lookup->dated_entries.count,
                     compare_dated_entries(&entries[end], &target) <= 0);
    return end && entries[end - 1].key == target.key ? entries[end - 1].entry : DICT_ABSENT;
}

void lookup_free(struct lookup_rule *lookup)
{
    dict_free(&lookup->keys);
    free(lookup->dated_entries.items);
    free(lookup->cells.items);
    free(lookup->numbers.items);
    free(lookup->ambiguous.items);
    free(lookup->lines.items);
    free(lookup->table_rows.items);
}
