/* rule_counters.h - counts the rows that each replacement, default, table and formula affected. */
#ifndef ROWCALL_ENGINE_STATS_RULE_COUNTERS_H
#define ROWCALL_ENGINE_STATS_RULE_COUNTERS_H

#include "engine/row/fast_path.h"
#include "engine/stats/pass_stats.h"

/* The counts of one thread. */
struct rule_counters {
    LIST(struct counted_rule) rules;
    uint64_t *row_counts; /* indexed like `rules` */
};

void rule_counters_init(struct rule_counters *counters, const struct rules *rules);
void rule_counters_free(struct rule_counters *counters);

/* Counts `cleaner->row`, which must have values. */
void rule_counters_add_row(struct rule_counters *counters, const struct cleaner *cleaner);
void rule_counters_add_batch(struct rule_counters *counters, const struct fast_path *fast_path);
void rule_counters_merge(struct rule_counters *into, const struct rule_counters *from);
/* Fills `stats->rule_counts`. `stats->reasons` must be set. */
void rule_counters_finalize(const struct rule_counters *counters, const struct rules *rules,
                            struct pass_stats *stats);

#endif
