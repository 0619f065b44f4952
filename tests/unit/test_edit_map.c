#include <stdlib.h>

#include "rules/edit/edit.h"
#include "unit/bundles.h"
#include "unit/support.h"
#include "value/trim.h"

#define MAPPED                                                                         \
    "{'rowcall': 1, 'input': {'encoding': 'windows-1252'}, 'columns': [{'name': 'u', " \
    "'type': 'id', 'map': 't.csv'}]}"

static struct bundle make_bundle(const char *text)
{
    struct bundle bundle;
    struct error error;
    assert_true(bundles_parse_rules_text(&bundle, text, &error));
    return bundle;
}

static void test_table_format_is_preserved(void **)
{
    const struct {
        struct str before;
        struct map_row row;
        struct str after;
    } cases[] = {
        {STR("from,to\n\"a\" ,b"), {"A", "x,y", .by = "me"}, STR("from,to\n\"a\" ,b\nA,\"x,y\"\n")},
        {STR("Title\r\nto;own;from;note\r\n1;mine;a;old\r\n2;;b\r\n1;;a\r\n"),
         {" a", "3", .note = "=1+1"},
         STR("Title\r\nto;own;from;note\r\n3;mine; a;'=1+1\r\n2;;b\r\n")},
        {STR("from;to\na;b\n"),
         {"c", "d", .factor = "-1.125"},
         STR("from;to;factor\na;b;\nc;d;-1,1250\n")},
        {STR("from,to,note\n"),
         {"a\nb", "c", .note = "d\ne"},
         STR("from,to,note\n\"a\nb\",c,d e\n")},
        {STR("from,to\r"), {"0042", .to = "42"}, STR("from,to\r'0042,42\r")},
        {STR("from,to\n\xE9,e\n"), {"ü", .to = ""}, STR("from,to\n\xE9,e\n\xFC,\n")},
        {STR("from,to\n\xE9,e\n"),
         {"я", .to = ""},
         STR("\xEF\xBB\xBF"
             "from,to\né,e\nя,\n")},
        {STR("\xFE\xFF\0f\0r\0o\0m\0\t\0t\0o\0\n"),
         {"é", .to = "x"},
         STR("\xFE\xFF\0f\0r\0o\0m\0\t\0t\0o\0\n\0\xE9\0\t\0x\0\n")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_write_file("t.csv", cases[i].before);
        struct bundle bundle = make_bundle(MAPPED);
        struct error error;
        assert_true(edit_add_mapping_rows(&bundle, "u", &cases[i].row, 1, &error));
        const struct bundle_file *table = &bundle.files.items[1];
        assert_true(table->edited && !bundle.files.items[0].edited);
        assert_int_equal(table->bytes.len, cases[i].after.len);
        assert_memory_equal(table->bytes.ptr, cases[i].after.ptr, table->bytes.len);
        bundle_free(&bundle);
    }
}

static void test_undo_preserves_later_mapping_rows(void **)
{
    scratch_write_file("t.csv", STR("from,to,note\na,1,why\nb,2,\n"));
    struct bundle bundle = make_bundle(MAPPED);
    struct error error;
    const struct map_row rows[] = {{.from = "a", .to = "9"}, {.from = "c", .to = "9"}};
    char *record = nullptr;
    assert_true(edit_create_mapping_undo_records(&bundle, "u", rows, &(size_t){COUNT_OF(rows)}, 1,
                                                 &record, &error));
    assert_true(edit_add_mapping_rows(&bundle, "u", rows, COUNT_OF(rows), &error));
    assert_true(
        edit_add_mapping_rows(&bundle, "u", &(struct map_row){.from = "d", .to = "4"}, 1, &error));
    assert_true(edit_apply_undo_record(&bundle, record, &error));
    assert_text(buf_get_str(&bundle.files.items[1].bytes), "from,to,note\na,1,why\nb,2,\nd,4,\n");
    free(record);
    bundle_free(&bundle);
}

static void test_new_table_gets_unique_file_name(void **)
{
    scratch_write_file("tables/Län_der.csv", STR("from,to\nanother,feed\n"));
    struct bundle bundle = make_bundle("{'rowcall': 1, 'input': {'encoding': 'windows-1252'}, "
                                       "'columns': [{'name': '../Län/der'}]}");
    struct error error;
    char before[SHA256_HEX_SIZE];
    char after[SHA256_HEX_SIZE];
    bundle_compute_digest(&bundle, before);
    const struct map_row row = {
        .from = "a", .to = "b", .by = "me", .on = "2025-03-14", .note = "why"};
    char *record = nullptr;
    assert_true(edit_create_mapping_undo_records(&bundle, "../Län/der", &row, &(size_t){1}, 1,
                                                 &record, &error));
    assert_true(edit_add_mapping_rows(&bundle, "../Län/der", &row, 1, &error));
    assert_contains(buf_get_cstr(&bundle.files.items[0].bytes),
                    "\"map\": \"tables/Län_der-2.csv\"");
    assert_text(buf_get_str(&bundle.files.items[1].bytes),
                "from,to,factor,by,on,note\na,b,,me,2025-03-14,why\n");
    assert_true(edit_apply_undo_record(&bundle, record, &error));
    bundle_compute_digest(&bundle, after);
    assert_string_equal(before, after);
    assert_true(edit_add_mapping_rows(&bundle, "../Län/der", &row, 1, &error));
    assert_int_equal(bundle.files.count, 2);
    free(record);
    bundle_free(&bundle);
}

static void test_random_mapping_text_round_trips(void **)
{
    static const char *const pieces[] = {"'",  "=", "+", "-", "@", "0",  "1", ".",    ",", ";",
                                         "\"", "a", "(", " ", "é", "\t", "|", "from", "to"};
    struct random_generator random = {11};
    struct buf text = {};
    struct buf scratch = {};
    scratch_write_file("t.csv", STR("from;to;note\r\n"));
    for (int iteration = 0; iteration < 3000; iteration++) {
        struct bundle bundle = make_bundle(MAPPED);
        struct error error = {};
        text.len = 0;
        random_append_text(&random, pieces, COUNT_OF(pieces), 5, &text);
        struct str expected = trim_text(buf_get_str(&text), &scratch);
        char *trimmed = str_dup(expected);
        const struct map_row rows[] = {{trimmed, "x", .note = trimmed}, {"y", .to = trimmed}};
        assert_true(edit_add_mapping_rows(&bundle, "u", rows, COUNT_OF(rows), &error));
        struct rules *rules = rules_compile(&bundle, &error);
        assert_string_equal(error.message, "");
        assert_non_null(rules);
        const struct mapping *map = rules->columns.items[0].spec.map;
        assert_int_equal(map->rows.count, 2);
        assert_text(map->rows.items[0].from, trimmed);
        assert_text(map->rows.items[1].to, trimmed);
        free(trimmed);
        rules_free(rules);
        bundle_free(&bundle);
    }
    buf_free(&text);
    buf_free(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_table_format_is_preserved),
        scratch_test(test_undo_preserves_later_mapping_rows),
        scratch_test(test_new_table_gets_unique_file_name),
        scratch_test(test_random_mapping_text_round_trips),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
