#include <stdlib.h>

#include "base/binary_search.h"
#include "base/byte_mask.h"
#include "base/csv_writer.h"
#include "base/decimal.h"
#include "base/dict.h"
#include "base/digest.h"
#include "base/pipeline.h"
#include "base/sort.h"
#include "base/text_list.h"
#include "base/text_table.h"
#include "base/unicode.h"
#include "unit/support.h"

static struct decimal parse_decimal(const char *text)
{
    struct decimal parsed;
    assert_true(decimal_parse(str_from_cstr(text), &parsed));
    return parsed;
}

static void assert_money(struct decimal actual, const char *expected)
{
    struct buf text = {};
    decimal_print_money(&text, STR(""), actual);
    assert_text(buf_get_str(&text), expected);
    buf_free(&text);
}

static void test_decimals_are_exact(void **)
{
    struct decimal result;
    assert_money(decimal_add(parse_decimal("0.1"), parse_decimal("0.20")), "0.30");
    assert_money(decimal_subtract(parse_decimal("0"), parse_decimal("0.05")), "-0.05");
    assert_money(decimal_add(parse_decimal("999999999999999999.999999999999"),
                             parse_decimal("99999999999999999999")),
                 "100,999,999,999,999,999,998.999999999999");
    assert_true(decimal_multiply(parse_decimal("4900"), parse_decimal("0.01"), &result));
    assert_money(result, "49.00");
    assert_false(decimal_multiply(parse_decimal("99999999999999999999"),
                                  parse_decimal("99999999999999999999"), &result));
    assert_money(decimal_round(parse_decimal("2.675"), 2), "2.68");
    assert_money(decimal_round(parse_decimal("-2.675"), 2), "-2.68");
    assert_money(decimal_round(parse_decimal("-0.004"), 2), "0.00");
    assert_int_equal(decimal_compare(parse_decimal("2.50"), parse_decimal("2.5")), 0);
    const char *const bad[] = {"", "-", ".", "1.2.3", "1e5", "0.0000000000001"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(decimal_parse(str_from_cstr(bad[i]), &result));
}

static void test_integer_formatting_matches_printf(void **)
{
    struct random_generator random = {1};
    for (uint64_t i = 0, power = 1; i < 4000;
         i++, power = power < UINT64_MAX / 10 ? power * 10 : 1) {
        const uint64_t values[] = {power, power - 1, random_generate_uint64(&random) >> i % 64};
        struct buf actual = {};
        char *expected = mem_format_text("%llu", (unsigned long long)values[i % COUNT_OF(values)]);
        buf_add_uint(&actual, values[i % COUNT_OF(values)]);
        assert_text(buf_get_str(&actual), expected);
        free(expected);
        buf_free(&actual);
    }
}

static void test_dict_indexes_in_insertion_order(void **)
{
    struct dict dict = {};
    for (uint32_t iteration = 0; iteration < 2; iteration++)
        for (uint32_t i = 0; i < 5000; i++)
            assert_int_equal(dict_add_key(&dict, (struct str){(const char *)&i, sizeof i}), i);
    assert_true(dict_find_key(&dict, STR("")) == DICT_ABSENT);
    dict_clear(&dict);
    assert_int_equal(dict_add_key(&dict, STR("")), 0);
    dict_free(&dict);
}

static uint64_t get_key(const void *context, uint32_t item)
{
    return ((const uint64_t *)context)[item];
}

static void test_sorting_is_stable(void **)
{
    struct random_generator random = {2};
    uint64_t keys[500];
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        keys[i] = random_generate_uint64(&random) & 0x8000000300000100U;
    uint32_t *order = sort_new_index_array(COUNT_OF(keys));
    sort_by_key(order, COUNT_OF(keys), get_key, keys);
    for (size_t i = 1; i < COUNT_OF(keys); i++)
        assert_true(keys[order[i - 1]] < keys[order[i]] ||
                    (keys[order[i - 1]] == keys[order[i]] && order[i - 1] < order[i]));
    free(order);
}

static void test_text_is_escaped_and_csv_cells_are_quoted(void **)
{
    struct buf text = {};
    unicode_add_escaped_text(&text, STR("a\x1b[2J\xc2\x9b\xe2\x80\xae\xff é"));
    assert_text(buf_get_str(&text), "a␛[2J<U+009B><U+202E>\xef\xbf\xbd é");
    text.len = 0;
    unicode_add_folded_text(&text, STR("GELÖSCHT Straße"));
    assert_text(buf_get_str(&text), "gelöscht strasse");
    text.len = 0;
    csv_writer_append_row(&text, (struct str[]){STR("5\" pipe"), STR(""), STR("a,b"), STR(" c")},
                          4);
    csv_writer_append_row(&text, (struct str[]){STR("")}, 1);
    assert_text(buf_get_str(&text), "\"5\"\" pipe\",,\"a,b\", c\n\"\"\n");
    buf_free(&text);
}

static void test_escaping_keeps_only_printable_ascii_unchanged(void **)
{
    struct buf text = {};
    unicode_add_escaped_text(&text, STR("\x1f ~\x7f\0end"));
    assert_text(buf_get_str(&text), "␟ ~␡␀end");
    buf_free(&text);
}

static void test_text_table_aligns_wide_characters(void **)
{
    struct text_table table = {.align = "lr"};
    struct buf text = {};
    text_table_add_cstr(&table, "金額");
    text_table_add_count(&table, 1200);
    text_table_add_cstr(&table, "a");
    text_table_add_count(&table, 5);
    text_table_render(&table, 1, &text);
    assert_text(buf_get_str(&text), " 金額  1,200\n a         5\n");
    buf_free(&text);
}

static void test_sha256_matches_test_vector(void **)
{
    char hex[SHA256_HEX_SIZE];
    digest_hash_bytes(STR("abc"), hex);
    assert_string_equal(hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

struct pipeline_counter {
    size_t failing_item;
    size_t taken;
    size_t finished;
    size_t slots[PIPELINE_SLOTS_MAX];
};

static bool produce_item(void *context, size_t, size_t slot, bool *taken, struct error *)
{
    struct pipeline_counter *counter = context;
    counter->slots[slot] = counter->taken;
    *taken = counter->taken++ < 3000;
    return true;
}

static bool process_item(void *context, size_t, size_t slot, struct error *error)
{
    struct pipeline_counter *counter = context;
    return counter->slots[slot]++ != counter->failing_item ||
           error_set(error, STATUS_FAILED, "broke");
}

static bool finish_item(void *context, size_t slot, struct error *error)
{
    struct pipeline_counter *counter = context;
    return counter->slots[slot] == ++counter->finished ||
           error_set(error, STATUS_FAILED, "out of order");
}

static void test_pipeline_preserves_order_and_stops_on_failure(void **)
{
    struct error error;
    for (size_t threads = 1; threads <= PIPELINE_THREADS_MAX; threads++) {
        struct pipeline_counter counter = {.failing_item = SIZE_MAX};
        const struct pipeline pipeline = {&counter, threads, .fetch_next = produce_item,
                                          .process = process_item, .ordered_stages = {finish_item}};
        assert_true(pipeline_run(&pipeline, &error));
        assert_int_equal(counter.finished, 3000);
        counter = (struct pipeline_counter){.failing_item = 100};
        assert_false(pipeline_run(&pipeline, &error));
        assert_string_equal(error.message, "broke");
        assert_true(counter.finished <= 100);
    }
}

static void test_plurals_and_lists_are_formatted(void **)
{
    static const char *const nouns[] = {"row", "day", "old delivery"};
    struct buf text = {};
    for (size_t i = 0; i < COUNT_OF(nouns); i++) {
        buf_add_cstr(&text, text_list_get_separator(i, COUNT_OF(nouns), " and "));
        buf_add_count_and_noun(&text, 1000 * i, nouns[i]);
    }
    buf_add_cstr(&text, "; ");
    buf_add_count_and_noun(&text, 1, "currency");
    assert_text(buf_get_str(&text), "0 rows, 1,000 days and 2,000 old deliveries; 1 currency");
    buf_free(&text);
}

static void test_list_copy_distinguishes_empty_from_null(void **)
{
    const char *items[] = {"b", "a"};
    struct arena arena = {};
    assert_null(text_list_copy(&arena, (struct text_list){}).items);
    assert_non_null(text_list_copy(&arena, (struct text_list){items, 0}).items);
    struct text_list copy = text_list_copy(&arena, (struct text_list){items, 2});
    text_list_sort(items, 2);
    assert_string_equal(items[0], "a");
    assert_string_equal(copy.items[0], "b");
    assert_true(text_list_contains(copy, "a"));
    assert_false(text_list_contains(copy, ""));
    arena_free(&arena);
}

static void test_lower_bound_is_the_first_item_not_before_the_key(void **)
{
    const int items[] = {1, 3, 3, 3, 4, 7, 7};
    for (size_t count = 0; count <= COUNT_OF(items); count++) {
        for (int key = 0; key <= 8; key++) {
            size_t expected = 0;
            while (expected < count && items[expected] < key)
                expected++;
            size_t index;
            FIND_LOWER_BOUND(index, count, items[index] < key);
            assert_int_equal(index, expected);
        }
    }
}

/* Each text is allocated at its exact size, so that the sanitizers detect a read past its end. */
static void test_text_lanes_are_padded_with_zeros(void **)
{
    for (size_t len = 1; len <= (size_t)3 * SCAN_LANES; len++) {
        char *bytes = mem_alloc(len);
        for (size_t i = 0; i < len; i++)
            bytes[i] = (char)(UINT8_MAX - i);
        const struct str text = {bytes, len};
        for (size_t offset = 0; offset < len; offset += SCAN_LANES) {
            char expected[SCAN_LANES] = {};
            memcpy(expected, bytes + offset, min_size(len - offset, SCAN_LANES));
            scan_lanes lanes = scan_load_text(text, offset);
            assert_memory_equal(&lanes, expected, SCAN_LANES);
            assert_int_equal(scan_get_text_lanes(text, offset), scan_get_mask(lanes));
        }
        free(bytes);
    }
}

static void test_lane_range_includes_both_bounds(void **)
{
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        scan_lanes lanes = scan_broadcast_byte((char)byte);
        assert_int_equal(scan_get_mask(scan_match_range(lanes, 'A', 'Z')) & 1,
                         byte >= 'A' && byte <= 'Z');
        assert_int_equal(scan_get_mask(scan_match_range(lanes, 0, ' ')) & 1, byte <= ' ');
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_decimals_are_exact),
        cmocka_unit_test(test_integer_formatting_matches_printf),
        cmocka_unit_test(test_dict_indexes_in_insertion_order),
        cmocka_unit_test(test_sorting_is_stable),
        cmocka_unit_test(test_lower_bound_is_the_first_item_not_before_the_key),
        cmocka_unit_test(test_plurals_and_lists_are_formatted),
        cmocka_unit_test(test_list_copy_distinguishes_empty_from_null),
        cmocka_unit_test(test_text_is_escaped_and_csv_cells_are_quoted),
        cmocka_unit_test(test_escaping_keeps_only_printable_ascii_unchanged),
        cmocka_unit_test(test_text_table_aligns_wide_characters),
        cmocka_unit_test(test_text_lanes_are_padded_with_zeros),
        cmocka_unit_test(test_lane_range_includes_both_bounds),
        cmocka_unit_test(test_sha256_matches_test_vector),
        cmocka_unit_test(test_pipeline_preserves_order_and_stops_on_failure),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
