/* Tests linkage_find_groups on random cells, and its cancellation. */
#include "similarity/linkage/linkage.h"
#include "unit/support.h"

enum {
    RECORD_COUNT = 120,
    COLUMN_COUNT = 24, /* more than LINKAGE_COLUMNS_MAX */
    ROUND_COUNT = 40,
};

static void add_random_cell(struct linkage_column *column, struct random_generator *random,
                            size_t style)
{
    static const char *const parts[] = {
        "2025-03-01", "2025-04-01", "9999-12-31", "12.50", "-1,2.0", "0",   "007", "Ltd",
        " ",          "and",        "é",          "東京",  "\xFF",   "(3)", "a.b", "north gate",
    };
    struct buf text = {};
    size_t count =
        style < 2 ? 1 : random_generate_index(random, random_generate_index(random, 30) ? 4 : 120);
    for (size_t i = 0; i < count; i++)
        buf_add_cstr(&text, parts[style < 2 ? style * 3 + random_generate_index(random, 3)
                                            : random_generate_index(random, COUNT_OF(parts))]);
    if (!random_generate_index(random, 50))
        buf_add_bytes(&text, "1\0002", 3);
    linkage_column_add_cell(column, buf_get_str(&text));
    buf_free(&text);
}

static struct linkage_table make_table(uint64_t seed)
{
    struct linkage_table table = {.window_days = 40};
    struct random_generator random = {seed};
    size_t column_count = seed % 8 ? 1 + seed % 5 : COLUMN_COUNT;
    for (size_t i = 0; i < column_count; i++) {
        struct linkage_column *column = LIST_ADD(table.columns);
        *column = (struct linkage_column){.name = "column"};
        if (seed % 2)
            column->role = i ? (enum linkage_role)random_generate_index(&random, LINKAGE_WINDOW)
                             : LINKAGE_WINDOW;
        column->type = column->role == LINKAGE_WINDOW ? TYPE_DATE
                       : seed % 3 ? TYPE_TEXT
                                  : (enum value_type)random_generate_index(&random, TYPE_COUNT);
        for (size_t record = 0; record < RECORD_COUNT; record++)
            add_random_cell(column, &random, i);
    }
    return table;
}

static void test_random_tables_produce_sorted_disjoint_groups(void **)
{
    size_t group_count = 0;
    for (uint64_t seed = 0; seed < ROUND_COUNT; seed++) {
        struct linkage_table table = make_table(seed);
        struct linkage_result result;
        struct error error;
        bool is_grouped[2][RECORD_COUNT] = {};
        assert_true(linkage_find_groups(&table, nullptr, &(struct progress){}, &result, &error));
        LIST_EACH(group, result.groups) {
            assert_true(group->record_count >= 2 && *group->evidence);
            assert_true(group->probability > 0 && group->probability <= 1);
            for (size_t i = 0; i < group->record_count; i++) {
                assert_true(!i || group->records[i - 1] < group->records[i]);
                assert_false(is_grouped[group->is_confident][group->records[i]]);
                is_grouped[group->is_confident][group->records[i]] = true;
            }
        }
        group_count += result.groups.count;
        linkage_result_free(&result);
        linkage_table_free(&table);
    }
    assert_true(group_count > ROUND_COUNT);
}

/* `context` points to a stage name. */
static bool cancel_at_stage(void *context, const char *stage, double)
{
    return strcmp(stage, *(const char **)context) != 0;
}

static void test_cancellation_fails_search_at_each_stage(void **)
{
    const char *stages[] = {"Normalizing columns", "Comparing rows", "Grouping rows"};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        struct linkage_table table = make_table(10);
        struct linkage_result result;
        struct error error;
        const struct progress progress = {.report = cancel_at_stage, .context = (void *)&stages[i]};
        assert_false(linkage_find_groups(&table, nullptr, &progress, &result, &error));
        assert_int_equal(error.status, STATUS_FAILED);
        linkage_result_free(&result);
        linkage_table_free(&table);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_tables_produce_sorted_disjoint_groups),
        cmocka_unit_test(test_cancellation_fails_search_at_each_stage),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
