#include "engine/row/merge.h"

#include <stdlib.h>

#include "base/sort.h"

/* Serialized cells are a field count, then one header and its text for each field. */
struct cell_header {
    uint32_t len;
    uint32_t flags;
    enum merge_role role;
};

enum merge_role merge_get_cell_role(const struct row_schema *schema, const struct row *row,
                                    size_t field)
{
    const struct column_rule *column = schema->fields[field].column;
    const struct value *value = &row->values[field];
    if (type_is_number(column->spec.type) || column->spec.gives_factor || value->reason ||
        value->flags & VALUE_DEFAULTED)
        return MERGE_EXCLUDED;
    return value->flags & VALUE_EMPTY ? MERGE_EMPTY : MERGE_FILLED;
}

void merge_write_cells(struct buf *out, const struct row_schema *schema, const struct row *row)
{
    uint32_t field_count = (uint32_t)schema->field_count;
    buf_add_bytes(out, &field_count, sizeof field_count);
    for (size_t field = 0; field < field_count; field++) {
        struct cell cell = row->cells[field];
        struct cell_header header = {.flags = cell.flags,
                                     .role = merge_get_cell_role(schema, row, field)};
        header.len = header.role == MERGE_FILLED ? cell.len : 0;
        buf_add_bytes(out, &header, sizeof header);
        buf_add_str(out, (struct str){cell.ptr, header.len});
    }
}

/* Reads the serialized cell at `*cursor` into `cell`, and advances `*cursor`. */
static enum merge_role read_cell(const char **cursor, struct cell *cell)
{
    struct cell_header header;
    memcpy(&header, *cursor, sizeof header);
    *cell = (struct cell){*cursor + sizeof header, header.len, header.flags};
    *cursor = cell->ptr + cell->len;
    return header.role;
}

void merge_add_fills(struct cell_fill_list *fills, struct merge_row keeper,
                     const struct merge_row *losers, size_t count)
{
    uint32_t field_count;
    memcpy(&field_count, keeper.cells, sizeof field_count);
    bool *is_empty = mem_calloc(field_count, sizeof *is_empty);
    size_t empty_count = 0;
    struct cell cell;
    const char *cursor = keeper.cells + sizeof field_count;
    for (uint32_t field = 0; field < field_count; field++)
        empty_count += is_empty[field] = read_cell(&cursor, &cell) == MERGE_EMPTY;
    for (size_t i = 0; i < count && empty_count; i++) {
        cursor = losers[i].cells + sizeof field_count;
        for (uint32_t field = 0; field < field_count; field++) {
            if (read_cell(&cursor, &cell) != MERGE_FILLED || !is_empty[field])
                continue;
            is_empty[field] = false;
            empty_count--;
            cell_fill_list_add(
                fills, (struct cell_fill){keeper.location, losers[i].location, field, cell});
        }
    }
    free(is_empty);
}

void cell_fill_list_add(struct cell_fill_list *fills, struct cell_fill fill)
{
    fill.cell.ptr = arena_copy_str(&fills->arena, cell_get_text(fill.cell)).ptr;
    *LIST_ADD(fills->list) = fill;
}

static uint64_t get_field_sort_key(const void *context, uint32_t index)
{
    return ((const struct cell_fill *)context)[index].field;
}

static uint64_t get_location_sort_key(const void *context, uint32_t index)
{
    return row_location_get_sort_key(((const struct cell_fill *)context)[index].location);
}

void cell_fill_list_sort(struct cell_fill_list *fills)
{
    size_t count = fills->list.count;
    struct cell_fill *unsorted = fills->list.items;
    if (!count)
        return;
    uint32_t *order = sort_new_index_array(count);
    sort_by_key(order, count, get_field_sort_key, unsorted);
    sort_by_key(order, count, get_location_sort_key, unsorted);
    fills->list = (typeof(fills->list)){};
    for (size_t i = 0; i < count; i++) {
        const struct cell_fill *fill = &unsorted[order[i]];
        if (!i || fill->field != unsorted[order[i - 1]].field ||
            !row_location_equal(fill->location, unsorted[order[i - 1]].location))
            *LIST_ADD(fills->list) = *fill;
    }
    free(order);
    free(unsorted);
}

void cell_fill_list_free(struct cell_fill_list *fills)
{
    free(fills->list.items);
    arena_free(&fills->arena);
    *fills = (struct cell_fill_list){};
}
