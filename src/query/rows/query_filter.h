/* query_filter.h - the conditions and grouping keys of a query, compiled for one query_table. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_FILTER_H
#define ROWCALL_QUERY_ROWS_QUERY_FILTER_H

#include "query/rows/query_reader.h"

enum query_condition_kind {
    CONDITION_EXPRESSION, /* `source` is true */
    CONDITION_SEARCH,     /* a cell contains `text`, ignoring case */
    CONDITION_EQUAL,      /* the key `source` is displayed as `text` */
    CONDITION_NOT_EQUAL,
};

struct query_condition {
    enum query_condition_kind kind;
    const char *source;
    struct str text;
};

/* A column, or an expression over columns. */
struct query_key {
    const char *source;
    enum value_type type;
    size_t column;     /* NONE for an expression */
    struct expr *expr; /* null for a column */
};

/* A conjunction of conditions. A zeroed filter matches every row. */
struct query_filter {
    LIST(struct compiled_condition) conditions;
    struct arena arena;
};

/* A thread's state for evaluating keys and filters on the current row of `reader`. */
struct query_evaluator {
    struct query_reader reader;
    struct expr_evaluator expressions;
    struct arena arena; /* computed text; reset for each block */
    struct buf scratch;
    /* The source of an expression that could not be evaluated, or null. */
    const char *failed_source;
    const char *failure_cause;
};

/* Compiles `source`, a column's name or an expression, into `key`, which borrows `source`. */
bool query_key_compile(const struct query_table *table, const char *source, struct query_key *key,
                       struct error *error);
/* Sets `is_used[column]` for each column that `key` reads. */
void query_key_flag_used_columns(const struct query_key *key, bool *is_used);
/* Returns the displayed text of `key` for the current row of `evaluator`. */
struct str query_key_evaluate(const struct query_key *key, struct query_evaluator *evaluator);

/* Compiles a copy of `condition` into `filter`. An invalid expression fails with STATUS_USAGE. */
bool query_filter_add_condition(struct query_filter *filter, const struct query_table *table,
                                struct query_condition condition, struct error *error);
void query_filter_flag_used_columns(const struct query_filter *filter,
                                    const struct query_table *table, bool *is_used);
bool query_filter_matches_row(const struct query_filter *filter, struct query_evaluator *evaluator);
void query_filter_free(struct query_filter *filter);

void query_evaluator_init(struct query_evaluator *evaluator, const struct query_table *table);
void query_evaluator_free(struct query_evaluator *evaluator);

/* Appends the column `name` to `out` in expression syntax, in brackets if necessary. */
void query_format_column_name(struct buf *out, const char *name);

#endif
