#include "rules/compile/table_reader.h"
#include "formats/source_open.h"

/* Returns true if the current record of `table` has the header's width and data in all
 * `required_count` required columns. Used to detect a data row sorted above the header. */
static bool is_data_row(const struct table_reader *table, size_t required_count)
{
    for (size_t i = 0; i < required_count; i++) {
        struct str cell = str_strip(table_reader_get_cell(table, table->source.positions[i]));
        if (!cell.len || str_ends_with(cell, STR(":")) || cell.ptr[0] == '#')
            return false;
    }
    return required_count > 1 && table->record.count == table->source.width;
}

static bool skip_header(struct table_reader *table, size_t required_count, struct error *error)
{
    const struct source *source = &table->source;
    if (!record_reader_seek(table->reader, source, source->first, 0, error))
        return false;
    while (table->record.start.line < source->header_line) {
        if (table->record.start.line == 1 && is_data_row(table, required_count))
            return table_reader_fail(table, error,
                                     "this row is above the header, on line %u. Move it below; or, "
                                     "if it is a title, put it in one cell.",
                                     source->header_line);
        enum read_result result = record_reader_read_next(table->reader, &table->record, error);
        if (result != READ_RECORD)
            return result == READ_END;
    }
    return true;
}

/* Changes STATUS_REFUSED in `error` to STATUS_USAGE, since an invalid table is an error in the
 * rules, not in the delivery. Returns false. */
static bool set_rules_error(struct error *error)
{
    if (error->status == STATUS_REFUSED)
        error->status = STATUS_USAGE;
    return false;
}

bool table_reader_open(struct table_reader *table, const struct bundle_file *file,
                       const char *encoding, const struct required_column *required_columns,
                       size_t required_count, struct error *error)
{
    *table = (struct table_reader){.reader = record_reader_new()};
    struct source *source = &table->source;
    struct source_request request = {.name = file->path,
                                     .bytes = buf_get_str(&file->bytes),
                                     .encoding = encoding,
                                     .required_columns = required_columns,
                                     .required_count = required_count};
    if (!source_open(source, &request, error) || !skip_header(table, required_count, error))
        return set_rules_error(error);
    table->min_width = source->width;
    while (table->min_width && source->unnamed[table->min_width - 1])
        table->min_width--;
    return true;
}

void table_reader_close(struct table_reader *table)
{
    if (table->reader)
        record_reader_free(table->reader);
    source_close(&table->source);
}

struct str table_reader_get_cell(const struct table_reader *table, size_t position)
{
    return position < table->record.count ? cell_get_text(table->record.cells[position]) : STR("");
}

void table_reader_prefix_location(const struct table_reader *table, struct error *error)
{
    error_write_prefix(error, "%s, line %u", table->source.name, table->record.start.line);
}

static bool are_remaining_cells_blank(const struct table_reader *table, size_t position)
{
    for (; position < table->record.count; position++)
        if (str_strip(table_reader_get_cell(table, position)).len)
            return false;
    return true;
}

/* Returns true if the current row of `table` equals the header, ignoring case. Always false for a
 * single-column table. */
static bool is_repeated_header_row(const struct table_reader *table)
{
    const struct source *source = &table->source;
    for (size_t i = 0; i < source->width; i++)
        if (!source->unnamed[i] && !str_equal_caseless(str_strip(table_reader_get_cell(table, i)),
                                                       str_from_cstr(source->names[i])))
            return false;
    return source->width > 1;
}

static bool check_row(const struct table_reader *table, struct error *error)
{
    const struct record *record = &table->record;
    if (record->fault == RECORD_BAD_QUOTE)
        return table_reader_fail(table, error,
                                 "a quoted cell is not closed properly. Check its quotes.");
    if (record->fault == RECORD_BAD_ENCODING)
        return table_reader_fail(table, error,
                                 "this row is not %s text. Save the table as \"CSV UTF-8\".",
                                 table->source.encoding);
    /* A workbook omits the empty cells at the end of a row. */
    if (record->count < table->min_width && table->source.delimiter)
        return table_reader_fail(
            table, error,
            "this row ends before the column \"%s\". Add the cells that it lacks, "
            "even if they are empty.",
            table->source.names[record->count]);
    return are_remaining_cells_blank(table, table->source.width) ||
           table_reader_fail(table, error,
                             "this row has more cells than the header. Put double quotes around a "
                             "cell that contains the delimiter.");
}

enum read_result table_reader_read_next(struct table_reader *table, struct error *error)
{
    enum read_result result;
    do
        result = record_reader_read_next(table->reader, &table->record, error);
    while (result == READ_RECORD &&
           (are_remaining_cells_blank(table, 0) || is_repeated_header_row(table)));
    if (result == READ_FAILED)
        set_rules_error(error);
    return result == READ_RECORD && !check_row(table, error) ? READ_FAILED : result;
}
