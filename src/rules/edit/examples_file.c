#include <stdlib.h>

#include "base/csv_writer.h"
#include "rules/edit/examples_file.h"
#include "rules/edit/table_file.h"
#include "rules/examples.h"
#include "rules/mapping_table.h"

#define EXAMPLES_HEADER "column,input,expected\n"

static void append_example_row(struct buf *text, const struct source *source,
                               const struct example_row *row)
{
    const char *const cells[EXAMPLE_FIELD_COUNT] = {row->column, row->input, row->expected};
    struct buf cell = {};
    struct str rows = buf_get_str(text);
    struct str line_end = memchr(rows.ptr, '\r', rows.len) ? STR("\r\n") : STR("\n");
    if (!str_ends_with(rows, STR("\n")) && !str_ends_with(rows, STR("\r")))
        buf_add_str(text, line_end);
    for (size_t position = 0; position < source->width; position++, cell.len = 0) {
        for (enum example_field field = 0; field < EXAMPLE_FIELD_COUNT; field++)
            if (source->positions[field] == position)
                buf_printf(&cell, "%s%s",
                           mapping_table_needs_escape(str_from_cstr(cells[field])) ? "'" : "",
                           cells[field]);
        if (position)
            buf_add_char(text, source->delimiter);
        csv_writer_append_cell(text, buf_get_str(&cell), source->delimiter);
    }
    buf_add_str(text, line_end);
    buf_free(&cell);
}

/* Copies the text of `table` to `text`, without the rows for the column and input of `row`. Adds
 * the expected text of the first such row to `undo_record`, which may be null. */
static bool copy_other_rows(struct table_reader *table, const struct example_row *row,
                            struct buf *text, cJSON *undo_record, struct error *error)
{
    size_t offset = 0;
    enum read_result result;
    while ((result = table_reader_read_next(table, error)) == READ_RECORD) {
        char *column = str_dup(str_strip(examples_get_cell(table, EXAMPLE_COLUMN)));
        bool is_replaced =
            source_names_match(column, row->column) &&
            str_equal(examples_get_cell(table, EXAMPLE_INPUT), str_from_cstr(row->input));
        free(column);
        if (!is_replaced)
            continue;
        if (undo_record && !json_get_member(undo_record, "expected"))
            json_add_text(undo_record, "expected", examples_get_cell(table, EXAMPLE_EXPECTED));
        buf_add_str(text, str_slice(table->source.text, offset, table->record.start.offset));
        offset = record_reader_get_position(table->reader).offset;
    }
    buf_add_str(text, str_slice(table->source.text, offset, table->source.size));
    return result == READ_END;
}

static bool rewrite_examples(struct bundle_file *file, const char *encoding,
                             const struct example_row *row, cJSON *undo_record, struct error *error)
{
    struct table_reader table;
    struct buf text = {};
    struct buf bytes = {};
    bool ok = examples_open_table(&table, file, encoding, error) &&
              table_file_check_plain_csv(&table.source, file, "examples", error) &&
              copy_other_rows(&table, row, &text, undo_record, error);
    if (ok && row->expected)
        append_example_row(&text, &table.source, row);
    if (ok)
        table_file_encode_text(&table.source, EXAMPLES_HEADER, &text, &bytes);
    table_reader_close(&table);
    if (ok)
        table_file_swap_bytes(file, &bytes);
    buf_free(&bytes);
    buf_free(&text);
    return ok;
}

bool examples_file_set_row(struct bundle *bundle, const struct example_row *row, cJSON *undo_record,
                           bool *is_blank, struct error *error)
{
    struct key_editor editor;
    if (!key_editor_open(&editor, bundle, "examples", error))
        return false;
    const char *name = cJSON_GetStringValue(key_editor_get_value(&editor));
    struct bundle_file *file = name ? bundle_find_table(bundle, name) : nullptr;
    if (!file && row->expected)
        file = table_file_create(&editor, bundle, STR("examples"), EXAMPLES_HEADER);
    const cJSON *input = json_get_member(editor.document.root, "input");
    bool ok = file
                  ? rewrite_examples(file, cJSON_GetStringValue(json_get_member(input, "encoding")),
                                     row, undo_record, error)
                  : !row->expected;
    *is_blank = file && table_file_is_blank(buf_get_str(&file->bytes), EXAMPLES_HEADER);
    key_editor_close(&editor);
    return ok;
}
