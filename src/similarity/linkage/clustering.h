/* clustering.h - merges matching pairs into groups, the most probable pair first. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_CLUSTERING_H
#define ROWCALL_SIMILARITY_LINKAGE_CLUSTERING_H

#include "similarity/linkage/model.h"

struct linkage_edge {
    uint32_t first, second;
    float weight; /* the base-2 logarithm of the odds of a match */
};

/* Appends to `result` the groups that the `count` `edges` form under the constraints of `table`,
 * without evidence. Sorts `edges`. Fails only if `progress` cancels. */
bool clustering_add_groups(const struct linkage_model *model, const struct linkage_table *table,
                           struct linkage_edge *edges, size_t count,
                           const struct progress *progress, struct linkage_result *result,
                           struct error *error);

#endif
