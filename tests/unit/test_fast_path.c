/* Checks that the fast path and the value cache give the same results as the full cleaner. */
#include <stdlib.h>

#include "base/file.h"
#include "engine/stats/reject_log.h"
#include "input/csv/csv_reader.h"
#include "pass/pass.h"
#include "report/report.h"
#include "report/report_builder.h"
#include "report/report_json.h"
#include "unit/bundles.h"
#include "unit/support.h"
#include "value/value_batch.h"

enum {
    SEEDS = 200,
    WIDTH = 7,
    CHOICES = 16,
    COMMON_CHOICES = 3,
    RULE_CHOICES = 8
};

#define PICK(random, list) ((list)[random_generate_index(random, COUNT_OF(list))])

/* Candidate cells by column. The first COMMON_CHOICES of each column are valid under most of the
 * rules of make_feed. add_cell appends a number to an id. */
static const char *const cells[WIDTH][CHOICES] = {
    {"k", "k", "txn_", "", "9", "Total", "é", "=", " k", "a longer id ", "1.5E+", "id", "K", "k  k",
     " ", "k k"},
    {"5.00", "-0.25", "1200.00", "", "5", "05.00", "-0.00", "1.200", "9000.00", "-9.99", "x", "$5",
     "N/A", " - ", "\"1.200,5 €\"", "(1.005)"},
    {"USD", "USD", "EUR", "", "usd", "cents", "XTS", " USD", "\"USD\"", "unit", "GBP", "N/A", "JPY",
     "KWD", "Cents ", " "},
    {"2025-03-01", "2024-02-29", "2023-12-31", "", "2025-02-29", "2020-06-30", "2020-07-01",
     "2026-01-01", "1970-01-01", "13/04/2025", "2025-03-01T10:00:00Z", "2025-03-01T24:00:00",
     "3/4/2025", "1 Mar 2025", "null", " 2025-03-01"},
    {"Ann Lee", "6174141537", "a@example.com", "", "Ann", "\"LEE, ANN\"", "Zoë  Chen",
     "A@Example.com", "(617) 414-1537", "N/A", "=A1", "42", "\", Lee\"", "\"Lee, Ann, Jr\"",
     " ann lee", "\u00a0"},
    {"D", "C", "C", "", "d", " C", "X", "N/A", "D", "C", "D", "C", "D", "C", "D", "C"},
    {"rent", "", "Zoë paid", "total due", "\"a,b\"", "\"two\nlines\"", "5\" pipe", "=1+1", "a  b",
     "\xFF", "a;b", "a,b", "a b ", " a b", "\" a, b\"", "1 a"},
};
static const char *const names[WIDTH] = {"id", "amount", "unit", "on", "who", "side", "memo"};
/* The settings of each declared column, followed by the top-level settings. A list ends at its
 * first null. */
static const char *const choices[WIDTH][RULE_CHOICES + 1] = {
    {"'type': 'id'", "'type': 'id', 'required': true", "'type': 'text'",
     "'type': 'id', 'pattern': '[a-z_]+[0-9]*'", "'type': 'id', 'case': 'upper', 'pad': 5"},
    {"'type': 'money', 'currency_column': 'unit', 'min': '-9', 'max': '5000'",
     "'type': 'money', 'currency': 'USD', 'missing': ['-0.25'], 'on_error': 'blank'",
     "'type': 'money', 'on_error': 'blank', 'raw_as': 'raw'", "'type': 'decimal', 'decimal': '.'",
     "'type': 'money', 'currency_column': 'unit'",
     "'type': 'money', 'currency_as': 'code', 'decimal': '.', 'round': true",
     "'type': 'money', 'currency_column': 'unit', 'sign_column': 'side'",
     "'type': 'money', 'sign_column': 'side', 'default': '1'"},
    {"'type': 'category', 'values': ['USD', 'EUR']",
     "'type': 'category', 'values': ['USD', 'EUR', 'JPY', 'KWD'], 'map': 'units.csv'",
     "'type': 'category', 'values': ['USD', 'EUR', 'GBP'], 'required': true",
     "'type': 'category', 'values': ['USD'], 'on_error': 'drop'"},
    {"'type': 'date'", "'type': 'date', 'min': '2020-07-01', 'max': '2025-12-31', 'order': 'mdy'",
     "'type': 'date', 'required': true, 'missing': ['2023-12-31']",
     "'type': 'datetime', 'min': '2020-07-01'"},
    {"'type': 'name', 'as': ['first', 'last']", "'type': 'text', 'case': 'lower'",
     "'type': 'text', 'replace': [{'pattern': 'Ann', 'with': ''}]", "'type': 'text', 'trim': false",
     "'type': 'phone', 'region': 'US', 'missing': ['Ann Lee', 'a@example.com']",
     "'type': 'email', 'missing': ['Ann Lee', '6174141537']"},
    {"'type': 'category', 'map': 'sides.csv'"},
    {"", ", 'dedupe': {'key': ['id'], 'keep': 'first'}", ", 'dedupe': {'key': ['id']}",
     ", 'input': {'extra_columns': 'omit', 'skip': ['txn_1.*']}"},
};

static const char *pick_settings(struct random_generator *random, size_t index)
{
    size_t count = 1;
    while (choices[index][count])
        count++;
    return choices[index][random_generate_index(random, count)];
}

static void add_cell(struct random_generator *random, size_t column, size_t rarity, bool times,
                     struct buf *text)
{
    size_t choice = random_generate_index(
        random, random_generate_index(random, rarity) ? COMMON_CHOICES : CHOICES);
    buf_add_cstr(text, cells[column][choice]);
    if (column == 0 && (choice < COMMON_CHOICES || random_generate_index(random, 2)))
        buf_add_uint(text, random_generate_index(random, 1500));
    if (column == 3 && times && strlen(cells[column][choice]) == strlen("2025-03-01"))
        buf_add_cstr(text, random_generate_index(random, 9) ? "T23:59:59Z" : "T00:00:00");
}

static void write_file(struct random_generator *random, const char *path, bool times)
{
    static const char *const non_data_lines[] = {
        "",
        "Total,1.00,,,,,",
        "(3 rows),,,,,,",
        "x",
        "a,900000.00,USD,,,C,\nb,900000.00,cents,,,C,",
        "Total,1.00,,,,,\nk1,5,USD,,,C,a\nk2,5,USD,,,D,a\nk3,5,USD,,,C,a\n,15.00,,,,,"};
    static const char *const ends[] = {"\n", "\n", "\r\n", "\r"};
    const char *end = PICK(random, ends);
    const char *delimiter = random_generate_index(random, 4) ? "," : ";";
    size_t rotation = random_generate_index(random, 4) ? 0 : random_generate_index(random, WIDTH);
    size_t rarity = 2 + random_generate_index(random, 60);
    struct buf text = {};
    for (size_t row = 0, rows = 200 + random_generate_index(random, 300); row < rows; row++) {
        bool is_header = !row || !random_generate_index(random, 300);
        for (size_t i = 0; i < WIDTH; i++) {
            if (is_header)
                buf_add_cstr(&text, names[(i + rotation) % WIDTH]);
            else
                add_cell(random, (i + rotation) % WIDTH, rarity, times, &text);
            buf_add_cstr(&text, i + 1 < WIDTH ? delimiter : end);
        }
        if (!random_generate_index(random, 100))
            buf_printf(&text, "%s%s", PICK(random, non_data_lines), end);
    }
    scratch_write_file(path, buf_get_str(&text));
    buf_free(&text);
}

static struct rules *make_feed(uint64_t seed)
{
    struct random_generator random = {seed};
    struct buf text = {};
    struct error error;
    buf_add_cstr(&text, "{'rowcall': 1, 'columns': [");
    for (size_t i = 0; i + 1 < WIDTH; i++)
        buf_printf(&text, "%s{'name': '%s', %s}", i ? ", " : "", names[i],
                   pick_settings(&random, i));
    buf_printf(&text, "]%s}", pick_settings(&random, WIDTH - 1));
    scratch_write_file("units.csv", strstr(buf_get_cstr(&text), "currency_column")
                                        ? STR("from,to,factor\ncents,USD,0.01\n")
                                        : STR("from,to\ncents,USD\n"));
    scratch_write_file("sides.csv", strstr(buf_get_cstr(&text), "sign_column")
                                        ? STR("from,to,factor\nD,debit,-1\nC,credit,1\n")
                                        : STR("from,to\nD,debit\nC,credit\n"));
    write_file(&random, "a.csv", strstr(buf_get_cstr(&text), "datetime"));
    write_file(&random, "b.csv", strstr(buf_get_cstr(&text), "datetime"));
    struct rules *rules = bundles_compile_rules_text(buf_get_cstr(&text), &error);
    if (!rules)
        fail_msg("%s", error.message);
    buf_free(&text);
    return rules;
}

static struct job make_job(const struct rules *rules)
{
    static const struct job_input inputs[] = {{"a.csv", "a", "a.csv", nullptr, nullptr},
                                              {"b.csv", "b", "b.csv", nullptr, nullptr}};
    return (struct job){.rules = rules, .inputs = inputs, .input_count = 2, .threads = 1};
}

/* Runs `job` with `sink`. Returns one string that contains the report, the three CSV files
 * and the source line numbers of the clean rows. */
static char *format_outcome(const struct job *job, struct pass_sink sink)
{
    struct pass_stats stats;
    struct reject_log *reject_log = nullptr;
    struct error error;
    struct buf text = {};
    struct arena arena = {};
    sink.directory = "out";
    sink.reject_log = &reject_log;
    assert_true(file_remove_tree("out", &error) && file_make_directory("out", &error));
    if (!pass_run(job, &sink, &stats, &error))
        fail_msg("%s", error.message);
    assert_non_null(reject_log);
    struct report *report = report_build(&stats, job->rules, &(struct report_metadata){});
    cJSON *json = report_serialize_json(report);
    buf_add_cstr(&text, json_print(&arena, json));
    cJSON_Delete(json);
    scratch_read_file("out/clean.csv", &text);
    scratch_read_file("out/quarantined.csv", &text);
    scratch_read_file("out/dropped.csv", &text);
    for (size_t i = 0; i < reject_log->spans.count; i++)
        buf_printf(&text, " %u:%u", reject_log->spans.items[i].ordinal,
                   reject_log->spans.items[i].global_line);
    report_free(report);
    arena_free(&arena);
    reject_log_free(reject_log);
    pass_stats_free(&stats);
    return buf_detach(&text);
}

struct detail_collector {
    const struct job *job;
    struct buf text;
};

static void record_detail(void *context, size_t, const struct row_schema *schema,
                          const struct row *row)
{
    struct detail_collector *details = context;
    for (size_t i = 0; row->fate == FATE_QUARANTINED && i < row->problem_count; i++) {
        row_describe_problem(&details->text, details->job, schema, row, &row->problems[i]);
        buf_add_cstr(&details->text, i + 1 < row->problem_count ? "; " : "\n");
    }
}

static void assert_written_details(const char *expected)
{
    struct csv_reader file;
    struct csv_cells split = {};
    struct buf text = {};
    struct error error;
    struct str row;
    assert_true(csv_reader_open(&file, "out/quarantined.csv", &error));
    assert_true(csv_reader_read_row(&file, &row, &error));
    while (csv_reader_read_row(&file, &row, &error) && row.len) {
        csv_reader_split_row(row, &split);
        buf_printf(&text, "%.*s\n", STR_ARG(split.list.items[3]));
    }
    assert_string_equal(buf_get_cstr(&text), expected);
    buf_free(&text);
    csv_cells_free(&split);
    csv_reader_close(&file);
}

/* Compares a pass that has an `observe` callback, which disables the fast path, with a pass that
 * has no callback. */
static void test_fast_path_matches_slow_path(void **)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct rules *rules = make_feed(seed);
        struct job job = make_job(rules);
        struct detail_collector details = {.job = &job};
        char *slow =
            format_outcome(&job, (struct pass_sink){.observe = record_detail, .context = &details});
        job.block_size = seed % 3 ? 0 : 1000;
        char *fast = format_outcome(&job, (struct pass_sink){});
        assert_string_equal(fast, slow);
        assert_written_details(buf_get_cstr(&details.text));
        free(slow);
        free(fast);
        buf_free(&details.text);
        rules_free(rules);
    }
}

static void test_single_empty_cell_is_quoted(void **)
{
    struct error error;
    struct buf written = {};
    struct rules *rules = bundles_compile_rules_text(
        "{'rowcall': 1, 'input': {'extra_columns': 'omit'}, 'columns': [{'name': 'a'}]}", &error);
    struct job job = make_job(rules);
    scratch_write_file("a.csv", STR("a,b\nx,1\n,2\ny,3\n"));
    scratch_write_file("b.csv", STR("a,b\n,4\n"));
    free(format_outcome(&job, (struct pass_sink){}));
    scratch_read_file("out/clean.csv", &written);
    assert_text(buf_get_str(&written), "a\nx\n\"\"\ny\n\"\"\n");
    buf_free(&written);
    rules_free(rules);
}

/* Asserts that a batch of `texts` under the settings `column` has the `expected` results. These are
 * separated by spaces: "!" for a removed row, "=" for an unchanged cell, or else the new text. */
static void assert_batch_results(const char *column, const char *const *texts, const char *expected)
{
    struct error error;
    struct cell list[CHOICES];
    struct value_batch batch;
    struct arena arena = {};
    struct buf results = {};
    struct rules *rules = bundles_compile_rules_text(
        arena_format_text(&arena, "{'rowcall': 1, 'columns': [{'name': 'a', %s}]}", column),
        &error);
    assert_non_null(rules);
    for (size_t i = 0; i < CHOICES; i++)
        list[i] = cell_wrap_str(str_from_cstr(texts[i]));
    struct value_reader *reader = value_reader_new(&rules->columns.items[0].spec);
    value_batch_init(&batch, &rules->columns.items[0].spec, CHOICES);
    batch.cells = (struct record_batch_column){list, 1};
    batch.rows = bitset_make_mask(CHOICES);
    value_batch_parse(&batch, reader, &arena);
    for (size_t i = 0; i < CHOICES; i++) {
        if (batch.rows & batch.changed_rows & bitset_make_single_bit(i))
            buf_add_str(&results, cell_get_text(record_batch_get_cell(batch.texts, i)));
        else
            buf_add_char(&results, batch.rows & bitset_make_single_bit(i) ? '=' : '!');
        buf_add_char(&results, ' ');
    }
    assert_string_equal(buf_get_cstr(&results), expected);
    value_batch_free(&batch);
    value_reader_free(reader);
    rules_free(rules);
    buf_free(&results);
    arena_free(&arena);
}

static void test_batch_keeps_unchanged_and_rewritten_cells(void **)
{
    assert_batch_results("'type': 'money', 'min': '-9', 'max': '5000'", cells[1],
                         "= = = = 5.00 5.00 0.00 ! ! ! ! !  ! ! ! ");
    assert_batch_results(choices[2][2], cells[2], "= = = ! USD ! ! USD ! ! = ! ! ! ! ! ");
    assert_batch_results(
        choices[3][1], cells[3],
        "= = = = ! ! = ! ! 2025-04-13 2025-03-01 ! 2025-03-04 2025-03-01  2025-03-01 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_fast_path_matches_slow_path),
        scratch_test(test_single_empty_cell_is_quoted),
        scratch_test(test_batch_keeps_unchanged_and_rewritten_cells),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
