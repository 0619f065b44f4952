#include "infer/amounts/chain_sample.h"

#include <stdlib.h>

#include "value/trim.h"

enum {
    LEADING_ROW_COUNT = 200,
    ROWS_MAX = 600,
    RARE_ROW_COUNT = 2, /* a value is rare until the sample has this many rows with it */
    CURRENCY_DECIMALS = 2
};

static bool has_balance_role_column(const struct infer_context *inference)
{
    FOR_COLUMNS(inference, column)
        if (column->type == TYPE_MONEY && column->roles & ROLE_BALANCE)
            return true;
    return false;
}

static bool is_possible_money_column(const struct infer_context *inference,
                                     const struct inferred_column *column)
{
    bool has_extra_decimals = column->profile->extents[EXTENT_DECIMALS].max > CURRENCY_DECIMALS;
    return column->type == TYPE_MONEY ||
           (inference->has_dates && type_is_number(column->type) &&
            !(column->roles & ROLE_MEASURE) &&
            (!has_extra_decimals || has_balance_role_column(inference)) &&
            !inferred_column_get_count(column, FEATURE_FLOAT_NOISE) &&
            !inferred_column_get_count(column, FEATURE_EXPONENT));
}

static bool is_possible_label_column(const struct infer_context *inference,
                                     const struct inferred_column *column)
{
    size_t count = column->profile->text_values.counts.count;
    return column->type == TYPE_TEXT && column->rule && !column->is_currency_column && count &&
           count <= CHAIN_VALUE_NONE &&
           (count <= 2 || infer_has_recurring_values(inference, column));
}

static struct cell get_cell(const struct chain_sample *sample, const struct chain_column *column,
                            const struct cell *cells, size_t cell_count)
{
    size_t index = (size_t)(column->column - sample->inference->columns);
    return index < cell_count ? cells[index] : cell_wrap_str(STR(""));
}

/* Adds the row with `cells` to `sample` if the row has a number, and is a leading row, has a rare
 * value, or is adjacent to a row with a rare value. */
static void add_row(struct chain_sample *sample, const struct cell *cells, size_t cell_count)
{
    struct chain_row row = {};
    bool is_rare = false;
    if (sample->rows.count >= ROWS_MAX)
        return;
    for (size_t i = 0; i < sample->number_count; i++) {
        struct chain_column *column = &sample->numbers[i];
        struct decimal number = {};
        row.has_amounts[i] = amount_reader_read(
            &column->reader, get_cell(sample, column, cells, cell_count), &number);
        row.amounts[i] = decimal_widen(number, DECIMAL_SCALE_MAX).units;
        is_rare |= column->row_counts[number.units != 0]++ < RARE_ROW_COUNT;
    }
    if (!memchr(row.has_amounts, true, sizeof row.has_amounts))
        return;
    for (size_t i = 0; i < sample->text_count; i++) {
        struct chain_column *column = &sample->texts[i];
        struct str text = cell_get_text(get_cell(sample, column, cells, cell_count));
        size_t value = dict_find_key(&column->column->profile->text_values.texts,
                                     trim_text(text, &sample->trimmed));
        row.values[i] = value == DICT_ABSENT ? CHAIN_VALUE_NONE : (uint8_t)value;
        is_rare |= column->row_counts[row.values[i]]++ < RARE_ROW_COUNT;
    }
    if (is_rare && sample->has_skipped_row)
        *LIST_ADD(sample->rows) = sample->skipped_row;
    sample->has_skipped_row =
        !is_rare && !sample->follows_rare_row && sample->rows.count >= LEADING_ROW_COUNT;
    *(sample->has_skipped_row ? &sample->skipped_row : LIST_ADD(sample->rows)) = row;
    sample->follows_rare_row = is_rare;
}

void chain_sample_read_head(struct chain_sample *sample, struct infer_context *inference)
{
    *sample = (struct chain_sample){.inference = inference};
    FOR_COLUMNS(inference, column) {
        if (sample->number_count < CHAIN_COLUMNS_MAX &&
            is_possible_money_column(inference, column)) {
            sample->numbers[sample->number_count].column = column;
            amount_reader_open(&sample->numbers[sample->number_count++].reader, column);
        } else if (sample->text_count < CHAIN_COLUMNS_MAX &&
                   is_possible_label_column(inference, column)) {
            sample->texts[sample->text_count++].column = column;
        }
    }
    const struct head_sample *head = &inference->head;
    for (size_t i = head->first_row; i < head->rows.count; i++)
        add_row(sample, head->rows.items[i].cells, head->rows.items[i].count);
}

static void observe_row(void *context, size_t, const struct row_schema *, const struct row *row)
{
    struct chain_sample *sample = context;
    if (row->has_values)
        add_row(sample, row->cells, sample->inference->width);
}

void chain_sample_read_inputs(struct chain_sample *sample)
{
    sample->rows.count = 0;
    sample->has_skipped_row = false;
    for (size_t i = 0; i < CHAIN_COLUMNS_MAX; i++) {
        memset(sample->numbers[i].row_counts, 0, sizeof sample->numbers[i].row_counts);
        memset(sample->texts[i].row_counts, 0, sizeof sample->texts[i].row_counts);
    }
    infer_scan_rows(sample->inference, observe_row, sample);
}

void chain_sample_free(struct chain_sample *sample)
{
    for (size_t i = 0; i < sample->number_count; i++)
        amount_reader_close(&sample->numbers[i].reader);
    free(sample->rows.items);
    buf_free(&sample->trimmed);
}
