#include "unit/feeds.h"

#include <stdlib.h>

#include "unit/bundles.h"

#define PICK(random, list) ((list)[random_generate_index(random, COUNT_OF(list))])

static const char *const amounts[] = {"5.00",   "5.00", "7.25",     "-3.10",        "\"1,200.00\"",
                                      "(4.00)", "",     "99999.00", "\"2.310,40\"", "2O.00"};
static const char *const units[] = {"USD", "USD", "USD", "EUR", " usd ", "cents", "XTS?", ""};
static const char *const dates[] = {"2025-03-01", "2025-03-01", "2 Mar 2025", "13/04/2025",
                                    "03/04/2025", "N/A",        "31/02/2025"};
static const char *const memos[] = {"",         "",     "Zoë", "\"two\nlines\"",
                                    "5\" pipe", "=1+1", "a,b", "\"open"};
static const char *const non_data_lines[] = {
    "", ",,,,", "Subtotal,12.00,,,", ",,,,goes on", "short,1", "Total,1.00,USD,,"};

static void write_file(struct random_generator *random, const char *path, bool reversed)
{
    const char *header = reversed ? "memo,on,unit,amount,id" : "id,amount,unit,on,memo";
    const char *end = random_generate_index(random, 2) ? "\n" : "\r\n";
    struct buf text = {};
    buf_printf(&text, "Export of March%s%s%s", end, header, end);
    for (size_t rows = 100 + random_generate_index(random, 200); rows; rows--) {
        struct buf id = {};
        buf_printf(&id, "k%zu", random_generate_index(random, 90));
        const char *cells[5] = {buf_get_cstr(&id)};
        cells[1] = PICK(random, amounts);
        cells[2] = PICK(random, units);
        cells[3] = PICK(random, dates);
        cells[4] = memos[random_generate_index(random, 3)
                             ? 0
                             : random_generate_index(random, COUNT_OF(memos))];
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            buf_printf(&text, "%s%s", cells[reversed ? 4 - i : i], i < 4 ? "," : end);
        if (!random_generate_index(random, 10))
            buf_printf(&text, "%s%s",
                       random_generate_index(random, 9) ? PICK(random, non_data_lines) : header,
                       end);
        buf_free(&id);
    }
    scratch_write_file(path, buf_get_str(&text));
    buf_free(&text);
}

void feed_generate_files(struct feed *feed, uint64_t seed, const char *dedupe)
{
    struct random_generator random = {seed};
    struct error error;
    write_file(&random, "a.csv", false);
    write_file(&random, "b.csv", true);
    scratch_write_file("units.csv", STR("from,to,factor\ncents,USD,0.01\n"));
    char *rules = mem_format_text(
        "{'rowcall': 1, 'input': {'continuation': 'id'}, 'columns': ["
        "{'name': 'id', 'type': 'id'},"
        "{'name': 'amount', 'type': 'money', 'currency_column': 'unit', 'max': '5000'},"
        "{'name': 'unit', 'type': 'category', 'values': ['USD', 'EUR'], 'map': 'units.csv'},"
        "{'name': 'on', 'type': 'date', 'order': 'dmy', 'on_error': 'blank'}],"
        "'derived': [{'name': 'gross', 'formula': 'amount + 1'}], 'dedupe': {%s}}",
        dedupe);
    *feed = (struct feed){.inputs = {{"a.csv", "a", "a.csv", nullptr, nullptr},
                                     {"b.csv", "b", "b.csv", nullptr, nullptr}},
                          .rules = bundles_compile_rules_text(rules, &error)};
    free(rules);
    if (!feed->rules)
        fail_msg("%s", error.message);
    feed->job = (struct job){.rules = feed->rules,
                             .inputs = feed->inputs,
                             .input_count = COUNT_OF(feed->inputs),
                             .scratch_directory = "."};
}

void feed_free(struct feed *feed)
{
    rules_free(feed->rules);
}
