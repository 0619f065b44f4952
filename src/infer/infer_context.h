/* infer_context.h - the state of rule inference, and the declarations of its steps. */
#ifndef ROWCALL_INFER_INFER_CONTEXT_H
#define ROWCALL_INFER_INFER_CONTEXT_H

#include "base/json.h"
#include "engine/row/row.h"
#include "infer/draft.h"
#include "profile/layout/header_detection.h"
#include "profile/table_profile.h"
#include "profile/vocabulary/vocabulary.h"
#include "rules/edit/edit.h"

enum {
    DIRECTION_CODES_MAX = 4
};

/* The effect on the running balance of the amounts in the rows that share a text value. */
enum chain_effect {
    CHAIN_UNTESTED,
    CHAIN_ADDED,
    CHAIN_SUBTRACTED,
    CHAIN_EXCLUDED,
};

struct inferred_column {
    const char *name;
    /* Equal to `name` or, if `unnamed`, to the header of a directly preceding currency column. */
    const char *header;
    unsigned roles; /* header_role mask for `header` */
    bool unnamed;
    const char *absent_from; /* the name of the first input that lacks the column, or null */
    struct column_profile *profile;
    enum value_type type;
    cJSON *rule; /* null if the column is omitted from the rules */

    bool is_currency_column; /* true if the cells are currency codes or names */
    const char *currency;    /* ISO code shared by all amounts, or null */
    /* The column that gives each amount's currency, or null. */
    struct inferred_column *currency_column;
    LIST(struct map_row) table; /* rows of the column's mapping table */
    int balance_factor; /* 1 or -1 if the column is a term of the balance's formula, or else 0 */
    bool is_in_matched_row; /* nonzero in a row that matches the balance formula */
    /* Indexed like `profile->text_values`; null if the balance was not tested by value. */
    enum chain_effect *chain_effects;
    /* The question that confirms `table`, or null. Owned by infer_context.questions. */
    cJSON *table_question;
    bool is_in_stake; /* true if the column is the stake or a term of the stake's formula */
    LIST(struct draft_finding) findings;
};

/* Counts of positive and negative amounts in the rows that share a text column value. */
struct value_signs {
    uint64_t positive_count;
    uint64_t negative_count;
    uint64_t filled_count; /* rows in which another column has a digit */
};

/* The result of the running balance search. Each term of the formula has a `balance_factor`. */
struct balance_proof {
    const struct inferred_column *balance; /* null if there is no running balance */
    bool is_certain; /* `balance` is a running balance regardless of its break count */
    /* The first term of the formula. Null if no formula matches at least half of the balance
     * changes; the following members are then 0. */
    struct inferred_column *amount;
    const struct inferred_column *sign_column; /* its values negate `amount`; may be null */
    bool has_opposite_rows; /* the balance changes by the negated formula in some rows */
    int orientation;        /* 1 if the balance rises by the stake, -1 if it falls */
};

struct infer_context {
    struct draft *draft;
    struct head_sample head;
    struct table_profile profile;
    struct inferred_column *columns;
    size_t width;
    bool has_dates;                    /* true if any column contains mostly dates */
    struct inferred_column *main_date; /* the required date column, or null */
    struct inferred_column *key;       /* the dedupe key, or null */

    struct balance_proof proof;

    const char *file_column; /* the name of an added column for _file, or null */

    cJSON *input;         /* the rules' "input" object */
    cJSON *trailing_keys; /* the rule keys that follow "columns" */
    cJSON *questions;
    LIST(struct draft_finding) row_findings;
    struct arena arena;
};

#define FOR_COLUMNS(inference, column)                             \
    for (struct inferred_column * (column) = (inference)->columns; \
         (column) < (inference)->columns + (inference)->width; (column)++)

static inline uint64_t inferred_column_get_count(const struct inferred_column *column,
                                                 enum cell_feature feature)
{
    return column->profile->features[feature].count;
}

static inline const char *inferred_column_get_example(const struct inferred_column *column,
                                                      enum cell_feature feature)
{
    return column->profile->features[feature].example;
}

static inline bool inferred_column_is_typed(const struct inferred_column *column)
{
    return type_is_number(column->type) || type_is_date(column->type);
}

/* Returns the effect of the value at `index` of `column->profile->text_values`. */
static inline enum chain_effect inferred_column_get_effect(const struct inferred_column *column,
                                                           size_t index)
{
    return column->chain_effects ? column->chain_effects[index] : CHAIN_UNTESTED;
}

/* Returns true if no text value of `column` has CHAIN_UNTESTED. */
static inline bool inferred_column_is_confirmed_by_balance(const struct inferred_column *column)
{
    for (size_t i = 0; i < column->profile->text_values.counts.count; i++)
        if (!inferred_column_get_effect(column, i))
            return false;
    return true;
}

/* Returns true if the values of `column` are likely to recur in later deliveries, unlike the values
 * of a description column. */
static inline bool infer_has_recurring_values(const struct infer_context *inference,
                                              const struct inferred_column *column)
{
    return column->roles & ROLE_KIND ||
           column->profile->text_values.counts.count * 2 <= inference->profile.row_count;
}

static inline bool inferred_column_has_sign_header(const struct inferred_column *column)
{
    return column->roles & ROLE_SIGN || (column->roles & ROLE_DEBIT && column->roles & ROLE_CREDIT);
}

/* Returns true if `column` is text or an id, and its rule has no other key. */
static inline bool inferred_column_is_plain_text(const struct inferred_column *column)
{
    return (column->type == TYPE_TEXT || column->type == TYPE_ID) &&
           cJSON_GetArraySize(column->rule) == (column->type == TYPE_ID ? 2 : 1);
}

/* Formats a string that is owned by the draft's arena. */
#define infer_format(inference, ...) arena_format_text(&(inference)->draft->arena, __VA_ARGS__)
/* Returns `count` followed by `noun`, such as "1 row" or "1,200 rows". */
const char *infer_format_plural(struct infer_context *inference, uint64_t count, const char *noun);
/* Returns `occurrence->example` and its location, such as: "31/01/2025" on line 7. */
const char *infer_format_example(struct infer_context *inference,
                                 const struct feature_count *occurrence);

/* Returns the sorted values of `frequencies`, which must not be empty, as a JSON array. Stores the
 * first value in `*first`. */
const char *infer_format_json_list(struct infer_context *inference,
                                   const struct frequency_table *frequencies, const char **first);

/* Returns `item` as JSON text, and frees `item`. */
const char *infer_format_json(struct infer_context *inference, cJSON *item);

/* These functions add a finding about the file, a column or the rows. Each returns the new finding
 * so that the caller can set `warning`. */
struct draft_finding *infer_add_file_finding(struct infer_context *inference, const char *subject,
                                             const char *description, const char *evidence);
struct draft_finding *infer_add_column_finding(struct inferred_column *column,
                                               const char *description, const char *evidence);
struct draft_finding *infer_add_row_finding(struct infer_context *inference, const char *subject,
                                            const char *description, const char *evidence);

/* Adds a question about `option` of `owner`, which is a column name, "input", or null for a
 * top-level key. Returns the question, for infer_add_question_answer. */
cJSON *infer_add_question(struct infer_context *inference, const char *owner, const char *option,
                          const char *text);
void infer_add_question_answer(cJSON *question, const char *value, const char *meaning);

/* Returns `name`, with a numeric suffix if a column of `inference` already has that name. */
const char *infer_make_unique_name(struct infer_context *inference, const char *name);
/* Sets `key` in `column->rule` to the string `text`. */
void inferred_column_set_key(struct inferred_column *column, const char *key, const char *text);
void inferred_column_set_type(struct inferred_column *column, enum value_type type);
/* Sets the type of `column`, and replaces its findings with one that has `evidence`. */
void inferred_column_replace_type(struct inferred_column *column, enum value_type type,
                                  const char *evidence);
/* Adds a row that maps `from` to `to` with `factor` to `column->table`. The strings are
 * borrowed. */
void inferred_column_add_mapping(struct inferred_column *column, const char *from, const char *to,
                                 const char *factor);

/* Counts the rows whose pattern satisfies `predicate`. A pattern has one cell class for each
 * column. */
uint64_t infer_count_rows(const struct infer_context *inference,
                          bool (*predicate)(const struct infer_context *inference,
                                            const char *row_pattern, const void *context),
                          const void *context);
/* Counts the rows in which `amount` is a nonzero number and `other` is empty. */
uint64_t infer_count_unpaired_amounts(const struct infer_context *inference,
                                      const struct inferred_column *amount,
                                      const struct inferred_column *other);

/* Returns true if `first` and `second` both have nonzero amounts, but never in the same dated
 * row. */
bool infer_are_mutually_exclusive(const struct infer_context *inference,
                                  const struct inferred_column *first,
                                  const struct inferred_column *second);

/* A parser for a column's numbers that is usable before the column's rule is complete. */
struct amount_reader {
    const char *symbols[2];
    struct value_spec spec;
    struct value_reader *reader; /* null if the spec is invalid */
};

/* Initializes `reader` for `column`. `reader` must not be moved before amount_reader_close. */
void amount_reader_open(struct amount_reader *reader, const struct inferred_column *column);
/* Parses `cell` into `*amount`. Returns false, and leaves `*amount` unchanged, if `cell` is not an
 * amount. */
bool amount_reader_read(struct amount_reader *reader, struct cell cell, struct decimal *amount);
void amount_reader_close(struct amount_reader *reader);

/* Calls `observe` with `context` for every row under the latest compiled rules, in input order. */
void infer_scan_rows(struct infer_context *inference,
                     void (*observe)(void *context, size_t worker, const struct row_schema *schema,
                                     const struct row *row),
                     void *context);
/* Rescans the inputs and counts the signs of `amount` and the rows in which `other` has a digit,
 * for each distinct text value of `column`. `amount` and `other` may be null. The result is
 * allocated in `inference->arena`. */
const struct value_signs *infer_count_value_signs(struct infer_context *inference,
                                                  const struct inferred_column *column,
                                                  const struct inferred_column *amount,
                                                  const struct inferred_column *other);

/* The inference steps, in the order in which they run. */
bool infer_prepare_inputs(struct draft *draft, const struct input_list *inputs,
                          struct error *error);
bool infer_table_format(struct infer_context *inference, struct error *error);
/* Adds the columns of the other inputs to those of the first. */
void infer_merge_headers(struct infer_context *inference);
void infer_types(struct infer_context *inference);
void infer_integer_columns(struct infer_context *inference);
void infer_dates(struct infer_context *inference);
void infer_balance_proof(struct infer_context *inference);
void infer_currencies(struct infer_context *inference);
void infer_numbers(struct infer_context *inference);
void infer_stake(struct infer_context *inference);
void infer_non_booking_rows(struct infer_context *inference);
void infer_auxiliary_columns(struct infer_context *inference);
void infer_row_structure(struct infer_context *inference);
void infer_text_columns(struct infer_context *inference);
void infer_contact_columns(struct infer_context *inference);
void infer_optional_columns(struct infer_context *inference);
/* Requires compiled rules. Returns true if it added a check to the rules of `inference`. */
bool infer_arithmetic_checks(struct infer_context *inference);
/* Adds the fee columns to the stake, or adds a question. Requires compiled rules. Returns true if
 * the rules of `inference` changed. */
bool infer_fees(struct infer_context *inference);
/* Sets "scale" on money columns whose unambiguous amounts exceed the currency's decimal count.
 * Requires a dry run. Returns true if the rules of `inference` changed. */
bool infer_widen_scales(struct infer_context *inference);
/* Adds a skip pattern for a final row whose amount equals the sum of the preceding rows. Requires a
 * dry run. Returns the final row, or null if there is none. */
const struct sparse_row *infer_skip_final_total(struct infer_context *inference);

/* Adds the "balance" rule if the balances are consistent with the amounts. On success the rules,
 * compiled for `path`, and the dry run are up to date. */
bool infer_balance_rule(struct infer_context *inference, const char *path, struct error *error);
/* Configures the dedupe rule to detect duplicates across files. Returns true if the rules of
 * `inference` changed. */
bool infer_cross_file_dedupe(struct infer_context *inference);
/* Sets the fixed rules for OFX, CAMT and MT940. Called instead of the steps that follow
 * infer_table_format. */
void infer_statement_rules(struct infer_context *inference);

/* Helpers that several steps share. */
/* Compiles the rules of `inference` for a rules file at `path`, and executes a dry run. */
bool infer_run_rules(struct infer_context *inference, const char *path, struct error *error);
/* Sets the stake to `name`, and updates the stake question and the stake finding with
 * `evidence`. */
void infer_set_stake(struct infer_context *inference, const char *name, const char *evidence);
/* Adds a derived column with `formula` and sets it as the stake. Returns the key path of the new
 * column, such as "derived.1". */
const char *infer_derive_stake(struct infer_context *inference, const char *formula,
                               const char *evidence);
/* Returns true if `a` ranks above `b` as the stake, based on their headers and cells. */
bool infer_is_better_stake(const struct infer_context *inference, const struct inferred_column *a,
                           const struct inferred_column *b);
/* Returns true if `codes`, the distinct sampled cells of `column`, may be direction codes such as 1
 * and 2, which must be profiled as text. */
bool infer_has_direction_codes(const struct inferred_column *column, const struct dict *codes);
/* Returns a column whose values are not in the vocabulary but may encode the direction of the
 * unsigned `amount`, or null. */
const struct inferred_column *
infer_find_unknown_direction_column(const struct infer_context *inference,
                                    const struct inferred_column *amount);
/* If `column` may be a status column with values that are not in the vocabulary, returns the index
 * of the value that probably means "booked". Otherwise returns NONE. */
size_t infer_find_unknown_booked_value(struct infer_context *inference,
                                       const struct inferred_column *column);
/* Changes `column` to a category of its observed values, so that a later delivery's new value is
 * quarantined. `evidence` is the reason for the finding. */
void infer_restrict_values(struct infer_context *inference, struct inferred_column *column,
                           const char *evidence);
void infer_set_fixed_currency(struct infer_context *inference, struct inferred_column *column,
                              const char *code, const char *evidence);
void infer_sign_column(struct infer_context *inference, struct inferred_column *amount);
/* Returns true if `a` and `b` can be terms of one formula. */
bool infer_can_combine_columns(const struct inferred_column *a, const struct inferred_column *b);
/* Copies the fixed currency of `from` to `to`, if `to` has no currency. */
void infer_copy_currency(struct infer_context *inference, const struct inferred_column *from,
                         struct inferred_column *to);
/* Adds input.skip patterns to `inference`. Returns the count of skipped rows whose only value is in
 * a text column. */
uint64_t infer_skip_patterns(struct infer_context *inference);

#endif
