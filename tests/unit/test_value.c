#include <stdlib.h>
#include <time.h>
#include <utf8proc.h>

#include "base/unicode.h"
#include "unit/support.h"
#include "unit/values.h"
#include "value/builtin.h"
#include "value/datetime/datetime.h"
#include "value/trim.h"

#define LIST_OF(...)                                        \
    ((struct text_list){(const char *const[]){__VA_ARGS__}, \
                        COUNT_OF(((const char *const[]){__VA_ARGS__}))})

/* Parses cells under `spec` and `context`. `cases` alternates each cell and its expected
 * values_format_result output. */
static void check_cells(struct value_spec spec, const struct value_context *context, uint32_t flags,
                        struct text_list cases)
{
    struct error error;
    assert_true(spec_prepare(&spec, &error));
    struct value_reader *reader = value_reader_new(&spec);
    struct buf actual = {};
    struct buf expected = {};
    /* The second iteration exercises the reader's cache. */
    for (size_t i = 0; i < 2 * cases.count; i += 2) {
        const char *const *pair = &cases.items[i % cases.count];
        struct value value;
        value_read(reader, (struct cell){pair[0], (uint32_t)strlen(pair[0]), flags}, context,
                   &value);
        actual.len = expected.len = 0;
        buf_printf(&actual, "%s: ", pair[0]);
        buf_printf(&expected, "%s: %s", pair[0], pair[1]);
        values_format_result(&actual, &value);
        assert_string_equal(buf_get_cstr(&actual), buf_get_cstr(&expected));
    }
    buf_free(&actual);
    buf_free(&expected);
    value_reader_free(reader);
    spec_release(&spec);
}

#define CHECK(spec, ...) check_cells(spec, nullptr, 0, LIST_OF(__VA_ARGS__))
#define CHECK_IN(context, spec, ...) check_cells(spec, &(context), 0, LIST_OF(__VA_ARGS__))

static void test_signs_and_digit_groups_are_parsed(void **)
{
    struct value_spec spec = spec_get_defaults(TYPE_MONEY);
    CHECK(spec, "5.", "5.00", ",5", "0.50", "007.10", "7.10", "-0.00", "0.00", "(0)", "0.00", "5+",
          "5.00", "- 5", "-5.00", "5 -", "-5.00", "1’234.5", "1234.50", "12,34,567", "1234567.00",
          "1 234,5", "1234.50", "1234,567", "!TOO_PRECISE", "5.-", "!AMBIGUOUS_SIGN", "--5",
          "!NOT_A_NUMBER", "-5-", "!NOT_A_NUMBER", "5)", "!NOT_A_NUMBER", "0,123,456",
          "!NOT_A_NUMBER", "123,45,678", "!NOT_A_NUMBER", "1,234 567", "!NOT_A_NUMBER", "1 2",
          "!NOT_A_NUMBER", "1,234,56", "!NOT_A_NUMBER", ".", "!NOT_A_NUMBER",
          "999999999999999999.99", "999999999999999999.99", "1000000000000000000", "!OUT_OF_RANGE",
          "1.00000000000000000000000001", "!TOO_PRECISE", "1.00000000000000000000000000", "1.00");
}

static void test_ambiguous_values_require_declared_format(void **)
{
    struct value_spec spec = spec_get_defaults(TYPE_DECIMAL);
    CHECK(spec, "1.234", "!AMBIGUOUS_NUMBER", "0.125", "0.125", "1.234e2", "123.4", "1E3", "1000",
          "1e18", "!OUT_OF_RANGE", "0e99", "0", "1e-13", "!TOO_PRECISE");
    check_cells(spec, nullptr, CELL_NUMBER, LIST_OF("1.234", "1.234"));
    spec.decimal = ',';
    CHECK(spec, "1.234", "1234 settled", "1,234", "1.234 settled", "7.5", "7.5 contrary",
          "1,234,567", "1234567 contrary", "1.234.567", "1234567", "1 234", "1234", "12", "12");
    check_cells(spec, nullptr, CELL_NUMBER, LIST_OF("1.234", "1.234", "7.5", "7.5"));
    spec = spec_get_defaults(TYPE_DATE);
    spec.order = ORDER_MDY;
    CHECK(spec, "03/04/2025", "2025-03-04 settled", "27/06/2024", "2024-06-27 contrary",
          "06/27/2024", "2024-06-27", "03/03/2025", "2025-03-03", "27/06/24",
          "!INVALID_DATE contrary", "1/2/68", "2068-01-02 settled", "1/2/69", "1969-01-02 settled");
    spec.order = ORDER_YMD;
    CHECK(spec, "25-03-06", "2025-03-06 settled", "03/04/2025", "!AMBIGUOUS_DATE");
}

static void test_currency_symbols_are_parsed_and_checked(void **)
{
    struct value_spec spec = spec_get_defaults(TYPE_MONEY);
    spec.currency_from = CURRENCY_CELL;
    spec.symbols = LIST_OF("kr", "DKK", "Fr.", "CHF");
    CHECK(spec, "12,50 kr", "12.50|DKK", "Fr.5", "5.00|CHF", "5 KRW", "5.00|KRW", "R$ 5",
          "5.00|BRL", "5DEM", "5.00|DEM", "$5 CAD", "5.00|CAD", "(5.00) €", "-5.00|EUR", "€−5",
          "-5.00|EUR", "usd-5", "-5.00|USD", "¥500", "!WRONG_CURRENCY", "€5 USD", "!WRONG_CURRENCY",
          "$5$", "!NOT_A_NUMBER", "5¢", "!NOT_A_NUMBER", "5K", "!NOT_A_NUMBER", "5 CRC",
          "5.00|CRC");
    spec.currency_from = CURRENCY_COLUMN;
    struct value_context pesos = {.currency = STR("MXN")};
    CHECK_IN(pesos, spec, "$5", "5.00", "MX$5", "5.00", "US$5", "!WRONG_CURRENCY", "5 kr",
             "!WRONG_CURRENCY");
}

static void test_factors_apply_before_scale_and_range_checks(void **)
{
    struct value_spec spec = spec_get_defaults(TYPE_MONEY);
    spec.max = "100";
    struct value_context cents = {.factor = &(struct decimal){1, 2}};
    CHECK_IN(cents, spec, "4900", "49.00", "4900.00", "49.00", "4900.5", "!TOO_PRECISE", "10001",
             "!OUT_OF_RANGE");
    struct value_context debit = {.factor = &(struct decimal){-1, 0}};
    CHECK_IN(debit, spec, "400", "-400.00", "-3", "!AMBIGUOUS_SIGN", "-0", "0.00");
    struct value_context thousands = {.factor = &(struct decimal){1000, 0}};
    CHECK_IN(thousands, spec, "0.0125", "12.50", "-1000000000000000", "!OUT_OF_RANGE");
    struct value_context unknown = {.unit_unknown = true};
    CHECK_IN(unknown, spec, "4900", "4900.00");
}

static void test_rounding_difference_is_recorded(void **)
{
    struct value_spec spec = spec_get_defaults(TYPE_MONEY);
    struct error error;
    struct value value;
    spec.round = true;
    assert_true(spec_prepare(&spec, &error));
    struct value_reader *reader = value_reader_new(&spec);
    value_read(reader, cell_wrap_str(STR("-0.1250")), nullptr, &value);
    assert_text(value.text, "-0.13");
    assert_true(value.flags & VALUE_ROUNDED);
    assert_int_equal(decimal_compare(decimal_add(value.written, value.rounding), value.number), 0);
    value_reader_free(reader);
    spec_release(&spec);
}

static void test_waiver_does_not_skip_later_checks(void **)
{
    struct value_spec spec = spec_get_defaults(TYPE_DATE);
    spec.min = "1950-01-01";
    struct value_context waived = {.waived = 1ULL << REASON_PLACEHOLDER_DATE};
    CHECK_IN(waived, spec, "1970-01-01", "1970-01-01", "1900-01-01", "!OUT_OF_RANGE");
}

static void test_dates_and_times_are_parsed(void **)
{
    struct value_spec spec = spec_get_defaults(TYPE_DATETIME);
    spec.max = "2026-03-31";
    CHECK(spec, "2026-03-31T23:59:59.999", "2026-03-31T23:59:59.999", "2026-04-01", "!OUT_OF_RANGE",
          "Thu, 6 Mar 2025 10:00:00 +0100", "2025-03-06T09:00:00Z", "Fri, 6 Mar 2025",
          "!INVALID_DATE", "6th Sept. 2025, 3 pm", "2025-09-06T15:00:00", "06MAR2025",
          "2025-03-06T00:00:00", "20250306T101500Z", "2025-03-06T10:15:00Z",
          "2025-03-06 12:00 p.m. EST", "2025-03-06T17:00:00Z", "2025-03-06 10:00 CST",
          "!INVALID_DATE", "2025-03-06 13:00 PM", "!INVALID_DATE", "2025-03-06 10", "!INVALID_DATE",
          "2025-02-29T10:00:00Z", "!INVALID_DATE", "Marzo 6, 2025", "!INVALID_DATE",
          "2025-03-06T10:60:00Z", "!INVALID_DATE", "1969-12-31T19:00:00-05:00", "!PLACEHOLDER_DATE",
          "1970-01-01T00:00:01Z", "1970-01-01T00:00:01Z", "Mar 2025", "!INVALID_DATE");
    spec.formats = LIST_OF("%Y年%m月%d日", "%F-%H.%M.%S.%f", "%d%m%Y", "excel-serial", "unix");
    CHECK(spec, "2025年3月6日", "2025-03-06T00:00:00", "2013-07-03-08.21.36.47",
          "2013-07-03T08:21:36.47", "06032025", "2025-03-06T00:00:00", "45382.75",
          "2024-03-31T18:00:00", "59", "1900-02-28T00:00:00", "1700000000", "2023-11-14T22:13:20Z",
          "1700000000000", "!INVALID_DATE");
}

static void test_epoch_conversion_matches_libc(void **)
{
    struct random_generator random = {3};
    for (int i = 0; i < 50000; i++) {
        time_t seconds = (time_t)random_generate_index(&random, 315537897600) - 62135596800;
        struct tm expected;
        struct datetime actual = {};
        assert_non_null(gmtime_r(&seconds, &expected));
        assert_true(datetime_set_epoch_seconds(&actual, seconds));
        assert_int_equal(actual.year * 10000 + actual.month * 100 + actual.day,
                         (expected.tm_year + 1900) * 10000 + (expected.tm_mon + 1) * 100 +
                             expected.tm_mday);
        assert_int_equal(datetime_get_epoch_days(&actual) * SECONDS_PER_DAY + actual.second,
                         seconds);
    }
}

static void test_text_types_are_normalized_and_validated(void **)
{
    CHECK(spec_get_defaults(TYPE_TEXT), "abcdefg  h", "abcdefg h", "a\tb", "a b",
          "\u200f \u3000a\u00ad\n", "a", "e\u200b\u0301", "é", "a \u200b b", "a b", "-2+cmd|x",
          "!FORMULA", "\u200b=1", "!FORMULA");
    CHECK(spec_get_defaults(TYPE_ID), "1,23E+15", "!MANGLED_ID", "1E+15", "!MANGLED_ID", "=\"\"",
          "", "=\"=1\"", "!FORMULA", "=\"a\"&\"b\"", "!FORMULA");
    CHECK(spec_get_defaults(TYPE_NAME), "O'NEIL-RIGA, ZOË", "Zoë|O'Neil-Riga", "ΝΙΚΟΣ ΠΑΠΑΣ",
          "Νικος|Παπας", "de la Cruz,Ana", "Ana|de la Cruz", "Smith, =1+1", "!FORMULA", "王 芳",
          "王|芳");
    CHECK(spec_get_defaults(TYPE_EMAIL), "JÖRG@MÜNCHEN.DE", "jörg@münchen.de", "a-.b@x--y.org",
          "a-.b@x--y.org", "a..b@x.org", "!INVALID_EMAIL", ".a@x.org", "!INVALID_EMAIL", "a@x",
          "!INVALID_EMAIL", "a@x.org.", "!INVALID_EMAIL", "a@-x.org", "!INVALID_EMAIL", "a@x-.org",
          "!INVALID_EMAIL", "@x.org", "!INVALID_EMAIL", "a@b@x.org", "!INVALID_EMAIL", "=a@x.org",
          "!INVALID_EMAIL", "Ana <a@x.org>", "!INVALID_EMAIL", "N/a", "");
}

static void test_trimming_normalizes_to_nfc(void **)
{
    struct buf text = {};
    struct buf scratch = {};
    for (int32_t c = 0xA0; c < 0xD800; c++) {
        text.len = 0;
        buf_add_cstr(&text, c % 2 ? "e" : "\u1100");
        unicode_add_character(&text, c);
        buf_add_char(&text, 'x');
        struct str trimmed = trim_text(buf_get_str(&text), &scratch);
        char *copy = str_dup(trimmed);
        char *normal = (char *)utf8proc_NFC((const uint8_t *)copy);
        assert_string_equal(copy, normal);
        free(normal);
        free(copy);
    }
    buf_free(&text);
    buf_free(&scratch);
}

static void test_phone_numbers_are_normalized_to_e164(void **)
{
    struct value_spec spec = spec_get_defaults(TYPE_PHONE);
    CHECK(spec, "+39 02 1234 5678", "+390212345678", "(+49) 030–123456", "+4930123456",
          "030 123456", "!INVALID_PHONE", "+999 1234567", "!INVALID_PHONE", "+1 555 0100",
          "!INVALID_PHONE");
    spec.region = "AR";
    CHECK(spec, "011 15-2345-6789", "+5491123456789", "00 44 20 7946 0018", "+442079460018");
}

static void test_categories_are_resolved_through_mappings(void **)
{
    struct mapping map = {};
    assert_null(
        mapping_add_row(&map, &(struct mapping_row){.from = STR(" Af "), .to = STR("debit")}));
    assert_null(
        mapping_add_row(&map, &(struct mapping_row){.from = STR("AF"), .to = STR("debit")}));
    assert_non_null(
        mapping_add_row(&map, &(struct mapping_row){.from = STR("af"), .to = STR("credit")}));
    assert_null(mapping_add_row(&map, &(struct mapping_row){.from = STR("?"), .to = STR("")}));
    struct value_spec spec = spec_get_defaults(TYPE_CATEGORY);
    spec.map = &map;
    spec.builtin = BUILTIN_COUNTRIES;
    spec.drop_values = LIST_OF("Test");
    CHECK(spec, "aF", "debit", "DEBIT", "debit", "?", "", "TEST", "!SKIPPED", "ÖSTERREICH", "AT",
          "日本", "JP", "Korea, Republic of", "KR", "Korea", "!UNMAPPED", "Congo", "!UNMAPPED",
          "Virgin Islands", "!UNMAPPED", "N.A.", "!UNMAPPED");
    spec.gives_factor = true;
    CHECK(spec, "Af", "debit", "debit", "!UNMAPPED");
    mapping_free(&map);
}

static void test_minor_unit_code_differs_from_major(void **)
{
    struct mapping map = {};
    struct value_spec spec = spec_get_defaults(TYPE_CATEGORY);
    spec.builtin = BUILTIN_CURRENCIES;
    CHECK(spec, "gbp", "GBP", "GBp", "!UNMAPPED");
    assert_null(
        mapping_add_row(&map, &(struct mapping_row){.from = STR("GBp"), .to = STR("pence")}));
    spec.map = &map;
    CHECK(spec, "GBP", "GBP", "GBp", "pence");
    mapping_free(&map);
    spec = spec_get_defaults(TYPE_MONEY);
    spec.currency_from = CURRENCY_CELL;
    CHECK(spec, "496 GBp", "!NOT_A_NUMBER");
}

static void test_builtin_spellings_resolve_to_codes(void **)
{
    for (enum builtin_kind builtin = BUILTIN_COUNTRIES; builtin <= BUILTIN_BOOLEANS; builtin++) {
        struct builtin_table table = builtin_get_table(builtin);
        for (size_t i = 0; i < table.count; i++)
            assert_ptr_equal(builtin_find_code(builtin, str_from_cstr(table.rows[i].spelling)),
                             table.rows[i].code);
        table = builtin_get_ambiguous_table(builtin);
        for (size_t i = 0; i < table.count; i++)
            assert_null(builtin_find_code(builtin, str_from_cstr(table.rows[i].spelling)));
    }
}

static void test_invalid_option_error_includes_key(void **)
{
    const struct {
        struct value_spec spec;
        const char *expected_message;
    } cases[] = {
        {{.type = TYPE_MONEY, .min = "1,000"}, "min: "},
        {{.type = TYPE_MONEY, .min = "2", .max = "1"}, "min: "},
        {{.type = TYPE_DATE, .max = "31/12/2025"}, "max: "},
        {{.type = TYPE_DATE, .formats = LIST_OF("%d.%m")}, "formats: "},
        {{.type = TYPE_DATE, .formats = LIST_OF("%F %")}, "formats: "},
        {{.type = TYPE_PHONE, .region = "UK"}, "region: "},
        {{.type = TYPE_MONEY, .currency = "USDD"}, "currency: "},
        {{.type = TYPE_MONEY, .symbols = LIST_OF("-", "USD")}, "symbols: "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct value_spec spec = cases[i].spec;
        struct error error;
        assert_false(spec_prepare(&spec, &error));
        assert_true(str_starts_with(str_from_cstr(error.message),
                                    str_from_cstr(cases[i].expected_message)));
    }
}

static void test_backtracking_limit_is_reported(void **)
{
    struct error error;
    struct pattern *pattern = pattern_compile("(a+)+\\d|a|ab", true, &error);
    struct pattern_matcher *matcher = matcher_new();
    assert_int_equal(pattern_match(pattern, matcher, STR("ab")), PATTERN_MATCH);
    assert_int_equal(pattern_match(pattern, matcher, STR("ab\n")), PATTERN_MISMATCH);
    assert_int_equal(
        pattern_match(pattern, matcher, STR("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!")),
        PATTERN_LIMIT_EXCEEDED);
    assert_null(pattern_compile("(", true, &error));
    matcher_free(matcher);
    pattern_free(pattern);
}

static void test_cleaning_is_idempotent(void **)
{
    static const char *const pieces[] = {
        "0",   "1",      "12",     "345",    "2025", "2025-03-14", "T10:15:00", "03/04/", " 9:05",
        "Mar", "+02:00", "Z",      " PM",    ".",    ",",          " ",         "-",      "/",
        "(",   ")",      "$",      "€",      "DR",   "e",          "=",         "\"",     "@x.org",
        "É",   "\u0301", "\u200b", "\u00a0", "\n",   "usa"};
    struct random_generator random = {11};
    struct buf text = {};
    for (size_t number = 0; number < values_count_specs(); number++) {
        struct value_spec spec = values_get_spec(number);
        struct error error;
        assert_true(spec_prepare(&spec, &error));
        struct value_reader *reader = value_reader_new(&spec);
        for (int i = 0; i < 10000; i++) {
            text.len = 0;
            random_append_text(&random, pieces, COUNT_OF(pieces), 5, &text);
            if (!values_check_invariants(&spec, reader, buf_get_str(&text)))
                fail_msg("%s (%zu): %s", type_get_name(spec.type), number, buf_get_cstr(&text));
        }
        value_reader_free(reader);
        spec_release(&spec);
    }
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_signs_and_digit_groups_are_parsed),
        cmocka_unit_test(test_ambiguous_values_require_declared_format),
        cmocka_unit_test(test_currency_symbols_are_parsed_and_checked),
        cmocka_unit_test(test_factors_apply_before_scale_and_range_checks),
        cmocka_unit_test(test_rounding_difference_is_recorded),
        cmocka_unit_test(test_waiver_does_not_skip_later_checks),
        cmocka_unit_test(test_dates_and_times_are_parsed),
        cmocka_unit_test(test_epoch_conversion_matches_libc),
        cmocka_unit_test(test_text_types_are_normalized_and_validated),
        cmocka_unit_test(test_trimming_normalizes_to_nfc),
        cmocka_unit_test(test_phone_numbers_are_normalized_to_e164),
        cmocka_unit_test(test_categories_are_resolved_through_mappings),
        cmocka_unit_test(test_minor_unit_code_differs_from_major),
        cmocka_unit_test(test_builtin_spellings_resolve_to_codes),
        cmocka_unit_test(test_invalid_option_error_includes_key),
        cmocka_unit_test(test_backtracking_limit_is_reported),
        cmocka_unit_test(test_cleaning_is_idempotent),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
