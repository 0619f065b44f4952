/* transcoded.h - the properties that the fuzz targets of JSON and markup formats check. */
#ifndef ROWCALL_TESTS_FUZZ_TRANSCODED_H
#define ROWCALL_TESTS_FUZZ_TRANSCODED_H

#include "fuzz/statement.h"

/* Transcodes `bytes` with `format`. Aborts unless the result is STATUS_REFUSED, or well-formed
 * records whose line ranges are contiguous. */
static inline void fuzz_check_transcoded(const struct input_format *format, struct str bytes)
{
    const char *sheet = SOURCE_ALL_SHEETS;
    struct source_request request = {
        .name = "fuzz", .bytes = bytes, .sheets = {&sheet, 1}, .headerless = true};
    struct source source = {.name = request.name};
    struct record_reader *reader = record_reader_new();
    struct blob file;
    struct error error;
    struct buf lines = {};
    assert_invariant(blob_open(&file, nullptr, bytes, &error));
    enum read_result result = format->transcode(&source, &request, &file, &error) &&
                                      record_reader_seek(reader, &source, source.first, 0, &error)
                                  ? READ_RECORD
                                  : READ_FAILED;
    struct record record;
    uint64_t offset = 0;
    while (result == READ_RECORD &&
           (result = record_reader_read_next(reader, &record, &error)) == READ_RECORD) {
        struct source_range range = source_lines_parse_cell(record.source_lines_cell);
        assert_invariant(record.fault != RECORD_BAD_QUOTE && range.offset == offset);
        assert_invariant(source_lines_read_record(&source, &record, &lines, &error));
        assert_invariant(count_line_feeds(buf_get_str(&lines)) < record.lines);
        offset += range.size;
    }
    assert_invariant(result == READ_END ? offset == source.original_text.len
                                        : error.status == STATUS_REFUSED);
    buf_free(&lines);
    record_reader_free(reader);
    source_close(&source);
    blob_close(&file);
}

#endif
