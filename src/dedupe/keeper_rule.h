/* keeper_rule.h - chooses the keeper among rows with the same key. */
#ifndef ROWCALL_DEDUPE_KEEPER_RULE_H
#define ROWCALL_DEDUPE_KEEPER_RULE_H

#include "engine/row/row.h"

/* A row's value for one entry of dedupe.priority. The greater `number` ranks higher. */
struct priority_rank {
    bool is_present;
    uint32_t currency; /* hash of the currency of `number` */
    struct decimal number;
};

/* The properties of a row that a keeper rule compares. */
struct keeper_sort_key {
    struct row_location location;
    int64_t preferred;
    uint32_t nonempty_count; /* number of non-empty cells */
    bool has_by;
    uint32_t by_currency; /* hash of the currency of `by_number` */
    struct decimal by_number;
    const void *ranks; /* an unaligned struct priority_rank for each entry of dedupe.priority */
};

/* Returns whether `row` has a key and is rejected for no reason other than being a duplicate. */
bool keeper_is_eligible(const struct row *row);

/* Returns the sort key of `row`. `by_output` is the index of a number or date output of
 * `schema`, or NONE. */
struct keeper_sort_key keeper_make_sort_key(const struct row_schema *schema, const struct row *row,
                                            size_t by_output);

/* Returns the rank of `row` under `priority`, which is an entry of `rules->dedupe.priorities`. */
struct priority_rank keeper_make_priority_rank(const struct rules *rules,
                                               const struct priority_rule *priority,
                                               const struct row_schema *schema,
                                               const struct row *row);

/* Returns whether `a` ranks above `b` under `rule`. A reviewer's preference overrides any rule;
 * without a rule, the earlier row ranks higher. */
bool keeper_has_higher_rank(const struct dedupe_rule *rule, const struct keeper_sort_key *a,
                            const struct keeper_sort_key *b);

/* Returns true if `a` and `b` conflict under `rule`: either the compared amounts have different
 * currencies, or the priorities tie, `rule->keep` is KEEP_UNSTATED and `are_identical` is false. */
bool keeper_has_conflict(const struct dedupe_rule *rule, const struct keeper_sort_key *a,
                         const struct keeper_sort_key *b, bool are_identical);

/* Returns a combined hash of the `count` strings in `cells`. */
uint64_t keeper_hash_cells(const struct str *cells, size_t count);
/* Returns true if `output` of `schema` reads _file or _line, and so differs between copies of a
 * row. */
bool keeper_is_location_output(const struct row_schema *schema, size_t output);
/* Returns a hash of the outputs of `row`, excluding the outputs that read _file or _line. */
uint64_t keeper_hash_identity(const struct row_schema *schema, const struct row *row);

#endif
