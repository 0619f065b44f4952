/* parser.c - a recursive-descent parser. A keyword is recognized only where a column cannot occur,
 * so a column may be named "in" or "month". */
#include <stdlib.h>

#include "expr/node.h"

#define SPACES " \t\r\n"
#define DELIMITERS SPACES "+-=!<>[]*/()"

struct expr_parser {
    struct expr_builder builder;
    const struct expr_scope *scope;
    const char *source;
    size_t offset;
    size_t nesting; /* parse_disjunction and prefix operator calls in progress */
    struct buf token;
};

typedef struct expr_node *node_parser(struct expr_parser *parser);
static node_parser parse_disjunction, parse_negation, parse_factor;

static size_t skip_spaces(struct expr_parser *parser)
{
    return parser->offset += strspn(parser->source + parser->offset, SPACES);
}

static bool consume_symbol(struct expr_parser *parser, const char *symbol)
{
    bool found = strncmp(parser->source + skip_spaces(parser), symbol, strlen(symbol)) == 0;
    parser->offset += found ? strlen(symbol) : 0;
    return found;
}

/* Returns the next word without consuming it. Outside parentheses, a name may contain a comma. */
static struct str peek_word(struct expr_parser *parser)
{
    const char *start = parser->source + skip_spaces(parser);
    return (struct str){start, strcspn(start, parser->nesting > 1 ? DELIMITERS "," : DELIMITERS)};
}

static bool consume_keyword(struct expr_parser *parser, const char *keyword)
{
    bool found = str_equal_caseless(peek_word(parser), str_from_cstr(keyword));
    parser->offset += found ? strlen(keyword) : 0;
    return found;
}

static struct expr_node *report_missing_token(struct expr_parser *parser, const char *description)
{
    if (parser->source[skip_spaces(parser)])
        (void)builder_fail(&parser->builder, parser->offset,
                           "%s should come before \"%.40s\". A name with spaces or signs goes in "
                           "square brackets: [Net amount].",
                           description, parser->source + parser->offset);
    else
        (void)builder_fail(&parser->builder, parser->offset, "%s is missing at the end.",
                           description);
    return nullptr;
}

/* Sets the end of `node` to the current offset and type-checks it. Returns null on failure. */
static struct expr_node *finish_node(struct expr_parser *parser, struct expr_node *node)
{
    node->end = parser->offset;
    while (node->end > node->start && strchr(SPACES, parser->source[node->end - 1]))
        node->end--;
    return node_check_type(&parser->builder, node) ? node : nullptr;
}

static struct expr_node *wrap_node(struct expr_parser *parser, enum expr_operator kind,
                                   struct expr_node *operand)
{
    struct expr_node *node = builder_create_node(&parser->builder, kind, operand->start);
    builder_add_operand(&parser->builder, node, operand);
    return node;
}

static bool append_operand(struct expr_parser *parser, struct expr_node *node, node_parser *parse)
{
    struct expr_node *operand = parse(parser);
    if (operand)
        builder_add_operand(&parser->builder, node, operand);
    return operand;
}

/* Calls `parse` one nesting level deeper, which bounds the recursion. */
static struct expr_node *parse_nested(struct expr_parser *parser, node_parser *parse)
{
    if (parser->nesting >= EXPR_DEPTH_MAX) {
        (void)builder_fail(&parser->builder, parser->offset,
                           "the expression is nested more than %d deep. Move a part of it to a "
                           "derived column.",
                           EXPR_DEPTH_MAX);
        return nullptr;
    }
    parser->nesting++;
    struct expr_node *node = parse(parser);
    parser->nesting--;
    return node;
}

static struct expr_node *parse_expression(struct expr_parser *parser)
{
    return parse_nested(parser, parse_disjunction);
}

/* Reads into `token` up to `closing`, which stands for itself when doubled. */
static bool read_quoted_token(struct expr_parser *parser, char closing)
{
    parser->token.len = 0;
    for (; parser->source[parser->offset]; parser->offset++) {
        bool is_closing = parser->source[parser->offset] == closing;
        parser->offset += is_closing;
        if (is_closing && parser->source[parser->offset] != closing)
            return true;
        buf_add_char(&parser->token, parser->source[parser->offset]);
    }
    return report_missing_token(parser, closing == ']' ? "a closing ]" : "a closing '");
}

static bool is_column_name(struct expr_parser *parser, struct str word)
{
    struct expr_column column;
    struct error ignored;
    parser->token.len = 0;
    buf_add_str(&parser->token, word);
    return parser->scope->find_column(parser->scope->context, buf_get_cstr(&parser->token), &column,
                                      &ignored);
}

/* Creates the node for the column whose name is in `token`. */
static struct expr_node *create_column(struct expr_parser *parser, size_t start)
{
    struct expr *expr = parser->builder.expr;
    struct expr_column column;
    if (!parser->scope->find_column(parser->scope->context, buf_get_cstr(&parser->token), &column,
                                    parser->builder.error)) {
        builder_prefix_position(&parser->builder, start);
        return nullptr;
    }
    size_t index = 0;
    while (index < expr->columns.count && expr->columns.items[index] != column.index)
        index++;
    if (index == expr->columns.count)
        *ARENA_LIST_ADD(&expr->arena, expr->columns) = column.index;
    struct expr_node *node = builder_create_node(&parser->builder, OP_COLUMN, start);
    node->type = type_is_number(column.type) || type_is_date(column.type) ? column.type : TYPE_TEXT;
    node->column = column.index;
    node->scale = column.min_scale;
    node->has_column = true;
    return finish_node(parser, node);
}

static struct expr_node *parse_text_constant(struct expr_parser *parser, size_t start)
{
    if (!read_quoted_token(parser, '\''))
        return nullptr;
    struct expr_node *node = builder_create_node(&parser->builder, OP_CONSTANT, start);
    node->constant.text = arena_copy_str(&parser->builder.expr->arena, buf_get_str(&parser->token));
    node->constant.present = parser->token.len;
    return finish_node(parser, node);
}

static struct expr_node *create_number_constant(struct expr_parser *parser, size_t start,
                                                struct decimal number)
{
    if (!decimal_is_amount(number)) {
        (void)builder_fail(&parser->builder, start,
                           "the number has more than %d digits before the point.",
                           DECIMAL_INTEGER_DIGITS);
        return nullptr;
    }
    struct expr_node *node = builder_create_node(&parser->builder, OP_CONSTANT, start);
    node->type = number.scale ? TYPE_DECIMAL : TYPE_INTEGER;
    node->constant.present = true;
    node->constant.number = number;
    return finish_node(parser, node);
}

/* Parses the operands of `node` that follow an opening parenthesis. */
static struct expr_node *parse_arguments(struct expr_parser *parser, struct expr_node *node)
{
    do
        if (!append_operand(parser, node, parse_expression))
            return nullptr;
    while (consume_symbol(parser, ","));
    return consume_symbol(parser, ")") ? finish_node(parser, node)
                                       : report_missing_token(parser, "a comma or a closing )");
}

static struct expr_node *parse_call(struct expr_parser *parser, size_t start, struct str name)
{
    enum expr_operator kind = node_find_function(name);
    if (kind != OP_COUNT)
        return parse_arguments(parser, builder_create_node(&parser->builder, kind, start));
    (void)builder_fail(&parser->builder, start,
                       "there is no function \"%.*s\"; docs/expressions.md lists them. A name with "
                       "parentheses goes in square brackets.",
                       STR_ARG(name));
    return nullptr;
}

static struct expr_node *parse_word(struct expr_parser *parser, size_t start, struct str word)
{
    struct decimal number;
    parser->offset += word.len;
    if (decimal_parse(word, &number))
        return create_number_constant(parser, start, number);
    if (consume_symbol(parser, "("))
        return parse_call(parser, start, word);
    bool is_column = is_column_name(parser, word);
    /* "Paid on" is more likely an unquoted name than an unknown column "Paid". */
    struct str next = peek_word(parser);
    if (!is_column && next.len > 0 && ascii_is_letter(next.ptr[0]) &&
        !str_equal_caseless(next, STR("is")) && !str_equal_caseless(next, STR("in")) &&
        !str_equal_caseless(next, STR("and")) && !str_equal_caseless(next, STR("or")))
        return report_missing_token(parser, "an operator");
    return create_column(parser, start);
}

static struct expr_node *parse_primary(struct expr_parser *parser)
{
    size_t start = skip_spaces(parser);
    if (consume_symbol(parser, "(")) {
        struct expr_node *node = parse_expression(parser);
        if (node && !consume_symbol(parser, ")"))
            return report_missing_token(parser, "a closing )");
        if (node) {
            node->start = start;
            node->end = parser->offset;
        }
        return node;
    }
    if (consume_symbol(parser, "["))
        return read_quoted_token(parser, ']') ? create_column(parser, start) : nullptr;
    struct str word = peek_word(parser);
    if (!word.len)
        return report_missing_token(parser, "a column or a value");
    if (word.ptr[0] == '\'' && !is_column_name(parser, word) && consume_symbol(parser, "'"))
        return parse_text_constant(parser, start);
    return parse_word(parser, start, word);
}

/* Parses an operand of * or /. A sign is allowed, as in qty * -1. */
static struct expr_node *parse_factor(struct expr_parser *parser)
{
    size_t start = skip_spaces(parser);
    if (!consume_symbol(parser, "-"))
        return parse_primary(parser);
    struct expr_node *node = builder_create_node(&parser->builder, OP_SUM, start);
    if (!append_operand(parser, node, parse_primary))
        return nullptr;
    node->operands.items[0]->is_subtracted = true;
    return finish_node(parser, node);
}

static struct expr_node *parse_product(struct expr_parser *parser)
{
    struct expr_node *node = parse_factor(parser);
    while (node) {
        bool is_division = consume_symbol(parser, "/");
        if (!is_division && !consume_symbol(parser, "*"))
            break;
        node = wrap_node(parser, is_division ? OP_DIVIDE : OP_MULTIPLY, node);
        node = append_operand(parser, node, parse_factor) ? finish_node(parser, node) : nullptr;
    }
    return node;
}

/* Consumes + or -. Returns false if the next token is neither. */
static bool consume_sign(struct expr_parser *parser, bool *is_minus)
{
    *is_minus = consume_symbol(parser, "-");
    return *is_minus || consume_symbol(parser, "+");
}

static struct expr_node *parse_date_operation(struct expr_parser *parser, struct expr_node *date,
                                              bool is_minus)
{
    struct expr_node *node = wrap_node(parser, OP_ADD_DAYS, date);
    if (!append_operand(parser, node, parse_product))
        return nullptr;
    struct expr_node *operand = node->operands.items[1];
    operand->is_subtracted = is_minus;
    if (is_minus && !type_is_number(operand->type))
        node->operator_kind = OP_SUBTRACT_DATES;
    return finish_node(parser, node);
}

/* A sum is one node for all its terms, because it is empty only if all its columns are. */
static struct expr_node *parse_sum(struct expr_parser *parser)
{
    bool is_minus;
    bool is_signed = consume_sign(parser, &is_minus);
    struct expr_node *first = parse_product(parser);
    while (first && !is_signed && !type_is_number(first->type) && consume_sign(parser, &is_minus))
        first = parse_date_operation(parser, first, is_minus);
    if (!first)
        return nullptr;
    first->is_subtracted = is_signed && is_minus;
    struct expr_node *node = is_signed ? wrap_node(parser, OP_SUM, first) : nullptr;
    while (consume_sign(parser, &is_minus)) {
        node = node ? node : wrap_node(parser, OP_SUM, first);
        if (!append_operand(parser, node, parse_product))
            return nullptr;
        node->operands.items[node->operands.count - 1]->is_subtracted = is_minus;
    }
    return node ? finish_node(parser, node) : first;
}

static struct expr_node *negate_node(struct expr_parser *parser, struct expr_node *node,
                                     bool is_negated)
{
    return node && is_negated ? finish_node(parser, wrap_node(parser, OP_NOT, node)) : node;
}

/* Parses "is [not] empty" or "[not] in (...)" after `left`. Returns `left` if neither follows. */
static struct expr_node *parse_predicate(struct expr_parser *parser, struct expr_node *left)
{
    bool tests_empty = consume_keyword(parser, "is");
    bool is_negated = consume_keyword(parser, "not");
    if (tests_empty)
        return consume_keyword(parser, "empty")
                   ? negate_node(parser, finish_node(parser, wrap_node(parser, OP_IS_EMPTY, left)),
                                 is_negated)
                   : report_missing_token(parser, "the word empty");
    if (!consume_keyword(parser, "in"))
        return is_negated ? report_missing_token(parser, "the word in") : left;
    if (!consume_symbol(parser, "("))
        return report_missing_token(parser, "an opening (");
    return negate_node(parser, parse_arguments(parser, wrap_node(parser, OP_IN, left)), is_negated);
}

static struct expr_node *parse_comparison(struct expr_parser *parser)
{
    static const struct {
        const char *symbol;
        unsigned orderings;
    } comparisons[] = {
        {"<=", ORDERING_LESS | ORDERING_EQUAL},
        {">=", ORDERING_GREATER | ORDERING_EQUAL},
        {"!=", ORDERING_LESS | ORDERING_GREATER},
        {"<", ORDERING_LESS},
        {">", ORDERING_GREATER},
        {"=", ORDERING_EQUAL},
    };
    struct expr_node *left = parse_sum(parser);
    for (size_t i = 0; left && i < COUNT_OF(comparisons); i++) {
        if (!consume_symbol(parser, comparisons[i].symbol))
            continue;
        struct expr_node *node = wrap_node(parser, OP_COMPARE, left);
        node->orderings = comparisons[i].orderings;
        return append_operand(parser, node, parse_sum) ? finish_node(parser, node) : nullptr;
    }
    return left ? parse_predicate(parser, left) : nullptr;
}

static struct expr_node *parse_negation(struct expr_parser *parser)
{
    struct str word = peek_word(parser);
    if (!str_equal_caseless(word, STR("not")) || is_column_name(parser, word))
        return parse_comparison(parser);
    parser->offset += word.len;
    return negate_node(parser, parse_nested(parser, parse_negation), true);
}

/* Parses one or more operands that are joined by `keyword`. */
static struct expr_node *parse_joined(struct expr_parser *parser, enum expr_operator kind,
                                      const char *keyword, node_parser *parse)
{
    struct expr_node *node = parse(parser);
    if (!node || !consume_keyword(parser, keyword))
        return node;
    node = wrap_node(parser, kind, node);
    do
        if (!append_operand(parser, node, parse))
            return nullptr;
    while (consume_keyword(parser, keyword));
    return finish_node(parser, node);
}

static struct expr_node *parse_conjunction(struct expr_parser *parser)
{
    return parse_joined(parser, OP_AND, "and", parse_negation);
}

static struct expr_node *parse_disjunction(struct expr_parser *parser)
{
    return parse_joined(parser, OP_OR, "or", parse_conjunction);
}

struct expr *expr_compile(const char *source, const struct expr_scope *scope, struct error *error)
{
    struct expr *expr = mem_calloc(1, sizeof *expr);
    expr->source = arena_strdup(&expr->arena, source);
    struct expr_parser parser = {{.expr = expr, .error = error}, scope, .source = expr->source};
    expr->root = parse_expression(&parser);
    if (expr->root && source[skip_spaces(&parser)])
        expr->root = report_missing_token(&parser, "an operator");
    buf_free(&parser.token);
    if (!expr->root || !node_check_rounded(&parser.builder, expr->root)) {
        expr_free(expr);
        return nullptr;
    }
    expr->type = expr->root->type;
    return expr;
}

void expr_free(struct expr *expr)
{
    if (!expr)
        return;
    for (size_t i = 0; i < expr->patterns.count; i++)
        pattern_free(expr->patterns.items[i]);
    arena_free(&expr->arena);
    free(expr);
}
