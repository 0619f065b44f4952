#include <stdlib.h>

#include "rules/document.h"
#include "unit/bundles.h"
#include "unit/support.h"

#define COLUMNS(list) "{'rowcall': 1, 'columns': [" list "]}"
#define WITH(keys)                                                                  \
    "{'rowcall': 1, 'columns': [{'name': 'id'}, {'name': 'net', 'type': 'money'}, " \
    "{'name': 'Paid on', 'type': 'date'}, {'name': 'due', 'type': 'date'}], " keys "}"
#define RULE(rule) WITH("'checks': [{'name': 'c', 'rule': '" rule "'}]")

struct error_case {
    const char *rules;
    const char *expected_message;
};

static void assert_errors(const struct error_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct error error = {};
        if (bundles_compile_rules_text(cases[i].rules, &error))
            fail_msg("accepted: %s", cases[i].rules);
        assert_contains(error.message, cases[i].expected_message);
        assert_int_equal(error.status, STATUS_USAGE);
    }
}

static struct rules *compile_valid_rules(const char *text)
{
    struct error error = {};
    struct rules *rules = bundles_compile_rules_text(text, &error);
    assert_string_equal(error.message, "");
    assert_non_null(rules);
    return rules;
}

static void test_invalid_json_syntax_is_rejected(void **)
{
    static const struct error_case cases[] = {
        {"", "line 1, column 1: the text ends too early"},
        {"{'rowcall': 1,\n 'columns': [],\n}", "line 3, column 1: remove the comma"},
        {"{'rowcall': 1\n 'columns': []}", "line 2, column 2: a comma or }"},
        {"{'é': 1, 'é': 2}", "column 10: the key \"é\" is repeated"},
        {"{'a': 1, '\\u0061': 2}", "is repeated"},
        {"{} {}", "more text after the end"},
        {"{'a': '\xE9'}", "not UTF-8"},
        {"{'a': '\\d+'}", "backslash must be written twice"},
        {"{'a': '\\u0000'}", "not a valid text character"},
        {"{'a': '\\ud800x'}", "not a valid text character"},
        {"{'a': 'b\n'}", "closing quote"},
        {"{'a': 01}", "not a number"},
        {"{'a': 1.}", "not a number"},
        {"{a: 1}", "key in straight double quotes"},
        {"{'a' 1}", "colon"},
        {"{'a': True}", "JSON value"},
        {"\xFF\xFE{", "UTF-16"},
        {"[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]", "nested more than 16 deep"},
        {"[]", "must be an object"},
    };
    assert_errors(cases, COUNT_OF(cases));
    rules_free(compile_valid_rules("\xEF\xBB\xBF{'$schema': 'x', 'rowcall': 1.0,\r\n'columns': "
                                   "[{'name': '\\ud83d\\ude00'}]}\r\n"));
}

static void test_document_size_limits_are_enforced(void **)
{
    struct buf text = {};
    struct json_document document;
    struct error error;
    buf_add_char(&text, '[');
    for (size_t i = 0; i <= DOCUMENT_VALUES_MAX; i++)
        buf_add_str(&text, STR("0,"));
    assert_false(document_parse(&document, "x", buf_get_str(&text), &error));
    assert_contains(error.message, "more than 1000000 values");
    memset(buf_reserve(&text, DOCUMENT_BYTES_MAX), ' ', DOCUMENT_BYTES_MAX);
    text.len += DOCUMENT_BYTES_MAX;
    assert_false(document_parse(&document, "x", buf_get_str(&text), &error));
    assert_contains(error.message, "larger than 16 MiB");
    buf_free(&text);
}

static void test_invalid_rule_keys_are_rejected(void **)
{
    static const struct error_case cases[] = {
        {"{'columns': []}", "rules start with \"rowcall\": 1"},
        {"{'novelty': 1, 'rowcall': 2}", "format 2, which is newer"},
        {"{'rowcall': 1}", "\"columns\" is missing"},
        {COLUMNS("\n{'name': 'id',\n'requierd': true}"),
         "feed.json, line 3, at id.requierd: \"requierd\" is not a key here. Did you mean "
         "\"required\"?"},
        {COLUMNS("{'name': 'id', 'encoding': 'x'}"), "It belongs under \"input\"."},
        {WITH("'dedupe': {'zzz': 1}"), "The keys here are key, keep, by, priority, merge, losers,"},
        {COLUMNS("{'type': 'id'}"), "at columns.1: the key \"name\" is missing"},
        {COLUMNS("'id'"), "must be an object"},
        {COLUMNS("{'name': ''}"), "not empty"},
        {COLUMNS("{'name': 'a', 'type': 'mony'}"), "Did you mean \"money\"?"},
        {COLUMNS("{'name': 'a', 'required': 'true'}"), "true or false, with no quotes"},
        {COLUMNS("{'name': 'a', 'type': 'money', 'max': 5}"), "text, in double quotes"},
        {COLUMNS("{'name': 'a', 'type': 'money', 'scale': 2.5}"), "whole number from 0 to 12"},
        {COLUMNS("{'name': 'a', 'order': 'dmy'}"), "type date or datetime, and this one is text"},
        {COLUMNS("{'name': 'a', 'missing': 'x'}"), "a list of texts"},
        {COLUMNS("{'name': 'a', 'pattern': null}"), "remove the key"},
        {WITH("'limits': [{'max_share': 5}]"), "at limits.1.max_share: \"max_share\" must be"},
        {WITH("'limits': [{'reason': 'UNMAPED', 'max_rows': 0}]"), "mean \"UNMAPPED\""},
        {WITH("'input': {'delimiter': ';;'}"), "cannot be a delimiter"},
        {WITH("'input': {'skip': ['(']}"), "at input.skip.1"},
    };
    assert_errors(cases, COUNT_OF(cases));
}

static void test_inconsistent_column_rules_fail_to_compile(void **)
{
    static const struct error_case cases[] = {
        {COLUMNS("{'name': 'Net amount'}, {'name': 'net_amount'}"), "the same header"},
        {COLUMNS("{'name': 'a'}, {'name': 'b', 'aliases': ['A']}"), "the same header"},
        {COLUMNS("{'name': 'a'}, {'name': 'b', 'as': 'a'}"), "already has a column called \"a\""},
        {COLUMNS("{'name': 'a', 'type': 'name'}"), "split into two"},
        {COLUMNS("{'name': 'a', 'as': ['b', 'c']}"), "only a column of type name"},
        {COLUMNS("{'name': 'a', 'raw_as': 'b'}"), "needs \"on_error\""},
        {COLUMNS("{'name': 'a', 'type': 'money', 'min': '2', 'max': '1'}"), "above the max"},
        {COLUMNS("{'name': 'a', 'type': 'money', 'currency': 'USD', 'currency_as': 'c'}"), "both"},
        {COLUMNS("{'name': 'a', 'type': 'money', 'currency_column': 'unti'}, {'name': 'unit'}"),
         "Did you mean \"unit\"?"},
        {COLUMNS("{'name': 'a', 'type': 'money', 'currency_column': 'u'}, {'name': 'u'}"),
         "\"category\""},
        {COLUMNS("{'name': 'a', 'type': 'money', 'currency_column': 'u', 'sign_column': 'u'}, "
                 "{'name': 'u', 'type': 'category'}"),
         "twice"},
        {COLUMNS("{'name': 'a', 'type': 'category', 'values': ['x', 'x', 'X']}"), "letter case"},
        {COLUMNS("{'name': 'a', 'map': 'absent.csv'}"), "names the table \"absent.csv\""},
        {WITH("'dedupe': {'key': []}"), "a list of texts"},
        {WITH("'dedupe': {'key': ['nope']}"), "no column \"nope\""},
        {WITH("'dedupe': {'key': ['id'], 'keep': 'highest'}"), "needs \"by\""},
        {WITH("'dedupe': {'key': ['id'], 'keep': 'lowest', 'by': 'id'}"), "no highest or lowest"},
        {WITH("'limits': [{'reason': 'MISSING'}]"), "one of \"max_share\" and \"max_rows\""},
        {WITH("'limits': [{'column': 'nett', 'max_rows': 1}]"), "mean \"net\""},
        {WITH("'stake': 'id'"), "cannot be summed"},
        {WITH("'input': {'continuation': 'x'}"), "no column \"x\""},
    };
    assert_errors(cases, COUNT_OF(cases));
}

static void test_invalid_formulas_are_rejected(void **)
{
    static const struct error_case cases[] = {
        {RULE("net"), "one of = != < <= > >= is missing"},
        {RULE("net = "), "a column or a value is missing"},
        {RULE("net / 2 = 4"), "must be rounded"},
        {RULE("net = 1 = 1"), "should come before \"= 1\""},
        {RULE("Paid on < due"), "square brackets"},
        {RULE("[Paid on < due"), "a closing ]"},
        {RULE("due > 2020-01-01"), "single quotes"},
        {RULE("due + net > [Paid on]"), "character 7: net is a number, but it must be an integer"},
        {RULE("id = 1"), "but id is text"},
        {RULE("1 = 1"), "names no column"},
        {RULE("net < 1000000000000000000"), "more than 18 digits"},
        {WITH("'derived': [{'name': 'x', 'formula': 'x + 1'}]"), "no column \"x\""},
        {WITH("'derived': [{'name': 'x', 'formula': 'due + due'}]"), "due is a date"},
        {WITH("'derived': [{'name': 'net', 'formula': 'net'}]"), "already has a column"},
    };
    assert_errors(cases, COUNT_OF(cases));
}

static void test_formulas_compile(void **)
{
    struct rules *rules = compile_valid_rules(
        "{'rowcall': 1, 'columns': [{'name': 'n', 'type': 'integer'}, {'name': 'a]b', 'type': "
        "'money'}], 'derived': [{'name': 'x', 'formula': '-n+.5'}, {'name': 'y', 'formula': "
        "'x - [a]]b]'}], 'checks': [{'name': 'c', 'rule': 'y>=-2'}]}");
    assert_int_equal(rules->outputs.items[2].type, TYPE_DECIMAL);
    assert_int_equal(rules->outputs.items[3].type, TYPE_MONEY);
    assert_int_equal(rules->derived.items[0].formula->columns.count, 1);
    assert_int_equal(rules->derived.items[0].formula->columns.items[0], 0);
    assert_int_equal(rules->derived.items[1].formula->columns.items[1], 1);
    assert_int_equal(rules->checks.items[0].rule->type, TYPE_CONDITION);
    assert_int_equal(rules->checks.items[0].rule->columns.items[0], 3);
    assert_int_equal(rules->stake, 1);
    rules_free(rules);
}

static void test_keys_are_loaded(void **)
{
    struct rules *rules = compile_valid_rules(
        "{'rowcall': 1, 'input': {'delimiter': 'tab', 'short_rows': 'pad', 'skip': ['^x'], "
        "'extra_columns': 'refuse', 'check_footer': false, 'continuation': 'who'}, 'columns': ["
        "{'name': 'Who', 'type': 'name', 'as': ['first', 'last'], 'missing': []},"
        "{'name': 'amt', 'as': 'amount', 'type': 'money', 'scale': 3, 'decimal': ',', 'negative': "
        "'CR', 'currency_as': 'cur', 'on_error': 'blank', 'raw_as': 'raw', 'symbols': {'kr': "
        "'DKK'}}], 'dedupe': {'key': ['last'], 'keep': 'lowest', 'by': 'amount', 'across': 7}, "
        "'limits': [{'reason': 'MISSING', 'column': 'amount', 'max_share': 7e-05}], 'questions': "
        "[{'key': 'k', 'text': 't', 'answers': [{'value': 'v', 'means': 'm'}]}]}");
    const struct input_rules *input = &rules->input;
    assert_true(input->delimiter == '\t' && input->pad_short_rows && !input->join_long_rows);
    assert_true(input->header && !input->check_footer && input->extra_columns == EXTRA_REFUSE);
    assert_true(input->continuation == 0 && input->skip_count == 1);
    assert_non_null(rules->columns.items[0].spec.missing.items);
    const struct column_rule *amount = &rules->columns.items[1];
    assert_true(amount->spec.scale == 3 && amount->spec.decimal == ',' && amount->output == 2);
    assert_true(amount->spec.negative == NEGATIVE_CR && amount->on_error == FATE_BLANKED);
    assert_string_equal(amount->spec.symbols.items[1], "DKK");
    assert_string_equal(rules->outputs.items[3].name, "cur");
    assert_int_equal(rules->outputs.items[4].kind, OUTPUT_RAW);
    assert_true(rules->dedupe.key[0] == 1 && rules->dedupe.by == 2 && rules->dedupe.across == 7);
    assert_true(rules->dedupe.keep == KEEP_LOWEST && rules->dedupe.losers == FATE_DROPPED);
    const struct limit_rule *limit = &rules->limits.items[0];
    assert_true(limit->max_share.units == 7 && limit->max_share.scale == 5);
    assert_string_equal(limit->column, "amt");
    assert_string_equal(rules->questions.items[0].meanings.items[0], "m");
    assert_int_equal(rules_find_column(rules, "AMOUNT"), 1);
    assert_int_equal(rules_find_output(rules, "amt"), 2);
    assert_int_equal(rules_find_output(rules, "other"), NONE);
    rules_free(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_invalid_json_syntax_is_rejected),
        cmocka_unit_test(test_document_size_limits_are_enforced),
        cmocka_unit_test(test_invalid_rule_keys_are_rejected),
        scratch_test(test_inconsistent_column_rules_fail_to_compile),
        cmocka_unit_test(test_invalid_formulas_are_rejected),
        cmocka_unit_test(test_formulas_compile),
        cmocka_unit_test(test_keys_are_loaded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
