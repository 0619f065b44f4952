#include "similarity/equivalence_classes.h"

#include <stdlib.h>

#include "similarity/tokenized_text.h"

enum {
    PREFETCH_DISTANCE = 8,
    CODE_ROWS_PERCENT = 80, /* minimum percentage of rows that name a country or currency */
};

/* Two spellings that share any of these keys are in the same class. */
enum equivalence_key {
    KEY_LETTERS,
    KEY_WORDS,
    KEY_BUILTIN_CODE,
    KEY_INITIALS, /* initials that appear together with their expansion */
    EQUIVALENCE_KEY_COUNT,
};

struct keyed_spelling {
    uint64_t keys[EQUIVALENCE_KEY_COUNT]; /* 0 if absent */
    uint32_t value_index;
    uint32_t class_index;
};

/* Packed, so that a lookup usually reads one cache line. */
struct [[gnu::packed]] class_slot {
    uint64_t key;
    uint32_t class_index;
};

/* An open-addressing hash table that maps each key to the first class index registered for the
 * key. */
struct class_hash_table {
    struct class_slot *slots;
    size_t size;
    uint32_t class_count;
};

static size_t get_home_slot(const struct class_hash_table *table, uint64_t key)
{
    return (key >> 32) * table->size >> 32;
}

static size_t find_slot(const struct class_hash_table *table, uint64_t key)
{
    size_t slot = get_home_slot(table, key);
    while (table->slots[slot].key && table->slots[slot].key != key)
        slot = slot + 1 < table->size ? slot + 1 : 0;
    return slot;
}

static int compare_spellings(const void *left, const void *right, void *context)
{
    const struct spelling_count *values = *(const struct spelling_count **)context;
    const struct keyed_spelling *a = left;
    const struct keyed_spelling *b = right;
    /* Sort spellings with KEY_INITIALS first, so that their keys are registered before other
     * spellings are looked up. */
    if (!a->keys[KEY_INITIALS] != !b->keys[KEY_INITIALS])
        return a->keys[KEY_INITIALS] ? -1 : 1;
    return equivalence_classes_compare_rank(values[a->value_index].rows, a->value_index,
                                            values[b->value_index].rows, b->value_index);
}

static int compare_classes(const void *left, const void *right, void *)
{
    const struct equivalence_class *a = left;
    const struct equivalence_class *b = right;
    return equivalence_classes_compare_rank(a->rows, a->values[0], b->rows, b->values[0]);
}

static int compare_values(const void *left, const void *right, void *context)
{
    const struct spelling_count *values = *(const struct spelling_count **)context;
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    return equivalence_classes_compare_rank(values[a].rows, a, values[b].rows, b);
}

/* Like qsort_r, but takes linear time if `items` is already sorted, which is the common case. */
static void sort_items_if_unsorted(void *items, size_t count, size_t size,
                                   int (*compare)(const void *, const void *, void *),
                                   void *context)
{
    const char *bytes = items;
    for (size_t i = 1; i < count; i++) {
        if (compare(bytes + (i - 1) * size, bytes + i * size, context) > 0) {
            qsort_r(items, count, size, compare, context);
            return;
        }
    }
}

static struct keyed_spelling *compute_spelling_keys(const struct spelling_count *values,
                                                    size_t count)
{
    struct keyed_spelling *spellings = mem_calloc(count, sizeof *spellings);
    struct tokenized_text tokens;
    uint64_t rows = 0;
    uint64_t code_rows = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(values[i + PREFETCH_DISTANCE].text.ptr);
        tokenized_text_parse(&tokens, values[i].text);
        /* Punctuation and word order are significant in a mailbox. */
        spellings[i] = (struct keyed_spelling){.value_index = (uint32_t)i,
                                               .keys = {tokens.letters_hash + tokens.mailbox_hash,
                                                        tokens.signature + tokens.mailbox_hash,
                                                        tokens.code_hash, tokens.acronym_hash}};
        rows += values[i].rows;
        code_rows += tokens.code_hash ? values[i].rows : 0;
    }
    /* Ignore built-in codes if fewer than CODE_ROWS_PERCENT percent of the rows have a code,
     * because "CA" may not mean Canada in such a column. */
    for (size_t i = 0; i < count && code_rows * 100 < rows * CODE_ROWS_PERCENT; i++)
        spellings[i].keys[KEY_BUILTIN_CODE] = 0;
    sort_items_if_unsorted(spellings, count, sizeof *spellings, compare_spellings, (void *)&values);
    return spellings;
}

/* Assigns `spelling` to the class of a matching key in `table`, or to a new class, and inserts
 * `spelling->keys`. KEY_INITIALS equals the KEY_LETTERS hash of the acronym, so the acronym alone
 * maps to the same class. KEY_INITIALS is not used for lookup, because initials are not unique. */
static void assign_class(struct class_hash_table *table, struct keyed_spelling *spelling)
{
    spelling->class_index = table->class_count;
    for (enum equivalence_key key = KEY_INITIALS; key--;) {
        size_t slot = find_slot(table, spelling->keys[key]);
        if (spelling->keys[key] && table->slots[slot].key)
            spelling->class_index = table->slots[slot].class_index;
    }
    table->class_count += spelling->class_index == table->class_count;
    for (enum equivalence_key key = 0; key < EQUIVALENCE_KEY_COUNT; key++) {
        size_t slot = find_slot(table, spelling->keys[key]);
        if (!table->slots[slot].key) {
            table->slots[slot].key = spelling->keys[key];
            table->slots[slot].class_index = spelling->class_index;
        }
    }
}

static void assign_all_classes(struct keyed_spelling *spellings, size_t count)
{
    size_t key_count = 0;
    for (size_t i = 0; i < count; i++)
        for (enum equivalence_key key = 0; key < EQUIVALENCE_KEY_COUNT; key++)
            key_count += spellings[i].keys[key] != 0;
    size_t size = key_count + key_count / 2 + 1;
    struct class_hash_table table = {mem_calloc(size, sizeof *table.slots), size, 0};
    mem_advise_huge_pages(table.slots, size * sizeof *table.slots);
    for (size_t i = 0; i < count; i++) {
        for (size_t key = 0; key <= KEY_WORDS && i + PREFETCH_DISTANCE < count; key++) {
            size_t slot = get_home_slot(&table, spellings[i + PREFETCH_DISTANCE].keys[key]);
            __builtin_prefetch(&table.slots[slot]);
        }
        assign_class(&table, &spellings[i]);
    }
    free(table.slots);
}

void equivalence_classes_build(struct equivalence_classes *classes,
                               const struct spelling_count *values, size_t count)
{
    struct keyed_spelling *spellings = compute_spelling_keys(values, count);
    assign_all_classes(spellings, count);
    *classes = (struct equivalence_classes){.values = mem_calloc(count, sizeof *classes->values)};
    for (size_t i = 0; i < count; i++) {
        const struct keyed_spelling *spelling = &spellings[i];
        if (spelling->class_index >= classes->list.count)
            *LIST_ADD(classes->list) = (struct equivalence_class){};
        classes->list.items[spelling->class_index].count++;
        classes->list.items[spelling->class_index].rows += values[spelling->value_index].rows;
    }
    struct equivalence_class *list = classes->list.items;
    size_t *next = classes->values;
    for (size_t i = 0; i < classes->list.count; i++) {
        next += list[i].count;
        list[i].values = next;
    }
    for (size_t i = 0; i < count; i++)
        *--list[spellings[i].class_index].values = spellings[i].value_index;
    free(spellings);
    for (size_t i = 0; i < classes->list.count; i++)
        sort_items_if_unsorted(list[i].values, list[i].count, sizeof(size_t), compare_values,
                               (void *)&values);
    sort_items_if_unsorted(list, classes->list.count, sizeof *list, compare_classes, nullptr);
}

void equivalence_classes_free(struct equivalence_classes *classes)
{
    free(classes->list.items);
    free(classes->values);
}
