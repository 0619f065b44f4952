#include <stdlib.h>

#include "base/file.h"
#include "dedupe/keeper_rule.h"
#include "input/csv/csv_reader.h"
#include "unit/feeds.h"

enum {
    SEEDS = 12
};

static const char *const keeper_rules[] = {
    "'key': ['id']",
    "'key': ['id'], 'keep': 'first', 'losers': 'quarantine'",
    "'key': ['id'], 'keep': 'last'",
    "'key': ['id', 'unit'], 'keep': 'most-complete'",
    "'key': ['id'], 'keep': 'highest', 'by': 'on'",
    "'key': ['on', 'gross'], 'keep': 'lowest', 'by': 'amount'",
};

static void run_pass(const struct job *job, const struct pass_sink *sink, struct pass_stats *stats)
{
    struct error error;
    if (sink->directory)
        assert_true(file_remove_tree(sink->directory, &error) &&
                    file_make_directory(sink->directory, &error));
    if (!pass_run(job, sink, stats, &error))
        fail_msg("%s", error.message);
}

/* Returns, as text, every field of `stats` that could depend on thread scheduling. */
static char *summarize_result(const struct pass_stats *stats)
{
    struct buf text = {};
    buf_add_cstr(&text, stats->file_sha256[FATE_CLEAN]);
    scratch_read_file("out/quarantined.csv", &text);
    scratch_read_file("out/dropped.csv", &text);
    for (size_t i = 0; i < stats->holds.count; i++)
        buf_printf(&text, "%s\n", stats->holds.items[i].message);
    for (size_t i = 0; i < stats->footers.count; i++)
        buf_printf(&text, "%u:%u ", stats->footers.items[i].location.line,
                   stats->footers.items[i].result);
    for (size_t i = 0; i < stats->reasons.count; i++)
        buf_add_count_and_noun(&text, stats->reasons.items[i].rows, stats->reasons.items[i].column);
    for (size_t i = 0; i < stats->columns.count; i++)
        buf_add_count_and_noun(&text, stats->columns.items[i].changed,
                               stats->columns.items[i].name);
    buf_printf(&text, "%s %s", stats->columns.items[0].shortest, stats->columns.items[0].longest);
    for (size_t i = 0; i < stats->numbers.items[0].totals.count; i++) {
        const struct currency_total *total = &stats->numbers.items[0].totals.items[i];
        for (size_t fate = 0; fate < ROW_FATE_COUNT; fate++)
            decimal_print_money(&text, str_from_cstr(total->currency), total->by_fate[fate]);
    }
    return buf_detach(&text);
}

static void test_result_is_independent_of_block_size_threads_and_memory(void **)
{
    static const struct job configurations[] = {
        {.threads = 1},
        {.threads = 1, .block_size = 1},
        {.threads = 3, .block_size = 97, .memory_budget = 1},
        {.threads = 8, .block_size = 700},
    };
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct feed feed;
        char *first = nullptr;
        feed_generate_files(&feed, seed, keeper_rules[seed % COUNT_OF(keeper_rules)]);
        for (size_t i = 0; i < COUNT_OF(configurations); i++) {
            struct pass_stats stats;
            feed.job.threads = configurations[i].threads;
            feed.job.block_size = configurations[i].block_size;
            feed.job.memory_budget = configurations[i].memory_budget;
            run_pass(&feed.job, &(struct pass_sink){.directory = "out"}, &stats);
            char *summary = summarize_result(&stats);
            first = first ? first : mem_strdup(summary);
            assert_string_equal(summary, first);
            free(summary);
            pass_stats_free(&stats);
        }
        free(first);
        feed_free(&feed);
    }
}

/* Returns the row count of the CSV file at `path`. Adds the second column of each row in `currency`
 * to `sum`. */
static uint64_t sum_written_file(const char *path, const char *currency, struct decimal *sum)
{
    struct csv_reader file;
    struct csv_cells cells = {};
    struct error error;
    struct str row;
    uint64_t rows = 0;
    assert_true(csv_reader_open(&file, path, &error) && csv_reader_read_row(&file, &row, &error));
    for (; csv_reader_read_row(&file, &row, &error) && row.len; rows++) {
        struct decimal amount;
        csv_reader_split_row(row, &cells);
        if (str_equal(cells.list.items[2], str_from_cstr(currency)) &&
            decimal_parse(cells.list.items[1], &amount))
            *sum = decimal_add(*sum, amount);
    }
    csv_cells_free(&cells);
    csv_reader_close(&file);
    return rows;
}

static void check_total(const struct currency_total *total)
{
    struct decimal by_fate = {};
    struct decimal by_step = total->by_fate[FATE_CLEAN];
    for (size_t fate = 0; fate < ROW_FATE_COUNT; fate++)
        by_fate = decimal_add(by_fate, total->by_fate[fate]);
    for (size_t step = 0; step < STEP_COUNT; step++)
        by_step = decimal_add(by_step, total->rejected_by_step[step]);
    assert_int_equal(decimal_compare(total->in, by_fate), 0);
    assert_int_equal(decimal_compare(total->in, by_step), 0);
}

static void count_lines(void *context, size_t, const struct row_schema *, const struct row *row)
{
    *(uint64_t *)context += row->record->lines;
}

static void test_row_counts_and_totals_reconcile(void **)
{
    for (uint64_t seed = 100; seed < 100 + SEEDS; seed++) {
        struct feed feed;
        struct pass_stats stats;
        uint64_t lines = 0;
        struct decimal ignored = {};
        feed_generate_files(&feed, seed, keeper_rules[seed % COUNT_OF(keeper_rules)]);
        feed.job.threads = 1;
        run_pass(&feed.job,
                 &(struct pass_sink){.directory = "out", .observe = count_lines, .context = &lines},
                 &stats);
        assert_int_equal(lines + 2, stats.inputs.items[0].lines + stats.inputs.items[1].lines);
        assert_int_equal(sum_written_file("out/quarantined.csv", "", &ignored),
                         stats.rows[FATE_QUARANTINED]);
        assert_int_equal(sum_written_file("out/dropped.csv", "", &ignored),
                         stats.rows[FATE_DROPPED]);
        assert_int_equal(stats.steps[STEP_COUNT - 1].rows_out, stats.rows[FATE_CLEAN]);
        for (size_t i = 0; i < stats.numbers.items[1].totals.count; i++)
            check_total(&stats.numbers.items[1].totals.items[i]);
        for (size_t i = 0; i < stats.numbers.items[0].totals.count; i++) {
            const struct currency_total *total = &stats.numbers.items[0].totals.items[i];
            struct decimal written = {};
            check_total(total);
            assert_int_equal(sum_written_file("out/clean.csv", total->currency, &written),
                             stats.rows[FATE_CLEAN]);
            assert_int_equal(decimal_compare(written, total->by_fate[FATE_CLEAN]), 0);
        }
        pass_stats_free(&stats);
        feed_free(&feed);
    }
}

struct keyed_row {
    struct str key;
    struct str day;
    bool kept;
};

struct keyed_rows {
    LIST(struct keyed_row) list;
    struct arena arena;
};

static void record_keyed_row(void *context, size_t, const struct row_schema *schema,
                             const struct row *row)
{
    struct keyed_rows *rows = context;
    if (keeper_is_eligible(row))
        *LIST_ADD(rows->list) = (struct keyed_row){
            arena_copy_str(&rows->arena, row->key),
            arena_copy_str(&rows->arena, row->outputs[row_schema_find_output(schema, "on")]),
            row->fate == FATE_CLEAN};
}

/* Returns true if row `index` of `rows` has the latest date among rows with the same key. For equal
 * dates, the highest index is selected. ISO dates are compared as text. */
static bool has_latest_date(const struct keyed_rows *rows, size_t index)
{
    const struct keyed_row *candidate = &rows->list.items[index];
    for (size_t i = 0; i < rows->list.count; i++) {
        int order = str_compare(rows->list.items[i].day, candidate->day);
        if (str_equal(rows->list.items[i].key, candidate->key) &&
            (order > 0 || (!order && i > index)))
            return false;
    }
    return true;
}

static void test_keeper_matches_linear_search(void **)
{
    for (uint64_t seed = 200; seed < 200 + SEEDS; seed++) {
        struct feed feed;
        struct pass_stats stats;
        struct keyed_rows rows = {};
        feed_generate_files(&feed, seed, "'key': ['id'], 'keep': 'highest', 'by': 'on'");
        feed.job.threads = 1;
        feed.job.block_size = 300;
        run_pass(&feed.job, &(struct pass_sink){.observe = record_keyed_row, .context = &rows},
                 &stats);
        assert_true(rows.list.count > stats.rows[FATE_CLEAN]);
        for (size_t i = 0; i < rows.list.count; i++)
            assert_int_equal(rows.list.items[i].kept, has_latest_date(&rows, i));
        free(rows.list.items);
        arena_free(&rows.arena);
        pass_stats_free(&stats);
        feed_free(&feed);
    }
}

static bool cancel_pass_at_midpoint(void *, const char *stage, double fraction)
{
    return strcmp(stage, "Cleaning") != 0 || fraction < 0.5;
}

static void test_progress_callback_cancels_pass(void **)
{
    struct feed feed;
    struct pass_stats stats;
    struct error error;
    feed_generate_files(&feed, 1, "'key': ['id']");
    feed.job.block_size = 200;
    feed.job.progress.report = cancel_pass_at_midpoint;
    assert_false(pass_run(&feed.job, &(struct pass_sink){}, &stats, &error));
    assert_contains(error.message, "Cancelled");
    pass_stats_free(&stats);
    feed_free(&feed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_result_is_independent_of_block_size_threads_and_memory),
        scratch_test(test_row_counts_and_totals_reconcile),
        scratch_test(test_keeper_matches_linear_search),
        scratch_test(test_progress_callback_cancels_pass),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
