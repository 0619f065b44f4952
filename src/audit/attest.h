/* attest.h - runs a downstream step on an earlier output, and adds a receipt for the step. */
#ifndef ROWCALL_AUDIT_ATTEST_H
#define ROWCALL_AUDIT_ATTEST_H

#include "base/json.h"
#include "store/workspace/workspace.h"

struct attest_request {
    const char *name;
    const char *out;
    /* A run number or a step name. If null, a repeated step uses its previous input, and any other
     * step uses the last receipt's output. */
    const char *from;
    struct text_list command; /* A program and its arguments, run without a shell. */
    const char *key_path;     /* --key, or null */
    struct progress progress;
};

/* Runs `request->command`, adds a receipt to `workspace` and returns the receipt, which the caller
 * deletes. Fails with STATUS_REFUSED if the previous output does not match its checksum. If the
 * command fails, `request->out` and the receipt chain are unchanged. `workspace` is not locked
 * while the command runs. */
cJSON *attest_run_step(struct workspace *workspace, const struct attest_request *request,
                       struct error *error);

#endif
