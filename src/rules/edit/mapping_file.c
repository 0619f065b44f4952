#include "rules/edit/mapping_file.h"

#include <stdlib.h>

#include "base/csv_writer.h"
#include "base/dict.h"
#include "base/unicode.h"
#include "rules/edit/table_file.h"
#include "rules/mapping_table.h"
#include "value/trim.h"

/* The pending edit for all rows of a mapping table that have the same key. */
struct row_change {
    const struct map_row *row;
    const struct map_row *first_row; /* the first row of the edit with this key */
    bool written;
    bool is_in_table;
};

struct table_rewriter {
    const struct mapping_edit *edit;
    struct mapping_table map;
    struct dict keys;
    LIST(struct row_change) changes; /* indexed like `keys` */
    enum map_field added_fields[2];  /* columns that are appended to the table */
    size_t added_field_count;
    size_t row_count;     /* the rows that were read or restored so far */
    size_t next_restored; /* index in `changes` of the next row that may have a `position` */
    struct str line_end;
    size_t copied; /* offset in the original text of the first unconsumed byte */
    struct buf text;
    struct buf cell;
    struct buf key;
};

static struct str make_row_key(struct table_rewriter *rewriter, struct str from,
                               enum match_kind match)
{
    from = trim_text(from, &rewriter->cell);
    rewriter->key.len = 0;
    buf_add_char(&rewriter->key, (char)(match == MATCH_KIND_COUNT ? MATCH_EXACT : match));
    if (match == MATCH_REGEX ||
        (rewriter->edit->exact && match != MATCH_PREFIX && match != MATCH_CONTAINS))
        buf_add_str(&rewriter->key, from);
    else
        unicode_add_folded_text(&rewriter->key, from);
    return buf_get_str(&rewriter->key);
}

/* Appends the column `field` to the table if it lacks one. */
static void require_field(struct table_rewriter *rewriter, enum map_field field)
{
    size_t *position = &rewriter->map.positions[field];
    if (*position != SIZE_MAX || rewriter->edit->remove)
        return;
    *position = rewriter->map.table.source.width + rewriter->added_field_count;
    rewriter->added_fields[rewriter->added_field_count++] = field;
}

/* Returns the undo record of `row`, which is one of `edit->rows`, or null if `edit` has none. */
static cJSON *get_undo_record(const struct mapping_edit *edit, const struct map_row *row)
{
    return edit->undo_records ? edit->undo_records[row - edit->rows] : nullptr;
}

static cJSON *append_replaced_row(const struct mapping_edit *edit, const struct map_row *row)
{
    return json_append_object(cJSON_GetObjectItemCaseSensitive(get_undo_record(edit, row), "rows"));
}

static struct str get_row_field(const struct map_row *row, enum map_field field)
{
    const char *const texts[MAP_FIELDS] = {row->from,
                                           row->to,
                                           row->factor,
                                           row->by,
                                           row->on,
                                           row->note,
                                           match_kind_get_name(row->match)};
    return str_from_cstr(texts[field]);
}

static void replace_pending_row(const struct mapping_edit *edit, struct row_change *change,
                                const struct map_row *row)
{
    if (get_undo_record(edit, row) != get_undo_record(edit, change->row)) {
        cJSON *object = append_replaced_row(edit, row);
        for (enum map_field field = 0; field <= MAP_NOTE; field++)
            json_add_text(object, map_field_names[field], get_row_field(change->row, field));
    }
    change->row = row;
}

static void collect_changes(struct table_rewriter *rewriter)
{
    const struct mapping_edit *edit = rewriter->edit;
    for (const struct map_row *row = edit->rows; row < edit->rows + edit->count; row++) {
        size_t number = dict_add_key(&rewriter->keys,
                                     make_row_key(rewriter, str_from_cstr(row->from), row->match));
        if (number == rewriter->changes.count)
            *LIST_ADD(rewriter->changes) =
                (struct row_change){.row = row, .first_row = row, .written = edit->remove};
        replace_pending_row(edit, &rewriter->changes.items[number], row);
        if (str_from_cstr(row->factor).len)
            require_field(rewriter, MAP_FACTOR);
        if (row->match != MATCH_EXACT)
            require_field(rewriter, MAP_MATCH);
    }
}

/* Appends `factor` to `cell`. If `delimiter` is ';', uses a decimal comma and pads three decimals
 * to four, so that the comma cannot be parsed as a thousands separator. */
static void add_factor(struct buf *cell, struct str factor, char delimiter)
{
    buf_add_str(cell, factor);
    char *point = delimiter == ';' && factor.len ? memchr(cell->ptr, '.', cell->len) : nullptr;
    if (!point)
        return;
    *point = ',';
    if ((size_t)(cell->ptr + cell->len - point) == strlen(",000"))
        buf_add_char(cell, '0');
}

static struct str format_field(struct table_rewriter *rewriter, const struct map_row *row,
                               enum map_field field)
{
    struct str text = get_row_field(row, field);
    struct buf *cell = &rewriter->cell;
    cell->len = 0;
    struct decimal number;
    if (field == MAP_FACTOR && decimal_parse(text, &number)) {
        add_factor(cell, text, rewriter->map.table.source.delimiter);
        return buf_get_str(cell);
    }
    if (field != MAP_FACTOR && field != MAP_ON && mapping_table_needs_escape(text))
        buf_add_char(cell, '\'');
    unicode_add_repaired_text(cell, text);
    /* Replace line breaks in fields after MAP_TO with spaces, so that `cell` is a single line. */
    for (size_t i = 0; field > MAP_TO && i < cell->len; i++)
        if (cell->ptr[i] == '\n' || cell->ptr[i] == '\r')
            cell->ptr[i] = ' ';
    return buf_get_str(cell);
}

/* Writes the row for `change`. If `replaces` is true, keeps the current row's cells in unknown
 * columns. */
static void write_row(struct table_rewriter *rewriter, struct row_change *change, bool replaces)
{
    const struct mapping_table *map = &rewriter->map;
    const struct source *source = &map->table.source;
    struct text_list cells = change->row->cells;
    for (size_t position = 0; position < source->width + rewriter->added_field_count; position++) {
        enum map_field field = MAP_FROM;
        while (field < MAP_FIELDS && map->positions[field] != position)
            field++;
        if (field == MAP_MATCH && change->row->match == MATCH_EXACT)
            field = MAP_FIELDS;
        struct str kept = replaces
                              ? table_reader_get_cell(&map->table, position)
                              : str_from_cstr(position < cells.count ? cells.items[position] : "");
        if (position)
            buf_add_char(&rewriter->text, source->delimiter);
        csv_writer_append_cell(
            &rewriter->text, field < MAP_FIELDS ? format_field(rewriter, change->row, field) : kept,
            source->delimiter);
    }
    change->written = true;
}

static void copy_unchanged_text(struct table_rewriter *rewriter, size_t offset)
{
    buf_add_str(&rewriter->text,
                str_slice(rewriter->map.table.source.text, rewriter->copied, offset));
    rewriter->copied = offset;
}

static size_t get_record_end(const struct record *record)
{
    return record->start.offset + record->raw.len;
}

/* Appends a cell for each added column to the current record: its name if `is_header`, else
 * empty. */
static void append_added_cells(struct table_rewriter *rewriter, bool is_header)
{
    const struct table_reader *table = &rewriter->map.table;
    size_t cell_count = table->record.count;
    for (size_t i = 0; i < rewriter->added_field_count; i++) {
        copy_unchanged_text(rewriter, get_record_end(&table->record));
        for (; cell_count <= table->source.width + i; cell_count++)
            buf_add_char(&rewriter->text, table->source.delimiter);
        buf_add_cstr(&rewriter->text, is_header ? map_field_names[rewriter->added_fields[i]] : "");
    }
}

static void save_replaced_row(const struct table_rewriter *rewriter,
                              const struct row_change *change)
{
    cJSON *object = append_replaced_row(rewriter->edit, change->first_row);
    for (enum map_field field = 0; field <= MAP_NOTE; field++)
        json_add_text(object, map_field_names[field],
                      mapping_table_get_cell(&rewriter->map, field));
    if (!rewriter->edit->remove)
        return;
    json_add_count(object, "position", rewriter->row_count);
    cJSON *cells = cJSON_AddArrayToObject(object, "cells");
    for (size_t i = 0; i < rewriter->map.table.source.width; i++)
        json_append_text(cells, table_reader_get_cell(&rewriter->map.table, i));
}

/* Writes the restored rows whose `position` precedes the current record. */
static void insert_restored_rows(struct table_rewriter *rewriter)
{
    for (; rewriter->next_restored < rewriter->changes.count; rewriter->next_restored++) {
        struct row_change *change = &rewriter->changes.items[rewriter->next_restored];
        if (change->row->position > rewriter->row_count + 1)
            return;
        if (!change->row->position || change->written)
            continue;
        copy_unchanged_text(rewriter, rewriter->map.table.record.start.offset);
        write_row(rewriter, change, false);
        buf_add_str(&rewriter->text, rewriter->line_end);
        rewriter->row_count++;
    }
}

static void rewrite_row(struct table_rewriter *rewriter)
{
    const struct table_reader *table = &rewriter->map.table;
    insert_restored_rows(rewriter);
    rewriter->row_count++;
    size_t number = dict_find_key(
        &rewriter->keys, make_row_key(rewriter, mapping_table_get_cell(&rewriter->map, MAP_FROM),
                                      match_kind_find(str_strip(
                                          mapping_table_get_cell(&rewriter->map, MAP_MATCH)))));
    if (number == DICT_ABSENT) {
        append_added_cells(rewriter, false);
        return;
    }
    struct row_change *change = &rewriter->changes.items[number];
    if (rewriter->edit->undo_records)
        save_replaced_row(rewriter, change);
    change->is_in_table = true;
    copy_unchanged_text(rewriter, table->record.start.offset);
    rewriter->copied = change->written ? record_reader_get_position(table->reader).offset
                                       : get_record_end(&table->record);
    if (!change->written)
        write_row(rewriter, change, true);
}

static void append_rows(struct table_rewriter *rewriter)
{
    for (size_t i = 0; i < rewriter->changes.count; i++) {
        const struct map_row *first_row = rewriter->changes.items[i].first_row;
        cJSON *undo_record = get_undo_record(rewriter->edit, first_row);
        if (undo_record && !rewriter->changes.items[i].is_in_table)
            json_append_text(cJSON_GetObjectItemCaseSensitive(undo_record, "added"),
                             str_from_cstr(first_row->from));
        if (rewriter->changes.items[i].written)
            continue;
        struct str text = buf_get_str(&rewriter->text);
        if (!str_ends_with(text, STR("\n")) && !str_ends_with(text, STR("\r")))
            buf_add_str(&rewriter->text, rewriter->line_end);
        write_row(rewriter, &rewriter->changes.items[i], false);
        buf_add_str(&rewriter->text, rewriter->line_end);
    }
}

static bool rewrite_table(struct table_rewriter *rewriter, struct error *error)
{
    struct table_reader *table = &rewriter->map.table;
    rewriter->line_end = str_slice(table->source.text, get_record_end(&table->record),
                                   record_reader_get_position(table->reader).offset);
    if (!rewriter->line_end.len)
        rewriter->line_end = STR("\n");
    collect_changes(rewriter);
    append_added_cells(rewriter, true);
    enum read_result result;
    while ((result = table_reader_read_next(table, error)) == READ_RECORD)
        rewrite_row(rewriter);
    copy_unchanged_text(rewriter, table->source.size);
    append_rows(rewriter);
    return result == READ_END;
}

bool mapping_edit_apply(const struct mapping_edit *edit, const struct bundle_file *file,
                        struct buf *out, struct error *error)
{
    struct table_rewriter rewriter = {.edit = edit};
    bool ok = mapping_table_open(&rewriter.map, file, edit->encoding, error) &&
              table_file_check_plain_csv(&rewriter.map.table.source, file, "map", error) &&
              rewrite_table(&rewriter, error);
    if (ok)
        table_file_encode_text(&rewriter.map.table.source, MAP_EDIT_HEADER, &rewriter.text, out);
    table_reader_close(&rewriter.map.table);
    dict_free(&rewriter.keys);
    free(rewriter.changes.items);
    buf_free(&rewriter.text);
    buf_free(&rewriter.cell);
    buf_free(&rewriter.key);
    return ok;
}
