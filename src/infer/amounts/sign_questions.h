/* sign_questions.h - the questions about the direction of unsigned amounts. */
#ifndef ROWCALL_INFER_AMOUNTS_SIGN_QUESTIONS_H
#define ROWCALL_INFER_AMOUNTS_SIGN_QUESTIONS_H

#include "infer/infer_context.h"

enum {
    SIGN_VALUES_MAX = 64
};

/* A column's case-folded values, and the direction of the amount for each. */
struct sign_candidate {
    struct inferred_column *column;
    struct dict values;
    int directions[SIGN_VALUES_MAX]; /* by index in `values`: 1 incoming, -1 outgoing, 0 unknown */
    uint64_t row_counts[SIGN_VALUES_MAX];
    struct str spellings[SIGN_VALUES_MAX];
    const struct keyword_pair *pair; /* null unless the values are a known keyword pair */
    const char *evidence;
    bool is_guess; /* true if `directions` come only from transaction type keywords */
};

uint64_t sign_candidate_count_rows(const struct sign_candidate *signs, int direction);
/* Returns a JSON array of selected `signs->spellings`. `with_direction` selects the values with a
 * known direction, and `without_direction` selects the other values. Stores the first value in
 * `*first`. */
const char *sign_candidate_format_values(struct infer_context *inference,
                                         const struct sign_candidate *signs, bool with_direction,
                                         bool without_direction, const char **first);
/* Adds a question on whether `amount` keeps its sign for the values of `signs` that have no
 * direction. */
void infer_ask_unknown_directions(struct infer_context *inference,
                                  const struct sign_candidate *signs,
                                  const struct inferred_column *amount);
/* Adds a question on whether to apply the mapping table of `signs->column` to `amount`. Without the
 * table, the sign column accepts its `values` and changes no amount. */
void infer_ask_sign_table(struct infer_context *inference, const struct sign_candidate *signs,
                          const struct inferred_column *amount);
/* Adds a question on which of the one or two values of `sign`, if either, denotes an outgoing
 * `amount`. */
void infer_ask_outgoing_value(struct infer_context *inference, const struct inferred_column *amount,
                              struct inferred_column *sign);
/* Adds a question on the unsigned total of `amount`. `explanation` describes why the total may mix
 * incoming and outgoing amounts. */
void infer_ask_unsigned_total(struct infer_context *inference, const struct inferred_column *amount,
                              const char *explanation);

#endif
