/* run_transaction.h - the runs that one clean or replay creates and commits atomically. */
#ifndef ROWCALL_OPS_RUN_BUILDER_RUN_TRANSACTION_H
#define ROWCALL_OPS_RUN_BUILDER_RUN_TRANSACTION_H

#include "ops/controls/gate.h"
#include "pass/pass.h"
#include "report/report.h"
#include "state/pending.h"
#include "store/receipt/receipt.h"
#include "store/workspace/commit.h"

/* Set the members up to `progress`, zero the rest, and call run_transaction_begin. */
struct run_transaction {
    struct workspace *workspace;
    const char *key_path;
    bool dry_run;
    const char *user; /* the account that a dry run simulates; null for the current account */
    struct progress progress;

    struct commit *commit;
    struct signer *signer;
    /* The stored history, plus the runs and the delivery that this transaction creates. */
    struct history history;
    size_t stored_run_count;
    size_t stored_delivery_count;
    LIST(struct run_sources) sources;            /* sources of the created runs */
    struct across_run_info *across_cache;        /* see across.h */
    struct comparison_filter *comparison_filter; /* may be null */
    bool is_comparison_filter_final; /* `comparison_filter` is built, or is not needed */
    int64_t timestamp;
    struct gate gate;

    /* Filled before the first run, by the caller or by run_transaction_apply_decisions. */
    struct bundle bundle;
    struct bundle unedited_bundle; /* `bundle` before the decisions; empty for a clean */
    struct rules *rules;
    struct decision_list decisions;
    struct id_list applied;          /* ids of the decisions that the transaction applies */
    const char **original_checksums; /* by bundle file index: an edited file's previous checksum */

    struct arena arena;
};

/* State for building one run. Set the members up to `start_time`, and zero the rest. */
struct run_builder {
    struct journal_delivery *delivery;
    struct job job; /* the caller sets `job.inputs` */
    struct text_list expected_totals;
    const char *origin;
    bool check_inputs;    /* the inputs are stored copies, which may have been modified */
    bool discards_repeat; /* discard a run that equals `delivery->last` */
    double start_time;    /* from timestamp_get_monotonic_seconds */

    struct journal_run *record;
    struct run_sources sources;
    struct active_decisions active_decisions;
    char config_hash[SHA256_HEX_SIZE];
    struct report_metadata metadata;
    struct pass_stats stats;
    struct report *report;
    struct report *previous_report; /* report of the superseded run */
    row_decision_list row_decisions;
    struct id_list unaltered_runs; /* `sources.across` without `altered_runs` */
    struct comparison_run_list comparison_runs;
    /* Numbers of the runs omitted from `comparison_runs` because clean.csv is modified or
     * missing. */
    struct id_list altered_runs;
    struct arena arena; /* for `comparison_runs` */
};

/* Starts `transaction` and acquires the workspace lock, except in a dry run. The caller calls
 * run_transaction_free after success and after failure. */
bool run_transaction_begin(struct run_transaction *transaction, struct error *error);
void run_transaction_free(struct run_transaction *transaction);

/* Reads the current rules into `transaction`, applies the current account's pending decisions and
 * compiles the result. `rules_path` is passed to pending_read_decisions_and_rules. */
bool run_transaction_apply_decisions(struct run_transaction *transaction, const char *rules_path,
                                     struct error *error);

/* Returns the decision at `index` of `transaction->applied`; for DECISION_UNDO, returns the target
 * decision. */
const struct journal_decision *
run_transaction_get_target_decision(const struct run_transaction *transaction, size_t index);

/* Returns the existing delivery with the inputs of `job`, or adds a new delivery without runs. */
struct journal_delivery *run_transaction_find_or_add_delivery(struct run_transaction *transaction,
                                                              const struct job *job);

/* Initializes `builder->job`, and selects the comparison runs without opening them. Computes
 * `builder->config_hash`, with which the caller can detect a repeated run. */
bool run_builder_prepare_job(struct run_transaction *transaction, struct run_builder *builder,
                             struct error *error);
/* Returns the request that compares the job of `builder` with `runs`. */
struct comparison_request run_builder_make_comparison_request(struct run_transaction *transaction,
                                                              const struct run_builder *builder,
                                                              struct id_list runs);
/* Opens the selected comparison runs of `builder->job`. Does nothing if the runs are already
 * open. */
bool run_builder_complete_job(struct run_transaction *transaction, struct run_builder *builder,
                              struct error *error);
/* Stages the run and the receipt of `builder`, and sets `builder->delivery->last` to the new run.
 * Stages nothing if `builder->discards_repeat` is set and the result equals that of the last run.
 * Must be called after run_builder_prepare_job, at most once per delivery in `transaction`. */
bool run_builder_stage_run(struct run_transaction *transaction, struct run_builder *builder,
                           struct error *error);
void run_builder_free(struct run_builder *builder);

/* Returns the path of the clean.csv of `run`, which is stored or staged. */
const char *run_transaction_get_clean_path(struct run_transaction *transaction,
                                           const struct journal_run *run);
/* Returns the ids and SHA-256 digests of the decisions `ids`, for a receipt. */
const struct receipt_decision *run_transaction_hash_decisions(struct run_transaction *transaction,
                                                              struct id_list ids,
                                                              struct error *error);
/* Returns whether `run` is the newest delivery's current run. */
bool run_transaction_is_default_run(const struct run_transaction *transaction, int64_t run);

/* Commits the runs, the bundle edits and the applied decisions of `transaction`, if
 * gate_enforce_policy allows it. */
bool run_transaction_commit(struct run_transaction *transaction, struct error *error);

#endif
