#include "engine/row/evaluate_rules.h"

#include "engine/row/apply_decisions.h"
#include "value/types/text.h"

static struct row_problem *reject_output(struct cleaner *cleaner, size_t index, enum reason reason,
                                         enum fate fate)
{
    const struct row_schema *schema = &cleaner->plan->schema;
    const struct output_column *output = &schema->outputs[index];
    struct row_problem *problem = cleaner_add_problem(cleaner, reason, fate);
    problem->field = output->kind <= OUTPUT_RAW ? output->owner : NONE;
    problem->column = problem->field == NONE ? output->name : schema->fields[output->owner].name;
    problem->value = cleaner->outputs[index];
    return problem;
}

/* Returns the key cells and the date of `lookup`, joined for display. */
static struct str format_lookup_key(struct cleaner *cleaner, const struct lookup_rule *lookup)
{
    const size_t *outputs = cleaner->plan->outputs;
    struct buf *text = &cleaner->join_buffer;
    text->len = 0;
    for (size_t i = 0; i < lookup->column_count; i++) {
        buf_add_cstr(text, i ? ", " : "");
        buf_add_str(text, cleaner->outputs[outputs[lookup->columns[i]]]);
    }
    if (lookup->date_column != NONE) {
        struct str date = cleaner->outputs[outputs[lookup->date_column]];
        buf_printf(text, "%s%.*s", date.len ? " on " : " without a date", STR_ARG(date));
    }
    return arena_copy_str(&cleaner->arena, buf_get_str(text));
}

static void reject_lookup_key(struct cleaner *cleaner, const struct lookup_rule *lookup,
                              enum reason reason)
{
    struct row_problem *problem = reject_output(cleaner, cleaner->plan->outputs[lookup->columns[0]],
                                                reason, lookup->on_error);
    problem->lookup = lookup;
    if (!lookup_has_plain_key(lookup))
        problem->value = format_lookup_key(cleaner, lookup);
}

/* Returns the entry of the row's key in `lookup`, or DICT_ABSENT. Sets `*failed` if the entry
 * is ambiguous, or if there is none although the key is not empty. */
static size_t find_lookup_entry(struct cleaner *cleaner, const struct lookup_rule *lookup,
                                bool *failed)
{
    const struct plan *plan = cleaner->plan;
    struct str key = {};
    size_t key_length = cleaner->join_buffer.len = 0;
    for (size_t i = 0; i < lookup->column_count; i++) {
        size_t output = plan->outputs[lookup->columns[i]];
        key = cleaner->outputs[output];
        key_length += key.len;
        *failed |= cleaner_has_failed_output(cleaner, output);
        if (lookup->column_count > 1) {
            key_append_cell(&cleaner->join_buffer, i, key);
            key = buf_get_str(&cleaner->join_buffer);
        }
    }
    size_t date = lookup->date_column == NONE ? NONE : plan->outputs[lookup->date_column];
    *failed |= date != NONE && cleaner_has_failed_output(cleaner, date);
    if (*failed || !key_length)
        return DICT_ABSENT;
    size_t entry = DICT_ABSENT;
    if (date == NONE)
        entry = lookup_find_entry(lookup, key, (struct decimal){});
    else if (cleaner->outputs[date].len)
        entry = lookup_find_entry(lookup, key, row_get_number(&plan->schema, &cleaner->row, date));
    *failed = entry == DICT_ABSENT || lookup->ambiguous.items[entry];
    if (*failed)
        reject_lookup_key(cleaner, lookup,
                          entry == DICT_ABSENT ? REASON_LOOKUP_MISSING : REASON_LOOKUP_AMBIGUOUS);
    return entry;
}

static void apply_lookup(struct cleaner *cleaner, size_t index)
{
    const struct lookup_rule *lookup = &cleaner->plan->rules->lookups.items[index];
    bool failed = false;
    size_t entry = cleaner->lookup_entries[index] = find_lookup_entry(cleaner, lookup, &failed);
    size_t first_cell = entry * lookup->width;
    for (size_t i = 0; i < lookup->width; i++) {
        const struct added_column *added = &lookup->added_columns[i];
        size_t output = cleaner->plan->outputs[lookup->first_output + i];
        enum value_type type = cleaner->plan->schema.outputs[output].type;
        struct str *text = &cleaner->outputs[output];
        *text = failed || entry == DICT_ABSENT ? STR("") : lookup->cells.items[first_cell + i];
        cleaner->failed[output] = failed;
        if (type_is_number(type) || type_is_date(type)) {
            struct amount *amount = &cleaner->amounts[output];
            *amount = (struct amount){.present = text->len,
                                      .unreadable = failed,
                                      .currency = str_from_cstr(added->currency)};
            if (text->len)
                amount->number = lookup->numbers.items[first_cell + i];
            if (text->len && added->currency_column != NONE)
                amount->currency = lookup->cells.items[first_cell + added->currency_column];
        } else if (added->rejects_formulas && text->len && text_is_formula(*text)) {
            reject_output(cleaner, output, REASON_FORMULA, lookup->on_error);
            *text = STR("");
            cleaner->failed[output] = true;
        }
    }
}

/* Returns true if a column of `expr` failed. Sets the error flags of `amount`, and its currency to
 * that of the first amount that has one. */
static bool merge_operand_states(const struct cleaner *cleaner, const struct expr *expr,
                                 struct amount *amount)
{
    bool has_failed = false;
    for (size_t i = 0; i < expr->columns.count; i++) {
        size_t output = cleaner->plan->outputs[expr->columns.items[i]];
        const struct amount *operand = &cleaner->amounts[output];
        bool is_failed = cleaner_has_failed_output(cleaner, output);
        has_failed |= is_failed;
        if (!type_is_number(cleaner->plan->schema.outputs[output].type)) {
            amount->unreadable |= is_failed;
            continue;
        }
        amount->unreadable |= operand->unreadable;
        amount->unit_unknown |= operand->unit_unknown;
        if (operand->present && !amount->currency.len)
            amount->currency = operand->currency;
    }
    return has_failed;
}

/* Evaluates `expr`, which belongs to the rule `name`. Returns the reason if that fails. */
static enum reason evaluate_expression(struct cleaner *cleaner, const struct expr *expr,
                                       const char *name, struct expr_value *result)
{
    expr_evaluate(expr, &cleaner->evaluator, result);
    enum expr_failure failure = cleaner->evaluator.failure;
    if (failure == EXPR_MATCH_LIMIT)
        cleaner->match_limit_name = name;
    return failure == EXPR_DIVISION_BY_ZERO ? REASON_NOT_A_NUMBER
           : failure                        ? REASON_OUT_OF_RANGE
                                            : REASON_NONE;
}

/* Returns the reason for which `result` of `derived` cannot be written, or REASON_NONE. */
static enum reason check_derived_value(const struct derived_column *derived,
                                       struct expr_value *result)
{
    if (derived->formula->type == TYPE_TEXT)
        return !derived->formulas && text_is_formula(result->text) ? REASON_FORMULA : REASON_NONE;
    if (!type_is_number(derived->formula->type))
        return REASON_NONE;
    if (result->number.scale > DECIMAL_SCALE_MAX)
        result->number = decimal_trim_zeros(result->number);
    return result->number.scale > DECIMAL_SCALE_MAX ? REASON_TOO_PRECISE
           : decimal_is_amount(result->number)      ? REASON_NONE
                                                    : REASON_OUT_OF_RANGE;
}

/* Groups `problem` under the source of `formula` if its reason otherwise refers to a cell. */
static void label_formula_problem(struct row_problem *problem, const struct expr *formula)
{
    if (problem->reason == REASON_NOT_A_NUMBER || problem->reason == REASON_TOO_PRECISE ||
        problem->reason == REASON_FORMULA)
        problem->value = str_from_cstr(formula->source);
}

static void evaluate_derived_column(struct cleaner *cleaner, const struct derived_column *derived)
{
    size_t output = cleaner->plan->outputs[derived->output];
    const struct output_column *column = &cleaner->plan->schema.outputs[output];
    struct amount *amount = &cleaner->amounts[output];
    *amount = (struct amount){.currency = STR("")};
    cleaner->outputs[output] = STR("");
    bool has_failed = merge_operand_states(cleaner, derived->formula, amount);
    struct expr_value result;
    enum reason reason = evaluate_expression(cleaner, derived->formula, column->name, &result);
    if (!reason && cleaner->evaluator.mixes_currencies)
        reason = REASON_WRONG_CURRENCY;
    else if (!reason && result.present && !amount->unreadable)
        reason = check_derived_value(derived, &result);
    /* A failed operand may be the cause, and has its own reason. */
    if (reason && !(reason == REASON_WRONG_CURRENCY ? amount->unit_unknown : amount->unreadable))
        label_formula_problem(reject_output(cleaner, output, reason, FATE_QUARANTINED),
                              derived->formula);
    amount->unreadable |= reason != REASON_NONE;
    amount->present = result.present && !amount->unreadable;
    amount->number = result.number;
    if (derived->currency)
        amount->currency = str_from_cstr(derived->currency);
    else if (result.currency.len || column->type != TYPE_MONEY)
        amount->currency = column->type == TYPE_MONEY ? result.currency : STR("");
    cleaner->failed[output] = has_failed || reason;
    if (!cleaner->failed[output])
        cleaner->outputs[output] =
            expr_format_value(&cleaner->arena, derived->formula->type, &result);
}

static void reject_check(struct cleaner *cleaner, const struct check_rule *check,
                         enum reason reason, enum fate fate)
{
    if (reason == REASON_CHECK_FAILED && decisions_have_waiver(cleaner, reason, check->name))
        return;
    struct row_problem *problem = cleaner_add_problem(cleaner, reason, fate);
    problem->column = check->name;
    label_formula_problem(problem, check->rule);
}

/* Evaluates `condition` of `check` into `*is_true`. Returns false if it has no result. A row for
 * which it cannot be evaluated is never dropped. */
static bool evaluate_condition(struct cleaner *cleaner, const struct check_rule *check,
                               const struct expr *condition, bool *is_true)
{
    struct amount operands = {};
    struct expr_value result;
    /* Every failed operand has added a problem to the row. */
    if (cleaner->row.problem_count && merge_operand_states(cleaner, condition, &operands))
        return false;
    enum reason reason = evaluate_expression(cleaner, condition, check->name, &result);
    if (result.present && cleaner->evaluator.mixes_currencies && !operands.unit_unknown)
        reason = REASON_CHECK_FAILED;
    if (reason)
        reject_check(cleaner, check, reason,
                     check->on_error == FATE_WARNED ? FATE_WARNED : FATE_QUARANTINED);
    *is_true = result.is_true;
    return result.present && !reason;
}

static void evaluate_check(struct cleaner *cleaner, const struct check_rule *check)
{
    bool is_true = false;
    if (check->when && !(evaluate_condition(cleaner, check, check->when, &is_true) && is_true))
        return;
    if (evaluate_condition(cleaner, check, check->rule, &is_true) && !is_true)
        reject_check(cleaner, check, REASON_CHECK_FAILED, check->on_error);
}

struct str row_key_normalize_cell(const struct row_schema *schema, size_t output, struct str cell)
{
    if (schema->outputs[output].type != TYPE_DECIMAL || !cell.len ||
        !memchr(cell.ptr, '.', cell.len))
        return cell;
    while (cell.ptr[cell.len - 1] == '0')
        cell.len--;
    cell.len -= cell.ptr[cell.len - 1] == '.';
    return cell;
}

static struct str get_key_cell(const struct cleaner *cleaner, size_t index)
{
    const struct plan *plan = cleaner->plan;
    size_t output = plan->outputs[plan->rules->dedupe.key[index]];
    const struct str *cell = &cleaner->outputs[output];
    return row_key_normalize_cell(&plan->schema, output, (struct str){cell->ptr, cell->len});
}

void row_build_key(struct cleaner *cleaner)
{
    const struct dedupe_rule *dedupe = &cleaner->plan->rules->dedupe;
    struct row *row = &cleaner->row;
    if (dedupe->key_count == 1) {
        row->key = get_key_cell(cleaner, 0);
        row->has_key = row->key.len;
        return;
    }
    row->has_key = dedupe->key_count;
    cleaner->key.len = 0;
    for (size_t i = 0; i < dedupe->key_count; i++) {
        struct str cell = get_key_cell(cleaner, i);
        row->has_key &= cell.len > 0 || dedupe->scope == DEDUPE_BETWEEN_FILES;
        key_append_cell(&cleaner->key, i, cell);
    }
    row->key = buf_get_str(&cleaner->key);
}

void evaluate_row_rules(struct cleaner *cleaner)
{
    const struct rules *rules = cleaner->plan->rules;
    for (size_t i = 0; i < rules->lookups.count; i++)
        apply_lookup(cleaner, i);
    for (size_t i = 0; i < rules->derived.count; i++)
        evaluate_derived_column(cleaner, &rules->derived.items[i]);
    for (size_t i = 0; i < rules->checks.count; i++)
        evaluate_check(cleaner, &rules->checks.items[i]);
    row_build_key(cleaner);
}
