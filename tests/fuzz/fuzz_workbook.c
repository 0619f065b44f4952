/* The input is the XML parts of a workbook, separated by form feeds. The target builds the zip
 * archive, because nearly every mutation of an archive would fail the CRC check. */
#include <stdlib.h>
#include <zip.h>

#include "base/unicode.h"
#include "formats/source_open.h"
#include "fuzz/fuzz.h"
#include "input/record_reader.h"
#include "transfer/import/returned_workbook.h"

static void assert_invariant(bool condition)
{
    if (!condition)
        abort();
}

static void add_parts(zip_t *zip, struct str rest)
{
    static const char *const names[] = {"_rels/.rels", "_rels/b.rels", "b", "1", "2", "s", "t"};
    for (size_t i = 0; i < COUNT_OF(names) && rest.len; i++) {
        const char *end = memchr(rest.ptr, '\f', rest.len);
        size_t len = end ? (size_t)(end - rest.ptr) : rest.len;
        zip_int64_t index =
            zip_file_add(zip, names[i], zip_source_buffer(zip, rest.ptr, len, 0), 0);
        assert_invariant(index >= 0 &&
                         zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0);
        rest = str_slice(rest, len + (end != nullptr), rest.len);
    }
}

static void build_zip(struct str parts, struct buf *out)
{
    zip_source_t *memory = zip_source_buffer_create(nullptr, 0, 0, nullptr);
    zip_t *zip = zip_open_from_source(memory, ZIP_TRUNCATE, nullptr);
    assert_invariant(zip);
    zip_source_keep(memory);
    add_parts(zip, parts);
    assert_invariant(zip_close(zip) == 0 && zip_source_open(memory) == 0);
    size_t capacity = parts.len + 4096;
    zip_int64_t bytes_read = zip_source_read(memory, buf_reserve(out, capacity), capacity);
    assert_invariant(bytes_read > 0);
    out->len = (size_t)bytes_read;
    zip_source_close(memory);
    zip_source_free(memory);
}

static void check_rows(const struct source *source)
{
    struct record_reader *reader = record_reader_new();
    struct error error;
    struct record record;
    assert_invariant(record_reader_seek(reader, source, source->first, 0, &error));
    for (size_t i = 0; i < 1000 && record_reader_read_next(reader, &record, &error) == READ_RECORD;
         i++) {
        assert_invariant(record.lines == 1 && record.fault != RECORD_BAD_QUOTE);
        assert_invariant(record.count >= source->width && unicode_is_valid(record.raw));
    }
    record_reader_free(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    struct buf file = {};
    build_zip((struct str){(const char *)data, size}, &file);
    static const struct required_column required = {.name = "a"};
    struct source_request request = {.name = "fuzz",
                                     .bytes = buf_get_str(&file),
                                     .required_columns = &required,
                                     .required_count = 1};
    struct source source;
    struct error error;
    if (source_open(&source, &request, &error))
        check_rows(&source);
    source_close(&source);
    struct returned_workbook returned;
    returned_workbook_parse(&returned, buf_get_str(&file), "fuzz", &error);
    returned_workbook_free(&returned);
    buf_free(&file);
    return 0;
}
