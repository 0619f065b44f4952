/* decision_details.h - a decision's old and new values, amount, author, approver and note. */
#ifndef ROWCALL_APPROVAL_DECISION_DETAILS_H
#define ROWCALL_APPROVAL_DECISION_DETAILS_H

#include "decide/controls.h"
#include "state/run.h"

/* One changed cell, row, mapping or setting. A text that does not apply is "". */
struct decision_change {
    const char *file;
    uint32_t line;        /* 0 unless the decision covers rows */
    const char *row_text; /* the record as in the input */
    const char *subject;  /* the column or rule key; "" for a whole row */
    const char *old_value;
    const char *new_value;
    /* The row's stake, with the fix applied, such as "USD 20.00"; "?" if it is unknown. */
    const char *amount;
};

/* Free with decision_details_free. */
struct decision_details {
    const struct journal_decision *decision; /* has the author, time, description and note */
    /* The approval under which the decision was applied; for a pending decision, its newest
     * approval, which may have lapsed. Null if there is none. */
    const struct control_event *approval;
    const struct control_event *rejection; /* null if there is none */
    ARENA_LIST(struct decision_change) changes;
    uint64_t change_count; /* including the changes beyond the requested maximum */
    /* For a row decision, the sum of the stake of its rows. For any other applied decision, the
     * change of the clean total in `decision->applied_run`, which other decisions may share. */
    struct currency_sums amounts;
    uint64_t unknown_count; /* number of rows whose amount is not in `amounts` */
    bool is_pruned;         /* the rows cannot be read, because their delivery was pruned */
    struct arena arena;
};

/* Set the members up to `decisions`, and zero the rest. */
struct decision_reader {
    struct workspace *workspace;
    const struct history *history;
    const struct controls *controls;
    const struct decision_list *decisions;
    struct run *run; /* the last run that was opened */
};

/* Fills `details` for decision `id`, with at most `change_limit` changes. An undo has the reversed
 * changes of its target. The caller frees `details` after success and after failure. */
bool decision_reader_read_details(struct decision_reader *reader, int64_t id, size_t change_limit,
                                  struct decision_details *details, struct error *error);
void decision_reader_free(struct decision_reader *reader);
void decision_details_free(struct decision_details *details);

/* Returns the approval event of `decision` in `controls`, or null; see
 * decision_details.approval. */
const struct control_event *decision_find_approval(const struct controls *controls,
                                                   const struct journal_decision *decision);

#endif
