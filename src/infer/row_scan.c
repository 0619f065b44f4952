/* row_scan.c - additional passes over the inputs that compare cells within a row. */
#include "infer/infer_context.h"
#include "pass/pass.h"
#include "value/trim.h"

void amount_reader_open(struct amount_reader *reader, const struct inferred_column *column)
{
    uint64_t affix_count;
    struct error error;
    *reader = (struct amount_reader){
        .symbols = {frequency_table_get_mode(&column->profile->affixes, &affix_count).ptr, "XXX"},
        .spec = spec_get_defaults(TYPE_DECIMAL)};
    /* Without other evidence, a single separator is assumed to group thousands. */
    bool has_decimal_comma = inferred_column_get_count(column, FEATURE_COMMA) ||
                             (!inferred_column_get_count(column, FEATURE_POINT) &&
                              inferred_column_get_count(column, FEATURE_AMBIGUOUS_POINT));
    reader->spec.decimal = has_decimal_comma ? ',' : '.';
    reader->spec.negative = NEGATIVE_DR;
    reader->spec.currency_from = CURRENCY_COLUMN;
    reader->spec.symbols =
        (struct text_list){reader->symbols, affix_count ? COUNT_OF(reader->symbols) : 0};
    if (spec_prepare(&reader->spec, &error))
        reader->reader = value_reader_new(&reader->spec);
}

bool amount_reader_read(struct amount_reader *reader, struct cell cell, struct decimal *amount)
{
    struct value value = {};
    if (reader->reader)
        value_read(reader->reader, cell, nullptr, &value);
    if (value.flags & VALUE_AMOUNT)
        *amount = value.number;
    return value.flags & VALUE_AMOUNT;
}

void amount_reader_close(struct amount_reader *reader)
{
    value_reader_free(reader->reader);
    spec_release(&reader->spec);
}

void infer_scan_rows(struct infer_context *inference,
                     void (*observe)(void *context, size_t worker, const struct row_schema *schema,
                                     const struct row *row),
                     void *context)
{
    struct job job = inference->draft->job;
    struct pass_stats stats;
    struct error ignored; /* the dry run reports errors in the same inputs */
    job.threads = 1;
    pass_run(&job, &(struct pass_sink){.observe = observe, .context = context}, &stats, &ignored);
    pass_stats_free(&stats);
}

struct value_sign_scan {
    const struct inferred_column *columns;
    const struct inferred_column *text_column, *amount_column, *other_column;
    struct amount_reader amount_reader;
    struct value_signs *counts;
    struct buf trimmed;
};

static void count_row_signs(void *context, size_t, const struct row_schema *, const struct row *row)
{
    struct value_sign_scan *scan = context;
    if (!row->has_values)
        return;
    struct str text =
        trim_text(cell_get_text(row->cells[scan->text_column - scan->columns]), &scan->trimmed);
    size_t index = dict_find_key(&scan->text_column->profile->text_values.texts, text);
    if (index == DICT_ABSENT)
        return;
    struct decimal number = {};
    if (scan->amount_column)
        amount_reader_read(&scan->amount_reader, row->cells[scan->amount_column - scan->columns],
                           &number);
    scan->counts[index].positive_count += number.units > 0;
    scan->counts[index].negative_count += number.units < 0;
    if (!scan->other_column)
        return;
    text = cell_get_text(row->cells[scan->other_column - scan->columns]);
    while (text.len && !ascii_is_digit(text.ptr[text.len - 1]))
        text.len--;
    scan->counts[index].filled_count += text.len > 0;
}

const struct value_signs *infer_count_value_signs(struct infer_context *inference,
                                                  const struct inferred_column *column,
                                                  const struct inferred_column *amount,
                                                  const struct inferred_column *other)
{
    struct value_sign_scan scan = {.columns = inference->columns,
                                   .text_column = column,
                                   .amount_column = amount,
                                   .other_column = other,
                                   .counts = arena_calloc(&inference->arena,
                                                          column->profile->text_values.counts.count,
                                                          sizeof *scan.counts)};
    if (amount)
        amount_reader_open(&scan.amount_reader, amount);
    infer_scan_rows(inference, count_row_signs, &scan);
    amount_reader_close(&scan.amount_reader);
    buf_free(&scan.trimmed);
    return scan.counts;
}
