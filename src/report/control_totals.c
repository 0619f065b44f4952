#include "report/control_totals.h"

#include <stdlib.h>

#include "base/dict.h"
#include "value/spec.h"

struct summed_column {
    const char *name;
    size_t position;
    struct str currency;      /* set if the column has a fixed currency */
    size_t currency_position; /* cell index of the currency column, or DICT_ABSENT */
    uint64_t unreadable_count;
    struct dict currencies;
    LIST(struct decimal) sums; /* indexed like `currencies` */
};

struct control_totals {
    uint64_t row_count;
    uint64_t empty_count;
    LIST(struct summed_column) columns;
};

struct control_totals *control_totals_new(report_output_list outputs, const struct str *header,
                                          size_t count)
{
    struct control_totals *control = mem_calloc(1, sizeof *control);
    struct dict names = {};
    /* the header may contain duplicate names */
    size_t *positions = mem_calloc(count + 1, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[dict_add_key(&names, header[i])] = i;
    LIST_EACH(output, outputs) {
        const char *currency_column = output->currency_column;
        size_t column_index = dict_find_key(&names, str_from_cstr(output->name));
        size_t currency_index =
            *currency_column ? dict_find_key(&names, str_from_cstr(currency_column)) : DICT_ABSENT;
        if (column_index == DICT_ABSENT || !type_is_number(output->type))
            continue;
        *LIST_ADD(control->columns) = (struct summed_column){
            .name = output->name,
            .position = positions[column_index],
            .currency = str_from_cstr(output->currency),
            .currency_position =
                currency_index == DICT_ABSENT ? currency_index : positions[currency_index],
        };
    }
    free(positions);
    dict_free(&names);
    return control;
}

static bool read_amount(struct str text, struct decimal *amount)
{
    return decimal_parse(text, amount) && amount->scale <= DECIMAL_SCALE_MAX &&
           decimal_is_sum_in_range(*amount);
}

static void add_amount(struct summed_column *column, struct str text, struct str currency)
{
    struct decimal amount;
    if (!read_amount(text, &amount)) {
        column->unreadable_count++;
        return;
    }
    size_t index = dict_add_key(&column->currencies, currency);
    if (index >= column->sums.count)
        *LIST_ADD(column->sums) = (struct decimal){};
    struct decimal sum = decimal_add(column->sums.items[index], amount);
    if (decimal_is_sum_in_range(sum))
        column->sums.items[index] = sum;
    else
        column->unreadable_count++;
}

void control_totals_add_row(struct control_totals *control, const struct str *cells, size_t count)
{
    control->row_count++;
    for (size_t i = 0; i < count; i++)
        control->empty_count += !cells[i].len;
    for (size_t i = 0; i < control->columns.count; i++) {
        struct summed_column *column = &control->columns.items[i];
        size_t currency_index = column->currency_position;
        if (column->position < count && cells[column->position].len)
            add_amount(column, cells[column->position],
                       currency_index < count ? cells[currency_index] : column->currency);
    }
}

cJSON *control_totals_finish(struct control_totals *control)
{
    cJSON *result = cJSON_CreateObject();
    json_add_count(result, "rows", control->row_count);
    json_add_count(result, "empty", control->empty_count);
    cJSON *totals = cJSON_AddObjectToObject(result, "totals");
    cJSON *unreadable = cJSON_AddObjectToObject(result, "unreadable");
    for (size_t i = 0; i < control->columns.count; i++) {
        struct summed_column *column = &control->columns.items[i];
        cJSON *sums = cJSON_AddObjectToObject(totals, column->name);
        for (size_t index = 0; index < column->sums.count; index++)
            json_add_amount(sums, column->currencies.keys.items[index].ptr,
                            column->sums.items[index]);
        if (column->unreadable_count)
            json_add_count(unreadable, column->name, column->unreadable_count);
        free(column->sums.items);
        dict_free(&column->currencies);
    }
    free(control->columns.items);
    free(control);
    return result;
}
