#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/file.h"
#include "formats/source_open.h"
#include "unit/reading.h"

static const char *format_header(struct str text, const char *columns)
{
    return reading_format_header(reading_make_request(text, columns));
}

static void test_header_and_delimiter_are_detected(void **)
{
    assert_string_equal(format_header(STR("Title, 2025\n\nAmount ;I_D;x\n"), "id,amount"),
                        "3 ; Amount|I_D|x @1 @0");
    assert_string_equal(format_header(STR("id|amount\nid,amount\n"), "id"), "1 | id|amount @0");
    assert_string_equal(format_header(STR("id\n1;2\n"), "id"), "1 , id @0");
    assert_string_equal(
        format_header(STR("\"Net\r\n amount\"\tSTRASSE\tE\xCC\x81\n"), "net-amount,Straße,é"),
        "1 \t Net amount|STRASSE|E\xCC\x81 @0 @1 @2");
    assert_string_equal(format_header(STR("\n;\na;b,c;d\n1,5;2;3\n1;2;3"), nullptr), "3 ; a|b,c|d");
}

static void test_header_names_are_matched_to_columns(void **)
{
    assert_string_equal(format_header(STR("fx,,FX,\n"), "fx_2,column_2"),
                        "1 , fx|column_2|FX_2|column_4 @2 @1");
    assert_string_equal(format_header(STR("a,a,a_2,,column_4,a\n"), "a_2"),
                        "1 , a|a_3|a_2|column_4_2|column_4|a_4 @2");
    assert_string_equal(format_header(STR("id,Betrag\n"), "amount=betrag"), "1 , id|Betrag @1");
    assert_contains(format_header(STR("amount,Betrag\n"), "amount=betrag"),
                    "exit 2: in, line 1: both \"amount\" and \"Betrag\" could be");
}

static void test_headerless_input_gets_numbered_columns(void **)
{
    struct source_request request =
        reading_make_request(STR("Title\n1,5;2,5\n3,5;4,5\n"), "column_2");
    request.headerless = true;
    assert_string_equal(reading_format_header(request), "0 ; column_1|column_2 @1");
    request.delimiter = '|';
    assert_contains(reading_format_header(request), "missing the column \"column_2\"");
}

static void test_invalid_input_error_includes_cause(void **)
{
    assert_contains(format_header(STR("Title\nid;value\n"), "id,amount,day"),
                    "exit 2: in is missing the columns \"amount\", \"day\". Line 2 has \"id\", "
                    "\"value\".");
    assert_contains(format_header(STR("id,W\xE4hrung\n"), "id,Währung"),
                    "\"encoding\": \"windows-1252\"");
    assert_contains(format_header(STR("i\0d\0\n\0"), "x"), "utf-16le");
    assert_contains(format_header(STR(""), "id"), "exit 2: in is empty");
    assert_contains(format_header(STR("\xFF\xFE"), "id"), "exit 2: in is empty");
    assert_contains(format_header(STR(" \r\n\n"), nullptr), "exit 2: in is empty");
    assert_contains(format_header(STR("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), "id"),
                    "save it as .xlsx");
}

static const char *format_decoded_records(struct str bytes, const char *encoding)
{
    struct source_request request = reading_make_request(bytes, "a");
    request.encoding = encoding;
    return reading_format_records(request);
}

static void test_each_encoding_is_decoded(void **)
{
    assert_string_equal(format_decoded_records(STR("\xFF\xFE"
                                                   "a\0\n\0\xE9\0\x3D\xD8\x00\xDE"),
                                               "cp1252"),
                        "1:a 2:é😀");
    assert_string_equal(
        format_decoded_records(STR("\xFE\xFF\0a\0\n\xD8\x3D\0\n\0z\0\n\0"), nullptr),
        "1:a 2E:\xEF\xBF\xBD 3:z 4E:\xEF\xBF\xBD");
    assert_string_equal(format_decoded_records(STR("a\0\n\0z\0"), "UTF-16LE"), "1:a 2:z");
    assert_string_equal(format_decoded_records(STR("a\n\x80\xE9\n\x81\nz"), "windows-1252"),
                        "1:a 2:€é 3E:\xEF\xBF\xBD 4:z");
    assert_string_equal(format_decoded_records(STR("a\n\x95\x5C\n"), "cp932"), "1:a 2:表");
    assert_string_equal(format_decoded_records(STR("a\n\xF9"), "windows-1255"), "1:a 2:ש");
    assert_contains(format_decoded_records(STR("a\n\xE9"), "klingon"),
                    "cannot decode in from klingon");
}

static void test_single_invalid_byte_preserves_utf8_decoding(void **)
{
    assert_string_equal(format_decoded_records(STR("a\nMüller\n\xE9\n"), "windows-1252"),
                        "1:a 2:Müller 3E:\xEF\xBF\xBD");
}

static void test_characters_are_decoded_across_blocks(void **)
{
    struct buf text = {};
    buf_add_str(&text, STR("\xFF\xFE"
                           "a\0\n\0"));
    for (size_t i = 0; i < 100000; i++)
        buf_add_str(&text, STR("\x3D\xD8\x00\xDE"));
    const char *records = format_decoded_records(buf_get_str(&text), nullptr);
    assert_int_equal(strlen(records), strlen("1:a 2:") + 400000);
    buf_free(&text);
}

static void test_shift_state_persists_across_blocks(void **)
{
    struct buf text = {};
    struct buf expected = {};
    buf_add_str(&text, STR("a\n\xFF\n\x1B$B"));
    buf_add_str(&expected, STR("1:a 2E:\xEF\xBF\xBD 3:"));
    for (size_t i = 0; i < 100'000; i++) {
        buf_add_str(&text, STR("I="));
        buf_add_str(&expected, STR("表"));
    }
    assert_string_equal(format_decoded_records(buf_get_str(&text), "ISO-2022-JP"),
                        buf_get_cstr(&expected));
    buf_free(&text);
    buf_free(&expected);
}

/* Appends a gzip member to `out` that contains `times` copies of `text` and has every optional
 * header field. */
static void add_gzip(struct buf *out, struct str text, size_t times)
{
    Bytef field[] = "in.csv";
    gz_header header = {
        .extra = field, .extra_len = sizeof field, .name = field, .comment = field, .hcrc = 1};
    z_stream stream = {};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, 31, 8, Z_RLE), Z_OK);
    assert_int_equal(deflateSetHeader(&stream, &header), Z_OK);
    for (uInt capacity = 1 << 16; times--; out->len += capacity - stream.avail_out) {
        stream.next_in = (const Bytef *)text.ptr;
        stream.avail_in = (uInt)text.len;
        stream.next_out = (Bytef *)buf_reserve(out, capacity);
        stream.avail_out = capacity;
        assert_true(deflate(&stream, times ? Z_NO_FLUSH : Z_FINISH) >= 0);
    }
    deflateEnd(&stream);
}

static void test_gzip_input_is_decompressed(void **)
{
    struct buf compressed = {};
    add_gzip(&compressed, STR("a\n\xE9\n"), 1);
    add_gzip(&compressed, STR("z\n"), 1);
    assert_string_equal(format_decoded_records(buf_get_str(&compressed), "latin1"), "1:a 2:é 3:z");
    assert_contains(
        format_decoded_records((struct str){compressed.ptr, compressed.len - 1}, nullptr),
        "cut short");
    buf_add_str(&compressed, STR("\0\0\0"));
    assert_string_equal(format_decoded_records(buf_get_str(&compressed), "latin1"), "1:a 2:é 3:z");
    compressed.ptr[compressed.len - 9] ^= 1;
    assert_contains(format_decoded_records(buf_get_str(&compressed), nullptr),
                    "exit 2: in is a damaged gzip file");
    buf_free(&compressed);
}

static void test_gzip_member_is_decompressed_across_two_reads(void **)
{
    const size_t read_size = 1 << 17;
    struct buf member = {};
    struct buf compressed = {};
    add_gzip(&member, STR("y\n"), 1);
    for (size_t before = 0; before <= member.len + 16; before++) {
        compressed.len = 0;
        add_gzip(&compressed, STR("a\n"), 1);
        while (compressed.len < read_size - before)
            buf_add_char(&compressed, 0);
        buf_add_str(&compressed, buf_get_str(&member));
        add_gzip(&compressed, STR("z\n"), 1);
        assert_string_equal(format_decoded_records(buf_get_str(&compressed), nullptr),
                            "1:a 2:y 3:z");
    }
    buf_free(&member);
    buf_free(&compressed);
}

static void test_gzip_corruption_is_detected(void **)
{
    struct buf compressed = {};
    add_gzip(&compressed, STR("a\n"), 1);
    size_t second = compressed.len;
    add_gzip(&compressed, STR("zzzzzzzz\n"), 1);
    for (size_t len = second + 1; len < compressed.len; len++)
        assert_contains(format_decoded_records((struct str){compressed.ptr, len}, nullptr),
                        "cut short");
    unsigned char *bytes = (unsigned char *)compressed.ptr;
    for (size_t bit = second * 8; bit < compressed.len * 8; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        const char *records = format_decoded_records(buf_get_str(&compressed), nullptr);
        if (strcmp(records, "1:a 2:zzzzzzzz") != 0)
            assert_contains(records, "exit 2: in is a ");
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
    }
    buf_free(&compressed);
}

static void test_decoded_copy_is_reused(void **)
{
    scratch_write_file("in", STR("a\n\xE9\n"));
    struct source_request request = reading_make_request(STR(""), "a");
    request.path = "in";
    request.cache_prefix = "copy";
    request.encoding = "latin1";
    struct source source;
    struct error error;
    assert_true(source_open(&source, &request, &error));
    assert_string_equal(source.encoding, "latin1");
    scratch_write_file(source.text_path, STR("a\nkept\n"));
    request.known_encoding = source.encoding;
    assert_string_equal(reading_format_records(request), "1:a 2:kept");
    assert_int_equal(unlink(source.text_path), 0);
    assert_string_equal(reading_format_records(request), "1:a 2:é");
    request.known_encoding = nullptr;
    request.encoding = "cp1251";
    assert_string_equal(reading_format_records(request), "1:a 2:й");
    source_close(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_header_and_delimiter_are_detected),
        cmocka_unit_test(test_header_names_are_matched_to_columns),
        cmocka_unit_test(test_headerless_input_gets_numbered_columns),
        cmocka_unit_test(test_invalid_input_error_includes_cause),
        cmocka_unit_test(test_each_encoding_is_decoded),
        cmocka_unit_test(test_single_invalid_byte_preserves_utf8_decoding),
        cmocka_unit_test(test_characters_are_decoded_across_blocks),
        cmocka_unit_test(test_shift_state_persists_across_blocks),
        cmocka_unit_test(test_gzip_input_is_decompressed),
        cmocka_unit_test(test_gzip_member_is_decompressed_across_two_reads),
        cmocka_unit_test(test_gzip_corruption_is_detected),
        scratch_test(test_decoded_copy_is_reused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
