#include "engine/row/row.h"

size_t row_schema_find_field(const struct row_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->field_count; i++)
        if (strcmp(schema->fields[i].name, name) == 0)
            return i;
    return NONE;
}

size_t row_schema_find_output(const struct row_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->output_count; i++)
        if (strcmp(schema->outputs[i].name, name) == 0)
            return i;
    return NONE;
}

static const struct amount absent_stake = {};

const struct amount *row_get_stake(const struct row_schema *schema, const struct row *row)
{
    static const struct amount unreadable = {.unreadable = true};
    if (schema->stake == NONE)
        return &absent_stake;
    if (row->has_values)
        return &row->amounts[schema->stake];
    return row->is_data ? &unreadable : &absent_stake;
}

const struct amount *row_get_clean_stake(const struct row_schema *schema, const struct row *row)
{
    const struct amount *stake = row_get_stake(schema, row);
    return stake->present && !row->outputs[schema->stake].len ? &absent_stake : stake;
}

const struct amount *row_get_fate_stake(const struct row_schema *schema, const struct row *row)
{
    return row->fate == FATE_CLEAN ? row_get_clean_stake(schema, row) : row_get_stake(schema, row);
}

uint64_t row_compute_fingerprint(const struct row *row)
{
    const struct record *record = row->record;
    uint64_t fingerprint = row->has_wrong_width;
    for (size_t i = 0; i < record->count; i++)
        fingerprint = str_hash_with_seed(fingerprint, cell_get_text(record->cells[i]));
    return fingerprint;
}

static void load_operand(const void *context, size_t index, struct expr_value *value)
{
    const struct row_operands *operands = context;
    const struct row *row = operands->row;
    size_t output = row_schema_map_output(operands->schema, operands->rules, index);
    enum value_type type = operands->schema->outputs[output].type;
    value->text = row->outputs[output];
    value->present = type_is_number(type) ? row->amounts[output].present : value->text.len > 0;
    if (value->present && (type_is_number(type) || type_is_date(type)))
        value->number = row_get_number(operands->schema, row, output);
    if (value->present && type_is_number(type))
        value->currency = row->amounts[output].currency;
}

struct expr_evaluator row_create_evaluator(const struct row_operands *operands, struct arena *arena)
{
    return (struct expr_evaluator){
        .load_column = load_operand, .context = operands, .arena = arena};
}
