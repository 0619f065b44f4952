/* reject_log.h - records every reason of every row, grouped by value, for building the index.
 *
 * Each worker fills a reject_log_block, and the blocks are appended to the log in input order. */
#ifndef ROWCALL_ENGINE_STATS_REJECT_LOG_H
#define ROWCALL_ENGINE_STATS_REJECT_LOG_H

#include "base/sum_pool.h"
#include "engine/row/cleaner.h"
#include "engine/stats/pass_stats.h"

/* One reason of one row. Rows are identified by global line; see block_scan.h. */
struct reject_entry {
    uint32_t global_line;
    uint32_t group;             /* index into the log's `groups` */
    uint32_t other_global_line; /* global line of problem.other, or 0 */
};

struct reject_remark {
    size_t entry;
    const char *other_description;
};

/* A range of clean.csv rows, starting at row `ordinal`, that come from consecutive input lines
 * starting at `global_line`. */
struct clean_row_span {
    uint32_t ordinal;
    uint32_t global_line;
};

struct line_offset {
    uint32_t global_line;
    uint64_t offset;
};

/* The row count and sums of a set of rejects. Zero-initialize before use. */
struct reject_group {
    double absolute_total; /* sum of absolute amounts; used only for sorting */
    uint32_t row_count;
    uint32_t first_global_line;
    uint32_t first_sum; /* link into the log's `stake_sums` */
    bool has_unknown_amount;
};

struct reject_log {
    LIST(struct reject_entry) entries;
    LIST(struct reject_remark) remarks;
    LIST(struct clean_row_span) spans;
    LIST(struct line_offset) line_offsets;
    uint32_t clean_row_count;
    uint32_t last_clean; /* global line of the last clean row */

    /* Group keys, with a custom hash. A key is a problem kind followed by the value. */
    struct dict keys;
    LIST(struct reject_group) groups; /* indexed like `keys` */
    /* Totals by fate and reason. A row counts once, even if several columns have the reason. */
    struct reject_group reasons[FATE_COUNT][REASON_COUNT];
    struct sum_pool stake_sums;
    struct dict labels; /* copy of the plan's labels */
    struct arena arena;
};

/* The rejects of one block. Zero-initialize, then call reject_log_block_reset. */
struct reject_log_block {
    struct line_offset start;
    LIST(struct reject_record) records;
    LIST(struct clean_row_span) spans; /* ordinals are relative to the block's start */
    uint32_t clean_row_count;
    uint32_t last_clean;
    struct buf texts;
};

void reject_log_block_reset(struct reject_log_block *block_results, const struct block *block);
/* Adds `cleaner->row`, at `global_line`, to `block_results`. `bases` is the block scan's array, and
 * is read only for a duplicate, after every file has been partitioned. */
void reject_log_block_add_row(struct reject_log_block *block_results, const struct cleaner *cleaner,
                              uint32_t global_line, const uint32_t *bases);
/* Records `row_count` clean rows without reasons, on consecutive lines from `global_line`. */
void reject_log_block_add_clean_rows(struct reject_log_block *block_results, uint32_t global_line,
                                     uint32_t row_count);
void reject_log_block_free(struct reject_log_block *block_results);

struct reject_log *reject_log_new(const struct plan *plan);
/* `reject_log` may be null. */
void reject_log_free(struct reject_log *reject_log);
void reject_log_append_block(struct reject_log *reject_log,
                             const struct reject_log_block *block_results);

/* Return the problem kind (see problem_kind.h) and the cell value that form the key of the group at
 * `group_index`. */
uint32_t reject_log_get_group_kind(const struct reject_log *reject_log, size_t group_index);
struct str reject_log_get_group_value(const struct reject_log *reject_log, size_t group_index);

/* Prefetches two groups of `reject_log`: the key text and first sum of `next_index`, which is read
 * next, and the group and key entries of `prefetch_index`, which is read later. */
void reject_log_prefetch_groups(const struct reject_log *reject_log, size_t prefetch_index,
                                size_t next_index);

/* Adds the rows and sums of `part` to `total`. */
void reject_log_merge_group(struct reject_log *reject_log, struct reject_group *total,
                            const struct reject_group *part);

#endif
