/* load.h - synchronizes a database table with the clean rows of a workspace's current runs. */
#ifndef ROWCALL_TRANSFER_LOAD_LOAD_H
#define ROWCALL_TRANSFER_LOAD_LOAD_H

#include "store/workspace/workspace.h"

struct load_request {
    const char *location; /* the path of a SQLite file, or a PostgreSQL URI */
    const char *table;
    const char *rejects_table; /* may be null */
    bool accepts_column_changes;
    struct progress progress;
};

struct load_counts {
    size_t added_delivery_count;
    size_t replaced_delivery_count;
    uint64_t written_row_count;
    uint64_t row_count; /* the table's rows afterwards */
    /* pruned deliveries whose rows are not in the table, and cannot be loaded */
    size_t missing_delivery_count;
    bool is_new_table;
};

struct load_result {
    const char *label; /* the location without a password */
    struct load_counts clean;
    struct load_counts rejects;
    /* false if this account may not record the target in the workspace, so prune ignores it */
    bool is_registered;
    struct arena arena;
};

/* Loads each delivery of `workspace` whose current run is not in the target yet, in one transaction
 * each. The caller frees `result->arena` even on failure. */
bool load_workspace(struct workspace *workspace, const struct load_request *request,
                    struct load_result *result, struct error *error);

/* Unregisters the target of `request` without connecting to it, so that it no longer blocks prune.
 * Sets only `result->label`. */
bool load_unregister_target(struct workspace *workspace, const struct load_request *request,
                            struct load_result *result, struct error *error);

#endif
