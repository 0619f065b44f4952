/* statement.h - the properties that the fuzz targets of all statement formats check. */
#ifndef ROWCALL_TESTS_FUZZ_STATEMENT_H
#define ROWCALL_TESTS_FUZZ_STATEMENT_H

#include <stdlib.h>

#include "base/decimal.h"
#include "formats/format.h"
#include "formats/source_lines.h"
#include "formats/statement/row.h"
#include "input/record_reader.h"

static inline void assert_invariant(bool condition)
{
    if (!condition)
        abort();
}

static inline void check_row(const struct record *record)
{
    struct str amount = cell_get_text(record->cells[STATEMENT_AMOUNT]);
    struct str balance = cell_get_text(record->cells[STATEMENT_BALANCE]);
    struct decimal number;
    assert_invariant(!amount.len != !balance.len);
    assert_invariant(decimal_parse(amount.len ? amount : balance, &number));
}

static inline size_t count_line_feeds(struct str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.ptr[i] == '\n';
    return count;
}

static inline void check_records(const struct source *source, struct str bytes)
{
    struct record_reader *reader = record_reader_new();
    struct error error;
    struct record record;
    struct buf lines = {};
    enum read_result result;
    assert_invariant(record_reader_seek(reader, source, source->first, 0, &error));
    while ((result = record_reader_read_next(reader, &record, &error)) == READ_RECORD) {
        assert_invariant(record.count == STATEMENT_COLUMN_COUNT &&
                         record.fault != RECORD_BAD_QUOTE);
        assert_invariant(source_lines_read_record(source, &record, &lines, &error));
        assert_invariant(count_line_feeds(buf_get_str(&lines)) + 1 == record.lines);
        if (record.start.line > source->header_line)
            check_row(&record);
    }
    assert_invariant(result == READ_END);
    assert_invariant(strcmp(source->encoding, "utf-8") != 0 ||
                     record_reader_get_position(reader).line > count_line_feeds(bytes));
    buf_free(&lines);
    record_reader_free(reader);
}

/* Transcodes `bytes` with `format`. Aborts unless the result is STATUS_REFUSED, or well-formed
 * records that include every line of `bytes`. */
static inline void fuzz_check_statement(const struct input_format *format, struct str bytes)
{
    struct source_request request = {.name = "fuzz", .bytes = bytes};
    struct source source = {.name = request.name};
    struct blob file;
    struct error error;
    assert_invariant(blob_open(&file, nullptr, bytes, &error));
    if (format->transcode(&source, &request, &file, &error))
        check_records(&source, bytes);
    else
        assert_invariant(error.status == STATUS_REFUSED);
    source_close(&source);
    blob_close(&file);
}

#endif
