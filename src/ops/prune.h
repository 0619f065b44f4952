/* prune.h - deletes old deliveries that have no open rows. Receipts and statistics are retained. */
#ifndef ROWCALL_OPS_PRUNE_H
#define ROWCALL_OPS_PRUNE_H

#include "store/workspace/workspace.h"

struct prune_request {
    size_t keep_count;    /* number of newest deliveries to keep; at least 1 */
    const char *key_path; /* the --key argument, or null */
    bool includes_closed; /* also prune closed deliveries */
    bool dry_run;
    struct progress progress;
};

struct prune_result {
    LIST(int64_t) deliveries; /* pruned delivery numbers; the caller frees `items` */
    size_t run_count;
    size_t input_count;
    /* `kept_open_count` counts the old deliveries retained because of open rows or pending
     * decisions. `kept_for_across_count` counts the old deliveries retained for dedupe.across
     * comparisons. */
    size_t kept_open_count;
    size_t kept_for_across_count;
    size_t kept_closed_count; /* old deliveries retained only because they are closed */
};

bool prune_workspace(struct workspace *workspace, const struct prune_request *request,
                     struct prune_result *result, struct error *error);

#endif
