/* finalize_stats.h - converts the merged thread counters of a pass to its statistics. */
#ifndef ROWCALL_ENGINE_STATS_FINALIZE_STATS_H
#define ROWCALL_ENGINE_STATS_FINALIZE_STATS_H

#include "engine/stats/thread_counters.h"

/* Fills in all of `stats` except the footers, holds and checksum, from the merged `counters` and
 * the line counts of `scan`. */
void pass_stats_finalize(const struct thread_counters *counters, const struct block_scan *scan,
                         struct pass_stats *stats);

#endif
