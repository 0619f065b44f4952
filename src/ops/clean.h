/* clean.h - copies a delivery into a workspace and creates a run for the delivery. */
#ifndef ROWCALL_OPS_CLEAN_H
#define ROWCALL_OPS_CLEAN_H

#include "base/json.h"
#include "base/progress.h"
#include "formats/input_list.h"
#include "report/report.h"
#include "value/spec.h"

struct clean_request {
    const struct input_list *inputs;
    const char *rules_path;
    const char *workspace;            /* the -w argument, or null */
    struct text_list expected_totals; /* the --expect arguments, as COLUMN=TOTAL */
    const char *origin;               /* may be null */
    const char *key_path;             /* the --key argument, or null */
    bool strict;
    bool dry_run; /* compute the report without modifying the workspace */
    struct progress progress;
};

struct clean_result {
    char *workspace; /* path of the workspace */
    int64_t run;
    struct report *report;
    bool is_default;       /* `run` is the newest delivery's current run */
    bool is_repeat;        /* nothing changed, so `run` is an existing run */
    size_t pending_count;  /* pending decisions of all accounts */
    char *overdue_message; /* null unless the feed is overdue and no delivery was added */
    /* Exit status: STATUS_REFUSED if the run is held; STATUS_ATTENTION only with `strict`. */
    enum status status;
};

/* Cleans the delivery in `request`. Returns true even if the run is held. The caller frees `result`
 * after success and after failure. */
bool clean_process_request(const struct clean_request *request, struct clean_result *result,
                           struct error *error);
/* Records in the journal that the delivery in `request` was rejected with the error `message`. If
 * `request->inputs` is null because the files could not be listed, the delivery name is built from
 * `operands`, and a missing workspace is not created. */
bool clean_log_rejected_delivery(const struct clean_request *request, struct text_list operands,
                                 const char *message, struct error *error);
void clean_result_free(struct clean_result *result);

#endif
