/* typo_evidence.h - validates suspected typos by comparing the other columns of the rows. */
#ifndef ROWCALL_QUERY_VALUES_TYPO_EVIDENCE_H
#define ROWCALL_QUERY_VALUES_TYPO_EVIDENCE_H

#include "query/values/values.h"

/* Sets `is_ambiguous` on each `is_typo` member of `values->clusters` that cannot be confirmed as a
 * typo of the cluster's target. Preserves the member order. Runs one pass over `run` if there is
 * any typo. */
bool typo_evidence_check_clusters(struct run *run, const struct progress *progress,
                                  struct column_values *values, struct error *error);

#endif
