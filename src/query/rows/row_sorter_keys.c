/* row_sorter_keys.c - encodes the cells of the sorted column as 64-bit keys. */
#include <stdlib.h>

#include "base/dict_batch.h"
#include "base/sort.h"
#include "query/rows/row_sorter_internal.h"
#include "query/rows/sort_key.h"

enum {
    DICTIONARY_KEYS_MAX = 1 << 18,
    DICTIONARY_BYTES_MAX = 12 << 20,
};

static bool is_text_type(enum value_type type)
{
    return !type_is_number(type) && !type_is_date(type);
}

/* Returns the code of `byte` in an order-preserving prefix code for text. A digit takes 4 bits, so
 * that most identifiers fit in one chunk. A lower-case letter takes 8 bits. */
static struct byte_code get_text_code(uint16_t byte)
{
    if (byte < ' ')
        return (struct byte_code){byte, 12};
    if (byte < '0')
        return (struct byte_code){(uint16_t)(0x10 + byte - ' '), 8};
    if (byte <= '9')
        return (struct byte_code){(uint16_t)(0x2 + byte - '0'), 4};
    if (byte < '`')
        return (struct byte_code){(uint16_t)(0xC00 + byte), 12};
    if (byte < 0x80)
        return (struct byte_code){(uint16_t)(0xD0 + byte - '`'), 8};
    return (struct byte_code){(uint16_t)(0xF00 + byte), 12};
}

struct row_sorter *row_sorter_new(const struct query_table *table, struct query_order order)
{
    struct row_sorter *sorter = mem_calloc(1, sizeof *sorter);
    sorter->table = table;
    sorter->order = order;
    sorter->type = table->columns.items[order.column].type;
    sorter->uses_dictionary = is_text_type(sorter->type);
    for (uint16_t byte = 0; byte <= UINT8_MAX; byte++)
        sorter->codes[byte] =
            is_text_type(sorter->type) ? get_text_code(byte) : (struct byte_code){byte, 8};
    sorter->keys = mem_calloc(table->max_row_count, sizeof *sorter->keys);
    mem_advise_huge_pages(sorter->keys, table->max_row_count * sizeof *sorter->keys);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++)
        sorter->slots[i] = mem_calloc_cache_aligned(1, sizeof *sorter->slots[i]);
    return sorter;
}

void row_sorter_free(struct row_sorter *sorter)
{
    if (!sorter)
        return;
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++) {
        buf_free(&sorter->slots[i]->bytes);
        free(sorter->slots[i]->keys.items);
        free(sorter->slots[i]);
    }
    dict_free(&sorter->dictionary);
    free(sorter->keys);
    free(sorter);
}

static uint64_t get_chunk_key(const struct row_sorter *sorter, struct str sort_key)
{
    size_t chunk_end = sorter->chunk_offset + CHUNK_BITS;
    size_t bit_count = 0;
    uint64_t bits = 0; /* the bits before the chunk are shifted out */
    for (size_t i = 0; i < sort_key.len; i++) {
        struct byte_code code = sorter->codes[(uint8_t)sort_key.ptr[i]];
        size_t free_count = chunk_end - bit_count;
        if (code.bit_count > free_count) {
            bits = bits << free_count | (uint64_t)code.bits >> (code.bit_count - free_count);
            return apply_sort_direction(sorter, bits << (64 - CHUNK_BITS) | HAS_MORE_CHUNKS);
        }
        bits = bits << code.bit_count | code.bits;
        bit_count += code.bit_count;
    }
    if (bit_count <= sorter->chunk_offset)
        return EMPTY_KEY;
    size_t length = bit_count - sorter->chunk_offset;
    return apply_sort_direction(sorter, bits << (64 - length) | length);
}

struct str row_sorter_append_sort_key(const struct row_sorter *sorter, const struct query_row *row,
                                      struct buf *out)
{
    struct query_cell cell = query_row_get_cell(row, sorter->order.column);
    size_t start = out->len;
    bool uses_text = sorter->order.is_exact && (is_text_type(sorter->type) || !cell.value.len);
    if (uses_text && cell.text.len) {
        buf_add_bytes(out, &SORT_KEY_AFTER_VALUES, !is_text_type(sorter->type));
        buf_add_str(out, cell.text);
    } else if (cell.value.len) {
        sort_key_append_value(out, sorter->type, cell.value);
    }
    return str_slice(buf_get_str(out), start, out->len);
}

void row_sorter_add_row(struct row_sorter *sorter, size_t slot_index, const struct query_row *row)
{
    struct sorter_slot *slot = sorter->slots[slot_index];
    size_t offset = slot->bytes.len;
    struct str sort_key = row_sorter_append_sort_key(sorter, row, &slot->bytes);
    if (sorter->uses_dictionary && sort_key.len) {
        *LIST_ADD(slot->keys) =
            (struct pending_key){row->number, (uint32_t)offset, (uint32_t)sort_key.len};
        return;
    }
    uint64_t key = sorter->keys[row->number] = get_chunk_key(sorter, sort_key);
    slot->has_more_chunks |= has_more_chunks(sorter, key);
    slot->bytes.len = offset;
}

/* Replaces each dictionary key with its entry of `replacements`, and frees the dictionary. */
static void replace_dictionary_keys(struct row_sorter *sorter, uint64_t *replacements)
{
    for (uint32_t row = 0; row < sorter->end_row; row++)
        if (sorter->keys[row] && sorter->keys[row] != EMPTY_KEY)
            sorter->keys[row] = replacements[sorter->keys[row] - 1];
    sorter->uses_dictionary = false;
    dict_free(&sorter->dictionary);
    free(replacements);
}

static void switch_to_chunk_keys(struct row_sorter *sorter)
{
    size_t count = sorter->dictionary.keys.count;
    uint64_t *replacements = mem_calloc(count, sizeof *replacements);
    for (size_t i = 0; i < count; i++) {
        replacements[i] = get_chunk_key(sorter, sorter->dictionary.keys.items[i]);
        sorter->has_more_chunks |= has_more_chunks(sorter, replacements[i]);
    }
    replace_dictionary_keys(sorter, replacements);
}

static int compare_dictionary_entries(const void *left, const void *right, void *context)
{
    const struct str *keys = context;
    return str_compare(keys[*(const uint32_t *)left], keys[*(const uint32_t *)right]);
}

void row_sorter_switch_to_rank_keys(struct row_sorter *sorter)
{
    size_t count = sorter->dictionary.keys.count;
    uint32_t *entries = sort_new_index_array(count);
    uint64_t *replacements = mem_calloc(count, sizeof *replacements);
    qsort_r(entries, count, sizeof *entries, compare_dictionary_entries,
            sorter->dictionary.keys.items);
    for (size_t rank = 0; rank < count; rank++)
        replacements[entries[rank]] = (sorter->order.is_descending ? count - rank : rank + 1) << 8;
    free(entries);
    replace_dictionary_keys(sorter, replacements);
}

/* Sets the keys of `count` rows of `slot` from index `first`. `count` is at most DICT_BATCH_MAX. */
static void set_text_keys(struct row_sorter *sorter, const struct sorter_slot *slot, size_t first,
                          size_t count)
{
    const struct pending_key *pending = slot->keys.items + first;
    struct dict *dictionary = &sorter->dictionary;
    struct str sort_keys[DICT_BATCH_MAX] = {};
    size_t indexes[DICT_BATCH_MAX];
    for (size_t i = 0; i < count; i++)
        sort_keys[i] = (struct str){slot->bytes.ptr + pending[i].offset, pending[i].length};
    if (!sorter->uses_dictionary) {
        for (size_t i = 0; i < count; i++) {
            uint64_t key = sorter->keys[pending[i].row] = get_chunk_key(sorter, sort_keys[i]);
            sorter->has_more_chunks |= has_more_chunks(sorter, key);
        }
        return;
    }
    size_t known_count = dictionary->keys.count;
    dict_add_batch(dictionary, sort_keys, count, indexes);
    for (size_t i = known_count; i < dictionary->keys.count; i++)
        sorter->dictionary_bytes += dictionary->keys.items[i].len;
    for (size_t i = 0; i < count; i++)
        sorter->keys[pending[i].row] = indexes[i] + 1;
    sorter->end_row = pending[count - 1].row + 1;
}

void row_sorter_finish_block(struct row_sorter *sorter, size_t slot_index)
{
    struct sorter_slot *slot = sorter->slots[slot_index];
    const struct dict *dictionary = &sorter->dictionary;
    for (size_t first = 0; first < slot->keys.count; first += DICT_BATCH_MAX)
        set_text_keys(sorter, slot, first, min_size(slot->keys.count - first, DICT_BATCH_MAX));
    if (sorter->uses_dictionary && (dictionary->keys.count > DICTIONARY_KEYS_MAX ||
                                    sorter->dictionary_bytes > DICTIONARY_BYTES_MAX))
        switch_to_chunk_keys(sorter);
    sorter->has_more_chunks |= slot->has_more_chunks;
    slot->has_more_chunks = false;
    slot->bytes.len = slot->keys.count = 0;
}
