#include "engine/row/fast_path.h"

#include <stdlib.h>

#include "engine/row/parse_cells.h"
#include "engine/stats/pass_stats.h"

struct fast_path *fast_path_new(const struct plan *plan)
{
    struct fast_path *fast_path = mem_calloc_cache_aligned(1, sizeof *fast_path);
    fast_path->plan = plan;
    fast_path->fields =
        mem_calloc_cache_aligned(plan->schema.field_count, sizeof *fast_path->fields);
    fast_path->outputs =
        mem_calloc_cache_aligned(plan->schema.output_count, sizeof *fast_path->outputs);
    for (size_t i = 0; i < plan->schema.field_count; i++)
        value_batch_init(&fast_path->fields[i], &plan->schema.fields[i].column->spec,
                         record_batch_get_capacity(plan->schema.field_count));
    return fast_path;
}

void fast_path_free(struct fast_path *fast_path)
{
    if (!fast_path)
        return;
    for (size_t i = 0; i < fast_path->plan->schema.field_count; i++)
        value_batch_free(&fast_path->fields[i]);
    free(fast_path->fields);
    free(fast_path->outputs);
    arena_free(&fast_path->arena);
    free(fast_path->batch.cells.items);
    free(fast_path);
}

static bool supports_any_plan(const struct plan *, uint32_t)
{
    return true;
}

static bool has_one_cell_per_field(const struct plan *plan, uint32_t file)
{
    for (size_t i = 0; i < plan->schema.field_count; i++)
        if (plan->files[file].positions[i] == NONE)
            return false;
    /* Where rows usually have surplus cells, a row of the header's width may be shifted. */
    return plan->files[file].usual_width == plan->sources[file].width &&
           plan->rules->input.continuation == NONE && !plan->sourced_fields.count;
}

static bool has_no_row_rules(const struct plan *plan, uint32_t)
{
    return !plan->rules->derived.count && !plan->rules->lookups.count && !plan->rules->checks.count;
}

static bool has_no_balance_labels(const struct plan *plan, uint32_t)
{
    return !balance_rule_has_labels(&plan->rules->balance);
}

/* The fast path's precondition for each step. A null entry disables the fast path, so that a new
 * step is never skipped. */
static bool (*const step_conditions[STEP_COUNT])(const struct plan *plan, uint32_t file) = {
    [STEP_READ] = has_one_cell_per_field,
    /* The block worker sends possible non-data rows, decided rows and duplicates to the cleaner. */
    [STEP_NON_DATA] = has_no_balance_labels,
    [STEP_FIXES] = supports_any_plan,
    [STEP_DEDUPE] = supports_any_plan,
    /* value_batch_parse runs these steps. */
    [STEP_TRIM] = supports_any_plan,
    [STEP_MAP] = supports_any_plan,
    [STEP_MISSING] = supports_any_plan,
    [STEP_PARSE] = supports_any_plan,
    [STEP_CHECKS] = has_no_row_rules,
    [STEP_LIMITS] = supports_any_plan, /* runs on the totals, after the pass */
};

bool fast_path_is_supported(const struct plan *plan, uint32_t file)
{
    for (enum pass_step step = 0; step < STEP_COUNT; step++)
        if (!step_conditions[step] || !step_conditions[step](plan, file))
            return false;
    return true;
}

/* An amount column that has a currency or sign column. */
struct batch_amount {
    const struct fast_path *fast_path;
    const struct column_rule *column;
    struct value *values; /* scratch space for the units of one row, indexed by field */
};

static void load_unit_value(const struct batch_amount *amount, size_t unit, size_t row)
{
    if (unit == NONE)
        return;
    const struct value_batch *batch = &amount->fast_path->fields[unit];
    struct value *value = &amount->values[unit];
    value->reason = REASON_NONE;
    value->flags = batch->parsed_rows & bitset_make_single_bit(row) ? batch->flags[row] : 0;
    value->text = cell_get_text(record_batch_get_cell(batch->texts, row));
    if (value->flags & VALUE_FACTOR)
        value->number = batch->numbers[row];
}

static void get_amount_context(const void *argument, size_t row, struct value_context *context,
                               struct decimal *factor)
{
    const struct batch_amount *amount = argument;
    load_unit_value(amount, amount->column->currency_column, row);
    load_unit_value(amount, amount->column->sign_column, row);
    *context = (struct value_context){};
    cells_apply_units(amount->column, amount->values, context, factor);
}

/* Parses `fast_path->rows` of `field`, whose currency and sign fields are already parsed. Removes
 * the rows that fail, or that have an amount without its unit. */
static void parse_batch_field(struct fast_path *fast_path, struct cleaner *cleaner, size_t field)
{
    struct value_batch *batch = &fast_path->fields[field];
    const struct batch_amount amount = {fast_path, fast_path->plan->schema.fields[field].column,
                                        cleaner->values};
    const size_t units[] = {amount.column->currency_column, amount.column->sign_column};
    uint64_t rows_without_unit = 0;
    batch->cells = record_batch_get_column(&fast_path->batch, fast_path->file->positions[field]);
    batch->rows = fast_path->rows;
    batch->scaled_rows = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (units[i] == NONE)
            continue;
        const struct value_batch *unit = &fast_path->fields[units[i]];
        rows_without_unit |= unit->empty_rows;
        batch->scaled_rows |=
            value_batch_select_rows(unit, batch->rows, VALUE_FACTOR | VALUE_CHANGES_SCALE);
        batch->get_context = get_amount_context;
        batch->context_argument = &amount;
    }
    value_batch_parse(batch, cleaner->readers[field], &fast_path->arena);
    batch->context_argument = nullptr;
    fast_path->rows = batch->rows & (batch->empty_rows | ~rows_without_unit);
    fast_path->changed_rows |= batch->changed_rows;
}

void fast_path_select_rows(struct fast_path *fast_path, struct cleaner *cleaner, uint32_t file,
                           uint64_t candidate_rows)
{
    const struct row_schema *schema = &fast_path->plan->schema;
    fast_path->file = &fast_path->plan->files[file];
    fast_path->rows = candidate_rows;
    fast_path->changed_rows = 0;
    arena_reset(&fast_path->arena);
    for (size_t i = 0; fast_path->rows && i < schema->field_count; i++)
        parse_batch_field(fast_path, cleaner, cleaner->field_slots[i].field);
    for (size_t i = 0; i < schema->output_count; i++) {
        const struct value_batch *owner = &fast_path->fields[schema->outputs[i].owner];
        enum output_kind kind = schema->outputs[i].kind;
        fast_path->outputs[i] = kind == OUTPUT_VALUE    ? owner->texts
                                : kind == OUTPUT_SECOND ? owner->seconds
                                                        : record_batch_get_empty_column();
    }
    fast_path->rows = classifier_select_data_rows(&cleaner->classifier, fast_path->file,
                                                  &fast_path->batch, fast_path->rows);
}

struct record_batch_column fast_path_get_currencies(const struct fast_path *fast_path, size_t field,
                                                    struct cell *storage)
{
    const struct column_rule *column = fast_path->plan->schema.fields[field].column;
    if (column->currency_column != NONE)
        return fast_path->fields[column->currency_column].texts;
    if (column->spec.currency_from == CURRENCY_CELL)
        return fast_path->fields[field].seconds;
    *storage = cell_wrap_str(str_from_cstr(column->spec.currency));
    return (struct record_batch_column){storage, 0};
}
