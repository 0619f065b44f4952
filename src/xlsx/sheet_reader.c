#include "xlsx/sheet_reader.h"

#include <stdlib.h>

#include "input/sheet_text.h"

bool sheet_reader_open(struct sheet_reader *reader, struct xlsx_workbook *workbook,
                       const struct xlsx_sheet *sheet, uint32_t row_limit, struct error *error)
{
    *reader = (struct sheet_reader){.text = BLOB_EMPTY};
    struct sheet_trailer trailer;
    uint64_t size = 0;
    if (!blob_create(&reader->text, nullptr, error) ||
        !xlsx_decode_sheet(workbook, sheet, row_limit, &reader->text, error) ||
        !blob_finish(&reader->text, error) ||
        !sheet_text_read_trailer(&reader->text, &trailer, &size, &workbook->arena, error))
        return false;
    reader->remaining = str_slice(reader->text.bytes, 0, size);
    return true;
}

void sheet_reader_close(struct sheet_reader *reader)
{
    blob_close(&reader->text);
    free(reader->cells.items);
    buf_free(&reader->scratch);
}

/* Removes the prefix up to and including the first `delimiter` from `*text`. Returns that prefix
 * without `delimiter`. */
static struct str consume_until(struct str *text, char delimiter)
{
    const char *end = memchr(text->ptr, delimiter, text->len);
    struct str prefix = str_slice(*text, 0, end ? (size_t)(end - text->ptr) : text->len);
    *text = str_slice(*text, prefix.len + (end != nullptr), text->len);
    return prefix;
}

bool sheet_reader_read_next(struct sheet_reader *reader)
{
    struct str line = {};
    reader->cells.count = 0;
    for (; !line.len && reader->remaining.len; reader->row_number++)
        line = consume_until(&reader->remaining, '\n');
    if (!line.len)
        return false;
    for (struct str rest = line; rest.len;)
        *LIST_ADD(reader->cells) = cell_wrap_str(consume_until(&rest, SHEET_TEXT_DELIMITER));
    struct record record = {.count = reader->cells.count};
    sheet_text_restore_record(line, &record, reader->cells.items, nullptr, 0, &reader->scratch);
    return true;
}
