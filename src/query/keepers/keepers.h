/* keepers.h - compares the effect of every keeper rule, and lists the rows of each duplicate
 * key. */
#ifndef ROWCALL_QUERY_KEEPERS_KEEPERS_H
#define ROWCALL_QUERY_KEEPERS_KEEPERS_H

#include "base/currency_sums.h"
#include "decide/decide.h"

/* A text column with few values, such as the system that a row came from. */
struct source_column {
    size_t output; /* index in the rules' outputs */
    const char *name;
    struct text_list values; /* in order of first occurrence */
};

/* A keeper rule, and how it would change clean.csv relative to the run. */
struct keeper_rule {
    struct dedupe_rule dedupe; /* its pointers are valid only while the run is open */
    const char *by;            /* name of the output to sort by, or null */
    bool by_date;
    /* If not null, `dedupe.priorities` is preceded by a priority for one value of a source. */
    const struct source_column *source;
    size_t source_value;     /* index in `source->values` */
    const char *priority;    /* the complete dedupe.priority as JSON, or null */
    const char *description; /* such as "latest signup_date" */
    bool is_current;
    uint64_t changed_row_count; /* keys whose clean row would have different cells */
    struct currency_sums gross; /* sum of the absolute stake changes of the changed keys */
    struct currency_sums net;
    int64_t filled_cell_change;       /* net change in the number of non-empty cells */
    const struct decision *decisions; /* the decisions that select this rule */
    size_t decision_count;
};

typedef LIST(struct keeper_rule) keeper_rule_list;

/* Appends to `list` every value of dedupe.keep that is applicable to `rules`, with zero totals. The
 * current rule is first. */
void keepers_list_rules(const struct rules *rules, struct arena *arena, keeper_rule_list *list);
/* Appends to `list` a rule that ranks each value of `source` first. */
void keepers_list_source_rules(const struct rules *rules, const struct source_column *source,
                               struct arena *arena, keeper_rule_list *list);
/* Appends to `list` the current rule with dedupe.merge toggled and, if `rules` has priorities, the
 * current rule without dedupe.priority. */
void keepers_list_variant_rules(const struct rules *rules, struct arena *arena,
                                keeper_rule_list *list);

/* Returns the decision that ranks the `values` of `source` before the priorities of `rules`. */
struct decision keepers_make_ranking_decision(const struct rules *rules,
                                              const struct source_column *source,
                                              struct text_list values, struct arena *arena);

/* Returns the value of dedupe.keep for `keep`, or null for KEEP_UNSTATED. */
const char *keepers_get_setting_value(enum keep_rule keep);

/* The rows that share one dedupe key and have no other problem. */
struct duplicate_group {
    struct str key;                  /* the key cells, joined by ", " */
    const struct delivery_row *rows; /* in input order */
    size_t count;
    size_t kept_index; /* index in `rows` of the clean row; NONE if no row is clean */
    bool identical;
};

/* The result of keepers_compare_rules. A zeroed struct is empty. */
struct keeper_comparison {
    const char *key;    /* the key column names, joined by ", " */
    uint64_t row_count; /* sum of the row counts of `groups` */
    uint64_t identical_keys;
    uint64_t differing_keys;
    keeper_rule_list rules;                   /* the current rule first */
    ARENA_LIST(struct source_column) sources; /* columns that differ within a key */
    /* Differing groups precede identical groups; both are in input order. */
    LIST(struct duplicate_group) groups;
    struct arena arena;
};

/* Fills `keepers` for `run`. Fails with STATUS_USAGE if the rules have no dedupe key. The caller
 * frees `keepers`, also after a failure. */
bool keepers_compare_rules(struct run *run, const struct progress *progress,
                           struct keeper_comparison *keepers, struct error *error);
void keepers_free(struct keeper_comparison *keepers);

/* The cleaned cells of several rows, for side-by-side display. A zeroed struct is empty. */
struct duplicate_comparison {
    size_t row_count;
    size_t column_count;
    const char **columns;    /* the column names of clean.csv */
    const bool *differs;     /* by column index: true if the rows' cells are not all equal */
    const struct str *cells; /* in row-major order */
    struct arena arena;
};

/* Replaces the contents of `comparison` with the `count` `rows`, in the columns of `run`. */
bool duplicate_comparison_read(struct run *run, const struct delivery_row *rows, size_t count,
                               struct duplicate_comparison *comparison, struct error *error);
void duplicate_comparison_free(struct duplicate_comparison *comparison);

#endif
