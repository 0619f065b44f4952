#include <stdlib.h>

#include "rules/edit/edit.h"
#include "unit/bundles.h"
#include "unit/support.h"

#define RULES                                              \
    "{\n"                                                  \
    "  'rowcall': 1,\n"                                    \
    "  'columns': [\n"                                     \
    "    {'name': 'Amt. due',   'type':'money',\n"         \
    "     'max': '5'},\n"                                  \
    "    {'name': 'input', 'as': 'day', 'type': 'date'}\n" \
    "  ],\n"                                               \
    "  'limits': [{'max_rows': 1}],\n"                     \
    "  'questions': [\n"                                   \
    "    {'key': 'input.order', 'text': '?'}\n"            \
    "  ]\n"                                                \
    "}\n"

static struct bundle make_bundle(const char *text)
{
    struct bundle bundle;
    struct error error;
    assert_true(bundles_parse_rules_text(&bundle, text, &error));
    return bundle;
}

static const char *get_rules_text(struct bundle *bundle)
{
    return buf_get_cstr(&bundle->files.items[0].bytes);
}

static void assert_rules_contain(struct bundle *bundle, const char *part)
{
    char *json = bundles_convert_quotes(part);
    assert_contains(get_rules_text(bundle), json);
    free(json);
}

/* Asserts that undoing `record` restores `bundle` to RULES. Frees `record`. */
static void assert_undo_restores(struct bundle *bundle, char *record)
{
    struct error error;
    char *original = bundles_convert_quotes(RULES);
    assert_true(edit_apply_undo_record(bundle, record, &error));
    assert_string_equal(get_rules_text(bundle), original);
    free(original);
    free(record);
}

static void test_set_key_edit_is_minimal_and_reversible(void **)
{
    static const char *const cases[][3] = {
        {"amt._DUE.max", "10", "  'type':'money',\n     'max': '10'},\n"},
        {"Amt. due.round", "Yes", "'max': '5', 'round': true},\n"},
        {"Amt. due.scale", "3", "'scale': 3}"},
        {"Amt. due.negative", "dr", "'negative': 'DR'}"},
        {"Amt. due.missing", "n/a, ?", "'missing': ['n/a', '?']}"},
        {"Amt. due.missing", "[\"a,b\"]", "'missing': ['a,b']}"},
        {"Amt. due.missing", "", "'missing': []}"},
        {"Amt. due.symbols", "{\"kr\":\"DKK\"}", "'symbols': {'kr': 'DKK'}}"},
        {"day.order", "dmy", "'order': 'dmy'}\n  ],\n  'limits': [{'max_rows': 1}]\n}\n"},
        {"input.formats", "%b %d, %Y", "'formats': ['%b %d, %Y']"},
        {"input.skip", "[A-Z]{1,2}", "  ],\n  'input': {'skip': ['[A-Z]{1,2}']}\n}"},
        {"memo.trim", "false", "'date'},\n    {'name': 'memo', 'trim': false}\n  ],"},
        {"dedupe.key", "day", ",\n  'dedupe': {'key': ['day']}\n}"},
        {"limits.1.max_rows", "0", "[{'max_rows': 0}]"},
        {"checks.1", "{\"name\":\"c\",\"rule\":\"r\"}",
         "'checks': [\n    {'name': 'c', 'rule': 'r'}\n  ]\n}"},
        {"checks.1.name", "c", "'checks': [\n    {'name': 'c'}\n  ]"},
        {"stake", "Amt. due", "'stake': 'Amt. due'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bundle bundle = make_bundle(RULES);
        struct error error;
        char *record = edit_create_key_undo_record(&bundle, cases[i][0], &error);
        assert_true(edit_set_key(&bundle, cases[i][0], cases[i][1], &error));
        assert_true(bundle.files.items[0].edited);
        assert_rules_contain(&bundle, cases[i][2]);
        assert_undo_restores(&bundle, record);
        bundle_free(&bundle);
    }
}

static void test_invalid_edit_preserves_bundle(void **)
{
    static const char *const cases[][3] = {
        {"day.ordr", "dmy", "Did you mean \"order\"?"},
        {"dya.order", "dmy", "no column \"dya\". Did you mean \"day\"?"},
        {"day.order", "dym", "day.order: \"order\" must be \"dmy\", \"mdy\" or \"ymd\""},
        {"day.name", "x", "aliases"},
        {"order", "dmy", "COLUMN.order"},
        {"stak", "x", "Did you mean \"stake\"?"},
        {"input.encodng", "x", "Did you mean \"encoding\"?"},
        {"limits.3.max_rows", "1", "limits.2 would add one"},
        {"limits.1.max_rows", "-1", "whole number"},
        {"limits", "[{]", "line 1, column 3"},
        {"day.map", "absent.csv", "absent.csv"},
        {"day.as", "\xFF", "not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bundle bundle = make_bundle(RULES);
        struct error error;
        assert_false(edit_set_key(&bundle, cases[i][0], cases[i][1], &error));
        assert_contains(error.message, cases[i][2]);
        assert_int_equal(error.status, STATUS_USAGE);
        assert_true(bundle.files.count == 1 && !bundle.files.items[0].edited);
        bundle_free(&bundle);
    }
}

static void test_formatting_is_preserved(void **)
{
    struct bundle bundle =
        make_bundle("\xEF\xBB\xBF{\r\n\t'rowcall': 1,\r\n\t'columns': [\r\n\t\t{\r\n"
                    "\t\t\t'trim': true,\r\n\t\t\t'name': 'a'\r\n\t\t}\r\n\t]\r\n}");
    struct error error;
    assert_true(edit_set_key(&bundle, "a.trim", "true", &error));
    assert_true(edit_unset_key(&bundle, "a.pattern", &error));
    assert_false(bundle.files.items[0].edited);
    assert_true(edit_unset_key(&bundle, "a.trim", &error));
    assert_true(edit_set_key(&bundle, "a.type", "id", &error));
    assert_true(edit_set_key(&bundle, "limits.1.max_share", "7%", &error));
    assert_rules_contain(&bundle, "\xEF\xBB\xBF{\r\n");
    assert_rules_contain(&bundle, "\t\t{\r\n\t\t\t'name': 'a',\r\n\t\t\t'type': 'id'\r\n\t\t}");
    assert_rules_contain(&bundle, "[\r\n    {'max_share': 0.07}\r\n  ]");
    bundle_free(&bundle);
}

static void test_list_extension_preserves_default_items(void **)
{
    static const char *const items[] = {"?", "NA", "?", "b"};
    struct bundle bundle = make_bundle(RULES);
    struct error error;
    char *first = edit_create_list_undo_record(&bundle, "day.missing", items, 4, &error);
    assert_true(edit_extend_list(&bundle, "day.missing", items, 4, &error));
    char *again = edit_create_list_undo_record(&bundle, "day.missing", items, 1, &error);
    assert_true(edit_extend_list(&bundle, "day.missing", items, 1, &error));
    assert_true(edit_apply_undo_record(&bundle, again, &error));
    assert_rules_contain(&bundle, "'missing': ['N/A', 'NA', 'null', 'none', '-', '?', 'b']}");
    assert_undo_restores(&bundle, first);

    first = edit_create_list_undo_record(&bundle, "memo.drop_values", items, 1, &error);
    assert_true(edit_extend_list(&bundle, "memo.drop_values", items, 1, &error));
    assert_true(edit_extend_list(&bundle, "memo.drop_values", items + 3, 1, &error));
    assert_true(edit_apply_undo_record(&bundle, first, &error));
    assert_rules_contain(&bundle, "{'name': 'memo', 'drop_values': ['b']}");
    assert_false(edit_extend_list(&bundle, "day.order", items, 1, &error));
    free(first);
    free(again);
    bundle_free(&bundle);
}

static void test_key_is_canonicalized(void **)
{
    struct bundle bundle = make_bundle(RULES);
    struct error error;
    char *key = edit_get_canonical_key(&bundle, "DAY.order", &error);
    assert_string_equal(key, "input.order");
    free(key);
    bundle_free(&bundle);
}

static void test_printed_rules_use_one_line_per_column(void **)
{
    cJSON *rules = cJSON_Parse("{\"a\":1,\"b\":[{\"c\":[\"d\",\"é\"]},{}],\"e\":{\"f\":[]}}");
    struct buf text = {};
    edit_print_rules(&text, rules);
    assert_text(buf_get_str(&text),
                "{\n  \"a\": 1,\n  \"b\": [\n    {\"c\": [\"d\", \"é\"]},\n    {}\n"
                "  ],\n  \"e\": {\"f\": []}\n}\n");
    buf_free(&text);
    cJSON_Delete(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_set_key_edit_is_minimal_and_reversible),
        scratch_test(test_invalid_edit_preserves_bundle),
        cmocka_unit_test(test_formatting_is_preserved),
        cmocka_unit_test(test_list_extension_preserves_default_items),
        cmocka_unit_test(test_key_is_canonicalized),
        cmocka_unit_test(test_printed_rules_use_one_line_per_column),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
