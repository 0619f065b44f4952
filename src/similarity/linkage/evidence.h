/* evidence.h - formats a description of the field agreement within a group of records. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_EVIDENCE_H
#define ROWCALL_SIMILARITY_LINKAGE_EVIDENCE_H

#include "similarity/linkage/record_set.h"

/* Appends the weakest agreement of each field between the first record of `group` and the others,
 * as in "same amount and supplier; a typo in invoice; date 4 days apart". */
void evidence_describe_group(struct buf *out, const struct record_set *set,
                             const struct linkage_group *group);

#endif
