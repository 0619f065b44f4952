/* impact.h - computes the exact effect of decisions, by running passes that write no files.
 *
 * impact_compute only reads the workspace, so it may run on any thread that has its own `run`. */
#ifndef ROWCALL_DECIDE_IMPACT_H
#define ROWCALL_DECIDE_IMPACT_H

#include "base/currency_sums.h"
#include "decide/decide.h"

/* A number of rows, and the sum of the stake column per currency. */
struct impact_part {
    uint64_t row_count;
    struct currency_sums amounts;
};

/* The effect of the decisions passed to impact_compute, relative to the pending decisions. */
struct impact {
    struct impact_part released;  /* rows that become clean */
    struct impact_part withdrawn; /* clean rows that are no longer clean */
    struct impact_part dropped;   /* quarantined rows that are dropped */
    /* clean rows whose cells change; `amounts` is the net change */
    struct impact_part changed;
    uint64_t still_held_count;     /* number of the group's rows that remain quarantined */
    enum reason still_held_reason; /* the most frequent first reason of those rows */
    bool held_before;              /* the run is held without the decisions */
    bool held_after;
};

/* Fills `impact` with the effect of `decisions` on `run`. `group` may be null. The caller frees
 * `impact` after success and after failure. */
bool impact_compute(struct run *run, const struct decision *decisions, size_t count,
                    const struct group *group, const struct progress *progress,
                    struct impact *impact, struct error *error);
void impact_free(struct impact *impact);

/* The cached result of the pass without the proposed decisions. It belongs to one `run`, and is
 * computed again if the workspace's rules, decisions or runs have changed. */
struct impact_baseline;

/* Like impact_compute, but reuses the baseline in `*cached`. `*cached` is initially null; the
 * caller frees it with impact_baseline_free after the last call. */
bool impact_compute_cached(struct run *run, struct impact_baseline **cached,
                           const struct decision *decisions, size_t count,
                           const struct group *group, const struct progress *progress,
                           struct impact *impact, struct error *error);
/* Frees `baseline`, which may be null. */
void impact_baseline_free(struct impact_baseline *baseline);

/* Appends `impact` to `out` as one line, such as: releases 3,000 rows, USD 222,300.00; 12 stay
 * held (not a date) */
void impact_describe(struct buf *out, const struct impact *impact);

#endif
