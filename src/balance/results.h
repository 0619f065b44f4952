/* results.h - converts checked segments to the holds and balance statistics of a pass. */
#ifndef ROWCALL_BALANCE_RESULTS_H
#define ROWCALL_BALANCE_RESULTS_H

#include "balance/timeline.h"
#include "engine/stats/pass_stats.h"

/* Adds to `stats` the balance of the chain `chain_key`, and a hold for each break and gap that
 * involves `job`. `segments` contains every segment of the chain, with the linked segments first,
 * in timeline order. A hold's `column` is set only if removing the amount at the hold's `location`
 * would resolve the break. */
void balance_results_add_chain(struct pass_stats *stats, const struct job *job,
                               struct str chain_key, struct segment_span segments);
/* Adds a hold with the total break count to `stats` if the count exceeds BALANCE_BREAKS_LISTED.
 * Must be called after the last balance_results_add_chain call. */
void balance_results_finish(struct pass_stats *stats);
/* Adds a hold to `stats` for `delivery`, whose inputs cannot be opened under the job's rules. */
void balance_results_add_unreadable_delivery(struct pass_stats *stats, int64_t delivery);

#endif
