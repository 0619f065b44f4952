/* Each worker collects the distinct cells of a column in a dictionary, and moves a full dictionary
 * to its spool as one chunk. A cell can therefore be in several chunks. The lines of each entry
 * form a linked list, whose links are line indexes plus 1, or 0 at the end. */
#include "decide/cell_index.h"

#include <stdlib.h>

#include "base/dict.h"
#include "base/pipeline.h"
#include "base/spool.h"
#include "base/varint.h"
#include "engine/row/parse_cells.h"

enum {
    CHUNK_ENTRIES_MAX = 1 << 13, /* so that the open chunks fit in a core's cache */
    CHUNK_BYTES_MAX = 2 << 20,
    ENTRY_CELLS_MAX = 3,
};

struct indexed_column {
    /* The fields of an entry's cells: the currency and the sign, if any, and then the column. */
    size_t fields[ENTRY_CELLS_MAX];
    size_t field_count;
    uint32_t *next_links; /* indexed by line */
};

/* The entries of one column that a worker has not moved to its spool. */
struct open_cell_chunk {
    struct dict entries;        /* for each cell, a key has the flags and the text */
    LIST(uint32_t) first_links; /* indexed like `entries` */
    size_t byte_count;
};

/* A range of a spool that has the first link and the key of each entry. */
struct stored_cell_chunk {
    const struct indexed_column *column;
    uint64_t offset;
    size_t size;
};

struct cell_collector {
    struct open_cell_chunk *open_chunks; /* indexed like the columns of the index */
    LIST(struct stored_cell_chunk) stored_chunks;
    struct spool spool;
    struct buf scratch;
    struct error error; /* set after the first failure of `spool` */
};

struct cell_index {
    const struct rules *rules;
    size_t line_count;
    LIST(struct indexed_column) columns;
    struct cell_collector *collectors[PIPELINE_THREADS_MAX]; /* null for an unused worker */
};

struct cell_index *cell_index_new(const struct rules *rules, size_t line_count)
{
    struct cell_index *index = mem_alloc(sizeof *index);
    *index = (struct cell_index){.rules = rules, .line_count = line_count};
    return index;
}

static void free_open_chunks(const struct cell_index *index, struct cell_collector *collector)
{
    for (size_t i = 0; collector->open_chunks && i < index->columns.count; i++) {
        dict_free(&collector->open_chunks[i].entries);
        free(collector->open_chunks[i].first_links.items);
    }
    free(collector->open_chunks);
    collector->open_chunks = nullptr;
    buf_free(&collector->scratch);
}

void cell_index_free(struct cell_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++) {
        struct cell_collector *collector = index->collectors[i];
        if (!collector)
            continue;
        free_open_chunks(index, collector);
        free(collector->stored_chunks.items);
        spool_free(&collector->spool);
        free(collector);
    }
    LIST_EACH(column, index->columns)
        free(column->next_links);
    free(index->columns.items);
    free(index);
}

static const struct indexed_column *find_indexed_column(const struct cell_index *index,
                                                        size_t field)
{
    LIST_EACH(column, index->columns)
        if (column->fields[column->field_count - 1] == field)
            return column;
    return nullptr;
}

bool cell_index_has_column(const struct cell_index *index, size_t field)
{
    return find_indexed_column(index, field) != nullptr;
}

void cell_index_add_column(struct cell_index *index, size_t field)
{
    if (cell_index_has_column(index, field))
        return;
    const struct column_rule *rule = &index->rules->columns.items[field];
    struct indexed_column column = {.next_links = mem_calloc(index->line_count, sizeof(uint32_t))};
    if (rule->currency_column != NONE)
        column.fields[column.field_count++] = rule->currency_column;
    if (rule->sign_column != NONE && rule->sign_column != rule->currency_column)
        column.fields[column.field_count++] = rule->sign_column;
    column.fields[column.field_count++] = field;
    *LIST_ADD(index->columns) = column;
}

/* Moves the entries of `chunk`, which belongs to `column`, to the spool of `collector`. */
static void store_cell_chunk(struct cell_collector *collector, const struct indexed_column *column,
                             struct open_cell_chunk *chunk)
{
    struct buf *bytes = &collector->scratch;
    bytes->len = 0;
    for (size_t i = 0; i < chunk->first_links.count; i++) {
        varint_append_number(bytes, chunk->first_links.items[i]);
        buf_add_str(bytes, chunk->entries.keys.items[i]);
    }
    *LIST_ADD(collector->stored_chunks) =
        (struct stored_cell_chunk){column, spool_get_size(&collector->spool), bytes->len};
    if (!collector->error.status)
        spool_append_bytes(&collector->spool, buf_get_str(bytes), &collector->error);
    dict_clear(&chunk->entries);
    chunk->first_links.count = chunk->byte_count = 0;
}

void cell_index_add_record(struct cell_index *index, size_t worker, size_t line,
                           const struct record *record, const size_t *positions)
{
    struct cell_collector *collector = index->collectors[worker];
    if (!collector) {
        collector = index->collectors[worker] = mem_calloc_cache_aligned(1, sizeof *collector);
        collector->open_chunks =
            mem_calloc_cache_aligned(index->columns.count + 1, sizeof *collector->open_chunks);
    }
    struct buf *key = &collector->scratch;
    for (size_t i = 0; line < index->line_count && i < index->columns.count; i++) {
        const struct indexed_column *column = &index->columns.items[i];
        struct open_cell_chunk *chunk = &collector->open_chunks[i];
        key->len = 0;
        for (size_t k = 0; k < column->field_count; k++) {
            size_t position = positions[column->fields[k]];
            struct cell cell =
                position < record->count ? record->cells[position] : cell_wrap_str(STR(""));
            varint_append_number(key, cell.flags);
            varint_append_text(key, cell_get_text(cell));
        }
        size_t entry = dict_add_key(&chunk->entries, buf_get_str(key));
        if (entry == chunk->first_links.count) {
            *LIST_ADD(chunk->first_links) = 0;
            chunk->byte_count += key->len;
        }
        column->next_links[line] = chunk->first_links.items[entry];
        chunk->first_links.items[entry] = (uint32_t)line + 1;
        if (chunk->first_links.count == CHUNK_ENTRIES_MAX || chunk->byte_count >= CHUNK_BYTES_MAX)
            store_cell_chunk(collector, column, chunk);
    }
}

bool cell_index_finish(struct cell_index *index, struct error *error)
{
    for (size_t worker = 0; worker < PIPELINE_THREADS_MAX; worker++) {
        struct cell_collector *collector = index->collectors[worker];
        if (!collector)
            continue;
        for (size_t i = 0; i < index->columns.count; i++)
            store_cell_chunk(collector, &index->columns.items[i], &collector->open_chunks[i]);
        free_open_chunks(index, collector);
        if (collector->error.status) {
            *error = collector->error;
            return false;
        }
    }
    return true;
}

/* Parses the entries of a column under one version of the rules. */
struct entry_parser {
    const struct indexed_column *column;
    const struct column_rule *rule;
    struct value_reader *readers[ENTRY_CELLS_MAX]; /* indexed like `column->fields` */
    struct value *values;                          /* indexed by field */
};

static struct entry_parser entry_parser_new(const struct indexed_column *column,
                                            const struct rules *rules)
{
    struct entry_parser parser = {
        .column = column,
        .rule = &rules->columns.items[column->fields[column->field_count - 1]],
        .values = mem_calloc(rules->columns.count, sizeof(struct value))};
    for (size_t i = 0; i < column->field_count; i++)
        parser.readers[i] = value_reader_new(&rules->columns.items[column->fields[i]].spec);
    return parser;
}

static void entry_parser_free(struct entry_parser *parser)
{
    for (size_t i = 0; i < ENTRY_CELLS_MAX; i++)
        value_reader_free(parser->readers[i]);
    free(parser->values);
}

/* Returns the value of the last of an entry's `cells`. It is valid until the next call. */
static const struct value *parse_entry_cells(const struct entry_parser *parser,
                                             const struct cell *cells)
{
    const size_t *fields = parser->column->fields;
    size_t last = parser->column->field_count - 1;
    struct value_context context = {};
    struct decimal factor;
    for (size_t i = 0; i < last; i++)
        value_read(parser->readers[i], cells[i], nullptr, &parser->values[fields[i]]);
    cells_apply_units(parser->rule, parser->values, &context, &factor);
    value_read(parser->readers[last], cells[last], &context, &parser->values[fields[last]]);
    return &parser->values[fields[last]];
}

/* Adds to `lines` the lines of each entry of the stored `chunk` that the two parsers parse
 * differently. */
static void select_changed_entries(struct str chunk, const struct entry_parser *old_parser,
                                   const struct entry_parser *new_parser, struct line_set *lines)
{
    const struct indexed_column *column = old_parser->column;
    bool changes_fate = old_parser->rule->on_error != new_parser->rule->on_error;
    for (const char *cursor = chunk.ptr; cursor < chunk.ptr + chunk.len;) {
        size_t link = varint_read_number(&cursor);
        struct cell cells[ENTRY_CELLS_MAX] = {};
        for (size_t i = 0; i < column->field_count; i++) {
            uint32_t flags = (uint32_t)varint_read_number(&cursor);
            cells[i] = cell_wrap_str(varint_read_text(&cursor));
            cells[i].flags = flags;
        }
        const struct value *value = parse_entry_cells(old_parser, cells);
        if (value_equal(value, parse_entry_cells(new_parser, cells)) &&
            !(value->reason && changes_fate))
            continue;
        for (; link; link = column->next_links[link - 1])
            line_set_add_line(lines, link - 1);
    }
}

bool cell_index_select_changed_lines(const struct cell_index *index, size_t field,
                                     const struct rules *new_rules, const struct progress *progress,
                                     struct line_set *lines, struct error *error)
{
    const struct indexed_column *column = find_indexed_column(index, field);
    struct entry_parser old_parser = entry_parser_new(column, index->rules);
    struct entry_parser new_parser = entry_parser_new(column, new_rules);
    struct buf bytes = {};
    bool ok = true;
    for (size_t worker = 0; worker < PIPELINE_THREADS_MAX; worker++) {
        const struct cell_collector *collector = index->collectors[worker];
        for (size_t i = 0; ok && collector && i < collector->stored_chunks.count; i++) {
            struct stored_cell_chunk chunk = collector->stored_chunks.items[i];
            if (chunk.column != column || !chunk.size)
                continue;
            bytes.len = 0;
            ok = progress_report(progress, "Pricing", 0, error) &&
                 spool_read_bytes(&collector->spool, chunk.offset, chunk.size, &bytes, error);
            if (ok)
                select_changed_entries(buf_get_str(&bytes), &old_parser, &new_parser, lines);
        }
    }
    buf_free(&bytes);
    entry_parser_free(&old_parser);
    entry_parser_free(&new_parser);
    return ok;
}
