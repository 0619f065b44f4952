/* node.h - the syntax tree of an expression, and its type checker. Private to src/expr. */
#ifndef ROWCALL_EXPR_NODE_H
#define ROWCALL_EXPR_NODE_H

#include "expr/expr.h"

enum expr_operator {
    OP_CONSTANT,
    OP_COLUMN,
    OP_OR,
    OP_AND,
    OP_NOT,
    OP_COMPARE,
    OP_IN,
    OP_IS_EMPTY,
    OP_SUM,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_ADD_DAYS,
    OP_SUBTRACT_DATES,
    OP_TRUNCATE_TO_DAY,
    OP_IF,
    OP_COALESCE,
    OP_CONCAT,
    OP_UPPER,
    OP_LOWER,
    OP_LENGTH,
    OP_CONTAINS,
    OP_STARTS_WITH,
    OP_MATCHES,
    OP_EXTRACT,
    OP_REPLACE,
    OP_ABS,
    OP_ROUND,
    OP_YEAR,
    OP_MONTH,
    OP_COUNT,
};

/* Flags for the orderings that make a comparison true. */
enum ordering {
    ORDERING_LESS = 1,
    ORDERING_EQUAL = 2,
    ORDERING_GREATER = 4,
};

struct expr_node {
    enum expr_operator operator_kind;
    enum value_type type;
    size_t start; /* byte range in the source */
    size_t end;
    ARENA_LIST(struct expr_node *) operands;
    size_t depth;
    bool has_column;    /* this node or a descendant is a column */
    bool is_fraction;   /* it contains a division that no round() encloses */
    bool is_subtracted; /* as an operand of OP_SUM or OP_ADD_DAYS */

    struct expr_value constant;
    size_t column;
    int scale; /* for OP_ROUND, the decimal places; otherwise the minimum */
    unsigned orderings;
    const struct pattern *pattern;
};

struct expr_builder {
    struct expr *expr;
    size_t node_count;
    struct error *error;
};

/* Prefixes the error message with the position of byte `offset` of the source. */
void builder_prefix_position(struct expr_builder *builder, size_t offset);
/* Sets the error at `offset`, and evaluates to false. */
#define builder_fail(builder, offset, ...)                     \
    (error_write((builder)->error, STATUS_USAGE, __VA_ARGS__), \
     builder_prefix_position(builder, offset), error_return_false())

struct expr_node *builder_create_node(struct expr_builder *builder, enum expr_operator kind,
                                      size_t start);
void builder_add_operand(struct expr_builder *builder, struct expr_node *node,
                         struct expr_node *operand);
/* Returns the operator of the function `name`, ignoring case, or OP_COUNT. */
enum expr_operator node_find_function(struct str name);
/* Checks the operands of `node` and the size limits, and sets its type. */
bool node_check_type(struct expr_builder *builder, struct expr_node *node);
/* Fails if `node` contains a division that is not rounded. */
bool node_check_rounded(struct expr_builder *builder, const struct expr_node *node);

#endif
