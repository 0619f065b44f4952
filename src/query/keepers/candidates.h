/* candidates.h - the rows that could be the keeper of a duplicate key. Private to
 * src/query/keepers. */
#ifndef ROWCALL_QUERY_KEEPERS_CANDIDATES_H
#define ROWCALL_QUERY_KEEPERS_CANDIDATES_H

#include "dedupe/keeper_rule.h"
#include "engine/row/merge.h"
#include "query/keepers/keepers.h"

enum {
    SOURCE_VALUES_MAX = 6 /* maximum number of distinct values of a source column */
};

/* One input field of a candidate. */
struct field_summary {
    uint32_t hash; /* of the field's outputs */
    enum merge_role role : 8;
    uint8_t filled_count; /* of the field's outputs */
    uint8_t value_index;  /* index in the field's `source_values`; UINT8_MAX if absent */
};

/* A row that could be the keeper of its key. */
struct keeper_candidate {
    struct decimal stake; /* 0 if the row has no stake */
    uint64_t identity;
    int64_t preferred;
    struct row_location location;
    uint32_t filled_count;
    uint32_t currency;
    size_t next; /* index of the next candidate with the same key, or NONE */
    bool clean;
    /* Index 0 is the rank under the evaluated source; the ranks under dedupe.priority follow. */
    struct priority_rank *ranks;
    struct field_summary *fields;
};

/* A linked list of the candidates of one key, in input order. */
struct candidate_chain {
    size_t first;
    size_t last;
    size_t count;
    size_t clean_count;
    bool identical;
};

/* The value of one output for each candidate. Populated only if a rule sorts by the output. */
struct sort_column {
    bool used;
    LIST(struct decimal) numbers;
    LIST(bool) present;
    LIST(uint32_t) currencies;
};

/* The distinct values of a field. `is_possible` becomes false above SOURCE_VALUES_MAX values. */
struct source_values {
    bool is_possible;
    struct dict values;
};

struct candidate_collector {
    const struct rules *rules;
    const struct row_schema *schema;
    int64_t delivery;
    struct source_values *source_values; /* by field */
    uint64_t eligible_count;
    struct arena arena;
    struct dict keys;
    struct candidate_chain *chains; /* by key index */
    LIST(size_t) key_order;         /* key indexes in order of first occurrence */
    LIST(struct keeper_candidate) candidates;
    struct sort_column *sort_columns; /* by output index */
    size_t output_count;
    struct dict currencies;
};

static inline size_t find_sort_output(const struct row_schema *schema,
                                      const struct keeper_rule *rule)
{
    return rule->by ? row_schema_find_output(schema, rule->by) : NONE;
}

/* Collects the rows of `run` whose keys are duplicates in its index, in one pass. */
bool candidates_collect_rows(struct candidate_collector *collector, struct run *run,
                             const struct progress *progress, struct error *error);
void candidates_free_collector(struct candidate_collector *collector);
/* Fills the totals of `rules`, whose first item is the current rule. */
void candidates_evaluate_rules(struct candidate_collector *collector, keeper_rule_list *rules);

#endif
