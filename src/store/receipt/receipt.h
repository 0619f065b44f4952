/* receipt.h - one record of a workspace's audit chain. docs/receipts.md defines the format.
 *
 * A receipt is NNNN.json and, if signed, NNNN.sig. The journal stores each receipt's number and
 * checksum in the same transaction as the recorded change, so that a modified or deleted last
 * receipt is detected. */
#ifndef ROWCALL_STORE_RECEIPT_RECEIPT_H
#define ROWCALL_STORE_RECEIPT_RECEIPT_H

#include "base/json.h"
#include "engine/stats/pass_stats.h"
#include "store/receipt/signer.h"

/* The number and checksum of a receipt. A zero-initialized link is the head of an empty chain. */
struct receipt_link {
    int64_t number; /* 1-based */
    char sha256[SHA256_HEX_SIZE];
};

/* A decision that a run applies or depends on, with the checksum of its immutable fields. */
struct receipt_decision {
    int64_t id;
    char sha256[SHA256_HEX_SIZE];
};

struct receipt_run {
    const cJSON *report;
    const struct pass_stats *stats;
    /* the complete output directory; the receipt lists all of its files */
    const char *staged_directory;
    const char *name; /* the directory's final name in runs/ */
    const struct receipt_decision *decisions;
    size_t decision_count;
};

/* The receipt_build functions return a receipt body, which the caller deletes. */
cJSON *receipt_build_run_body(const struct receipt_run *run, struct error *error);
/* Builds the body for the `count` `decisions` that take effect without a run, such as a
 * dismissal. */
cJSON *receipt_build_decisions_body(const struct receipt_decision *decisions, size_t count);
/* Builds the body of a prune receipt. `runs` lists the directory names removed from runs/, and
 * `inputs` lists the checksums of the removed input files. */
cJSON *receipt_build_prune_body(struct text_list runs, struct text_list inputs);
/* Returns a body with only `kind` and the format and program versions. */
cJSON *receipt_new(const char *kind);
/* Adds the ids and checksums of the `count` `decisions` to `body`, as the list `key`. */
void receipt_add_decisions(cJSON *body, const char *key, const struct receipt_decision *decisions,
                           size_t count);

/* Adds the number, time, `user`, `signer` and previous checksum to `body`, then writes and syncs
 * the receipt files in `directory`. `signer` may be null. `link` is the head of the chain, and is
 * updated to the new receipt. */
bool receipt_write(cJSON *body, const char *user, const struct signer *signer,
                   const char *directory, struct receipt_link *link, struct error *error);

/* Returns the path of receipt `number` in `directory`; `extension` is "json" or "sig". The caller
 * frees the path. */
char *receipt_make_path(const char *directory, int64_t number, const char *extension);
/* Loads the receipt `link->number` from `directory`. Fails with STATUS_FAILED if the checksum
 * differs from `link->sha256` or the signature is invalid. */
cJSON *receipt_read(const char *directory, const struct receipt_link *link, struct error *error);
/* Fails with STATUS_FAILED unless `path` exists and has the checksum `sha256`. */
bool receipt_check_file(const char *path, const char *sha256, struct error *error);

#endif
