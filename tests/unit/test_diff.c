#include "unit/support.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/csv_writer.h"
#include "base/digest.h"
#include "input/csv/csv_reader.h"
#include "report/diff/diff.h"
#include "report/report_json.h"

enum {
    KINDS = 6,
    ROWS_MAX = 40,
};

static void assert_file(const char *path, const char *expected)
{
    struct buf text = {};
    scratch_read_file(path, &text);
    assert_text(buf_get_str(&text), expected);
    buf_free(&text);
}

/* Diffs the CSV texts `before` (null for a first run) and `after` into released.csv and
 * withdrawn.csv in the working directory. Returns the JSON result of diff_files. */
static cJSON *diff_texts(const char *before, const char *after, struct diff_request request)
{
    struct error error;
    unlink("released.csv");
    unlink("withdrawn.csv");
    scratch_write_file("before.csv", str_from_cstr(before));
    scratch_write_file("after.csv", str_from_cstr(after));
    request.before.path = before ? "before.csv" : nullptr;
    request.after.path = "after.csv";
    request.directory = ".";
    cJSON *moved = diff_files(&request, &error);
    assert_non_null(moved);
    return moved;
}

static void assert_diff_rows(const char *before, const char *after, const char *released,
                             const char *withdrawn)
{
    cJSON_Delete(diff_texts(before, after, (struct diff_request){}));
    assert_file("released.csv", released);
    assert_file("withdrawn.csv", withdrawn);
}

static void test_changed_and_repeated_rows_are_released_and_withdrawn(void **)
{
    assert_diff_rows("a\n1\n2\n3\n", "a\n1\n9\n3\n", "a\n9\n", "a\n2\n");
    assert_diff_rows("a\n1\n1\n2\n", "a\n1\n2\n2\n2\n", "a\n2\n2\n", "a\n1\n");
    assert_diff_rows("a\n1\n2\n3\n", "a\n3\n2\n1\n", "a\n", "a\n");
    assert_diff_rows("a\n", "a\n\"x\ny\"\n\"\"\n", "a\n\"x\ny\"\n\"\"\n", "a\n");
    assert_diff_rows(nullptr, "a\n1\n", "a\n1\n", "a\n");
}

static void test_rows_are_compared_across_different_headers(void **)
{
    assert_diff_rows("a,b\n1,\"x,y\"\n2,z\n", "b,a\n\"x,y\",1\nz,3\n", "b,a\nz,3\n", "a,b\n2,z\n");
    assert_diff_rows("a,b\n1,2\n", "b,a\n1,2\n", "b,a\n1,2\n", "a,b\n1,2\n");
    assert_diff_rows("a,b\n1,2\n", "a,c\n1,2\n", "a,c\n1,2\n", "a,b\n1,2\n");
    assert_diff_rows("a\n1\n", "a,b\n1,\n", "a,b\n1,\n", "a\n1\n");
}

static void test_diff_totals_are_grouped_by_currency(void **)
{
    cJSON *json =
        cJSON_Parse("{\"outputs\": [{\"name\": \"id\", \"type\": \"id\"},"
                    "{\"name\": \"sum\", \"type\": \"money\", \"currency_column\": \"unit\"}]}");
    struct report *report = report_parse_json(json);
    cJSON_Delete(json);
    cJSON *moved = diff_texts(
        "id,sum,unit\n1,5.00,USD\n", "id,sum,unit\n1,6.10,USD\n2,-0.20,USD\n3,7.00,EUR\n4,,EUR\n",
        (struct diff_request){.before.report = report, .after.report = report});
    char *text = cJSON_PrintUnformatted(moved);
    assert_contains(text, "\"released\":{\"rows\":4,\"empty\":1,"
                          "\"totals\":{\"sum\":{\"USD\":\"5.90\",\"EUR\":\"7.00\"}}");
    assert_contains(text, "\"totals\":{\"sum\":{\"USD\":\"5.00\"}}");
    free(text);
    cJSON_Delete(moved);
    report_free(report);
}

static void test_checksum_mismatch_fails_diff(void **)
{
    struct error error;
    char sha256[SHA256_HEX_SIZE];
    digest_hash_bytes(STR("a\n1\n"), sha256);
    scratch_write_file("old.csv", STR("a\n2\n"));
    struct diff_request request = {.before = {"old.csv", sha256, nullptr}, .after.path = "old.csv"};
    assert_null(diff_files(&request, &error));
    assert_contains(error.message, "old.csv has been changed");
}

struct diff_sample {
    size_t kinds[ROWS_MAX];
    size_t count;
    long surplus[KINDS]; /* by row kind: rows generated minus rows withdrawn */
    uint64_t next_ordinal;
    struct buf text;
};

static void make_sample(struct diff_sample *sample, struct random_generator *random)
{
    static const char *const rows[KINDS] = {"0\n",         "1\n",  "\"2\n\"\n",
                                            "\"3\"\"\"\n", "44\n", "\"\"\n"};
    *sample = (struct diff_sample){.count = random_generate_index(random, ROWS_MAX)};
    buf_add_cstr(&sample->text, "a\n");
    for (size_t i = 0; i < sample->count; i++) {
        sample->kinds[i] = random_generate_index(random, KINDS);
        sample->surplus[sample->kinds[i]]++;
        buf_add_cstr(&sample->text, rows[sample->kinds[i]]);
    }
}

static bool record_withdrawn_row(void *context, uint64_t ordinal, struct error *)
{
    struct diff_sample *sample = context;
    assert_true(ordinal >= sample->next_ordinal && ordinal < sample->count);
    sample->next_ordinal = ordinal + 1;
    sample->surplus[sample->kinds[ordinal]]--;
    return true;
}

static void test_result_is_multiset_difference(void **)
{
    struct random_generator random = {5};
    for (int iteration = 0; iteration < 150; iteration++) {
        struct diff_sample before;
        struct diff_sample after;
        make_sample(&before, &random);
        make_sample(&after, &random);
        long kept[KINDS];
        uint64_t released = after.count;
        for (size_t i = 0; i < KINDS; i++) {
            kept[i] = before.surplus[i] < after.surplus[i] ? before.surplus[i] : after.surplus[i];
            released -= (uint64_t)kept[i];
        }
        cJSON *moved = diff_texts(
            buf_get_cstr(&before.text), buf_get_cstr(&after.text),
            (struct diff_request){.on_withdrawn = record_withdrawn_row, .context = &before});
        assert_memory_equal(before.surplus, kept, sizeof kept);
        assert_int_equal(json_get_count(json_get_member(moved, "released"), "rows"), released);
        cJSON_Delete(moved);
        buf_free(&before.text);
        buf_free(&after.text);
    }
}

static void test_rows_match_across_large_offset(void **)
{
    struct buf texts[3] = {};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buf_add_cstr(&texts[i], "a\n");
    for (int i = 0; i < 30000; i++) {
        bool added = i < 5000 || i % 7 == 0;
        buf_printf(&texts[added ? 2 : 0], "row %d\n", i);
        buf_printf(&texts[1], "row %d\n", i);
    }
    assert_diff_rows(buf_get_cstr(&texts[0]), buf_get_cstr(&texts[1]), buf_get_cstr(&texts[2]),
                     "a\n");
    assert_diff_rows(buf_get_cstr(&texts[1]), buf_get_cstr(&texts[0]), "a\n",
                     buf_get_cstr(&texts[2]));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buf_free(&texts[i]);
}

static void test_csv_cells_round_trip(void **)
{
    static const char *const pieces[] = {"a", " ", "\t", ",", "\"", "\n", "\r", "\xC3\xA9"};
    struct random_generator random = {9};
    struct csv_cells read = {};
    for (int iteration = 0; iteration < 3000; iteration++) {
        struct buf texts[3] = {};
        struct str cells[3];
        struct buf row = {};
        size_t count = 1 + random_generate_index(&random, COUNT_OF(cells));
        for (size_t i = 0; i < count; i++) {
            random_append_text(&random, pieces, COUNT_OF(pieces), 4, &texts[i]);
            cells[i] = buf_get_str(&texts[i]);
        }
        csv_writer_append_row(&row, cells, count);
        csv_reader_split_row(buf_get_str(&row), &read);
        assert_int_equal(read.list.count, count);
        for (size_t i = 0; i < count; i++) {
            assert_text(read.list.items[i], buf_get_cstr(&texts[i]));
            buf_free(&texts[i]);
        }
        buf_free(&row);
    }
    csv_cells_free(&read);
}

static void test_long_rows_are_read_and_truncated_rows_fail(void **)
{
    struct buf text = {};
    buf_printf(&text, "\"%300000s\n\"\n\"cut", "");
    scratch_write_file("rows.csv", buf_get_str(&text));
    struct csv_reader file;
    struct error error;
    struct str row;
    assert_true(csv_reader_open(&file, "rows.csv", &error));
    assert_true(csv_reader_read_row(&file, &row, &error));
    assert_int_equal(row.len, text.len - strlen("\"cut"));
    assert_false(csv_reader_read_row(&file, &row, &error));
    assert_contains(error.message, "rows.csv is damaged");
    csv_reader_close(&file);
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_changed_and_repeated_rows_are_released_and_withdrawn),
        scratch_test(test_rows_are_compared_across_different_headers),
        scratch_test(test_diff_totals_are_grouped_by_currency),
        scratch_test(test_checksum_mismatch_fails_diff),
        scratch_test(test_result_is_multiset_difference),
        scratch_test(test_rows_match_across_large_offset),
        cmocka_unit_test(test_csv_cells_round_trip),
        scratch_test(test_long_rows_are_read_and_truncated_rows_fail),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
