#include "unit/bundles.h"
#include "unit/support.h"

#define PLAIN "{'rowcall': 1, 'columns': [{'name': 'u', 'map': 't.csv'}]}"
#define UNITS                                                                        \
    "{'rowcall': 1, 'columns': [{'name': 'u', 'type': 'category', 'map': 't.csv'}, " \
    "{'name': 'a', 'type': 'money', 'currency_column': 'u'}]}"
#define LOOKUP(more)                                                                   \
    "{'rowcall': 1, 'columns': [{'name': 'c'}], 'lookups': [{'column': 'c', 'table': " \
    "'t.csv', 'key': 'id', 'add': ['seg']" more "}]}"

static struct rules *compile_with_table(const char *text, struct str table)
{
    struct error error = {};
    scratch_write_file("t.csv", table);
    struct rules *rules = bundles_compile_rules_text(text, &error);
    assert_string_equal(error.message, "");
    assert_non_null(rules);
    return rules;
}

static void test_table_dialects_are_read(void **)
{
    const struct str tables[] = {
        STR("from,to,factor\ncents,USD,0.01"),
        STR("\xEF\xBB\xBF"
            "From;To;Factor\r\n cents ;USD;0,01\r\n;;\r\n"),
        STR("Units of the feed\n\nnote,to,from,factor,by\nx,USD,cents,\"0,01\"\n"),
        STR("from\tto\tfactor\rfrom\tto\tfactor\rcents\tUSD\t1E-02\rCENTS\tUSD\t.010\r"),
        STR("\xFF\xFE"
            "f\0r\0o\0m\0,\0t\0o\0,\0f\0a\0c\0t\0o\0r\0\n\0"
            "c\0e\0n\0t\0s\0,\0U\0S\0D\0,\0.\0"
            "0\0"
            "1\0"),
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct rules *rules = compile_with_table(UNITS, tables[i]);
        const struct mapping *map = rules->columns.items[0].spec.map;
        assert_int_equal(map->rows.count, 1);
        assert_text(map->rows.items[0].from, "cents");
        assert_text(map->rows.items[0].to, "USD");
        assert_int_equal(decimal_compare(map->rows.items[0].factor, (struct decimal){1, 2}), 0);
        rules_free(rules);
    }
}

static void test_minor_unit_factor_on_currency_code_compiles(void **)
{
    rules_free(
        compile_with_table(UNITS, STR("from,to,factor\nusd,USD,0.01\nDollars,USD,1\nEur,EUR,1\n")));
}

static void test_invalid_row_error_includes_line_number(void **)
{
    static const char *const cases[][3] = {
        {PLAIN, "", "t.csv is empty"},
        {PLAIN, "old,new\na,b\n", "from"},
        {PLAIN, "from,to\na,b\nA,c\n", "line 3: \"A\" is also mapped on line 2"},
        {PLAIN, "from,to\na\n", "line 2: this row ends before the column \"to\""},
        {PLAIN, "from,to\na,b,c\n", "line 2: this row has more cells"},
        {PLAIN, "from,to\n\"a,b\nc,d\n", "line 2: a quoted cell"},
        {PLAIN, "from,to\n\xE9,b\n", "line 2: this row is not utf-8"},
        {PLAIN, "a,b\nfrom,to\nz,b\n", "line 1: this row is above the header"},
        {PLAIN, "from,to,factor\na,b,2\n", "line 2: nothing uses this factor"},
        {UNITS, "from,to\na,USD\n", "line 2: \"a\" needs a factor"},
        {UNITS, "from,to,factor\na,USD,x\n", "not a number"},
        {UNITS, "from,to,factor\na,USD,N/A\n", "not a number"},
        {UNITS, "from,to,factor\na,USD,0\n", "every amount zero"},
        {UNITS, "from;to;factor\na;USD;1.000\n", "two ways"},
        {UNITS, "from,to,factor\na,USD,\"1,000\"\n", "two ways"},
        {UNITS, "from,to,factor,by,on,note\na,USD,1,5\n", "split at a comma"},
        {UNITS, "from,to,factor\nUSd,USD,0.01\n", "line 2: letter case is ignored"},
        {UNITS, "from,to,factor\nct,USD,0.01\npenny,ct,1\n", "line 3: \"ct\" is itself mapped"},
        {LOOKUP(""), "id,other\n1,2\n", "seg"},
        {LOOKUP(""), "id,seg,other\n1,a,b\n2,a\n", "line 3: this row ends before"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = {};
        scratch_write_file("t.csv", str_from_cstr(cases[i][1]));
        assert_null(bundles_compile_rules_text(cases[i][0], &error));
        assert_contains(error.message, cases[i][2]);
        assert_int_equal(error.status, STATUS_USAGE);
    }
}

static void test_lookup_stores_one_row_per_key(void **)
{
    static const struct {
        const char *rules;
        const char *kept;
        bool ambiguous;
    } cases[] = {{LOOKUP(""), "x", true},
                 {LOOKUP(", 'keep': 'first'"), "x", false},
                 {LOOKUP(", 'keep': 'last'"), "y", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rules *rules = compile_with_table(
            cases[i].rules, STR("n;Seg;ID\n1;a;k1\n2; a;k1 \n3;x;k2\n4;y;k2\n5;z;\n"));
        const struct lookup_rule *lookup = &rules->lookups.items[0];
        assert_int_equal(lookup->keys.keys.count, 2);
        assert_false(lookup->ambiguous.items[0]);
        assert_int_equal(lookup->ambiguous.items[1], cases[i].ambiguous);
        assert_text(lookup->cells.items[1], cases[i].kept);
        rules_free(rules);
    }
}

static void test_copy_contains_every_table(void **)
{
    scratch_write_file("shared.csv", STR("from,to\na,b\n"));
    scratch_write_file("feed/deep/er/t.csv", STR("from,to\nc,d\n"));
    scratch_write_file("feed/r.json", STR("{\"rowcall\": 1, \"columns\": ["
                                          "{\"name\": \"a\", \"map\": \"../shared.csv\"},"
                                          "{\"name\": \"b\", \"map\": \"deep/er/t.csv\"},"
                                          "{\"name\": \"c\", \"map\": \"./deep//er/t.csv\"}]}"));
    struct bundle bundle;
    struct bundle copy;
    struct error error;
    assert_true(bundle_read(&bundle, "feed/r.json", &error));
    assert_int_equal(bundle.files.count, 3);
    assert_true(bundle_save_copy(&bundle, "copy", &error));
    scratch_write_file("shared.csv", STR("from,to\na,changed\n"));
    assert_true(bundle_read_copy(&copy, "copy", &error));
    char before[SHA256_HEX_SIZE];
    char after[SHA256_HEX_SIZE];
    bundle_compute_digest(&bundle, before);
    bundle_compute_digest(&copy, after);
    assert_string_equal(before, after);
    bundle_free(&copy);
    assert_true(bundle_read(&copy, "feed/r.json", &error));
    bundle_compute_digest(&copy, after);
    assert_string_not_equal(before, after);
    bundle_free(&copy);
    bundle_free(&bundle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_table_dialects_are_read),
        scratch_test(test_minor_unit_factor_on_currency_code_compiles),
        scratch_test(test_invalid_row_error_includes_line_number),
        scratch_test(test_lookup_stores_one_row_per_key),
        scratch_test(test_copy_contains_every_table),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
