/* expr.h - typed expressions over the columns of a row. An expression is compiled once, and is then
 * immutable; threads may share it. */
#ifndef ROWCALL_EXPR_EXPR_H
#define ROWCALL_EXPR_EXPR_H

#include "value/spec.h"

enum {
    EXPR_NODES_MAX = 10000,
    EXPR_DEPTH_MAX = 100
};

/* The type of a condition. Other expressions are text, a number type or a date type. */
constexpr enum value_type TYPE_CONDITION = TYPE_COUNT;

struct expr_column {
    size_t index; /* the caller's identifier, which is passed to `load_column` */
    enum value_type type;
    int min_scale; /* minimum decimal places of a sum that has this column as a term */
};

/* The columns that an expression may name. */
struct expr_scope {
    /* Resolves `name`. Returns false and sets `error` if there is no such column. */
    bool (*find_column)(void *context, const char *name, struct expr_column *column,
                        struct error *error);
    void *context;
};

struct expr_node;

struct expr {
    const char *source;
    const struct expr_node *root;
    enum value_type type;
    ARENA_LIST(size_t) columns; /* the distinct column indexes, in order of first use */
    ARENA_LIST(struct pattern *) patterns;
    struct arena arena;
};

/* Parses and type-checks `source`. An invalid expression returns null with STATUS_USAGE, and the
 * message gives the position of the error. */
struct expr *expr_compile(const char *source, const struct expr_scope *scope, struct error *error);
/* Accepts null. */
void expr_free(struct expr *expr);

struct expr_value {
    bool present; /* false for an empty value, and for a condition that is unknown */
    bool is_true; /* for a condition */
    /* A number; for a date, seconds since 1970. */
    struct decimal number;
    int128 divisor;      /* positive; a number's value is `number` / `divisor` */
    struct str text;     /* for text and dates */
    struct str currency; /* for money; empty if it has none */
};

enum expr_failure {
    EXPR_OK,
    EXPR_DIVISION_BY_ZERO,
    EXPR_OVERFLOW,
    EXPR_MATCH_LIMIT, /* a pattern or a text result exceeded its limit */
};

/* Per-thread state. Set the first three members and zero the others. */
struct expr_evaluator {
    /* Sets `present`, and then `text` or `number` and `currency`, for the column `index`. */
    void (*load_column)(const void *context, size_t index, struct expr_value *value);
    const void *context;
    struct arena *arena; /* receives computed text */

    enum expr_failure failure; /* of the last evaluation; its result is then not present */
    bool mixes_currencies;     /* the last evaluation added or compared different currencies */
    struct pattern_matcher *matcher;
    struct buf scratch;
};

void expr_evaluate(const struct expr *expr, struct expr_evaluator *evaluator,
                   struct expr_value *result);
/* If `expr` is a single comparison of numbers or dates, evaluates its two operands into `sides` and
 * returns true. */
bool expr_evaluate_comparison_operands(const struct expr *expr, struct expr_evaluator *evaluator,
                                       struct str sides[2]);
/* Returns `value`, which has `type`, as written in clean.csv. A number is rounded to at most
 * DECIMAL_SCALE_MAX decimal places. */
struct str expr_format_value(struct arena *arena, enum value_type type,
                             const struct expr_value *value);
void expr_evaluator_free(struct expr_evaluator *evaluator);

#endif
