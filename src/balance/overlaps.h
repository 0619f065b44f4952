/* overlaps.h - selects the keeper of each booking, and rejects the other copies in the job. */
#ifndef ROWCALL_BALANCE_OVERLAPS_H
#define ROWCALL_BALANCE_OVERLAPS_H

#include "balance/timeline.h"
#include "dedupe/dedupe.h"

/* Zero-initialize before use; the caller frees `items`. */
typedef LIST(struct duplicate) overlap_list;

/* Appends a REASON_OVERLAP item to `overlaps` for each input row of `job` in the linked `segments`
 * whose keeper is in another segment. Sets `repeated_amount` in the job's segments, and allocates
 * descriptions in `arena`.
 *
 * `is_whole_chain` is true if every file of the chain has a balance. If, in addition, no link is
 * LINK_BROKEN, the balance check overrides DEDUPE_BETWEEN_FILES: a keeper that the dedupe rule
 * rejected gets a REASON_NONE item, which cancels the rejection. */
bool overlaps_find(const struct job *job, struct segment_span segments, size_t booking_count,
                   bool is_whole_chain, overlap_list *overlaps, struct arena *arena,
                   struct error *error);

/* Moves the items of `overlaps` into `duplicates`. Each item replaces any duplicate at the same
 * location; a REASON_NONE item only removes that duplicate. */
void overlaps_merge_into_duplicates(overlap_list *overlaps, struct duplicates *duplicates);

#endif
