/* index_aggregate.h - aggregates the reject log's value groups into patterns, problems, reasons
 * and columns, in the order in which the index stores them. */
#ifndef ROWCALL_STORE_INDEX_INDEX_AGGREGATE_H
#define ROWCALL_STORE_INDEX_INDEX_AGGREGATE_H

#include "engine/stats/reject_log.h"
#include "store/index/index.h"

/* A group above the value level. Its values have consecutive ranks, except in a column group. */
struct aggregate {
    uint32_t kind;
    struct str value;
    struct reject_group totals;
    uint32_t value_count;
    uint32_t first_rank;
    uint32_t first_member;
    uint32_t member_count;
};

struct aggregate_level {
    struct dict keys;
    LIST(struct aggregate) groups;
    uint32_t *order; /* indexes into `groups`, sorted by fate, then by stake */
};

struct aggregates {
    struct aggregate_level levels[LEVEL_COUNT]; /* LEVEL_VALUE is unused */
    /* value indexes by rank: sorted by fate, reason, column, pattern and stake */
    uint32_t *values;
    uint32_t *ranks; /* ranks by value index */
};

void aggregates_build(struct aggregates *aggregates, struct reject_log *reject_log);
/* Returns the global lines of the entries of `reject_log`, ordered by the rank of their value group
 * in `aggregates`. The caller frees the array. */
uint32_t *aggregates_list_members(const struct aggregates *aggregates,
                                  const struct reject_log *reject_log);
void aggregates_free(struct aggregates *aggregates);

#endif
