/* thread_counters.h - the per-thread statistics, whose totals do not depend on row order. */
#ifndef ROWCALL_ENGINE_STATS_THREAD_COUNTERS_H
#define ROWCALL_ENGINE_STATS_THREAD_COUNTERS_H

#include "engine/row/fast_path.h"
#include "engine/stats/currency_totals.h"
#include "engine/stats/rule_counters.h"

enum {
    /* Number of combinations of the value flags by which cells are counted. */
    CELL_FLAG_COMBINATIONS = (VALUE_CHANGES | VALUE_EMPTY) + 1,
};

struct extreme_value {
    size_t width; /* in characters; 0 until a value is seen */
    struct row_location location;
    struct buf text;
};

struct field_counters {
    uint64_t by_flags[CELL_FLAG_COMBINATIONS];
    uint64_t fixed;
    uint64_t blanked;
    uint64_t only_fixed_or_blanked; /* fixed or blanked cells with no other change */
    struct dict tokens;
    LIST(uint64_t) token_counts;
    struct extreme_value shortest;
    struct extreme_value longest;
};

struct thread_counters {
    const struct plan *plan;
    uint64_t rows[ROW_FATE_COUNT];
    uint64_t data_rows[ROW_FATE_COUNT];
    uint64_t rows_by_reason[REASON_COUNT];
    uint64_t rejected_by_step[STEP_COUNT];
    struct field_counters *fields;
    struct currency_totals *totals; /* indexed like the plan's `number_outputs` */
    struct rule_counters rule_counters;
    uint64_t *reasons; /* indexed by problem kind */
    /* indexed by file; null until allocated by thread_counters_select_file */
    struct thread_counters **by_file;
};

struct thread_counters *thread_counters_new(const struct plan *plan);
void thread_counters_free(struct thread_counters *counters);

/* Returns the per-file counters for `file`. Returns `counters` instead if the job has one file, or
 * exceeds SEPARATE_FILES_MAX or SEPARATE_COLUMNS_MAX. */
struct thread_counters *thread_counters_select_file(struct thread_counters *counters,
                                                    uint32_t file);
/* Adds each entry of `counters->by_file` to `counters`. Must be called after the last
 * thread_counters_merge. Returns false and sets `error` if thread_counters_check_limits fails. */
bool thread_counters_sum_files(struct thread_counters *counters, struct error *error);

/* Adds `cleaner->row`, whose fate must be final, to `counters`. */
void thread_counters_add_row(struct thread_counters *counters, const struct cleaner *cleaner);
/* Removes from `fast_path->rows` the rows with an id longer or shorter than any in `counters`, so
 * that thread_counters_add_row records the new length. */
void thread_counters_exclude_new_lengths(const struct thread_counters *counters,
                                         struct fast_path *fast_path);
/* Adds the rows in `fast_path->rows` to `counters`. */
void thread_counters_add_batch(struct thread_counters *counters, const struct fast_path *fast_path);
/* Applies currency_totals_check_limits to every number column of `counters`. Must be called after
 * each block. */
bool thread_counters_check_limits(const struct thread_counters *counters, struct error *error);
/* Adds `from` to `into`, including the per-file counters. */
void thread_counters_merge(struct thread_counters *into, const struct thread_counters *from);

#endif
