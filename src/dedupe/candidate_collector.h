/* candidate_collector.h - collects the rows of a job and of other deliveries that may share a key.
 */
#ifndef ROWCALL_DEDUPE_CANDIDATE_COLLECTOR_H
#define ROWCALL_DEDUPE_CANDIDATE_COLLECTOR_H

#include "dedupe/answers.h"
#include "dedupe/hash_partitions.h"
#include "dedupe/published_rows.h"

/* Writes a serialized duplicate_candidate to `partitions` for each such row. `cleaners` has one
 * cleaner per thread of `scan`. May add a hold to `stats`. */
bool candidate_collector_run(const struct published_rows *published,
                             const struct applied_answers *answers, struct block_scan *scan,
                             struct cleaner **cleaners, struct pass_stats *stats,
                             struct hash_partitions *partitions, struct error *error);

#endif
