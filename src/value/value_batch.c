#include "value/value_batch.h"

#include <stdlib.h>

#include "value/batch_validation.h"

enum {
    /* A value with any other flag is removed from the batch, so that a new flag is never ignored.
     */
    BATCH_FLAGS = VALUE_CHANGES | VALUE_EMPTY | VALUE_AMOUNT | VALUE_WRITTEN | VALUE_FACTOR |
                  VALUE_DISAMBIGUATED | VALUE_CONTRADICTS_FORMAT | VALUE_NEEDS_NO_QUOTING |
                  VALUE_CHANGES_SCALE | VALUE_PADDED | VALUE_RECASED
};

void value_batch_init(struct value_batch *batch, const struct value_spec *spec, size_t capacity)
{
    *batch = (struct value_batch){
        .flags = mem_calloc_cache_aligned(capacity, sizeof *batch->flags),
        .text_cells = mem_calloc_cache_aligned(capacity, sizeof *batch->text_cells)};
    if (type_is_number(spec->type) || spec->type == TYPE_CATEGORY)
        batch->numbers = mem_calloc_cache_aligned(capacity, sizeof *batch->numbers);
    if (type_is_number(spec->type))
        batch->written = mem_calloc_cache_aligned(capacity, sizeof *batch->written);
    if (spec->type == TYPE_NAME || spec->currency_from == CURRENCY_CELL)
        batch->second_cells = mem_calloc_cache_aligned(capacity, sizeof *batch->second_cells);
}

void value_batch_free(struct value_batch *batch)
{
    free(batch->flags);
    free(batch->numbers);
    free(batch->written);
    free(batch->text_cells);
    free(batch->second_cells);
}

/* Sets `result` to `text`, which is part of the value of `cell`. Copies `text` to `arena` if the
 * next call on `reader` may overwrite it. */
static inline void store_value_text(struct cell *result, const struct str *text, unsigned flags,
                                    struct cell cell, const struct value_reader *reader,
                                    struct arena *arena)
{
    const char *start = text->ptr;
    if ((uintptr_t)start - (uintptr_t)cell.ptr > cell.len && !reader->cache)
        start = arena_copy_str(arena, (struct str){start, text->len}).ptr;
    cell_set(result, start, start + text->len, flags & VALUE_NEEDS_NO_QUOTING ? CELL_PLAIN : 0);
}

/* Parses `batch->parsed_rows`, and removes from `batch->rows` those that fail. */
static void parse_batch_rows(struct value_batch *batch, struct value_reader *reader,
                             struct arena *arena)
{
    const struct value_batch arrays = *batch; /* a copy that no store in the loop can alias */
    uint64_t removed_rows = 0;
    uint64_t empty_rows = 0;
    uint64_t changed_rows = 0;
    unsigned all_flags = 0;
    BITS_EACH(row, arrays.parsed_rows) {
        struct cell cell = record_batch_get_cell(arrays.cells, row);
        struct value_context context;
        struct decimal factor;
        struct value value;
        if (arrays.get_context)
            arrays.get_context(arrays.context_argument, row, &context, &factor);
        value_read(reader, cell, arrays.get_context ? &context : nullptr, &value);
        /* Without `value.trimmed`, a mapped blank cell would count as a filled one. */
        if (value.reason || (!value.trimmed.len && value.text.len)) {
            removed_rows |= bitset_make_single_bit(row);
            continue;
        }
        all_flags |= arrays.flags[row] = value.flags;
        empty_rows |= (uint64_t)((value.flags & VALUE_EMPTY) != 0) << row;
        changed_rows |= (uint64_t)((value.flags & VALUE_CHANGES) != 0) << row;
        store_value_text(&arrays.text_cells[row], &value.text, value.flags, cell, reader, arena);
        if (arrays.second_cells)
            store_value_text(&arrays.second_cells[row], &value.second, value.flags, cell, reader,
                             arena);
        if (value.flags & (VALUE_AMOUNT | VALUE_FACTOR))
            decimal_store(&arrays.numbers[row], value.number);
        if (value.flags & VALUE_WRITTEN)
            decimal_store(&arrays.written[row], value.written);
    }
    batch->rows &= ~removed_rows;
    batch->empty_rows |= empty_rows;
    batch->changed_rows = changed_rows;
    batch->all_flags = all_flags;
    uint64_t token_rows = value_batch_select_rows(batch, batch->rows & empty_rows, VALUE_TOKEN);
    batch->rows &= ~value_batch_select_rows(batch, token_rows, VALUE_TRIMMED) &
                   ~value_batch_select_rows(batch, batch->rows, ~(unsigned)BATCH_FLAGS);
}

/* Returns true if `reader` accepts an empty cell, and leaves it empty. */
static bool preserves_empty_cell(struct value_reader *reader)
{
    struct value value;
    value_read(reader, cell_wrap_str(STR("")), nullptr, &value);
    return value_is_unchanged(value.reason, value.flags);
}

static inline bool is_never_unchanged(void *, struct cell, struct decimal *, size_t)
{
    return false;
}

void value_batch_parse(struct value_batch *batch, struct value_reader *reader, struct arena *arena)
{
    /* If the previous batch changed many cells, validation would mostly repeat work. */
    if (bitset_popcount(batch->changed_rows) > RECORD_BATCH_ROWS / 3)
        validate_batch_with_predicate(nullptr, batch, is_never_unchanged);
    else
        reader->validate_batch(reader, batch);
    if (batch->empty_rows && !preserves_empty_cell(reader))
        batch->rows &= ~batch->empty_rows;
    batch->parsed_rows |= batch->rows & batch->scaled_rows & ~batch->empty_rows;
    batch->changed_rows = batch->all_flags = 0;
    batch->texts = batch->cells;
    batch->seconds = record_batch_get_empty_column();
    if (batch->parsed_rows)
        parse_batch_rows(batch, reader, arena);
    if (!batch->changed_rows)
        return;
    batch->texts = (struct record_batch_column){batch->text_cells, 1};
    BITS_EACH(row, batch->rows & ~batch->parsed_rows)
        batch->text_cells[row] = record_batch_get_cell(batch->cells, row);
    if (!batch->second_cells)
        return;
    BITS_EACH(row, batch->rows & ~batch->parsed_rows)
        batch->second_cells[row] = record_batch_get_cell(record_batch_get_empty_column(), row);
    batch->seconds = (struct record_batch_column){batch->second_cells, 1};
}

uint64_t value_batch_select_rows(const struct value_batch *batch, uint64_t rows, unsigned flags)
{
    uint64_t selected_rows = 0;
    BITS_EACH(row, batch->all_flags & flags ? rows & batch->parsed_rows : 0)
        selected_rows |= (uint64_t)((batch->flags[row] & flags) != 0) << row;
    return selected_rows;
}
