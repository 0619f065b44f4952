/* impact_cache.h - the recent impacts of rule changes, because several groups often get the same
 * suggestion. */
#ifndef ROWCALL_DECIDE_IMPACT_CACHE_H
#define ROWCALL_DECIDE_IMPACT_CACHE_H

#include "decide/impact.h"
#include "decide/line_set.h"

enum {
    IMPACT_CACHE_SIZE = 8
};

/* The effect of some decisions, independently of a group. */
struct impact_result {
    struct impact impact;  /* without the `still_held` members */
    struct line_set lines; /* the lines that were compared */
    /* Indexed by line: the first enum reason that rejects a quarantined row of `lines`, or 0. */
    uint8_t *held_reasons;
    uint64_t rules_hash; /* of the rules after the decisions */
};

/* Zero-initialize before use. */
struct impact_cache {
    struct impact_result results[IMPACT_CACHE_SIZE];
    size_t added_count;
};

/* Adds the row counts and amounts of the four parts of `part` to `total`. */
void impact_add_parts(struct impact *total, const struct impact *part);

/* Fills the zeroed `impact` from `result`, for the group at `group_lines`, which are in
 * `result->lines`. */
void impact_result_get_impact(const struct impact_result *result,
                              const struct line_set *group_lines, struct impact *impact);
void impact_result_free(struct impact_result *result);

/* Returns a result in `cache` that has `rules_hash` and all `group_lines`, or null. */
const struct impact_result *impact_cache_find_result(const struct impact_cache *cache,
                                                     uint64_t rules_hash,
                                                     const struct line_set *group_lines);
/* Moves `result` to `cache`, in place of the oldest result if `cache` is full. */
void impact_cache_add_result(struct impact_cache *cache, struct impact_result *result);
/* Frees the results in `cache`. */
void impact_cache_free(struct impact_cache *cache);

#endif
