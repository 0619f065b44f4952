/* pass.h - the cleaning pass: runs a job to produce rows, CSV files and statistics. */
#ifndef ROWCALL_PASS_PASS_H
#define ROWCALL_PASS_PASS_H

#include "engine/block_scan.h"
#include "engine/row/row.h"
#include "engine/stats/pass_stats.h"

/* The rejects of a pass, from which the index is written. */
struct reject_log;
struct fast_path;
struct linkage_cache;

/* The destinations of the rows. With a zero-initialized sink, the pass only computes statistics. */
struct pass_sink {
    /* Output directory for clean.csv, quarantined.csv and dropped.csv. The files are written and
     * synced even if the run is held. */
    const char *directory;
    /* Receives a reject log, which the caller frees. */
    struct reject_log **reject_log;
    /* Called with the final fate of every record except headers. `worker` is less than
     * PIPELINE_THREADS_MAX, and calls with different `worker` values run concurrently. With one
     * thread, calls are in input order. The arguments are valid only during the call. */
    void (*observe)(void *context, size_t worker, const struct row_schema *schema,
                    const struct row *row);
    /* Optional; enables the fast path even if `observe` is set. Called instead of `observe` for the
     * clean rows in the mask `fast_path->rows`. Rows that the callback clears from the
     * mask are passed to `observe`. */
    void (*observe_batch)(void *context, size_t worker, struct fast_path *fast_path);
    /* Optional; called before the first row. It must discard all observed rows, because the pass
     * may then start again. This saves the separate scan of the balance check. */
    void (*begin)(void *context);
    void *context;
    struct linkage_cache *linkage_cache; /* optional; for the searches of the "similar" rules */
};

/* Runs `job`, writes the rows to `sink` and fills `stats`. Returns true for a held run too, with
 * the causes in `stats->holds`. The caller must free `stats` even on failure. */
bool pass_run(const struct job *job, const struct pass_sink *sink, struct pass_stats *stats,
              struct error *error);

/* Some records of a job's inputs. With a row, they include every row that has its dedupe key. */
struct pass_subset {
    LIST(struct record_reference) records;     /* in input order */
    const size_t *line_offsets;                /* as for block_scan_select_records */
    const struct dict *field_names;            /* of the columns that a full pass reads */
    struct published_blocks *published_blocks; /* a cache for the subsets of one job */
    bool hashes_sums;                          /* `checks_hash` includes the numbers of data rows */
    /* Output: a hash of what `records` contribute to all holds except HOLD_LIMIT and HOLD_BALANCE,
     * unless the inputs have a secondary table. */
    uint64_t checks_hash;
    uint64_t balance_hash; /* output: a hash of the entries of `records` for the balance check */
};

/* Like pass_run, on one thread and only for `subset->records`, which `stats` then describes. The
 * balance check does not run, so no row is an overlap. The rules must have no `similar` rule, and
 * `job` no answers. */
bool pass_run_subset(const struct job *job, struct pass_subset *subset,
                     const struct pass_sink *sink, struct pass_stats *stats, struct error *error);

#endif
