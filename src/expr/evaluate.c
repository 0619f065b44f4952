/* evaluate.c - evaluates a syntax tree. An empty operand makes a result empty, except in a sum, in
 * text functions, and where a condition is decided without it. */
#include <stdio.h>
#include <time.h>

#include "base/calendar.h"
#include "base/unicode.h"
#include "expr/fraction.h"
#include "expr/node.h"

enum {
    YEAR_LENGTH = 4,
    MONTH_LENGTH = 7,
    YEAR_MAX = 9999
};

/* Each function sets `value`, which is empty on entry, to the result of `node`. */
typedef void node_evaluator(struct expr_evaluator *evaluator, const struct expr_node *node,
                            struct expr_value *value);
static node_evaluator evaluate_node;

static void set_failure(struct expr_evaluator *evaluator, enum expr_failure failure,
                        struct expr_value *value)
{
    evaluator->failure = evaluator->failure ? evaluator->failure : failure;
    value->present = false;
}

static void set_condition(struct expr_value *value, bool is_true)
{
    value->present = true;
    value->is_true = is_true;
}

static void set_text(struct expr_value *value, struct str text)
{
    value->present = text.len;
    value->text = text;
}

/* Sets `value` to a copy of the evaluator's scratch buffer, and clears the buffer. */
static void set_scratch_text(struct expr_evaluator *evaluator, struct expr_value *value)
{
    set_text(value, arena_copy_str(evaluator->arena, buf_get_str(&evaluator->scratch)));
    evaluator->scratch.len = 0;
}

static void evaluate_operand(struct expr_evaluator *evaluator, const struct expr_node *node,
                             size_t index, struct expr_value *value)
{
    evaluate_node(evaluator, node->operands.items[index], value);
}

static void merge_currency(struct expr_evaluator *evaluator, struct expr_value *into,
                           const struct expr_value *from)
{
    if (!from->currency.len)
        return;
    evaluator->mixes_currencies |=
        into->currency.len && !str_equal_short(into->currency, from->currency);
    into->currency = from->currency;
}

/* Three-valued logic: the result is unknown if no operand decides it and one is unknown. */
static void evaluate_connective(struct expr_evaluator *evaluator, const struct expr_node *node,
                                struct expr_value *value)
{
    bool short_circuit_value = node->operator_kind == OP_OR;
    bool is_known = true;
    for (size_t i = 0; i < node->operands.count; i++) {
        evaluate_operand(evaluator, node, i, value);
        if (value->present && value->is_true == short_circuit_value)
            return;
        is_known &= value->present;
    }
    value->present = is_known;
}

static void evaluate_negation(struct expr_evaluator *evaluator, const struct expr_node *node,
                              struct expr_value *value)
{
    evaluate_operand(evaluator, node, 0, value);
    value->is_true = !value->is_true;
}

/* Compares the first operand with each other one; "in" has several. */
static void evaluate_comparison(struct expr_evaluator *evaluator, const struct expr_node *node,
                                struct expr_value *value)
{
    bool is_text = node->operands.items[0]->type == TYPE_TEXT;
    unsigned orderings = node->operator_kind == OP_IN ? ORDERING_EQUAL : node->orderings;
    struct expr_value left;
    struct expr_value right;
    evaluate_operand(evaluator, node, 0, &left);
    for (size_t i = 1; i < node->operands.count && !value->is_true; i++) {
        evaluate_operand(evaluator, node, i, &right);
        if (!is_text && !(left.present && right.present))
            continue;
        if (!is_text && !fraction_align_operands(&left, &right)) {
            set_failure(evaluator, EXPR_OVERFLOW, value);
            return;
        }
        int order = is_text ? str_compare(left.text, right.text)
                            : decimal_compare(left.number, right.number);
        merge_currency(evaluator, &right, &left);
        set_condition(value, orderings & (order < 0 ? ORDERING_LESS
                                          : order   ? ORDERING_GREATER
                                                    : ORDERING_EQUAL));
    }
}

static void evaluate_empty_test(struct expr_evaluator *evaluator, const struct expr_node *node,
                                struct expr_value *value)
{
    evaluate_operand(evaluator, node, 0, value);
    set_condition(value, !value->present);
}

/* An empty term counts as zero. The sum is empty if every term that has a column is empty. */
static void evaluate_sum(struct expr_evaluator *evaluator, const struct expr_node *node,
                         struct expr_value *value)
{
    value->present = !node->has_column;
    value->number.scale = node->scale;
    for (size_t i = 0; i < node->operands.count; i++) {
        const struct expr_node *operand = node->operands.items[i];
        struct expr_value term;
        evaluate_node(evaluator, operand, &term);
        if (!term.present)
            continue;
        if (operand->is_subtracted)
            term.number.units = -term.number.units;
        value->present |= operand->has_column;
        merge_currency(evaluator, value, &term);
        if (!fraction_add(value, &term)) {
            set_failure(evaluator, EXPR_OVERFLOW, value);
            return;
        }
    }
}

static void evaluate_product(struct expr_evaluator *evaluator, const struct expr_node *node,
                             struct expr_value *value)
{
    struct expr_value right;
    evaluate_operand(evaluator, node, 0, value);
    evaluate_operand(evaluator, node, 1, &right);
    value->present &= right.present;
    if (!value->present)
        return;
    bool is_division = node->operator_kind == OP_DIVIDE;
    if (node->type != TYPE_MONEY)
        value->currency.len = 0;
    else if (right.currency.len)
        value->currency = right.currency;
    if (is_division && !right.number.units)
        set_failure(evaluator, EXPR_DIVISION_BY_ZERO, value);
    else if ((is_division && !fraction_invert(&right)) || !fraction_multiply(value, &right))
        set_failure(evaluator, EXPR_OVERFLOW, value);
}

static void evaluate_number_function(struct expr_evaluator *evaluator, const struct expr_node *node,
                                     struct expr_value *value)
{
    evaluate_operand(evaluator, node, 0, value);
    if (value->present && node->operator_kind == OP_ABS)
        value->number = decimal_abs(value->number);
    else if (value->present && !fraction_round(value, node->scale))
        set_failure(evaluator, EXPR_OVERFLOW, value);
}

static int64_t get_seconds(const struct expr_value *date)
{
    int128 unit = decimal_pow10(date->number.scale);
    return (int64_t)(date->number.units / unit - (date->number.units % unit < 0));
}

static int64_t get_day_number(const struct expr_value *date)
{
    int64_t seconds = get_seconds(date);
    return seconds / SECONDS_PER_DAY - (seconds % SECONDS_PER_DAY < 0);
}

/* Adds `days` to the date `value`. The time of day is unchanged. */
static void add_days(struct expr_evaluator *evaluator, struct expr_value *value, int128 days)
{
    struct tm fields;
    time_t seconds =
        days == (int32_t)days ? get_seconds(value) + (int64_t)days * SECONDS_PER_DAY : 0;
    if (days != (int32_t)days || !gmtime_r(&seconds, &fields) || fields.tm_year + 1900 < 1 ||
        fields.tm_year + 1900 > YEAR_MAX) {
        set_failure(evaluator, EXPR_OVERFLOW, value);
        return;
    }
    value->number = decimal_add(value->number, (struct decimal){days * SECONDS_PER_DAY, 0});
    buf_printf(&evaluator->scratch, "%04d-%02d-%02d%.*s", fields.tm_year + 1900, fields.tm_mon + 1,
               fields.tm_mday, STR_ARG(str_slice(value->text, ISO_DATE_LENGTH, value->text.len)));
    set_scratch_text(evaluator, value);
}

static void evaluate_date_operator(struct expr_evaluator *evaluator, const struct expr_node *node,
                                   struct expr_value *value)
{
    struct expr_value right;
    evaluate_operand(evaluator, node, 0, value);
    evaluate_operand(evaluator, node, 1, &right);
    value->present &= right.present;
    if (value->present && node->operator_kind == OP_SUBTRACT_DATES)
        value->number = (struct decimal){get_day_number(value) - get_day_number(&right), 0};
    else if (value->present)
        add_days(evaluator, value,
                 node->operands.items[1]->is_subtracted ? -right.number.units : right.number.units);
}

static void evaluate_date_part(struct expr_evaluator *evaluator, const struct expr_node *node,
                               struct expr_value *value)
{
    uint64_t year = 0;
    evaluate_operand(evaluator, node, 0, value);
    if (!value->present)
        return;
    if (node->operator_kind == OP_TRUNCATE_TO_DAY)
        value->number = (struct decimal){(int128)get_day_number(value) * SECONDS_PER_DAY, 0};
    else if (node->operator_kind == OP_MONTH)
        value->text.len = MONTH_LENGTH;
    else if (str_to_uint(str_slice(value->text, 0, YEAR_LENGTH), &year))
        value->number = (struct decimal){year, 0};
}

/* Writes a constant beside an amount with the amount's decimal places: 0.00 instead of 0. */
static void apply_min_scale(struct expr_evaluator *evaluator, const struct expr_node *node,
                            struct expr_value *value)
{
    if (value->present && !fraction_widen_scale(&value->number, node->scale))
        set_failure(evaluator, EXPR_OVERFLOW, value);
}

static void evaluate_if(struct expr_evaluator *evaluator, const struct expr_node *node,
                        struct expr_value *value)
{
    evaluate_operand(evaluator, node, 0, value);
    evaluate_operand(evaluator, node, value->present && value->is_true ? 1 : 2, value);
    apply_min_scale(evaluator, node, value);
}

static void evaluate_coalesce(struct expr_evaluator *evaluator, const struct expr_node *node,
                              struct expr_value *value)
{
    for (size_t i = 0; i < node->operands.count && !value->present; i++)
        evaluate_operand(evaluator, node, i, value);
    apply_min_scale(evaluator, node, value);
}

/* The operands may use the scratch buffer, so all are evaluated before they are joined. */
static void evaluate_concat(struct expr_evaluator *evaluator, const struct expr_node *node,
                            struct expr_value *value)
{
    struct str *parts = arena_calloc(evaluator->arena, node->operands.count, sizeof *parts);
    size_t length = 0;
    for (size_t i = 0; i < node->operands.count; i++) {
        struct expr_value part;
        evaluate_operand(evaluator, node, i, &part);
        parts[i] = expr_format_value(evaluator->arena, node->operands.items[i]->type, &part);
        length += parts[i].len;
    }
    if (length > PATTERN_RESULT_BYTES_MAX) {
        set_failure(evaluator, EXPR_MATCH_LIMIT, value);
        return;
    }
    for (size_t i = 0; i < node->operands.count; i++)
        buf_add_str(&evaluator->scratch, parts[i]);
    set_scratch_text(evaluator, value);
}

static void evaluate_text_function(struct expr_evaluator *evaluator, const struct expr_node *node,
                                   struct expr_value *value)
{
    evaluate_operand(evaluator, node, 0, value);
    if (node->operator_kind == OP_LENGTH) {
        value->number = (struct decimal){unicode_count_characters(value->text), 0};
        value->present = true;
        return;
    }
    unicode_add_text_in_case(&evaluator->scratch, value->text,
                             node->operator_kind == OP_UPPER ? CASE_UPPER : CASE_LOWER);
    set_scratch_text(evaluator, value);
}

static void evaluate_text_search(struct expr_evaluator *evaluator, const struct expr_node *node,
                                 struct expr_value *value)
{
    struct expr_value part;
    evaluate_operand(evaluator, node, 0, value);
    evaluate_operand(evaluator, node, 1, &part);
    struct str text = value->text;
    if (node->operator_kind == OP_STARTS_WITH || !text.len || !part.text.len)
        set_condition(value, str_starts_with(text, part.text));
    else
        set_condition(value, memmem(text.ptr, text.len, part.text.ptr, part.text.len));
}

static void evaluate_pattern_function(struct expr_evaluator *evaluator,
                                      const struct expr_node *node, struct expr_value *value)
{
    evaluate_operand(evaluator, node, 0, value);
    if (!evaluator->matcher)
        evaluator->matcher = matcher_new();
    enum pattern_result result =
        node->operator_kind == OP_REPLACE
            ? pattern_replace(node->pattern, evaluator->matcher, value->text,
                              node->operands.items[2]->constant.text.ptr, &evaluator->scratch)
            : pattern_match(node->pattern, evaluator->matcher, value->text);
    if (result == PATTERN_LIMIT_EXCEEDED)
        set_failure(evaluator, EXPR_MATCH_LIMIT, value);
    else if (node->operator_kind == OP_MATCHES)
        set_condition(value, result == PATTERN_MATCH);
    else if (node->operator_kind == OP_EXTRACT)
        set_text(value, result == PATTERN_MATCH
                            ? matcher_get_group(evaluator->matcher, value->text,
                                                pattern_get_group_count(node->pattern) > 0)
                            : STR(""));
    else if (result == PATTERN_MATCH)
        set_scratch_text(evaluator, value);
}

static node_evaluator *const node_evaluators[OP_COUNT] = {
    [OP_OR] = evaluate_connective,
    [OP_AND] = evaluate_connective,
    [OP_NOT] = evaluate_negation,
    [OP_COMPARE] = evaluate_comparison,
    [OP_IN] = evaluate_comparison,
    [OP_IS_EMPTY] = evaluate_empty_test,
    [OP_SUM] = evaluate_sum,
    [OP_MULTIPLY] = evaluate_product,
    [OP_DIVIDE] = evaluate_product,
    [OP_ADD_DAYS] = evaluate_date_operator,
    [OP_SUBTRACT_DATES] = evaluate_date_operator,
    [OP_TRUNCATE_TO_DAY] = evaluate_date_part,
    [OP_IF] = evaluate_if,
    [OP_COALESCE] = evaluate_coalesce,
    [OP_CONCAT] = evaluate_concat,
    [OP_UPPER] = evaluate_text_function,
    [OP_LOWER] = evaluate_text_function,
    [OP_LENGTH] = evaluate_text_function,
    [OP_CONTAINS] = evaluate_text_search,
    [OP_STARTS_WITH] = evaluate_text_search,
    [OP_MATCHES] = evaluate_pattern_function,
    [OP_EXTRACT] = evaluate_pattern_function,
    [OP_REPLACE] = evaluate_pattern_function,
    [OP_ABS] = evaluate_number_function,
    [OP_ROUND] = evaluate_number_function,
    [OP_YEAR] = evaluate_date_part,
    [OP_MONTH] = evaluate_date_part,
};

static void evaluate_node(struct expr_evaluator *evaluator, const struct expr_node *node,
                          struct expr_value *value)
{
    /* The `constant` of any other node is an empty value. */
    *value = node->constant;
    if (node->operator_kind == OP_COLUMN)
        evaluator->load_column(evaluator->context, node->column, value);
    else if (node->operator_kind != OP_CONSTANT)
        node_evaluators[node->operator_kind](evaluator, node, value);
}

void expr_evaluate(const struct expr *expr, struct expr_evaluator *evaluator,
                   struct expr_value *result)
{
    evaluator->failure = EXPR_OK;
    evaluator->mixes_currencies = false;
    evaluate_node(evaluator, expr->root, result);
    result->present &= !evaluator->failure;
}

bool expr_evaluate_comparison_operands(const struct expr *expr, struct expr_evaluator *evaluator,
                                       struct str sides[2])
{
    if (expr->root->operator_kind != OP_COMPARE || expr->root->operands.items[0]->type == TYPE_TEXT)
        return false;
    for (size_t i = 0; i < 2; i++) {
        struct expr_value value;
        evaluate_operand(evaluator, expr->root, i, &value);
        sides[i] = expr_format_value(evaluator->arena, expr->root->operands.items[i]->type, &value);
    }
    return true;
}

struct str expr_format_value(struct arena *arena, enum value_type type,
                             const struct expr_value *value)
{
    if (!value->present)
        return STR("");
    if (type == TYPE_CONDITION)
        return value->is_true ? STR("true") : STR("false");
    if (!type_is_number(type))
        return value->text;
    char *text = arena_alloc_bytes(arena, DECIMAL_TEXT_MAX);
    struct decimal number = value->number.scale > DECIMAL_SCALE_MAX
                                ? decimal_round(value->number, DECIMAL_SCALE_MAX)
                                : value->number;
    return (struct str){text, decimal_write(number, text)};
}

void expr_evaluator_free(struct expr_evaluator *evaluator)
{
    matcher_free(evaluator->matcher);
    buf_free(&evaluator->scratch);
}
