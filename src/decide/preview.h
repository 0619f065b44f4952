/* preview.h - the rules and job of a simulated replay, for evaluating unsaved decisions. */
#ifndef ROWCALL_DECIDE_PREVIEW_H
#define ROWCALL_DECIDE_PREVIEW_H

#include "decide/decide.h"

/* A run's delivery with the rules and decisions that the next replay would use. */
struct preview {
    struct bundle bundle;
    struct rules *rules;
    struct job job; /* for pass_run or run_rows_open; a copy may use other rules */
    struct text_list accepted_holds;
    /* The key of the HOLD_ALTERED that a replay would add, or null. */
    const char *altered_hold_key;
    /* A hash of the workspace's rules, decisions and runs, without the extra decisions. */
    uint64_t workspace_hash;
    uint64_t rules_hash; /* of `bundle`, with the extra decisions */
    struct comparison_run_list comparison_runs;
    row_decision_list row_decisions;
    /* The published rows of other deliveries that the extra decisions withdraw, and their stake. */
    uint64_t other_withdrawn_count;
    ARENA_LIST(struct currency_amount) other_withdrawn_stakes;
    struct arena arena;
};

/* Applies the current account's pending decisions, then the `extra_count` decisions in `extra`, to
 * the current rules. `extra` requires no notes. Must be called on the thread that uses `run`. The
 * result has no pointers into `run` or the workspace, and may be moved to another thread. */
struct preview *preview_open(struct run *run, const struct decision *extra, size_t extra_count,
                             struct error *error);
/* Returns whether `preview->accepted_holds` contains the key of `hold`. */
bool preview_releases_hold(const struct preview *preview, const struct hold *hold);
/* Closes and frees `preview`, which may be null. */
void preview_close(struct preview *preview);

#endif
