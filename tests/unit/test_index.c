#include <stdlib.h>

#include "engine/stats/reject_log.h"
#include "store/index/run_rows.h"
#include "unit/feeds.h"

/* An indexed run, and the expected description of each row, recorded during the pass. */
struct index_fixture {
    void *scratch;
    struct feed feed;
    struct pass_stats stats;
    struct index *index;
    struct run_rows *rows;
    LIST(struct row_location) locations;
    LIST(const char *) descriptions;
    struct arena arena;
    struct error error;
};

static const char *describe_row(struct index_fixture *run, const struct row_schema *schema,
                                const struct row *row)
{
    struct buf text = {};
    buf_printf(&text, "%s %u", fate_get_name(row->fate), row->location.line);
    for (size_t i = 0; i < row->problem_count; i++)
        row_describe_problem(&text, &run->feed.job, schema, row, &row->problems[i]);
    const char *explanation = arena_copy_str(&run->arena, buf_get_str(&text)).ptr;
    buf_free(&text);
    return explanation;
}

static void record_row(void *context, size_t, const struct row_schema *schema,
                       const struct row *row)
{
    struct index_fixture *run = context;
    /* The last line of a multiline record must also resolve to the record. */
    *LIST_ADD(run->locations) =
        (struct row_location){row->location.file, row->location.line + row->record->lines - 1};
    *LIST_ADD(run->descriptions) = describe_row(run, schema, row);
}

static int set_up_index(void **state)
{
    struct index_fixture *run = mem_calloc(1, sizeof *run);
    struct reject_log *reject_log = nullptr;
    int status = scratch_set_up_directory(&run->scratch);
    feed_generate_files(&run->feed, 5, "'key': ['id'], 'keep': 'last'");
    run->feed.job.threads = 1;
    run->feed.job.block_size = 500;
    const struct pass_sink sink = {
        .reject_log = &reject_log, .observe = record_row, .context = run};
    assert_true(pass_run(&run->feed.job, &sink, &run->stats, &run->error));
    assert_true(index_write("index.db", &run->stats, reject_log, &run->error));
    reject_log_free(reject_log);
    run->index = index_open("index.db", &run->error);
    assert_non_null(run->index);
    run->rows = run_rows_open(&run->feed.job, run->index, &run->error);
    assert_non_null(run->rows);
    *state = run;
    return status;
}

static int tear_down_index(void **state)
{
    struct index_fixture *run = *state;
    run_rows_close(run->rows);
    index_close(run->index);
    pass_stats_free(&run->stats);
    feed_free(&run->feed);
    free(run->locations.items);
    free((void *)run->descriptions.items);
    arena_free(&run->arena);
    int status = scratch_tear_down_directory(&run->scratch);
    free(run);
    return status;
}

static const struct row *read_row(struct index_fixture *run, struct row_location location)
{
    const struct row *row = run_rows_read(run->rows, location, &run->error);
    assert_non_null(row);
    return row;
}

static void test_indexed_row_matches_pass_result(void **state)
{
    struct index_fixture *run = *state;
    struct random_generator random = {3};
    for (size_t i = 0; i < 2 * run->locations.count; i++) {
        size_t index =
            i < run->locations.count ? i : random_generate_index(&random, run->locations.count);
        assert_string_equal(describe_row(run, run_rows_get_schema(run->rows),
                                         read_row(run, run->locations.items[index])),
                            run->descriptions.items[index]);
    }
    assert_null(run_rows_read(run->rows, (struct row_location){1, 99999}, &run->error));
    assert_contains(run->error.message, "b.csv has no line 99999");
}

static void test_clean_rows_are_located_by_index(void **state)
{
    struct index_fixture *run = *state;
    struct row_location before = {};
    for (uint64_t i = 0; i < run->stats.rows[FATE_CLEAN]; i++) {
        struct row_location location;
        assert_true(index_locate_clean_row(run->index, i, &location, &run->error));
        assert_true(row_location_is_before(before, location) &&
                    read_row(run, location)->has_values);
        assert_int_equal(read_row(run, location)->fate, FATE_CLEAN);
        before = location;
    }
}

static void check_members(struct index_fixture *run, const struct group *group)
{
    struct decimal usd = {};
    for (uint64_t member = 0; member < group->member_count; member++) {
        struct row_location location;
        assert_true(index_read_member(run->index, group, member, &location, &run->error));
        const struct row *row = read_row(run, location);
        size_t found = 0;
        for (size_t i = 0; i < row->problem_count; i++)
            found +=
                row->problems[i].reason == group->reason &&
                (group->level != LEVEL_VALUE || str_equal(row->problems[i].value, group->value));
        assert_true(found > 0);
        struct amount stake = *row_get_stake(run_rows_get_schema(run->rows), row);
        if (stake.present && str_equal(stake.currency, STR("USD")))
            usd = decimal_add(usd, stake.number);
    }
    for (size_t i = 0; i < group->amount_count; i++)
        if (strcmp(group->amounts[i].currency, "USD") == 0)
            usd = decimal_subtract(usd, group->amounts[i].sum);
    assert_true(group->row_count < group->member_count || usd.units == 0);
}

/* Validates each group that matches `query` in `run`. Returns the total member count. */
static uint64_t count_members(struct index_fixture *run, struct group_query query)
{
    struct group_list list;
    uint64_t members = 0;
    assert_true(index_list_groups(run->index, &query, &list, &run->error));
    for (size_t i = 0; i < list.count; i++) {
        struct group group;
        assert_true(index_read_group(run->index, group_list_get_id(&list, i), &run->arena, &group,
                                     &run->error));
        assert_int_equal(group.level, query.level);
        if (group.level != LEVEL_COLUMN)
            check_members(run, &group);
        members += group.member_count;
    }
    free(list.ids);
    return members;
}

static void test_member_count_matches_reason_count_at_each_level(void **state)
{
    struct index_fixture *run = *state;
    for (enum fate fate = FATE_QUARANTINED; fate <= FATE_BLANKED; fate++) {
        uint64_t expected = 0;
        for (size_t i = 0; i < run->stats.reasons.count; i++)
            expected +=
                run->stats.reasons.items[i].fate == fate ? run->stats.reasons.items[i].rows : 0;
        assert_true(expected > 0);
        for (enum group_level level = 0; level < LEVEL_COUNT; level++)
            assert_int_equal(count_members(run, (struct group_query){.level = level, .fate = fate}),
                             expected);
    }
}

static void test_subgroups_partition_parent_group(void **state)
{
    struct index_fixture *run = *state;
    for (enum group_level level = LEVEL_PATTERN; level < LEVEL_COUNT; level++) {
        struct group_list list;
        struct group_query query = {.level = level, .fate = FATE_COUNT};
        assert_true(index_list_groups(run->index, &query, &list, &run->error));
        for (size_t i = 0; i < list.count; i++) {
            struct group group;
            assert_true(index_read_group(run->index, group_list_get_id(&list, i), &run->arena,
                                         &group, &run->error));
            for (enum group_level part = 0; part < level && part < LEVEL_REASON; part++)
                assert_int_equal(
                    count_members(run, (struct group_query){.level = part, .parent = &group}),
                    group.member_count);
        }
        free(list.ids);
    }
}

static void test_search_is_literal_and_ignores_case(void **state)
{
    struct index_fixture *run = *state;
    struct group_query query = {.level = LEVEL_VALUE, .fate = FATE_QUARANTINED, .value = "XTS?"};
    uint64_t unmapped = count_members(run, query);
    assert_true(unmapped > 0);
    for (enum group_level level = LEVEL_VALUE; level <= LEVEL_PROBLEM; level++) {
        query = (struct group_query){.level = level, .fate = FATE_QUARANTINED, .search = "ts?"};
        assert_int_equal(count_members(run, query), unmapped);
        query.search = "%";
        assert_int_equal(count_members(run, query), 0);
    }
}

static void test_corrupt_index_fails_to_open(void **state)
{
    struct index_fixture *run = *state;
    scratch_write_file("other.db", STR("This is a note, and no database at all."));
    assert_null(index_open("other.db", &run->error));
    assert_contains(run->error.message, "other.db");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_indexed_row_matches_pass_result),
        cmocka_unit_test(test_clean_rows_are_located_by_index),
        cmocka_unit_test(test_member_count_matches_reason_count_at_each_level),
        cmocka_unit_test(test_subgroups_partition_parent_group),
        cmocka_unit_test(test_search_is_literal_and_ignores_case),
        cmocka_unit_test(test_corrupt_index_fails_to_open),
    };
    return cmocka_run_group_tests(tests, set_up_index, tear_down_index);
}
