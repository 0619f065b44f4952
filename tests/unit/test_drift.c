#include "unit/support.h"

#include <stdlib.h>

#include "report/drift/drift.h"
#include "report/report_json.h"

/* Parameters of a test delivery. A zeroed struct specifies the baseline delivery of 1,000 rows. */
struct delivery_spec {
    int rows;
    const char *total;
    const char *shortest;
    const char *longest;
    int empty;
    int unmapped;
    const char *header;
    const char *encoding;
    bool is_truncated;
};

static const char *get_text_or_default(const char *value, const char *fallback)
{
    return value ? value : fallback;
}

static struct report *build_report(struct delivery_spec delivery)
{
    const char *shortest = get_text_or_default(delivery.shortest, "0041229");
    const char *total = get_text_or_default(delivery.total, "5000.00");
    char *text = mem_format_text(
        "{\"inputs\": [{\"name\": \"in.csv\", \"header\": [%s], \"encoding\": \"%s\","
        "\"delimiter\": \",\", \"final_line_end\": %s}], \"data_rows\": %d,"
        "\"totals\": {\"amount\": {\"USD\": {\"in\": \"%s\", \"clean\": \"%s\"}}},"
        "\"columns\": {\"sku\": {\"empty\": %d, \"shortest\": \"%s\", \"longest\": \"%s\"}},"
        "\"reasons\": [{\"reason\": \"UNMAPPED\", \"column\": \"land\", \"rows\": %d}], \"drift\": "
        "[]}",
        get_text_or_default(delivery.header, "\"sku\", \"amount\""),
        get_text_or_default(delivery.encoding, "utf-8"), delivery.is_truncated ? "false" : "true",
        delivery.rows ? delivery.rows : 1000, total, total, delivery.empty, shortest,
        get_text_or_default(delivery.longest, shortest), delivery.unmapped);
    cJSON *json = cJSON_Parse(text);
    assert_non_null(json);
    struct report *report = report_parse_json(json);
    cJSON_Delete(json);
    free(text);
    return report;
}

/* Asserts that the drift messages of `deliveries[0]`, joined by spaces, equal `expected`. The
 * `count` `deliveries` are ordered newest first. */
static void check_drift(const char *expected, const struct delivery_spec *deliveries, size_t count)
{
    struct report *reports[1 + DRIFT_HISTORY] = {};
    for (size_t i = 0; i < count; i++)
        reports[i] = build_report(deliveries[i]);
    drift_add_findings(reports[0], (const struct report *const *)reports + 1, count - 1);
    struct buf messages = {};
    LIST_EACH(item, reports[0]->drift)
        buf_printf(&messages, "%s%s", messages.len ? " " : "", item->message);
    assert_text(buf_get_str(&messages), expected);
    buf_free(&messages);
    for (size_t i = 0; i < count; i++)
        report_free(reports[i]);
}

#define assert_drift(expected, ...)                              \
    check_drift(expected, (struct delivery_spec[]){__VA_ARGS__}, \
                COUNT_OF(((struct delivery_spec[]){__VA_ARGS__})))

static void test_id_width_changes_are_drift(void **)
{
    assert_drift("sku was always 7 characters and is now 5 (41229): leading zeros lost?",
                 {.shortest = "41229"}, {}, {});
    assert_drift("sku was usually 7 characters and is now 3 to 7 (229): leading zeros lost?",
                 {.shortest = "229", .longest = "1041229"}, {.shortest = "41229"}, {}, {});
    assert_drift("sku was always 7 characters and is now 8 (00041229).", {.shortest = "00041229"},
                 {});
    assert_drift("", {}, {.shortest = "41229"}, {}, {});
    assert_drift("", {}, {.shortest = "41229"}, {});
    assert_drift("", {.shortest = "12"}, {.shortest = "123", .longest = "12345"});
}

static void test_counter_width_increase_is_not_drift(void **)
{
    assert_drift("", {.shortest = "n-9990", .longest = "n-10000"}, {.shortest = "n-8000"});
    assert_drift("", {.shortest = "20000"}, {.shortest = "10000"}, {.shortest = "9000"},
                 {.shortest = "8000"});
}

static void test_large_row_count_and_total_changes_are_drift(void **)
{
    assert_drift("", {.rows = 501, .total = "9999.99"}, {});
    assert_drift("The number of rows was 1,000 and is now 500.", {.rows = 500}, {});
    assert_drift("The total of amount was usually USD 5,000.00 and is now USD 500,000.00.",
                 {.total = "500000.00"}, {}, {.total = "4000.00"}, {.total = "6000.00"});
    assert_drift("The total of amount was USD 5,000.00 and is now USD -5,000.00.",
                 {.total = "-5000.00"}, {});
    assert_drift("", {}, {.rows = 100}, {}, {});
    assert_drift("", {}, {.rows = 100}, {});
    assert_drift("The number of rows was usually 1,000 and is now 400.", {.rows = 400},
                 {.rows = 2500}, {});
}

static void test_volatile_values_are_not_drift(void **)
{
    assert_drift("", {.rows = 300}, {}, {}, {}, {}, {}, {.rows = 280}, {.rows = 330});
    assert_drift("", {.total = "90000.00"}, {.total = "-700.00"}, {}, {.total = "12.00"});
    assert_drift("", {.rows = 9, .total = "15000.00"}, {.rows = 3});
    assert_drift("The total of amount was USD 5,000.00 and is now USD 500,000.00.",
                 {.rows = 4, .total = "500000.00"}, {.rows = 3});
}

static void test_missing_and_reject_ratio_changes_are_drift(void **)
{
    assert_drift("", {.empty = 19, .unmapped = 19}, {});
    assert_drift("", {.empty = 99}, {.empty = 10});
    assert_drift("The share of missing values in sku was 1.0% and is now 10% (100 rows).",
                 {.empty = 100}, {.empty = 10});
    assert_drift("The share of missing values in sku was 20% and is now 0% (0 rows).", {},
                 {.empty = 200});
    assert_drift("The share of \"not in the table\" in land was 0% and is now 2.0% (20 rows).",
                 {.unmapped = 20}, {});
}

static void test_file_format_changes_are_drift(void **)
{
    assert_drift("The header of in.csv has gained \"net\" and lost \"amount\".",
                 {.header = "\"sku\", \"net\""}, {});
    assert_drift("The header of in.csv has its columns in another order.",
                 {.header = "\"amount\", \"sku\""}, {});
    assert_drift("The encoding of in.csv was utf-8 and is now utf-16le.", {.encoding = "utf-16le"},
                 {});
    assert_drift(
        "The final line end of in.csv was present and is now absent. Was the file cut short?",
        {.is_truncated = true}, {});
    assert_drift("", {}, {.is_truncated = true}, {}, {});
    assert_drift("", {.is_truncated = true});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_id_width_changes_are_drift),
        cmocka_unit_test(test_counter_width_increase_is_not_drift),
        cmocka_unit_test(test_large_row_count_and_total_changes_are_drift),
        cmocka_unit_test(test_volatile_values_are_not_drift),
        cmocka_unit_test(test_missing_and_reject_ratio_changes_are_drift),
        cmocka_unit_test(test_file_format_changes_are_drift),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
