/* replay.h - applies the current account's pending decisions, permanently or as a dry run. */
#ifndef ROWCALL_OPS_REPLAY_H
#define ROWCALL_OPS_REPLAY_H

#include "ops/controls/gate.h"
#include "report/report.h"
#include "state/run.h"

struct replay_request {
    int64_t run; /* number of the run whose delivery is rerun; 0 for the newest */
    bool all;    /* also rerun earlier deliveries with open rows */
    bool dry_run;
    const char *rules_path; /* the rules file, or null for the workspace's stored path */
    const char *key_path;   /* the --key argument, or null */
    struct progress progress;
};

/* The result of rerunning one delivery. */
struct rerun_result {
    int64_t delivery;
    int64_t run; /* the new run's number; provisional in a dry run */
    /* There is no new run, because the rules, the decisions and the result are unchanged. `run` is
     * the last run's number. */
    bool unchanged;
    bool is_closed; /* the delivery is closed; implies `unchanged` */
    bool held;
    bool is_default;                /* `run` is the newest delivery's current run */
    struct report *previous_report; /* report of the previously current run */
    struct report *report;
};

struct replay_result {
    LIST(struct rerun_result) reruns;      /* oldest delivery first */
    const struct rerun_result *main_rerun; /* the rerun of the requested delivery */
    size_t applied_count;                  /* number of decisions applied */
    size_t other_pending_count; /* number of other accounts' decisions, which remain pending */
    size_t closed_count;        /* number of closed deliveries with open rows that --all skipped */
    char *approval_cause;       /* in a dry run, why approval is required, or null */
    LIST(char *) edited_paths;  /* paths of the modified rules file and tables */
    enum status status;         /* exit status: STATUS_REFUSED if any rerun is held */
};

/* Runs the replay in `request` atomically. Returns true even if a rerun is held. The caller frees
 * `result` after success and after failure. A dry run does not acquire the workspace lock. */
bool replay_run(struct workspace *workspace, const struct replay_request *request,
                struct replay_result *result, struct error *error);
/* Runs `plan` in the dry run `transaction`, which has not begun, and assesses `transaction->gate`.
 * The caller frees `transaction`. */
bool replay_simulate_plan(struct run_transaction *transaction, const struct rerun_plan *plan,
                          struct error *error);
void replay_result_free(struct replay_result *result);

#endif
