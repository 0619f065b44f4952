/* impact_observers.h - the row observers of the three passes of impact.c, and their state. */
#ifndef ROWCALL_DECIDE_IMPACT_OBSERVERS_H
#define ROWCALL_DECIDE_IMPACT_OBSERVERS_H

#include "decide/affected_rows.h"
#include "decide/hold_forecast.h"
#include "decide/impact_cache.h"
#include "similarity/linkage/linkage.h"

/* Flags in the low bits of a line state. The remaining bits are a hash of a clean row's cells. */
enum {
    WAS_CLEAN = 1 << 0,
    WAS_QUARANTINED = 1 << 1,
    STAYS_CLEAN = 1 << 2,
    IS_CHANGED = 1 << 3,
    RELEASED = 1 << 4,
    REPLACED = 1 << 5, /* withdrawn, but a row with the same cells is released */
    FLAG_BITS = 6,
};

/* The result of pass 1. */
struct impact_baseline {
    struct preview *preview;
    uint64_t *line_states;
    size_t line_count;
    size_t *line_offsets; /* each file's first index in `line_states`, then `line_count` */
    struct hold_forecast *forecast;
    bool omits_pruned_run; /* the value for which `forecast` was opened */
    struct row_index *row_index;
    struct pass_stats *stats;
    struct dict field_names;                   /* of the columns that the pass read */
    struct published_blocks *published_blocks; /* filled by the first pass over a subset */
    struct linkage_cache linkage_cache;        /* filled by pass 1 */
    bool is_held;
    struct impact_cache cache;
};

struct impact_context {
    struct impact_baseline *baseline;
    const struct report *report; /* of the run */
    struct preview *after;       /* with the decisions */
    struct rule_changes changes; /* from the rules of `baseline` to those of `after` */
    /* Passes 2 and 3 read `result.lines`, and change only their `baseline->line_states`. */
    struct impact_result result;
    struct {
        alignas(128) struct impact totals; /* aligned to avoid false sharing */
    } workers[PIPELINE_THREADS_MAX];
    const struct progress *progress;
    struct pass_subset *subset; /* the rows that the passes read; null for all rows */
};

/* The observers of passes 1, 2 and 3. Their `context` must be set to an impact_context. */
extern const struct pass_sink impact_baseline_sink;
extern const struct pass_sink impact_compare_sink;
extern const struct pass_sink impact_subtract_sink;

/* Completes the totals of `analysis->result` after its last pass. `before` and `after` are the
 * statistics of `analysis->result.lines` without and with the decisions. */
void impact_finish_totals(struct impact_context *analysis, const struct pass_stats *before,
                          const struct pass_stats *after);
/* Adjusts the withdrawn and released row counts of `analysis->result` from the line states after
 * pass 2. Returns whether a clean row of the baseline is withdrawn. */
bool impact_count_withdrawn_rows(struct impact_context *analysis);
/* Restores the states of `analysis->result.lines` to those after pass 1. */
void impact_restore_line_states(const struct impact_context *analysis);

#endif
