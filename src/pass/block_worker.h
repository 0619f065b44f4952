/* block_worker.h - the per-thread part of the main scan: produces the counters, check results and
 * CSV lines for one block. */
#ifndef ROWCALL_PASS_BLOCK_WORKER_H
#define ROWCALL_PASS_BLOCK_WORKER_H

#include "balance/entry.h"
#include "dedupe/dedupe.h"
#include "dedupe/unreadable_keys.h"
#include "engine/output/message_cache.h"
#include "engine/stats/reject_log.h"
#include "engine/stats/thread_counters.h"
#include "pass/checks/file_checks.h"
#include "pass/pass.h"

/* The results for one block, which the ordered stages consume in input order. Zero-initialize
 * before use. */
struct block_output {
    struct buf lines[ROW_FATE_COUNT];
    struct file_check_block file_checks;
    struct balance_block balance;
    struct reject_log_block reject_log;
};

void block_output_free(struct block_output *block_output);

/* Per-thread state. `plan`, `sink` and `duplicates` must be initialized before the first block is
 * processed, and must outlive the worker. */
struct block_worker {
    const struct plan *plan;
    const struct pass_sink *sink;
    const struct duplicates *duplicates;
    const uint32_t *bases; /* borrowed from the block scan */
    bool collects_balances;
    size_t thread_index;
    struct cleaner *cleaner;
    struct thread_counters *counters;
    struct fast_path *fast_path;
    struct message_cache *message_cache;
    struct unreadable_keys *unreadable_keys; /* null unless the job tracks them */
};

/* Allocates the members of `worker` from `cleaner` on. The caller sets the
 * other members first. */
void block_worker_init(struct block_worker *worker);
/* Frees the members of `worker`, which may be zero-initialized. */
void block_worker_free(struct block_worker *worker);

/* Processes `block` and replaces the contents of `block_output`. `reader` must be positioned at
 * the block's start. */
bool block_worker_process_block(const struct block_worker *worker, const struct block *block,
                                struct record_reader *reader, struct block_output *block_output,
                                struct error *error);

#endif
