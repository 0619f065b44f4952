/* verify.h - checks a workspace against its receipts, without changing it. */
#ifndef ROWCALL_AUDIT_VERIFY_H
#define ROWCALL_AUDIT_VERIFY_H

#include "base/json.h"
#include "transfer/export/pack.h"

struct verify_request {
    struct text_list public_key_paths; /* the value of each --pub */
    const char *data_path;             /* --data, or null */
    bool warn_drift;
    bool rerun;
    int64_t run; /* Limits --data, --rerun and --warn-drift to one run; 0 for all. */
    struct progress progress;
    const enum pack_role *pack_roles; /* by run index; null unless the workspace is a pack */
};

/* Checks `workspace` as `request` specifies. Returns {"ok", "broken": message or null, "head",
 * "receipts", "signed", "signers": [key], "runs", "pruned", "files", "rebuilt_indexes", "inputs",
 * "decisions", "pending", "approvals", "closed_through", "reopenings", "rerun", "data"?: {"file",
 * "receipt", "message", "matches", "changes"}, "caveats": [{"receipt", "step", "message",
 * "changes"}]}, which the caller deletes. If "ok" is false, `error` has the cause. Returns null if
 * `request` is invalid. */
cJSON *verify_workspace(struct workspace *workspace, const struct verify_request *request,
                        struct error *error);
/* Like verify_workspace for the audit pack at `path`. Adds "pack_files" to the result. */
cJSON *verify_pack(const char *path, const struct verify_request *request, struct error *error);

#endif
