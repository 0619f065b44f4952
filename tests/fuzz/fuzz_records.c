/* Treats the input as a file: every record must be valid UTF-8, and all methods of skipping records
 * must reach the same position. */
#include <stdlib.h>

#include "base/unicode.h"
#include "formats/source_open.h"
#include "fuzz/fuzz.h"
#include "input/csv/record_splitter.h"
#include "input/record_reader.h"

static void assert_invariant(bool condition)
{
    if (!condition)
        abort();
}

static bool is_same_position(struct record_position a, struct record_position b)
{
    return a.offset == b.offset && a.line == b.line;
}

static void check_records(const struct source *source, size_t size)
{
    struct record_reader *reader = record_reader_new();
    struct record_reader *other = record_reader_new();
    struct error error;
    struct record record;
    struct record_position end;
    assert_invariant(record_reader_seek(reader, source, source->first, 0, &error));
    for (bool ok = true; ok && record_reader_get_position(reader).offset < source->size;) {
        ok = record_reader_seek(other, source, record_reader_get_position(reader), size, &error) &&
             record_reader_find_block_end(other, size, &end, &error);
        while (ok && record_reader_get_position(reader).offset < end.offset) {
            ok = record_reader_read_next(reader, &record, &error) == READ_RECORD;
            for (size_t i = 0; ok && i < record.count; i++)
                assert_invariant(unicode_is_valid(cell_get_text(record.cells[i])));
        }
        assert_invariant(!ok || (is_same_position(record_reader_get_position(reader), end) &&
                                 record_reader_skip_to_line(other, end.line, &error) &&
                                 is_same_position(record_reader_get_position(other), end)));
    }
    record_reader_free(reader);
    record_reader_free(other);
}

/* Checks that each batched record of `source` has the same cells as libcsv returns, and that
 * record_reader_jump_to_line seeks to the start of the record. */
static void check_batches(const struct source *source)
{
    struct record_reader *reader = record_reader_new();
    struct record_reader *other = record_reader_new();
    struct record_batch batch = {};
    struct record_splitter splitter;
    struct error error;
    struct record record;
    record_splitter_init(&splitter);
    assert_invariant(record_reader_seek(reader, source, source->first, 0, &error) &&
                     record_reader_seek(other, source, source->first, 0, &error));
    while (record_reader_read_next(reader, &record, &error) == READ_RECORD) {
        record_reader_peek_batch(reader, UINT32_MAX, source->width, &batch);
        for (size_t row = 0; row < batch.count; row++) {
            record_batch_get_record(&batch, row, &record);
            assert_invariant(unicode_is_valid(record.raw) &&
                             split_record(&splitter, record.raw,
                                          (struct dialect){.delimiter = source->delimiter}) &&
                             splitter.cells.count == record.count);
            for (size_t i = 0; i < record.count; i++)
                assert_invariant(str_equal(cell_get_text(record.cells[i]),
                                           cell_get_text(splitter.cells.items[i])));
            assert_invariant(record_reader_jump_to_line(other, record.start.line, &error) &&
                             is_same_position(record_reader_get_position(other), record.start));
        }
        record_reader_consume_batch(reader, &batch);
    }
    free(batch.cells.items);
    record_splitter_free(&splitter);
    record_reader_free(reader);
    record_reader_free(other);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct required_column required = {.name = "a"};
    /* `size` selects the options, so that a corpus file needs no header bytes. */
    struct source_request request = {.name = "fuzz",
                                     .bytes = {(const char *)data, size},
                                     .encoding = size % 3 ? nullptr : "windows-1252",
                                     .quoting = {size % 7 == 0, size % 11 < 2},
                                     .headerless = size % 5 == 0,
                                     .required_columns = &required,
                                     .required_count = size % 2};
    struct source source;
    struct error error;
    if (source_open(&source, &request, &error)) {
        check_records(&source, size % 200);
        check_batches(&source);
    }
    source_close(&source);
    return 0;
}
