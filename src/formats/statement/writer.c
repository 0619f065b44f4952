#include "formats/statement/writer.h"

#include <stdlib.h>

#include "formats/source_lines.h"
#include "input/sheet_text.h"

enum {
    FLUSH_BYTES = 1 << 17
};

struct statement_writer {
    struct line_mapper mapper;
    struct blob *output;
    struct error *error;
    struct buf buffer; /* not yet written to `output`; ends with the cells of the open record */
};

struct statement_writer *statement_writer_new(const struct statement_input *input,
                                              struct blob *output)
{
    struct statement_writer *writer = mem_calloc(1, sizeof *writer);
    *writer = (struct statement_writer){{.text = input->text}, output, input->error, {}};
    for (enum statement_column column = 0; column < STATEMENT_COLUMN_COUNT; column++) {
        if (column)
            buf_add_char(&writer->buffer, SHEET_TEXT_DELIMITER);
        buf_add_cstr(&writer->buffer, statement_get_column_name(column));
    }
    return writer;
}

/* Ends the open record before the entry at `next_offset`. Then flushes `writer->buffer` if the
 * buffer has at least `flush_size` bytes. */
static bool end_record(struct statement_writer *writer, uint64_t next_offset, size_t flush_size)
{
    struct line_span span;
    if (!line_mapper_end_span(&writer->mapper, next_offset, &span, writer->error))
        return false;
    source_lines_end_record(&writer->buffer, span);
    if (writer->buffer.len < flush_size)
        return true;
    bool ok = blob_write(writer->output, buf_get_str(&writer->buffer), writer->error);
    writer->buffer.len = 0;
    return ok;
}

bool statement_writer_add_row(struct statement_writer *writer, const struct statement_row *row)
{
    if (!end_record(writer, row->offset, FLUSH_BYTES))
        return false;
    for (enum statement_column column = 0; column < STATEMENT_COLUMN_COUNT; column++) {
        struct str cell = buf_get_str(&row->cells[column]);
        if (column)
            buf_add_char(&writer->buffer, SHEET_TEXT_DELIMITER);
        if (cell.len && (column == STATEMENT_AMOUNT || column == STATEMENT_BALANCE))
            sheet_text_add_flags(&writer->buffer, CELL_NUMBER);
        sheet_text_escape(&writer->buffer, cell);
    }
    return true;
}

bool statement_writer_finish(struct statement_writer *writer)
{
    return end_record(writer, writer->mapper.text->size, 0);
}

void statement_writer_free(struct statement_writer *writer)
{
    buf_free(&writer->mapper.window);
    buf_free(&writer->buffer);
    free(writer);
}
