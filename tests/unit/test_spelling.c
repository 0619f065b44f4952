#include "base/arena.h"
#include "similarity/spelling.h"
#include "unit/support.h"
#include "value/builtin.h"

static const char *const known[] = {
    "active",
    "cancelled",
    "paid",
    "Côte d'Azur",
    "Smith & Sons Ltd",
    "Ana Rivera",
    "Plan A",
    "International Department",
    "Human Resources",
    "Acme Logistics",
    "INV-1001",
    "AA+",
    "Germany",
    "Australia",
    "North Region",
    "Москва",
    "東京",
    "USD to EUR",
    "Mississippi",
    "import",
    "1.5 mg",
    "monthly service fee for the business account with overdraft",
};

static struct fuzzy_matcher *make_known_matcher(void)
{
    struct fuzzy_matcher *matcher = fuzzy_matcher_new();
    for (size_t i = 0; i < COUNT_OF(known); i++)
        fuzzy_matcher_add_spelling(matcher, str_from_cstr(known[i]), str_from_cstr(known[i]), i);
    fuzzy_matcher_add_spelling(matcher, STR("storniert"), STR("cancelled"), 100);
    return matcher;
}

static void test_each_difference_kind_is_detected(void **)
{
    static const char *const cases[][3] = {
        {"ACTIVE", "active", "letter case"},
        {"cote d’azur", "Côte d'Azur", "accents"},
        {"INV 1001", "INV-1001", "punctuation or spaces"},
        {"Smith &amp;amp; Sons Ltd.", "Smith & Sons Ltd", "punctuation or spaces"},
        {"The Smith and Sons Limited", "Smith & Sons Ltd", "a legal suffix"},
        {"Rivera, Ana", "Ana Rivera", "word order"},
        {"Deutschland", "Germany", "another name for it"},
        {"Human Resource", "Human Resources", "a plural"},
        {"actvie", "active", "a typo"},
        {"cancled", "cancelled", "a typo"},
        {"canxellzd", "cancelled", "a typo"},
        {"stornirt", "cancelled", "a typo"},
        {"Масква", "Москва", "a typo"},
        {"Mi55i55ippi", "Mississippi", "a typo"},
        {"INV-1O01", "INV-1001", "perhaps a typo"},
        {"Intl Dept", "International Department", "an abbreviation"},
        {"H.R.", "Human Resources", "initials"},
        {"Acme Logistics Europe", "Acme Logistics", "extra words"},
        {"Rivera", "Ana Rivera", "fewer words"},
        {"monthly0service0feeforthebusinessacc0untwithoverdrafft",
         "monthly service fee for the business account with overdraft", "most letters in common"},
    };
    struct fuzzy_matcher *matcher = make_known_matcher();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct spelling_match matches[3];
        if (!fuzzy_matcher_suggest_targets(matcher, str_from_cstr(cases[i][0]), matches,
                                           COUNT_OF(matches)))
            fail_msg("nothing for %s", cases[i][0]);
        assert_text(matches[0].target, cases[i][1]);
        assert_string_equal(matches[0].explanation, cases[i][2]);
    }
    fuzzy_matcher_free(matcher);
}

static void test_unrelated_values_are_not_suggested(void **)
{
    static const char *const cases[] = {
        "",
        "???",
        "zebra",
        "inactive",
        "unpaid",
        "not paid",
        "Plan B",
        "INV-1002",
        "INV-10011",
        "AA-",
        "Austria",
        "South Region",
        "Western Australia",
        "京都",
        "EUR to USD",
        "export",
        "15 mg",
        "Ana Lopez",
        "\xFF\xFE",
    };
    struct fuzzy_matcher *matcher = make_known_matcher();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct spelling_match match;
        if (fuzzy_matcher_suggest_targets(matcher, str_from_cstr(cases[i]), &match, 1))
            fail_msg("%s for %s: %s", match.target.ptr, cases[i], match.explanation);
    }
    fuzzy_matcher_free(matcher);
}

static void test_misspelled_country_names_match_country_codes(void **)
{
    static const char *const cases[][2] = {
        {"Untied Kingdom", "GB"},   {"Swizterland", "CH"}, {"Cayman Isl.", "KY"},
        {"Spain (mainland)", "ES"}, {"Atlantis", ""},      {"QQ", ""},
        {"New Guernsey", ""},
    };
    struct fuzzy_matcher *matcher = fuzzy_matcher_new();
    struct builtin_table table = builtin_get_table(BUILTIN_COUNTRIES);
    for (size_t i = 0; i < table.count; i++)
        fuzzy_matcher_add_spelling(matcher, str_from_cstr(table.rows[i].spelling),
                                   str_from_cstr(table.rows[i].code), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct spelling_match match = {.target = STR("")};
        fuzzy_matcher_suggest_targets(matcher, str_from_cstr(cases[i][0]), &match, 1);
        assert_text(match.target, cases[i][1]);
    }
    fuzzy_matcher_free(matcher);
}

static void test_typo_is_matched_in_large_vocabulary(void **)
{
    enum {
        NAMES = 20000,
        QUERY_COUNT = 500,
        LEN = 14
    };
    struct random_generator random = {5};
    struct fuzzy_matcher *matcher = fuzzy_matcher_new();
    struct arena arena = {};
    struct str queries[QUERY_COUNT];
    for (size_t i = 0; i < NAMES; i++) {
        char name[LEN];
        for (size_t j = 0; j < LEN; j++)
            name[j] = (char)(j == LEN / 2 ? ' ' : 'a' + random_generate_index(&random, 20));
        queries[i % QUERY_COUNT] = arena_copy_str(&arena, (struct str){name, LEN});
        fuzzy_matcher_add_spelling(matcher, queries[i % QUERY_COUNT], queries[i % QUERY_COUNT], 1);
    }
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        char typed[LEN];
        memcpy(typed, queries[i].ptr, LEN);
        typed[random_generate_index(&random, LEN)] = 'z';
        struct spelling_match match;
        if (!fuzzy_matcher_suggest_targets(matcher, (struct str){typed, LEN}, &match, 1))
            fail_msg("nothing for %.*s, a typo of %s", LEN, typed, queries[i].ptr);
        assert_text(match.target, queries[i].ptr);
    }
    fuzzy_matcher_free(matcher);
    arena_free(&arena);
}

static void test_completion_ranks_targets_first(void **)
{
    struct fuzzy_matcher *matcher = make_known_matcher();
    struct spelling_match matches[4];
    assert_int_equal(fuzzy_matcher_complete_prefix(matcher, STR("S"), matches, 4), 3);
    assert_text(matches[0].target, "Smith & Sons Ltd");
    assert_text(matches[1].target, "cancelled");
    assert_text(matches[1].spelling, "storniert");
    assert_int_equal(fuzzy_matcher_complete_prefix(matcher, STR("cote d"), matches, 4), 1);
    assert_int_equal(fuzzy_matcher_complete_prefix(matcher, STR("zz"), matches, 4), 0);
    assert_int_equal(fuzzy_matcher_complete_prefix(matcher, STR(""), matches, 4), 4);
    assert_text(matches[0].target, "cancelled");
    assert_int_equal(fuzzy_matcher_complete_prefix(matcher, STR(""), matches, 0), 0);
    assert_true(fuzzy_matcher_has_target(matcher, STR("paid")));
    assert_false(fuzzy_matcher_has_target(matcher, STR("storniert")));
    fuzzy_matcher_free(matcher);
}

/* Asserts that the `count` `values` form the clusters in `expected`: one line per cluster, with ?
 * before a low-confidence member. */
static void assert_clusters(const struct spelling_count *values, size_t count, const char *expected)
{
    struct cluster_list clusters;
    struct buf text = {};
    clusters_find(&clusters, values, count);
    for (size_t i = 0; i < clusters.list.count; i++) {
        const struct value_cluster *cluster = &clusters.list.items[i];
        buf_add_uint(&text, cluster->rows);
        for (size_t j = 0; j < cluster->count; j++)
            buf_printf(&text, "|%s%s", cluster->members[j].is_ambiguous ? "?" : "",
                       values[cluster->members[j].value_index].text.ptr);
        buf_add_char(&text, '\n');
    }
    assert_text(buf_get_str(&text), expected);
    buf_free(&text);
    clusters_free(&clusters);
}

static void test_clusters_flag_low_confidence_members(void **)
{
    const struct spelling_count values[] = {
        {STR("Northwind Traders Inc"), 40},
        {STR("NORTHWIND TRADERS, INCORPORATED"), 9},
        {STR("Northwnid Traders"), 3},
        {STR("Northwind Traders GmbH"), 2},
        {STR("Northwind Traders Asia"), 1},
        {STR("COD"), 30},
        {STR("Cash on Delivery (COD)"), 4},
        {STR("cash-on-delivery"), 2},
        {STR("COD/Card"), 1},
        {STR("Card"), 20},
        {STR("Shop (1)"), 7},
        {STR("Shop (2)"), 6},
        {STR("Marta Nowak"), 1},
        {STR("Marek Nowak"), 1},
        {STR("Martha Nowak"), 1},
        {STR("1.50"), 3},
        {STR("150"), 3},
        {STR("-150"), 3},
        {STR("?"), 1},
        {STR("!"), 1},
    };
    assert_clusters(values, COUNT_OF(values),
                    "52|Northwind Traders Inc|NORTHWIND TRADERS, INCORPORATED|Northwnid Traders"
                    "|?Northwind Traders GmbH|?Northwind Traders Asia\n"
                    "36|COD|Cash on Delivery (COD)|cash-on-delivery\n"
                    "7|Shop (1)|?Shop (2)\n"
                    "1|Marta Nowak|?Martha Nowak\n");
    assert_clusters(values, 0, "");
}

static void test_country_alias_clustering_requires_country_column(void **)
{
    const struct spelling_count values[] = {
        {STR("CA"), 9}, {STR("Canada"), 2}, {STR("TX"), 50}, {STR("NY"), 50}};
    assert_clusters(values, 2, "11|CA|Canada\n");
    assert_clusters(values, 4, "");
}

static void test_variants_of_frequent_values_are_clustered_among_many_distinct_values(void **)
{
    enum {
        VALUE_COUNT = 50100 /* more than REPRESENTATIVES_MAX */
    };
    /* A frequent spelling, its rare variant, and "?" if the variant is ambiguous. */
    static const char *const cases[][3] = {
        {"Northwind Traders", "Northwnid Traders", ""},
        {"Pennsylvania", "Pensilvania", ""},
        {"Blue Harbor Fisheries", "Bleu Harbor Fisheries", "?"},
        {"Golden Gate Bakery", "Goldengate Bakerz", ""},
        {"Human Resources", "Human Resource", ""},
        {"Mississippi River Tours", "Mi55i55ippi River Tours", ""},
        {"QX7731204", "QX77312O4", ""},
        {"International Department", "Intl Department", "?"},
        {"Acme Logistics", "Acme Logistics Europe", "?"},
        {"Contoso Marine Supply", "Contoso Marine", "?"},
        {"Value Added Tax", "VAT", "?"},
        {"Germany", "Deutschland", "?"},
        {"ana@northmail.com", "ana@nortmhail.com", ""},
    };
    struct arena arena = {};
    struct buf expected = {};
    struct spelling_count *values = arena_calloc(&arena, VALUE_COUNT, sizeof *values);
    for (size_t i = 0; i < VALUE_COUNT; i++)
        values[i] = (struct spelling_count){str_from_cstr(arena_format_text(&arena, "%zu", i)), 1};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t rows = 100 - 2 * i;
        values[i] = (struct spelling_count){str_from_cstr(cases[i][0]), rows};
        values[VALUE_COUNT - 1 - i].text = str_from_cstr(cases[i][1]);
        buf_add_uint(&expected, rows + !*cases[i][2]);
        buf_printf(&expected, "|%s|%s%s\n", cases[i][0], cases[i][2], cases[i][1]);
    }
    assert_clusters(values, VALUE_COUNT, arena_consume_buf(&arena, &expected));
    arena_free(&arena);
}

static void test_different_mailboxes_are_not_clustered(void **)
{
    const struct spelling_count values[] = {
        {STR("maria.lopez@example.com"), 20}, {STR("jsmith@example.com"), 10},
        {STR("user18142@example.com"), 10},   {STR("ann@example.com"), 10},
        {STR("MARIA.LOPEZ@example,com"), 1},  {STR("maria.lopez@exmaple.com"), 1},
        {STR("maria.lpoez@example.com"), 1},  {STR("lopez.maria@example.com"), 1},
        {STR("lopez@example.com"), 1},        {STR("msmith@example.com"), 1},
        {STR("user118142@example.com"), 1},   {STR("ana@example.com"), 1},
        {STR("peter.nowak@example.com"), 1},  {STR("peter_nowak@example.com"), 1},
        {STR("petra.nowak@example.com"), 1},  {STR("pieter.nowak@example.com"), 1},
    };
    assert_clusters(values, COUNT_OF(values),
                    "23|maria.lopez@example.com|MARIA.LOPEZ@example,com|maria.lopez@exmaple.com"
                    "|maria.lpoez@example.com\n");
}

static void test_inserted_digit_is_not_a_typo(void **)
{
    const struct spelling_count values[] = {
        {STR("invoice1001"), 20}, {STR("invoice11001"), 1}, {STR("invoice21001"), 1}};
    assert_clusters(values, COUNT_OF(values), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_difference_kind_is_detected),
        cmocka_unit_test(test_unrelated_values_are_not_suggested),
        cmocka_unit_test(test_misspelled_country_names_match_country_codes),
        cmocka_unit_test(test_typo_is_matched_in_large_vocabulary),
        cmocka_unit_test(test_completion_ranks_targets_first),
        cmocka_unit_test(test_clusters_flag_low_confidence_members),
        cmocka_unit_test(test_country_alias_clustering_requires_country_column),
        cmocka_unit_test(test_variants_of_frequent_values_are_clustered_among_many_distinct_values),
        cmocka_unit_test(test_different_mailboxes_are_not_clustered),
        cmocka_unit_test(test_inserted_digit_is_not_a_typo),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
