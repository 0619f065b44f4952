/* receipt_chain.h - loads the receipts of a workspace and verifies the hash chain. */
#ifndef ROWCALL_STATE_RECEIPT_CHAIN_H
#define ROWCALL_STATE_RECEIPT_CHAIN_H

#include "store/workspace/workspace.h"

/* Zero-initialize for an empty chain. */
struct receipt_chain {
    struct workspace *workspace; /* borrowed */
    const char *directory;       /* the receipts directory */
    struct receipt_list links;
    LIST(cJSON *) bodies; /* receipt N is at index N - 1 */
    /* names of the run directories that a prune receipt lists as removed */
    struct dict pruned;
    struct arena arena;
};

/* Loads the receipts of `workspace` into `chain`. Fails with STATUS_FAILED at the first missing or
 * invalid receipt. The caller frees `chain` even on failure. */
bool receipt_chain_read(struct receipt_chain *chain, struct workspace *workspace,
                        struct error *error);
void receipt_chain_free(struct receipt_chain *chain);

bool receipt_has_kind(const cJSON *body, const char *kind);
bool receipt_chain_is_pruned(const struct receipt_chain *chain, const cJSON *body);
/* Returns the path of the file of the receipt `body`, owned by `chain`. */
const char *receipt_chain_get_path(struct receipt_chain *chain, const cJSON *body);
/* Appends the name of the receipt `body` to `out`: "run 3", or "step "load"". */
void receipt_describe(struct buf *out, const cJSON *body);

/* Returns the newest receipt in `chain` that records a run or an attested step. Fails with
 * STATUS_REFUSED if the receipt records a held run. */
const cJSON *receipt_chain_find_last_output(const struct receipt_chain *chain, struct error *error);
/* Returns the receipt of run `number` in `chain`. Fails with STATUS_REFUSED if the run is held. */
const cJSON *receipt_chain_find_run_output(const struct receipt_chain *chain, uint64_t number,
                                           struct error *error);
/* Returns the checksum of the clean.csv or attested output file in the receipt `body`, or "" if
 * `body` lists neither. */
const char *receipt_get_output_sha256(const cJSON *body);
/* Returns the row count and totals of the output in the receipt `body`, in the format of
 * control_totals_finish. The caller deletes the result. */
cJSON *receipt_build_control_totals(const cJSON *body);

#endif
