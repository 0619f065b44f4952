#include "formats/markup/table_builder.h"

#include <stdlib.h>

#include "formats/markup/table_store.h"
#include "formats/statement/input.h"
#include "input/limits.h"
#include "input/sheet_text.h"

enum {
    FLUSH_BYTES = 1 << 17
};

static struct statement_input make_statement_input(const struct markup_document *document)
{
    return (struct statement_input){document->text, document->name, document->error, .offset = 0};
}

bool markup_report_limit(const struct markup_document *document, uint64_t offset, int limit,
                         const char *unit)
{
    struct statement_input input = make_statement_input(document);
    return statement_report_error(
        &input, offset,
        "the file exceeds the limit of %d %s. Check that it is the right file, or ask for CSV.",
        limit, unit);
}

bool markup_report_corruption(const struct markup_document *document, uint64_t offset,
                              const char *problem)
{
    struct statement_input input = make_statement_input(document);
    return statement_report_corruption(&input, offset, problem);
}

static bool report_table_limit(const struct table_builder *builder, int limit, const char *unit)
{
    return markup_report_limit(builder->document, builder->row_offset, limit, unit);
}

static bool write_chunk(const struct table_builder *builder, enum chunk_kind kind, struct str bytes)
{
    const struct markup_document *document = builder->document;
    return table_store_write_chunk(document->store, builder->number - 1, kind, bytes,
                                   document->error) &&
           (document->store->size <= blob_get_expansion_limit(document->text) ||
            blob_report_expansion_limit(document->name, "ask for it as CSV", document->error));
}

static bool flush_rows(struct table_builder *builder)
{
    if (!builder->number)
        builder->number = ++builder->document->table_count;
    if (builder->number > INPUT_SHEETS)
        return report_table_limit(builder, INPUT_SHEETS, "tables");
    bool ok = write_chunk(builder, CHUNK_TEXT, buf_get_str(&builder->text)) &&
              write_chunk(builder, CHUNK_ROW_OFFSETS, buf_get_str(&builder->row_offsets));
    builder->text.len = builder->row_offsets.len = 0;
    return ok;
}

bool table_builder_end_row(struct table_builder *builder)
{
    /* Empty rows above the first cell are omitted. */
    bool is_written = builder->has_open_row && builder->nonempty_cell_count;
    builder->has_open_row = false;
    if (!is_written)
        return true;
    buf_add_char(&builder->text, '\n');
    buf_add_str(&builder->row_offsets, STR_BYTES(builder->row_offset));
    if (++builder->line_count > INPUT_SHEET_ROWS)
        return report_table_limit(builder, INPUT_SHEET_ROWS, "rows in a table");
    return builder->text.len + builder->row_offsets.len < FLUSH_BYTES || flush_rows(builder);
}

bool table_builder_start_row(struct table_builder *builder, uint64_t row, uint64_t offset,
                             bool is_hidden)
{
    bool ok = table_builder_end_row(builder);
    builder->row = row;
    builder->row_offset = offset;
    builder->column = builder->written_column = 0;
    builder->has_open_row = true;
    builder->is_row_hidden = is_hidden;
    return ok;
}

static bool is_merged_column(const struct table_builder *builder, uint64_t column)
{
    return column <= builder->columns.count &&
           builder->columns.items[column - 1].last_merged_row >= builder->row;
}

static struct builder_column *get_column(struct table_builder *builder, uint64_t column)
{
    while (builder->columns.count < column)
        *LIST_ADD(builder->columns) = (struct builder_column){};
    return &builder->columns.items[column - 1];
}

static void write_cell(struct table_builder *builder, uint64_t column,
                       const struct markup_cell *cell)
{
    if (!builder->written_column) {
        sheet_text_add_kind(&builder->text,
                            builder->is_row_hidden ? RECORD_HIDDEN : RECORD_ORDINARY);
        builder->written_column = 1;
    }
    for (; builder->written_column < column; builder->written_column++)
        buf_add_char(&builder->text, SHEET_TEXT_DELIMITER);
    buf_add_str(&builder->text, cell->text);
    builder->nonempty_cell_count++;
    builder->width = column > builder->width ? column : builder->width;
    struct builder_column *state = get_column(builder, column);
    state->unit_key = sheet_text_merge_units(state->unit_key, cell->unit_key);
}

uint64_t table_builder_find_column(const struct table_builder *builder, uint64_t requested_column)
{
    uint64_t column = requested_column ? requested_column : builder->column + 1;
    while (!requested_column && is_merged_column(builder, column))
        column++;
    return column;
}

bool table_builder_add_cell(struct table_builder *builder, const struct markup_cell *cell)
{
    uint64_t column = table_builder_find_column(builder, cell->column);
    /* One column is reserved for the line span cell of source_lines.h. */
    if (column >= INPUT_COLUMNS || cell->column_span > INPUT_COLUMNS - column)
        return report_table_limit(builder, INPUT_COLUMNS - 1, "columns");
    if (column <= builder->column || is_merged_column(builder, column))
        return true;
    builder->column = column + cell->column_span - 1;
    for (uint64_t i = column; cell->row_span > 1 && i <= builder->column; i++)
        get_column(builder, i)->last_merged_row = builder->row + cell->row_span - 1;
    if (cell->text.len)
        write_cell(builder, column, cell);
    return builder->text.len <= INPUT_RECORD_BYTES ||
           report_table_limit(builder, INPUT_RECORD_MIB, "MiB in a row");
}

void table_builder_end_row_spans(struct table_builder *builder)
{
    for (size_t i = 0; i < builder->columns.count; i++)
        builder->columns.items[i].last_merged_row = 0;
}

static bool write_trailer(const struct table_builder *builder)
{
    struct sheet_trailer trailer = {builder->width, builder->line_count,
                                    mem_calloc(builder->width, sizeof(uint32_t))};
    for (size_t i = 0; i < trailer.width; i++)
        trailer.unit_keys[i] = builder->columns.items[i].unit_key;
    struct blob bytes = BLOB_EMPTY;
    bool ok = sheet_text_write_trailer(&bytes, &trailer, builder->document->error) &&
              write_chunk(builder, CHUNK_TEXT, bytes.bytes);
    blob_close(&bytes);
    free(trailer.unit_keys);
    return ok;
}

bool table_builder_finish(struct table_builder *builder, const char *name, bool is_hidden)
{
    if (!table_builder_end_row(builder) || !flush_rows(builder) || !write_trailer(builder))
        return false;
    char *default_name = mem_format_text("Table %zu", builder->number);
    bool ok = write_chunk(builder, is_hidden ? CHUNK_HIDDEN_NAME : CHUNK_NAME,
                          str_from_cstr(name ? name : default_name));
    free(default_name);
    return ok;
}

void table_builder_free(struct table_builder *builder)
{
    buf_free(&builder->text);
    buf_free(&builder->row_offsets);
    free(builder->columns.items);
    *builder = (struct table_builder){.document = builder->document};
}
