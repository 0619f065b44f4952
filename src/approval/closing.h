/* closing.h - closes and reopens periods: the ranges of deliveries covered by one close command. */
#ifndef ROWCALL_APPROVAL_CLOSING_H
#define ROWCALL_APPROVAL_CLOSING_H

#include "decide/controls.h"

struct close_request {
    const char *through; /* the last delivery's name or number; null for the newest delivery */
    int64_t number;      /* if not 0, the last delivery's number; overrides `through` */
    bool carry_forward;  /* allows open rows */
    bool dry_run;        /* `result->receipts` gets the receipt body, but nothing is written */
    struct control_options options;
};

/* Closes the deliveries of `workspace` up to `request->through`. */
bool closing_close_period(struct workspace *workspace, const struct close_request *request,
                          struct control_result *result, struct error *error);

/* Reopens the newest closed period of `workspace`. Under a policy, saves `result->request`
 * instead. */
bool closing_reopen_period(struct workspace *workspace, const struct control_options *options,
                           struct control_result *result, struct error *error);

/* Returns the event that closed the newest closed period of `controls`, or null. */
const struct control_event *closing_find_last_closed_period(const struct controls *controls);
/* Returns whether `request`, of kind DECISION_REOPEN, refers to the newest closed period. */
bool closing_is_request_current(const struct controls *controls,
                                const struct journal_decision *request);
/* Returns the receipt body that reopens the newest closed period of `controls`. */
cJSON *closing_build_reopen_receipt(const struct controls *controls, const char *note,
                                    struct arena *arena);

/* Appends the clean row count and amounts of the close receipt `body` to `out`; if `is_open` is
 * true, appends the open row count and amounts instead. */
void closing_describe_totals(struct buf *out, const cJSON *body, bool is_open);

#endif
