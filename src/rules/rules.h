/* rules.h - compiled rules with loaded tables. A struct rules is immutable and thread-safe. */
#ifndef ROWCALL_RULES_RULES_H
#define ROWCALL_RULES_RULES_H

#include "expr/expr.h"
#include "input/csv/record_framer.h"
#include "rules/bundle.h"
#include "rules/lookup.h"
#include "rules/similar_rule.h"
#include "value/reason.h"
#include "value/spec.h"

/* An absent index of a column, output or table row. */
constexpr size_t NONE = SIZE_MAX;

enum extra_columns {
    EXTRA_KEEP,
    EXTRA_OMIT,
    EXTRA_REFUSE,
};

enum hidden_rows {
    HIDDEN_ROWS_QUARANTINE,
    HIDDEN_ROWS_READ,
    HIDDEN_ROWS_DROP,
};

struct input_rules {
    const char *encoding;
    struct text_list sheets;
    struct text_list ignored_sheets;
    enum hidden_rows hidden_rows;
    bool format_text;
    char delimiter; /* 0 to detect the delimiter */
    struct quoting quoting;
    bool header;
    size_t header_rows;
    bool check_preamble;
    struct text_list skipped_tables;
    bool check_footer;
    bool pad_short_rows;
    bool join_long_rows;
    enum extra_columns extra_columns;
    size_t continuation; /* column index, or NONE */
    struct pattern **skip;
    size_t skip_count;
};

enum column_origin {
    ORIGIN_HEADER, /* the file's column with this name */
    ORIGIN_COLUMN, /* the file's column `source` */
    ORIGIN_FILE,
    ORIGIN_LINE,
};

struct column_rule {
    const char *name;
    struct text_list aliases;
    enum column_origin origin;
    const char *source;
    bool optional;
    struct value_spec spec;
    enum fate on_error; /* quarantined, dropped or blanked */
    bool mixed;
    const char *map_name;   /* the value of the "map" key, or null */
    size_t currency_column; /* column index, or NONE */
    size_t sign_column;     /* column index, or NONE */
    size_t output;          /* index in `outputs` of the value, or of the first name */
};

enum output_kind {
    OUTPUT_VALUE,  /* a column's value.text */
    OUTPUT_SECOND, /* a column's value.second: the last name, or currency_as */
    OUTPUT_RAW,    /* a column's raw_as */
    OUTPUT_LOOKUP, /* one of a lookup's `add` */
    OUTPUT_DERIVED,
};

/* A column of clean.csv. Column order: declared columns, undeclared columns (inserted by the pass),
 * lookup columns, derived columns. */
struct output_column {
    const char *name;
    enum output_kind kind;
    enum value_type type; /* TYPE_TEXT for OUTPUT_SECOND and OUTPUT_RAW */
    size_t owner;         /* index in `columns`, `lookups` or `derived`, according to `kind` */
};

/* A computed output. The columns of an expression are indexes of earlier outputs. */
struct derived_column {
    size_t output;
    const struct expr *formula;
    const char *currency; /* of the result; null for that of the formula's amounts */
    bool formulas;
};

struct check_rule {
    const char *name;
    const struct expr *rule;
    const struct expr *when; /* null if the check applies to every row */
    enum fate on_error;      /* quarantined, dropped or warned */
};

enum dedupe_scope {
    DEDUPE_ALL_ROWS,
    DEDUPE_BETWEEN_FILES, /* the nth row of a key in a file matches the nth in another */
};

enum priority_kind {
    PRIORITY_HIGHEST,
    PRIORITY_LOWEST,
    PRIORITY_FILLED,
    PRIORITY_VALUES,
};

/* An entry of dedupe.priority. */
struct priority_rule {
    size_t output;
    enum priority_kind kind;
    struct text_list values; /* for PRIORITY_VALUES: best first */
};

struct dedupe_rule {
    const size_t *key; /* output indexes */
    size_t key_count;  /* 0 if duplicates are kept */
    enum keep_rule keep;
    size_t by;        /* output index that KEEP_HIGHEST and KEEP_LOWEST compare, or NONE */
    enum fate losers; /* dropped or quarantined */
    size_t across;
    enum dedupe_scope scope;
    const struct priority_rule *priorities; /* compared in order, before `keep` */
    size_t priority_count;
    bool merge;
};

/* Whether a balance row contains the opening or the closing balance of a statement. */
enum balance_side {
    BALANCE_UNLABELLED,
    BALANCE_OPENING,
    BALANCE_CLOSING,
};

struct balance_rule {
    bool is_enabled;
    /* Output indexes. `column` and `date` may be NONE. */
    size_t column, amount, date;
    const size_t *account;
    size_t account_count;
    size_t amount_column; /* the column of `amount`, or of its first term */
    bool is_liability;
    bool keeps_rows;                   /* an unlabelled balance row is not dropped */
    struct text_list opening, closing; /* labels */
    size_t across;
};

static inline bool balance_rule_has_labels(const struct balance_rule *rule)
{
    return rule->opening.count || rule->closing.count;
}

struct limit_rule {
    enum reason reason; /* REASON_NONE counts quarantined rows */
    /* The canonical column or check name to match; null matches any name. */
    const char *column;
    bool is_ratio;
    struct decimal max_share;
    uint64_t max_rows;
};

/* A rule key that inference left unresolved. Setting `key` removes the question. */
struct rules_question {
    const char *key;
    const char *text;
    struct text_list answers;  /* suggested values for `key`; may be empty */
    struct text_list meanings; /* a description of each answer */
};

/* Maps a name to an index. Names are matched like headers. */
struct name_index {
    struct dict keys;
    LIST(size_t) numbers; /* indexed like `keys` */
};

struct rules {
    struct input_rules input;
    LIST(struct column_rule) columns;
    LIST(struct output_column) outputs;
    LIST(struct lookup_rule) lookups;
    LIST(struct derived_column) derived;
    LIST(struct check_rule) checks;
    LIST(struct limit_rule) limits;
    LIST(struct rules_question) questions;
    const char *examples_name; /* the value of the "examples" key, or null */
    bool has_limits;           /* "limits" is present, even if it is empty */
    struct dedupe_rule dedupe;
    ARENA_LIST(struct similar_rule) similar;
    struct balance_rule balance;
    /* Index in `outputs` of the "stake" column, else of the first money column, else NONE. */
    size_t stake;
    struct name_index column_names; /* includes aliases */
    struct name_index output_names;
    /* Resources that the members above point into. */
    LIST(struct pattern *) patterns;
    LIST(struct mapping *) mappings;
    LIST(struct expr *) expressions;
    struct arena arena;
};

/* Returns the number of earlier deliveries that `rules` compare with a run: the maximum of
 * `balance.across` and `dedupe.across`. */
static inline size_t rules_get_lookback_count(const struct rules *rules)
{
    return rules->balance.across > rules->dedupe.across ? rules->balance.across
                                                        : rules->dedupe.across;
}

/* Compiles `bundle`. Invalid rules return null with STATUS_USAGE. The result does not point into
 * `bundle`. */
struct rules *rules_compile(const struct bundle *bundle, struct error *error);
/* Frees `rules`, which may be null. */
void rules_free(struct rules *rules);

/* Returns the index in `rules->columns` of the column whose header or output name matches `name`,
 * or NONE. Names are matched like headers. */
size_t rules_find_column(const struct rules *rules, const char *name);
/* Returns the index in `rules->outputs` of the output `name`, else of the output of the column
 * `name`, else NONE. */
size_t rules_find_output(const struct rules *rules, const char *name);

/* Returns the declared column that the output `output` is read from or, if it is derived, that its
 * first operand of the same kind (money, or any number) is read from. Returns NONE if there is
 * none. */
size_t rules_find_amount_column(const struct rules *rules, size_t output, bool is_money);

#endif
