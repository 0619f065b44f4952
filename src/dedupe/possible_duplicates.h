/* possible_duplicates.h - applies the "similar" rules, in a scan before any row is written. */
#ifndef ROWCALL_DEDUPE_POSSIBLE_DUPLICATES_H
#define ROWCALL_DEDUPE_POSSIBLE_DUPLICATES_H

#include "dedupe/dedupe.h"

struct linkage_cache;

/* Searches the clean rows that are absent from `duplicates`, and adds a REASON_POSSIBLE_DUPLICATE
 * entry to `duplicates` for each row of a group except the first. If several rules match a row, the
 * first quarantining rule has precedence, and then the first rule. `cache` may be null. */
bool possible_duplicates_find(struct block_scan *scan, struct cleaner *cleaner,
                              struct linkage_cache *cache, struct duplicates *duplicates,
                              struct error *error);

#endif
