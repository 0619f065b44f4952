#include "expr/node.h"

#include "base/calendar.h"
#include "base/unicode.h"
#include "value/type.h"

/* The two printf arguments of "%.*s" for the source text of `node`. */
#define NODE_ARG(builder, node) \
    (int)((node)->end - (node)->start), (builder)->expr->source + (node)->start

/* `parameters` has one letter for each operand: c condition, n number, i integer, d date, t text,
 * v any but a condition, a any. A final + repeats the letter before it. */
static const struct operator_signature {
    const char *function_name; /* null for an operator */
    const char *parameters;
    enum value_type result; /* unless the operands determine it */
    bool keeps_fractions;
    const char *example;
} signatures[OP_COUNT] = {
    [OP_OR] = {.parameters = "c+", TYPE_CONDITION},
    [OP_AND] = {.parameters = "c+", TYPE_CONDITION},
    [OP_NOT] = {.parameters = "c", TYPE_CONDITION},
    [OP_COMPARE] = {.parameters = "vv", TYPE_CONDITION},
    [OP_IN] = {.parameters = "v+", TYPE_CONDITION},
    [OP_IS_EMPTY] = {.parameters = "v", TYPE_CONDITION},
    [OP_SUM] = {.parameters = "n+", .keeps_fractions = true},
    [OP_MULTIPLY] = {.parameters = "nn", .keeps_fractions = true},
    [OP_DIVIDE] = {.parameters = "nn", .keeps_fractions = true},
    [OP_ADD_DAYS] = {.parameters = "di"},
    [OP_SUBTRACT_DATES] = {.parameters = "dd", TYPE_INTEGER},
    [OP_TRUNCATE_TO_DAY] = {.parameters = "d", TYPE_DATE},
    [OP_IF] = {"if", "caa", .keeps_fractions = true, "if(amount < 0, 'out', 'in')"},
    [OP_COALESCE] = {"coalesce", "vv+", .keeps_fractions = true, "coalesce(fee, 0)"},
    [OP_CONCAT] = {"concat", "v+", TYPE_TEXT, .example = "concat(last, '/', first)"},
    [OP_UPPER] = {"upper", "t", TYPE_TEXT, .example = "upper(name)"},
    [OP_LOWER] = {"lower", "t", TYPE_TEXT, .example = "lower(name)"},
    [OP_LENGTH] = {"length", "t", TYPE_INTEGER, .example = "length(name)"},
    [OP_CONTAINS] = {"contains", "tt", TYPE_CONDITION, .example = "contains(memo, 'fee')"},
    [OP_STARTS_WITH] = {"starts_with", "tt", TYPE_CONDITION, .example = "starts_with(id, 'A')"},
    [OP_MATCHES] = {"matches", "tt", TYPE_CONDITION, .example = "matches(id, '^[0-9]+$')"},
    [OP_EXTRACT] = {"extract", "tt", TYPE_TEXT, .example = "extract(memo, 'No ([0-9]+)')"},
    [OP_REPLACE] = {"replace", "ttt", TYPE_TEXT, .example = "replace(id, '-', '')"},
    [OP_ABS] = {"abs", "n", .keeps_fractions = true, "abs(amount)"},
    [OP_ROUND] = {"round", "ni", .keeps_fractions = true, "round(amount / 3, 2)"},
    [OP_YEAR] = {"year", "d", TYPE_INTEGER, .example = "year(paid)"},
    [OP_MONTH] = {"month", "d", TYPE_TEXT, .example = "month(paid)"},
};

void builder_prefix_position(struct expr_builder *builder, size_t offset)
{
    error_write_prefix(builder->error, "character %zu",
                       unicode_count_characters((struct str){builder->expr->source, offset}) + 1);
}

struct expr_node *builder_create_node(struct expr_builder *builder, enum expr_operator kind,
                                      size_t start)
{
    struct expr_node *node = arena_calloc(&builder->expr->arena, 1, sizeof *node);
    *node = (struct expr_node){.operator_kind = kind, .start = start, .constant.divisor = 1};
    builder->node_count++;
    return node;
}

void builder_add_operand(struct expr_builder *builder, struct expr_node *node,
                         struct expr_node *operand)
{
    *ARENA_LIST_ADD(&builder->expr->arena, node->operands) = operand;
    node->has_column |= operand->has_column;
    node->is_fraction |= operand->is_fraction;
    if (operand->depth >= node->depth)
        node->depth = operand->depth + 1;
}

enum expr_operator node_find_function(struct str name)
{
    enum expr_operator kind = OP_IF;
    while (kind < OP_COUNT &&
           !str_equal_caseless(name, str_from_cstr(signatures[kind].function_name)))
        kind++;
    return kind;
}

bool node_check_rounded(struct expr_builder *builder, const struct expr_node *node)
{
    return !node->is_fraction ||
           builder_fail(builder, node->start,
                        "a division must be rounded. Write round(%.*s, 2), with the decimal "
                        "places that you need.",
                        NODE_ARG(builder, node));
}

static const char *describe_type(enum value_type type)
{
    return type == TYPE_CONDITION ? "a condition"
           : type == TYPE_TEXT    ? "text"
           : type_is_date(type)   ? "a date"
                                  : "a number";
}

static bool is_text_constant(const struct expr_node *node)
{
    return node->operator_kind == OP_CONSTANT && node->type == TYPE_TEXT;
}

static bool convert_to_date(struct expr_builder *builder, struct expr_node *node)
{
    node->type = node->constant.text.len > ISO_DATE_LENGTH ? TYPE_DATETIME : TYPE_DATE;
    return type_get_descriptor(node->type)
               ->read_bound(node->constant.text, false, &node->constant.number) ||
           builder_fail(builder, node->start, "%.*s is not a date. Write it like '2025-03-14'.",
                        NODE_ARG(builder, node));
}

static bool check_operand(struct expr_builder *builder, struct expr_node *operand, char parameter)
{
    enum value_type type = operand->type;
    const char *expected = nullptr;
    if (parameter == 'd' && is_text_constant(operand))
        return convert_to_date(builder, operand);
    if (parameter == 'c' && type != TYPE_CONDITION)
        expected = "a condition, such as amount > 0";
    else if (parameter == 'n' && !type_is_number(type))
        expected = "a number. Give its column a number type, such as money";
    else if (parameter == 'i' && type != TYPE_INTEGER)
        expected = "an integer";
    else if (parameter == 'd' && !type_is_date(type))
        expected = "a date, or a number for + and -. Give its column such a type";
    else if (parameter == 't' && type != TYPE_TEXT)
        expected = "text. concat(x) converts a value to text";
    else if (parameter == 'v' && type == TYPE_CONDITION)
        expected = "a value. Join conditions with and, or";
    return !expected || builder_fail(builder, operand->start, "%.*s is %s, but it must be %s.",
                                     NODE_ARG(builder, operand), describe_type(type), expected);
}

static bool check_operands(struct expr_builder *builder, struct expr_node *node)
{
    const struct operator_signature *signature = &signatures[node->operator_kind];
    size_t count = strcspn(signature->parameters, "+");
    if (node->operands.count < count ||
        (node->operands.count > count && !signature->parameters[count]))
        return builder_fail(builder, node->start,
                            "%s has the wrong number of arguments. Write it like %s.",
                            signature->function_name, signature->example);
    for (size_t i = 0; i < node->operands.count; i++) {
        struct expr_node *operand = node->operands.items[i];
        if (!check_operand(builder, operand, signature->parameters[i < count ? i : count - 1]) ||
            (!signature->keeps_fractions && !node_check_rounded(builder, operand)))
            return false;
    }
    return true;
}

/* Returns the wider of two number types, or of two date types. */
static enum value_type get_wider_type(enum value_type left, enum value_type right)
{
    bool is_right_wider = right == TYPE_MONEY || right == TYPE_DATETIME || left == TYPE_INTEGER;
    return is_right_wider ? right : left;
}

/* Stores in `*type` the type that the operands of `node` from index `first` have in common. A text
 * constant adapts: it is a date beside a date, and '' is an empty value of any type. */
static bool unify_operands(struct expr_builder *builder, struct expr_node *node, size_t first,
                           enum value_type *type)
{
    struct expr_node **operands = node->operands.items;
    size_t reference = first;
    while (reference + 1 < node->operands.count && is_text_constant(operands[reference]))
        reference++;
    *type = operands[reference]->type;
    for (size_t i = first; i < node->operands.count; i++) {
        struct expr_node *operand = operands[i];
        if (is_text_constant(operand) && !operand->constant.present && node->type != TYPE_CONDITION)
            continue;
        if (is_text_constant(operand) && type_is_date(*type) && !convert_to_date(builder, operand))
            return false;
        if (strcmp(describe_type(operand->type), describe_type(*type)) != 0)
            return builder_fail(builder, operand->start,
                                "%.*s is %s, but %.*s is %s. Text and dates go in single quotes, "
                                "as in '2025-03-14'; or change the column's type.",
                                NODE_ARG(builder, operand), describe_type(operand->type),
                                NODE_ARG(builder, operands[reference]), describe_type(*type));
        *type = get_wider_type(*type, operand->type);
    }
    return true;
}

/* A time is compared with a constant date by its day, so that <= includes all of that day. */
static bool check_comparison(struct expr_builder *builder, struct expr_node *node)
{
    enum value_type type;
    if (!unify_operands(builder, node, 0, &type))
        return false;
    struct expr_node **operands = node->operands.items;
    for (size_t i = 0; i < 2; i++) {
        if (operands[i]->type != TYPE_DATETIME || operands[1 - i]->type != TYPE_DATE ||
            operands[1 - i]->operator_kind != OP_CONSTANT)
            continue;
        struct expr_node *day =
            builder_create_node(builder, OP_TRUNCATE_TO_DAY, operands[i]->start);
        builder_add_operand(builder, day, operands[i]);
        day->type = TYPE_DATE;
        operands[i] = day;
    }
    return true;
}

static bool check_product(struct expr_builder *builder, struct expr_node *node)
{
    enum value_type left = node->operands.items[0]->type;
    enum value_type right = node->operands.items[1]->type;
    if (node->operator_kind == OP_DIVIDE) {
        node->type = left == TYPE_MONEY && right != TYPE_MONEY ? TYPE_MONEY : TYPE_DECIMAL;
        node->is_fraction = true;
        return true;
    }
    node->type = get_wider_type(left, right);
    return left != TYPE_MONEY || right != TYPE_MONEY ||
           builder_fail(builder, node->start,
                        "%.*s multiplies money by money. Give the rate or quantity the type "
                        "decimal.",
                        NODE_ARG(builder, node));
}

static bool check_rounding(struct expr_builder *builder, struct expr_node *node)
{
    const struct expr_node *decimals = node->operands.items[1];
    if (decimals->operator_kind != OP_CONSTANT ||
        decimals->constant.number.units > DECIMAL_SCALE_MAX)
        return builder_fail(builder, decimals->start,
                            "the decimal places must be a constant from 0 to %d.",
                            DECIMAL_SCALE_MAX);
    node->scale = (int)decimals->constant.number.units;
    node->is_fraction = false;
    node->type = node->operands.items[0]->type == TYPE_MONEY ? TYPE_MONEY
                 : node->scale                               ? TYPE_DECIMAL
                                                             : TYPE_INTEGER;
    return true;
}

static bool compile_pattern_operand(struct expr_builder *builder, struct expr_node *node)
{
    struct expr_node *const *operands = node->operands.items;
    for (size_t i = 1; i < node->operands.count; i++)
        if (!is_text_constant(operands[i]))
            return builder_fail(builder, operands[i]->start,
                                "a pattern or a replacement must be text in single quotes.");
    struct pattern *pattern =
        pattern_compile(operands[1]->constant.text.ptr, false, builder->error);
    if (pattern)
        node->pattern = *ARENA_LIST_ADD(&builder->expr->arena, builder->expr->patterns) = pattern;
    if (pattern &&
        (node->operator_kind != OP_REPLACE ||
         pattern_check_replacement(pattern, operands[2]->constant.text.ptr, builder->error)))
        return true;
    builder_prefix_position(builder, operands[1]->start);
    return false;
}

static bool infer_result_type(struct expr_builder *builder, struct expr_node *node)
{
    node->type = signatures[node->operator_kind].result;
    switch (node->operator_kind) {
    case OP_COMPARE:
    case OP_IN:
        return check_comparison(builder, node);
    case OP_SUM:
    case OP_IF:
    case OP_COALESCE:
    case OP_ABS:
        for (size_t i = 0; i < node->operands.count; i++)
            if (node->operands.items[i]->scale > node->scale)
                node->scale = node->operands.items[i]->scale;
        return unify_operands(builder, node, node->operator_kind == OP_IF, &node->type);
    case OP_MULTIPLY:
    case OP_DIVIDE:
        return check_product(builder, node);
    case OP_ADD_DAYS:
        node->type = node->operands.items[0]->type;
        return true;
    case OP_ROUND:
        return check_rounding(builder, node);
    case OP_MATCHES:
    case OP_EXTRACT:
    case OP_REPLACE:
        return compile_pattern_operand(builder, node);
    default:
        return true;
    }
}

bool node_check_type(struct expr_builder *builder, struct expr_node *node)
{
    if (builder->node_count > EXPR_NODES_MAX || node->depth > EXPR_DEPTH_MAX)
        return builder_fail(builder, node->start,
                            "the expression has more than %d parts, or is nested more than %d "
                            "deep. Move a part of it to a derived column.",
                            EXPR_NODES_MAX, EXPR_DEPTH_MAX);
    return !node->operands.count ||
           (check_operands(builder, node) && infer_result_type(builder, node));
}
