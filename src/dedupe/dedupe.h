/* dedupe.h - finds a job's duplicates before any row is written.
 *
 * The first scan hashes every key. The second scan cleans the rows with repeated hashes and
 * compares the full keys. The main scan can therefore write each row directly to its final output
 * file. */
#ifndef ROWCALL_DEDUPE_DEDUPE_H
#define ROWCALL_DEDUPE_DEDUPE_H

#include "dedupe/duplicate_list.h"

/* Fills `duplicates` for `plan`. `cleaners` has one cleaner per thread of `scan`. May add a hold to
 * `stats`. Sets `stats->fills`, and the `fills` of each of `cleaners`. */
bool dedupe_find_duplicates(const struct plan *plan, struct block_scan *scan,
                            struct cleaner **cleaners, struct pass_stats *stats,
                            struct duplicates *duplicates, struct error *error);

/* Adds `duplicate->reason` to `cleaner->row`. */
void dedupe_reject_row(struct cleaner *cleaner, const struct duplicate *duplicate);

#endif
