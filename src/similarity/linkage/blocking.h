/* blocking.h - selects the pairs to compare, in time linear in the record count. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_BLOCKING_H
#define ROWCALL_SIMILARITY_LINKAGE_BLOCKING_H

#include "similarity/linkage/candidates.h"

/* Adds the pairs of records that may match to `candidates`. Fails only if `progress` cancels. */
bool blocking_find_candidates(struct candidate_table *candidates, const struct progress *progress,
                              struct error *error);

#endif
