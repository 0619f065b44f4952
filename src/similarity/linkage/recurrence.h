/* recurrence.h - recognizes two instalments of a recurring transaction, such as a monthly rent. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_RECURRENCE_H
#define ROWCALL_SIMILARITY_LINKAGE_RECURRENCE_H

#include "similarity/linkage/comparison.h"

/* Returns true if the records of `pair`, which are in one partition, are transactions of a regular
 * series: other records occur at the same interval, or the two dates are an integer number of
 * months apart and the records share no reference. */
bool recurrence_is_series(const struct record_set *set, const struct record_pair *pair);

#endif
