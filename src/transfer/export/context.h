/* context.h - selects the runs of an export, and implements the callbacks of export_source. */
#ifndef ROWCALL_TRANSFER_EXPORT_CONTEXT_H
#define ROWCALL_TRANSFER_EXPORT_CONTEXT_H

#include "approval/decision_details.h"
#include "export/export.h"
#include "state/receipt_chain.h"

struct export_scope {
    int64_t run; /* as for run_open; ignored for a ledger */
    bool is_ledger;
    /* If `run_count` is not 0, later runs and decisions are ignored, to repeat an earlier export.
     */
    size_t run_count;
    size_t decision_count;
};

struct export_context {
    struct export_source source;
    struct workspace *workspace; /* borrowed */
    struct history history;
    struct controls controls;
    struct decision_reader decision_reader;
    struct receipt_chain chain; /* empty until audit_report_init_context is called */
    struct run *run;            /* the last result of `source.open_run` */
    struct arena arena;
};

/* Fills `context`, which must not move afterwards. The caller closes `context` after success and
 * after failure. */
bool export_context_open(struct export_context *context, struct workspace *workspace,
                         const struct export_scope *scope, const struct progress *progress,
                         struct error *error);
void export_context_close(struct export_context *context);

/* Returns the description of `decision`. Adds the prefix "Delivery N: " in a ledger export or if
 * `decision` belongs to another delivery, except for a rule edit or an undo. */
const char *export_context_describe_decision(struct export_context *context,
                                             const struct journal_decision *decision);
/* Appends the id and counterparty name of the row of `change` to `out`. `change` must belong to the
 * last decision read by `context->decision_reader`. */
bool export_context_describe_row(struct export_context *context,
                                 const struct decision_change *change, struct buf *out,
                                 struct error *error);
/* Appends the amounts and the unknown amount count of `details`, if any, to `out`. */
void export_describe_amounts(struct buf *out, const struct decision_details *details);

#endif
