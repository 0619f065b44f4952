/* diff_runs.h - computes the net change in published rows between two stored runs. */
#ifndef ROWCALL_QUERY_DIFF_RUNS_H
#define ROWCALL_QUERY_DIFF_RUNS_H

#include "base/json.h"
#include "store/workspace/workspace.h"

struct diff_runs_request {
    int64_t from; /* run number, or 0 for the run that `to` supersedes, if any */
    int64_t to;   /* run number, or 0 for the newest delivery's current run */
    /* Directory in which released.csv and withdrawn.csv are replaced, or null for no files. */
    const char *output_directory;
    struct progress progress;
};

/* Returns a report's "moved" object with "from" (null if nothing was published), "to",
 * "same_delivery" and "stake". The caller deletes the object. A held `request->from` run is
 * replaced by the run that was published at that time; a held `request->to` run fails with
 * STATUS_REFUSED. */
cJSON *diff_runs_compare(struct workspace *workspace, const struct diff_runs_request *request,
                         struct error *error);

#endif
