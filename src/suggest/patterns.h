/* patterns.h - generalizes an exact mapping to a prefix or token shared with other values. */
#ifndef ROWCALL_SUGGEST_PATTERNS_H
#define ROWCALL_SUGGEST_PATTERNS_H

#include "query/values/values.h"

/* The distinct values of a column, and its mapping table, which may be null. */
struct pattern_scope {
    const struct spelling_count *values;
    size_t value_count;
    const struct mapping *table;
    size_t omitted_count; /* further values, which lack the word that is searched for */
};

struct pattern_hit {
    size_t value_index;
    /* The row of the table that takes precedence for this value, or null. */
    const struct mapping_row *earlier_row;
};

/* A possible row of a mapping table, and the values that it matches. */
struct pattern_candidate {
    enum match_kind match;
    const char *text;
    const char *description; /* of a generated regex; otherwise null */
    ARENA_LIST(struct pattern_hit) hits;
    size_t new_count; /* hits without an `earlier_row` */
    int rank;         /* lower is better */
};

typedef ARENA_LIST(struct pattern_candidate) pattern_candidate_list;

/* Returns false if a mapping of `value` in `column` must not be generalized to a pattern, as for a
 * currency or a misspelt status. `column` is null if it is undeclared. */
bool patterns_apply_to_value(const struct column_rule *column, struct str value);
/* Returns the patterns that match all of `values`, best first, for a mapping to `target`, which may
 * be null. The result is allocated in `arena`, and points into `scope->table`. */
pattern_candidate_list patterns_find_candidates(const struct pattern_scope *scope,
                                                struct text_list values, const char *target,
                                                struct arena *arena);
/* Returns the values of `scope` that a new row with `match` and `text` would match. */
struct pattern_candidate patterns_evaluate_candidate(const struct pattern_scope *scope,
                                                     enum match_kind match, const char *text,
                                                     struct arena *arena);

/* Appends the condition of `candidate` to `out`, as in: starts with "AMZN". */
void patterns_describe_candidate(struct buf *out, const struct pattern_candidate *candidate);
/* Appends one line to `out` for each of the first `line_limit` hits of `candidate`, with its rows,
 * amounts and earlier row. `values` is the source of the candidate's scope. */
void patterns_format_hits(struct buf *out, const struct pattern_candidate *candidate,
                          const struct column_values *values, size_t line_limit);

#endif
