/* status.h - the current state and the history of a workspace. */
#ifndef ROWCALL_STATE_STATUS_H
#define ROWCALL_STATE_STATUS_H

#include "base/json.h"
#include "store/journal/journal_controls.h"
#include "store/journal/journal_targets.h"
#include "store/workspace/workspace.h"

enum delivery_state {
    DELIVERY_DONE,       /* published, with no quarantined row */
    DELIVERY_OPEN,       /* published, with quarantined rows */
    DELIVERY_RERUN_HELD, /* published, but a later run of the delivery is held */
    DELIVERY_HELD,       /* never published; all rows that are not dropped are open */
    DELIVERY_SET_ASIDE,  /* never published, and dismissed or published in other deliveries */
    DELIVERY_PRUNED,
};

/* Returns the name of `state`: "done", "open", "rerun held", "held", "set aside" or "pruned". */
const char *delivery_state_get_name(enum delivery_state state);

static inline bool delivery_state_is_open(enum delivery_state state)
{
    return state >= DELIVERY_OPEN && state <= DELIVERY_HELD;
}

bool status_get_delivery_state(struct workspace *workspace, const struct journal_delivery *delivery,
                               enum delivery_state *state, struct error *error);

/* The totals of the stake column in one currency. */
struct status_amount {
    const char *currency;
    struct decimal clean; /* published total */
    struct decimal open;
};

struct status_totals {
    uint64_t clean_rows;
    uint64_t open_rows;
    /* unreadable amounts in open deliveries, excluded from all sums */
    uint64_t unreadable_count;
    LIST(struct status_amount) amounts; /* sorted by currency */
};

struct delivery_status {
    const struct journal_delivery *delivery;
    enum delivery_state state;
    int64_t age_days;
    struct status_totals totals;
};

/* Returns the state of `status` for display: the name of `status->state`, "closed", or "carried"
 * for a closed delivery that is open. */
const char *delivery_status_get_label(const struct delivery_status *status);
/* Sets the empty `sum` to the totals of the `count` `deliveries`. The caller frees
 * `sum->amounts.items`. */
void status_sum_totals(struct status_totals *sum, const struct delivery_status *deliveries,
                       size_t count);
/* Adds `totals` to `object`, as "rows", "totals" and "unreadable". */
void status_add_totals_json(cJSON *object, const struct status_totals *totals);

/* A zero-initialized status is empty. */
struct workspace_status {
    struct history history;
    struct decision_list decisions;
    struct refusal_list refusals;
    struct control_event_list controls;
    journal_target_list targets;
    LIST(struct delivery_status) deliveries; /* same order as in `history` */
    struct status_totals sum;
    size_t open_delivery_count;
    size_t pending_count; /* pending decisions of all accounts */
    struct arena arena;
};

/* Fills `status` from `workspace`. The caller frees `status` after success and after failure. */
bool status_read(struct workspace *workspace, struct workspace_status *status, struct error *error);
void status_free(struct workspace_status *status);

/* An event in the workspace's history. Exactly one member is non-null. */
struct log_entry {
    const struct journal_run *run;
    const struct journal_decision *decision;
    const struct journal_refusal *refusal;
    const struct control_event *control;
};

/* Returns the runs, decisions, rejected deliveries and control events of `status`, oldest first,
 * and sets `*count` to the number of entries. `status` owns the array. */
const struct log_entry *status_build_log(struct workspace_status *status, size_t *count);

/* Returns `decision` in the --json format. The caller deletes the result. */
cJSON *status_serialize_decision(const struct journal_decision *decision);

#endif
