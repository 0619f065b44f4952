#include <stdlib.h>

#include "base/unicode.h"
#include "formats/source_open.h"
#include "input/csv/direct_splitter.h"
#include "input/csv/record_framer.h"
#include "input/csv/record_splitter.h"
#include "input/limits.h"
#include "unit/reading.h"

static const char *format_records(struct str text)
{
    return reading_format_records(reading_make_request(text, "a"));
}

static void test_each_line_terminator_ends_record(void **)
{
    assert_string_equal(format_records(STR("a,b\n1,2\r\n3,4\r5,6")), "1:a|b 2:1|2 3:3|4 4:5|6");
    assert_string_equal(format_records(STR("a\n\n\r\n\r1\r")), "1:a 2: 3: 4: 5:1");
    assert_string_equal(format_records(STR("a,b\r\n\"x\r\ny\rz\",2\r\n3,")),
                        "1:a|b 2:x\r\ny\rz|2 5:3|");
    assert_string_equal(format_records(STR("a\r\n1\r\n\x1A")), "1:a 2:1");
}

static void test_quoted_cells_are_parsed(void **)
{
    assert_string_equal(format_records(STR("a,b\n5\" pipe, \"x,\"\"y\" \n\"\", z ")),
                        "1:a|b 2:5\" pipe|x,\"y 3:| z ");
    assert_string_equal(format_records(STR("a\tb\n\t \"x\" \t\"y\"")), "1:a|b 2:|x|y");
    assert_string_equal(format_records(STR("a,b\n\"x\"y,1\n2,\"open\n3,4\n")),
                        "1:a|b 2Q:\"x\"y|1 3Q:2|\"open 4:3|4");
}

static void test_unmatched_quotes_do_not_merge_rows(void **)
{
    assert_string_equal(format_records(STR("a,b,c\n1,5,\"x\n2,6,y\n3,7,z\"\n")),
                        "1:a|b|c 2Q:1|5|\"x 3:2|6|y 4:3|7|z\"");
    assert_string_equal(format_records(STR("a,b,c\n\"1,0\",5,\"x\n\n3,7,z\"\n")),
                        "1:a|b|c 2Q:\"1|0\"|5|\"x 3: 4:3|7|z\"");
    assert_contains(format_records(STR("a,b,c\n1,5,\"x\n2,6\n3,7,y\n4,8,z\"\n")), "2Q:");
    assert_contains(format_records(STR("a,b,c\n1,\"x,5,\n2,y,6,\n3,z\",7,\n")), "2Q:");
    assert_contains(format_records(STR("a,b,c,d\n1,5,\"x\n2,6,y\n3,7,z\"\n")), "2Q:");
    assert_string_equal(format_records(STR("a,b,c\n1,5,\"x\n2,6\"\n")), "1:a|b|c 2:1|5|x\n2,6");
    assert_string_equal(format_records(STR("a,b\n1,\"x\n2,y\"\n")), "1:a|b 2Q:1|\"x 3:2|y\"");
}

static void test_invalid_bytes_are_replaced_and_inner_bom_is_preserved(void **)
{
    assert_string_equal(
        format_records(STR("\xEF\xBB\xBF\"a\",b\nCaf\xE9,\"1\"\n\xEF\xBB\xBFz,é\n")),
        "1:a|b 2E:Caf\xEF\xBF\xBD|1 3:\xEF\xBB\xBFz|é");
}

static const char *format_repeated_input(const char *head, const char *piece, size_t count,
                                         const char *tail)
{
    struct buf text = {};
    buf_add_cstr(&text, head);
    while (count--)
        buf_add_cstr(&text, piece);
    buf_add_cstr(&text, tail);
    const char *result = format_records(buf_get_str(&text));
    buf_free(&text);
    return result;
}

static void test_record_limits_are_enforced(void **)
{
    const char *sixteen = "0123456789abcdef";
    assert_contains(format_repeated_input("a\n", sixteen, INPUT_RECORD_BYTES / 16, "\r\nz"),
                    "def 3:z");
    assert_contains(format_repeated_input("a\n", sixteen, INPUT_RECORD_BYTES / 16, "x\n"),
                    "exit 2: in, line 2: the row is longer than the limit of 16 MiB");
    assert_contains(format_repeated_input("a\n\"", "x\n", INPUT_RECORD_LINES - 1, "\"\nz"),
                    " 10002:z");
    assert_contains(format_repeated_input("a\n\"", "x\n", INPUT_RECORD_LINES, "\"\n"),
                    "10,000 lines");
    assert_contains(format_repeated_input("a\n\"", "x\n", INPUT_RECORD_LINES, ""), "2Q:\"x 3:x");
    assert_contains(format_repeated_input("a\n", ",", INPUT_COLUMNS - 1, "\nz"), "| 3:z");
    assert_contains(format_repeated_input("a\n", ",", INPUT_COLUMNS, "\n"), "16,384 columns");
}

static const char *const pieces[] = {
    ",",       ",",    ",",  "\"", "\"",   "\",\"", "\"\"",
    ",\"q\",", " ",    "\t", ";",  "a",    "1",     "é",
    "\x7F",    "\xE9", "\n", "\n", "\r\n", "\r",    "a-cell-that-is-long-enough-to-cross-a-block"};

static bool is_plain_cell(struct cell cell)
{
    for (size_t i = 0; i < cell.len; i++)
        if ((unsigned char)cell.ptr[i] < ' ' || (unsigned char)cell.ptr[i] >= 0x7F ||
            strchr(",\"", cell.ptr[i]) ||
            (cell.ptr[i] == ' ' && (!i || i + 1 == cell.len || cell.ptr[i - 1] == ' ')))
            return false;
    return true;
}

static void assert_same_cells(const struct cell *direct, const struct record_splitter *splitter)
{
    for (size_t i = 0; i < splitter->cells.count; i++) {
        struct cell parsed = splitter->cells.items[i];
        assert_true(str_equal(cell_get_text(direct[i]), cell_get_text(parsed)));
        assert_int_equal(direct[i].flags & CELL_QUOTED, parsed.flags);
        assert_true(is_plain_cell(parsed) || !(direct[i].flags & CELL_PLAIN));
    }
}

/* Asserts that split_direct_line and `splitter` return the same cells for the first record of
 * `text`. Returns false if split_direct_line cannot parse the record. */
static bool check_splitters(struct record_splitter *splitter, struct buf *text, char delimiter)
{
    memset(buf_reserve(text, SCAN_BYTES + 1), '\n', SCAN_BYTES + 1);
    struct record_frame frame;
    assert_true(
        frame_record(buf_get_str(text), true, (struct dialect){.delimiter = delimiter}, &frame));
    struct str raw = {text->ptr, frame.len};
    assert_int_equal(split_record(splitter, raw, (struct dialect){.delimiter = delimiter}),
                     !frame.bad_quote);
    struct cell cells[2 * SCAN_BYTES];
    struct direct_line line;
    if (!split_direct_line(text->ptr, delimiter, cells, COUNT_OF(cells), &line))
        return false;
    assert_false(frame.bad_quote);
    assert_ptr_equal(line.end, text->ptr + frame.len);
    assert_int_equal(line.count, splitter->cells.count);
    assert_true(unicode_is_valid(raw));
    assert_int_equal(line.quoted, memchr(raw.ptr, '"', raw.len) != nullptr);
    assert_same_cells(cells, splitter);
    struct direct_line first;
    assert_true(split_direct_line(text->ptr, delimiter, cells, 1, &first));
    assert_ptr_equal(first.end, line.end);
    assert_same_cells(cells, splitter);
    return true;
}

static void test_direct_split_matches_libcsv(void **)
{
    struct random_generator random = {1};
    struct record_splitter splitter;
    record_splitter_init(&splitter);
    struct buf text = {};
    size_t direct = 0;
    for (size_t i = 0; i < 200000; i++, text.len = 0) {
        random_append_text(&random, pieces, COUNT_OF(pieces), 16, &text);
        direct += check_splitters(&splitter, &text, ",,;\t"[i % 4]);
    }
    assert_in_range(direct, 100000, 190000);
    buf_free(&text);
    record_splitter_free(&splitter);
}

struct record_positions {
    LIST(struct record_position) starts; /* each record's start, then the end of the file */
};

static void read_positions(struct record_reader *reader, const struct source *source,
                           struct record_positions *positions)
{
    struct error error;
    struct record record;
    assert_true(record_reader_seek(reader, source, source->first, 0, &error));
    while (record_reader_read_next(reader, &record, &error) == READ_RECORD)
        *LIST_ADD(positions->starts) = record.start;
    *LIST_ADD(positions->starts) = record_reader_get_position(reader);
    assert_int_equal(record_reader_get_position(reader).offset, source->size);
}

static void assert_position(struct record_position actual, struct record_position expected)
{
    assert_int_equal(actual.offset, expected.offset);
    assert_int_equal(actual.line, expected.line);
}

static void check_reads_from_any_position(struct random_generator *random,
                                          struct record_reader *reader, const struct source *source,
                                          const struct record_positions *positions)
{
    const struct record_position *starts = positions->starts.items;
    size_t last = positions->starts.count - 1;
    size_t from = random_generate_index(random, last);
    size_t size = random_generate_index(random, 2U << random_generate_index(random, 14));
    struct error error;
    struct record_position end;
    assert_true(record_reader_seek(reader, source, starts[from], random_generate_index(random, 99),
                                   &error));
    assert_true(record_reader_find_block_end(reader, size, &end, &error));
    size_t to = from + 1;
    while (to < last && starts[to].offset < starts[from].offset + size)
        to++;
    assert_position(end, starts[to]);
    assert_position(record_reader_get_position(reader), starts[from]);

    uint32_t line = starts[from].line + (uint32_t)random_generate_index(random, size + 1);
    assert_true(record_reader_skip_to_line(reader, line, &error));
    for (to = from; to < last && starts[to + 1].line <= line;)
        to++;
    assert_position(record_reader_get_position(reader), starts[to]);

    to -= to == last;
    assert_true(record_reader_seek(reader, source, starts[from], random_generate_index(random, 99),
                                   &error));
    assert_true(record_reader_jump_to_line(reader, starts[to].line, &error));
    assert_position(record_reader_get_position(reader), starts[to]);
}

static void assert_same_record(const struct record *ahead, const struct record *read,
                               bool is_complete)
{
    assert_position(ahead->start, read->start);
    assert_true(read->lines == 1 && str_equal(ahead->raw, read->raw));
    assert_true(is_complete ? !read->fault && read->count == ahead->count
                            : read->count >= ahead->count);
    for (size_t i = 0; i < ahead->count; i++)
        assert_true(str_equal(cell_get_text(ahead->cells[i]), cell_get_text(read->cells[i])));
}

/* Checks batched reads of `source` against single reads. Returns the number of batched rows. */
static size_t check_batches(struct record_reader *reader, const struct source *source, size_t width)
{
    struct record_reader *plain = record_reader_new();
    struct record_batch batch = {};
    struct error error;
    struct record ahead;
    struct record read;
    size_t rows = 0;
    assert_true(record_reader_seek(reader, source, source->first, 0, &error) &&
                record_reader_seek(plain, source, source->first, 0, &error));
    do {
        record_reader_peek_batch(reader, UINT32_MAX, width, &batch);
        for (size_t i = 0; i < batch.count; i++, rows++) {
            record_batch_get_record(&batch, i, &ahead);
            assert_int_equal(record_reader_read_next(plain, &read, &error), READ_RECORD);
            assert_same_record(&ahead, &read, width == source->width);
        }
        record_reader_consume_batch(reader, &batch);
        assert_position(record_reader_get_position(reader), record_reader_get_position(plain));
    } while (record_reader_read_next(reader, &read, &error) == READ_RECORD &&
             record_reader_read_next(plain, &read, &error) == READ_RECORD);
    free(batch.cells.items);
    record_reader_free(plain);
    return rows;
}

static void test_read_methods_return_identical_records(void **)
{
    static const char *const valid_pieces[] = {
        "12,\"x\",y\r\n", "1,2,3\n", "\"a\"\"\",\"\",\"b,c\"\r",
        "a_cell_that_is_long_enough_to_fill_most_of_a_block_of_bytes,2,3\n4,5,6\n7,8,9\n"};
    size_t rows_ahead = 0;
    struct random_generator random = {2};
    struct record_reader *reader = record_reader_new();
    for (size_t iteration = 0; iteration < 300; iteration++) {
        struct buf text = {};
        buf_add_cstr(&text, "a,b,c\n");
        for (size_t i = random_generate_index(&random, 200); i; i--) {
            random_append_text(&random, pieces, COUNT_OF(pieces), 12, &text);
            random_append_text(&random, valid_pieces, COUNT_OF(valid_pieces), iteration % 30,
                               &text);
        }
        struct source_request request = reading_make_request(buf_get_str(&text), "a");
        struct source source;
        struct error error;
        assert_true(source_open(&source, &request, &error));
        struct record_positions positions = {};
        read_positions(reader, &source, &positions);
        for (size_t i = 0; i < 40; i++)
            check_reads_from_any_position(&random, reader, &source, &positions);
        rows_ahead += check_batches(reader, &source, 1 + iteration % source.width);
        free(positions.starts.items);
        source_close(&source);
        buf_free(&text);
    }
    assert_true(rows_ahead > 50000);
    record_reader_free(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_line_terminator_ends_record),
        cmocka_unit_test(test_quoted_cells_are_parsed),
        cmocka_unit_test(test_unmatched_quotes_do_not_merge_rows),
        cmocka_unit_test(test_invalid_bytes_are_replaced_and_inner_bom_is_preserved),
        cmocka_unit_test(test_record_limits_are_enforced),
        cmocka_unit_test(test_direct_split_matches_libcsv),
        cmocka_unit_test(test_read_methods_return_identical_records),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
