#include <zip.h>

#include "base/file.h"
#include "formats/source_open.h"
#include "input/sheet_text.h"
#include "unit/reading.h"
#include "xlsx/number_format.h"

#define LINK(id, type, target) "<Relationship Id='" id "' Type='x/" type "' Target='" target "'/>"
#define TEXT(reference, text) "<c r='" reference "' t='inlineStr'><is><t>" text "</t></is></c>"
#define HEADER "<row r='1'>" TEXT("A1", "a") TEXT("B1", "b") "</row>"

struct workbook_spec {
    const char *first; /* row XML of the first sheet */
    const char *second;
    const char *second_state;
    const char *properties;
    const char *prolog;
};

static void add_part(zip_t *zip, const char *name, char *xml)
{
    zip_int64_t index = zip_file_add(zip, name, zip_source_buffer(zip, xml, strlen(xml), 1), 0);
    assert_true(index >= 0);
    assert_int_equal(zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0), 0);
}

static const char *get_text_or_empty(const char *text)
{
    return text ? text : "";
}

static struct source_request write_workbook(struct workbook_spec workbook, const char *columns)
{
    zip_t *zip = zip_open("in", ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    assert_non_null(zip);
    add_part(zip, "_rels/.rels", mem_strdup("<R>" LINK("1", "officeDocument", "xl/b.xml") "</R>"));
    add_part(zip, "xl/_rels/b.xml.rels",
             mem_strdup("<R>" LINK("1", "worksheet", "s1.xml") LINK("2", "worksheet", "/xl/S2.xml")
                            LINK("3", "styles", "y.xml")
                                LINK("4", "sharedStrings", "t.xml") "</R>"));
    add_part(zip, "xl/b.xml",
             mem_format_text("<w><workbookPr %s/><sheet name='One' r:id='1'/>"
                             "<sheet name='Two' state='%s' r:id='2'/><x15:workbookPr/></w>",
                             get_text_or_empty(workbook.properties),
                             get_text_or_empty(workbook.second_state)));
    add_part(zip, "xl/y.xml",
             mem_strdup("<s><numFmts><numFmt numFmtId='164' formatCode='00000'/></numFmts>"
                        "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs><cellXfs><xf/>"
                        "<xf numFmtId='14'/><xf numFmtId='164'/></cellXfs></s>"));
    add_part(zip, "xl/t.xml",
             mem_strdup("<sst><si><t>x\t\"y\"_x000D_\n_x005F_x0041_</t></si>"
                        "<si><r><t>東</t></r> <r><t>京</t></r><rPh><t>トウ</t></rPh></si></sst>"));
    add_part(zip, "xl/s1.xml",
             mem_format_text("%s<w><sheetData>%s</sheetData></w>",
                             get_text_or_empty(workbook.prolog),
                             get_text_or_empty(workbook.first)));
    add_part(zip, "xl/s2.xml",
             mem_format_text("<x:w><x:sheetData>%s</x:sheetData></x:w>",
                             get_text_or_empty(workbook.second)));
    assert_int_equal(zip_close(zip), 0);
    struct source_request request = reading_make_request(STR(""), columns);
    request.path = "in";
    request.cache_prefix = "copy";
    return request;
}

static const char *format_rows(const char *xml)
{
    return reading_format_records(write_workbook((struct workbook_spec){.first = xml}, "a"));
}

static void test_cell_values_are_read(void **)
{
    assert_string_equal(
        format_rows(HEADER "<row r='3'><c t='s'><v>0</v></c><c t='s'><v>1</v></c></row>"
                           "<row><c s='1'><v>45722</v></c><c s='2'><v>6083</v></c></row>"
                           "<row><c t='b'><v>1</v></c><c t='e'><v>#N/A</v></c></row>"
                           "<row><c r='B6'><f>1+1</f><v>2</v></c></row>"
                           "<row r='900'><c s='1'/></row>"),
        "1:a|b 2:| 3:x\t\"y\"\r\n_x0041_|東京 4:2025-03-06|#06083 5:TRUE|#N/A 6:|#2");
}

static void test_uncached_formula_returns_formula_text(void **)
{
    assert_string_equal(
        format_rows(HEADER "<row><c><f>B1*2</f><v/></c><c t='str'><f>x</f><v/></c></row>"),
        "1:a|b 2:=B1*2|");
}

static void test_cells_beyond_header_width_add_columns(void **)
{
    struct workbook_spec workbook = {.first = HEADER "<row>" TEXT("D2", "note") "</row>"};
    assert_string_equal(reading_format_header(write_workbook(workbook, "b")),
                        "1 =One a|b|column_3|column_4 @1");
}

static void test_raw_row_text_is_single_line_csv(void **)
{
    struct source_request request =
        write_workbook((struct workbook_spec){.first = HEADER "<row><c><v>1.5</v></c>" TEXT(
                                                  "B2", "x,\ny") "</row>"},
                       "a");
    struct source source;
    struct error error;
    struct record record;
    struct record_reader *reader = record_reader_new();
    assert_true(source_open(&source, &request, &error));
    assert_true(record_reader_seek(reader, &source, source.first, 0, &error));
    assert_true(record_reader_skip_to_line(reader, 2, &error));
    assert_true(record_reader_read_next(reader, &record, &error) == READ_RECORD);
    assert_text(record.raw, "1.5,\"x, y\"");
    record_reader_free(reader);
    source_close(&source);
}

static void test_sheet_is_selected_by_header_or_name(void **)
{
    struct workbook_spec workbook = {.first = "<row>" TEXT("A1", "z") "</row>", .second = HEADER};
    struct source_request request = write_workbook(workbook, "a,b");
    assert_string_equal(reading_format_header(request), "1 =Two a|b @0 @1");
    request.known_encoding = "xlsx";
    assert_string_equal(reading_format_header(request), "1 =Two a|b @0 @1");
    assert_contains(reading_format_header(write_workbook(workbook, "a,c")),
                    "(sheet \"Two\") is missing the column \"c\"");

    workbook.first = HEADER;
    request = write_workbook(workbook, "a");
    assert_contains(reading_format_header(request), "2 sheets with the header: \"One\", \"Two\"");
    request.sheets = (struct text_list){(const char *[]){"two"}, 1};
    assert_contains(reading_format_header(request), "=Two");
    request.sheets = (struct text_list){(const char *[]){"Three"}, 1};
    assert_contains(reading_format_header(request), "no sheet \"Three\". It has \"One\", \"Two\"");
    workbook.second_state = "hidden";
    assert_contains(reading_format_header(write_workbook(workbook, "a")), "=One");
}

static void test_1904_date_system_is_applied(void **)
{
    struct workbook_spec workbook = {.first = HEADER "<row><c s='1'><v>40908</v></c></row>",
                                     .properties = "date1904='true'"};
    assert_contains(reading_format_records(write_workbook(workbook, "a")), "2:2016-01-01|");
}

static void test_corrupt_workbooks_are_rejected(void **)
{
    assert_contains(format_rows(HEADER "<row r='3'/><row r='2'/>"),
                    "exit 2: in is a damaged workbook (the next row");
    assert_contains(format_rows(HEADER "<row><c r='ZZZZ2'/></row>"), "a cell is out of place");
    assert_contains(format_rows(HEADER "<row><c t='s'><v>2</v></c></row>"),
                    "text is missing, in row 2");
    assert_contains(format_rows(HEADER "<row>"), "mismatched tag");
    struct workbook_spec workbook = {.first = HEADER, .prolog = "<!DOCTYPE w [<!ENTITY e 'x'>]>"};
    assert_contains(reading_format_records(write_workbook(workbook, "a")), "DOCTYPE");
}

static void test_changed_byte_is_detected(void **)
{
    struct source_request request = write_workbook(
        (struct workbook_spec){.first = HEADER "<row><c><v>12345</v></c></row>"}, "a");
    struct buf file = {};
    struct error error;
    assert_true(file_load("in", 1 << 20, &file, &error));
    char *amount = memmem(file.ptr, file.len, "12345", 5);
    assert_non_null(amount);
    *amount = '9';
    request.path = nullptr;
    request.bytes = buf_get_str(&file);
    assert_contains(reading_format_records(request),
                    "exit 2: in is a damaged workbook (CRC error)");
    buf_free(&file);
}

static void test_file_profile_has_visible_sheets_and_non_utf8_sample(void **)
{
    struct source_request request =
        write_workbook((struct workbook_spec){.second_state = "hidden"}, nullptr);
    struct source_properties properties;
    struct error error;
    assert_true(source_inspect_file(&properties, &request, &error));
    assert_int_equal(properties.sheets.count, 1);
    assert_string_equal(properties.sheets.items[0], "One");
    source_free_properties(&properties);

    request = reading_make_request(STR("a\r\nCaf\xE9\r\nBar\r\n\xFC"), nullptr);
    assert_true(source_inspect_file(&properties, &request, &error));
    assert_text(buf_get_str(&properties.non_utf8_sample), "Caf\xE9\n\xFC\n");
    source_free_properties(&properties);
}

static void test_numbers_are_rendered_by_number_format(void **)
{
    static const char *const cases[][3] = {
        {"0.30000000000000004", "General", "0.3"},
        {"1234.5599999999999", "#,##0.00", "1234.56"},
        {"-9.9999999999999995E-7", "0%", "-0.000001"},
        {"999999999999999", "0", "999999999999999"},
        {"1234567890123456789", "0", "1234567890123456789"},
        {"1.2345678901234568E+17", "0", "1.2345678901234568E+17"},
        {"4.111111111111111E15", "0", "4111111111111111"},
        {"-0", "", "0"},
        {"1E3", "#,##0.00\\ [$CHF]", "1000 CHF"},
        {"12", "0.00 USD", "12 USD"},
        {"12", "[Red]General\" days\"", "12 days"},
        {"60831234", "00000\\-0000", "06083-1234"},
        {"5551234", "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-1234"},
        {"2125551234", "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(212) 555-1234"},
        {"42", "\"INV-\"0000", "INV-0042"},
        {"1234567", "#\\ ###\\ ##0", "1234567"},
        {"12345678", "[>=10000000]\"₹\"##\\,##\\,##\\,##0;\"₹\"##,##0", "₹12345678"},
        {"1500000", "\"$\"0.0,,\"M\"", "$1500000"},
        {"-5.5", "#,##0.00\\ [$EUR-407];[Red]\\-#,##0.00\\ [$EUR-407]", "-5.5 EUR"},
        {"-5.5", "[$CHF-807]\\ #,##0.00;[$CHF-807]\\ \\-#,##0.00", "CHF -5.5"},
        {"-5.5", "_(\"$\"* #,##0.00_);_(\"$\"* \\(#,##0.00\\);_(\"$\"* \"-\"??_);_(@_)", "$-5.5"},
        {"0", "_(\"$\"* #,##0.00_);_(\"$\"* \\(#,##0.00\\);_(\"$\"* \"-\"??_);_(@_)", "$0"},
        {"-5.5", "#,##0.00_);[Red](#,##0.00)", "-5.5"},
        {"-5.5", "0.00;[Red]0.00", "-5.5"},
        {"7", "[$$-1009]#,##0.00", "CA$7"},
        {"7", "[$$-409]#,##0.00", "$7"},
        {"7", "0.00\" Dr\";0.00\" Cr\"", "7 Dr"},
        {"-7", "0.00\" Dr\";0.00\" Cr\"", "7 Cr"},
        {"-7.5", "0.00\" H\";0.00\" S\"", "7.50 S"},
        {"7", "\"Dr \"0.00", "7 Dr"},
        {"1", "\"Yes\";;\"No\"", "1"},
        {"0.09999999999999432", "General", "0.1"},
        {"0.10000000009313226", "0.00", "0.1"},
        {"5.5511151231257827E-17", "0.00", "0"},
        {"5.5511151231257827E-17", "0.00E+00", "0.0000000000000000555111512312578"},
        {"0.33333333333333331", "0.00", "0.333333333333333"},
        {"1234567.0000000999", "0.00", "1234567.0000001"},
        {"46022.99999996528", "yyyy-mm-dd hh:mm:ss", "2025-12-31T23:59:59"},
        {"1.5", "00000", "1.5"},
        {"42488.479166666664", "mm\\/dd\\/yyyy\\ hh:mm:ss\\ AM/PM", "2016-04-28T11:30:00"},
        {"42488.999999999", "d/m/y h:mm", "2016-04-29T00:00:00"},
        {"42488.5", "[$-409]mmm", "2016-04-28T12:00:00"},
        {"0.50000289", "h:mm:ss.000", "12:00:00.250"},
        {"10.632060185185185", "[hh]:mm:ss", "255:10:10"},
        {"1", "yyyy", "1900-01-01"},
        {"60", "yyyy", "1900-02-29"},
        {"61", "yyyy", "1900-03-01"},
        {"2958465", "yyyy", "9999-12-31"},
        {"20250306", "yyyy", "20250306"},
        {"-1", "yyyy", "-1"},
        {"NaN", "", ""},
        {"1e", "", ""},
    };
    struct buf out = {};
    struct buf scratch = {};
    struct arena arena = {};
    for (size_t i = 0; i < COUNT_OF(cases); i++, out.len = 0) {
        struct stored_number stored = {.text = str_from_cstr(cases[i][0]),
                                       .format = excel_parse_format_code(cases[i][1])};
        if (!stored.format.has_date && !stored.format.has_time)
            stored.format.literals = format_literals_parse(cases[i][1], &arena);
        assert_int_equal(excel_print_number(&out, &stored), *cases[i][2] != 0);
        struct cell cell = cell_wrap_str(buf_get_str(&out));
        sheet_text_restore_record(buf_get_str(&out), &(struct record){.count = 1}, &cell, nullptr,
                                  0, &scratch);
        assert_text(cell_get_text(cell), cases[i][2]);
    }
    arena_free(&arena);
    buf_free(&scratch);
    buf_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_cell_values_are_read),
        scratch_test(test_uncached_formula_returns_formula_text),
        scratch_test(test_cells_beyond_header_width_add_columns),
        scratch_test(test_raw_row_text_is_single_line_csv),
        scratch_test(test_sheet_is_selected_by_header_or_name),
        scratch_test(test_1904_date_system_is_applied),
        scratch_test(test_corrupt_workbooks_are_rejected),
        scratch_test(test_changed_byte_is_detected),
        scratch_test(test_file_profile_has_visible_sheets_and_non_utf8_sample),
        cmocka_unit_test(test_numbers_are_rendered_by_number_format),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
