/* source_properties.c - reads the sheet names and encoding sample of a file for rule inference. */
#include <stdlib.h>

#include "base/unicode.h"
#include "formats/format.h"
#include "formats/source_open.h"
#include "input/byte_order_mark.h"
#include "input/decode.h"
#include "input/source_text.h"
#include "xlsx/xlsx.h"

enum {
    BLOCK_SIZE = 1 << 17,
    SAMPLE_BYTES = 1 << 16
};

bool source_inspect_workbook(struct source_properties *properties, const struct blob *file,
                             const char *name, struct error *error)
{
    struct xlsx_workbook workbook;
    bool ok = xlsx_open(&workbook, file, name, error);
    for (size_t i = 0; ok && i < workbook.sheets.count; i++)
        if (!workbook.sheets.items[i].hidden)
            *LIST_ADD(properties->sheets) =
                arena_strdup(&properties->arena, workbook.sheets.items[i].name);
    xlsx_close(&workbook);
    return ok;
}

/* Appends the non-ASCII lines of `block` to `sample`, up to about SAMPLE_BYTES. Returns the number
 * of bytes consumed. A final partial line is consumed only if `is_last` is true or `block` has no
 * line ending. */
static size_t sample_lines(struct buf *sample, struct str block, bool is_last)
{
    size_t start = 0;
    for (size_t offset = 0; offset <= block.len; offset++) {
        if (offset < block.len ? block.ptr[offset] != '\n' && block.ptr[offset] != '\r'
                               : start && !is_last)
            continue;
        struct str line = str_slice(block, start, offset);
        if (sample->len < SAMPLE_BYTES && !unicode_is_ascii(line)) {
            buf_add_str(sample, line);
            buf_add_char(sample, '\n');
        }
        start = offset < block.len ? offset + 1 : offset;
    }
    return start;
}

static bool sample_non_utf8_lines(struct buf *sample, const struct blob *file, struct error *error)
{
    bool utf8;
    bool ok = decode_is_utf8(file, "", &utf8, error);
    struct buf block = {};
    for (uint64_t offset = 0; ok && !utf8 && offset < file->size && sample->len < SAMPLE_BYTES;) {
        ok = blob_read_chunk(file, offset, BLOCK_SIZE, &block, error);
        offset += sample_lines(sample, buf_get_str(&block), offset + block.len == file->size);
    }
    buf_free(&block);
    return ok;
}

bool source_inspect_delimited_text(struct source_properties *properties, const struct blob *file,
                                   const char *, struct error *error)
{
    const char *marked;
    return byte_order_mark_read_encoding(file, &marked, error) &&
           (marked || sample_non_utf8_lines(&properties->non_utf8_sample, file, error));
}

bool source_inspect_file(struct source_properties *properties, const struct source_request *request,
                         struct error *error)
{
    *properties = (struct source_properties){};
    struct blob file;
    const struct input_format *format = format_open_file(request, &file, error);
    bool ok = format && format->list_tables(properties, &file, request->name, error);
    blob_close(&file);
    return ok;
}

void source_free_properties(struct source_properties *properties)
{
    free((void *)properties->sheets.items);
    buf_free(&properties->non_utf8_sample);
    arena_free(&properties->arena);
}
