/* decide.h - validates, describes, saves and undoes a reviewer's decisions.
 *
 * An invalid decision fails with STATUS_USAGE and an error message. To evaluate an unsaved
 * decision, see preview_open in preview.h. */
#ifndef ROWCALL_DECIDE_DECIDE_H
#define ROWCALL_DECIDE_DECIDE_H

#include "state/delivery_rows.h"
#include "state/run.h"

enum {
    DECIDE_DROP_VALUES_MAX = 1000 /* maximum number of values in one DROP_ALWAYS decision */
};

/* Selects the union of the rows at `locations`, the rows of `groups` and the rows with `reason`.
 * For a row selected by location, DECISION_WAIVE applies to every waivable reason; for any other
 * row, only to the reason that selected the row. */
struct row_selector {
    const struct row_location *locations;
    size_t location_count;
    const int64_t *groups; /* group ids in the run's index, of any level */
    size_t group_count;
    enum reason reason; /* REASON_NONE if unused */
    const char *column; /* restricts `reason`; null matches any column */
    const char *value;  /* restricts `column`; null matches any value */
};

/* The rows of one group in a DECISION_SAME or DECISION_DISTINCT. */
struct row_set {
    const struct delivery_row *rows;
    size_t count;
};

/* A requested decision. All pointers are borrowed, and members that `kind` does not use are
 * zero.
 *
 *   MAP          column, values, value ("" for missing), factor, match, source
 *   EXAMPLE      column, value (the cell's text)
 *   SET, UNSET   key, value (as typed after "decide set")
 *   DROP_ALWAYS  column and values; or rows, whose failing cells supply both
 *   FIX          rows, column (WHOLE_ROW for one line that could not be split), value
 *   DROP, WAIVE  rows
 *   PREFER       rows, with one location
 *   SAME         sets, and rows; selected rows form sets with the rows that they duplicate
 *   DISTINCT     like SAME
 *   PUBLISH      none; releases the holds of the run, or of its delivery's held rerun
 *   DISMISS      column: "drift" or "refusals", the alerts to dismiss
 *
 * DISMISS without a column dismisses a delivery that has only held runs, and otherwise both
 * kinds of alert. */
struct decision {
    enum decision_kind kind;
    const char *column;
    const char *key;
    struct text_list values;
    const char *value;
    enum match_kind match;
    const char *source; /* if not null, `column` is declared as a category that reads this column */
    const char *factor;
    struct row_selector rows;
    const struct row_set *sets;
    size_t set_count;
    const char *note;
};

/* Returns whether `decision` dismisses workspace alerts instead of the delivery of `run`. */
bool decide_dismisses_alerts(const struct run *run, const struct decision *decision);
/* Returns whether saving `decision` requires a note. */
bool decide_needs_note(const struct run *run, const struct decision *decision);
/* Returns whether mapping a value of `column` requires a factor. */
bool decide_needs_factor(const struct run *run, const char *column);

/* Validates `decision` like decide_save_decision, but does not require a note. Unless `description`
 * is null, appends a summary to `description`, such as: Map "actve" to "active" in status. */
bool decide_check_decision(struct run *run, const struct decision *decision,
                           struct buf *description, struct error *error);
/* Saves `decision` durably as pending, and sets `saved` to its journal record, allocated in
 * `arena`. If the workspace has several deliveries, a row decision requires a `run` that was
 * opened by number. */
bool decide_save_decision(struct run *run, const struct decision *decision, struct arena *arena,
                          struct journal_decision *saved, struct error *error);

/* Like decide_save_decision for a DECISION_DISMISS, in a `workspace` that has no run. */
bool decide_save_dismissal_without_run(struct workspace *workspace, const struct decision *decision,
                                       struct arena *arena, struct journal_decision *saved,
                                       struct error *error);

/* Like decide_save_decision for the `count` related `decisions`, which are validated together and
 * saved atomically. */
bool decide_save_decisions(struct run *run, const struct decision *decisions, size_t count,
                           struct arena *arena, struct journal_decision *saved,
                           struct error *error);

/* The arguments of decide_save_decisions for one run. */
struct decision_batch {
    struct run *run;
    const struct decision *decisions;
    size_t count;
    struct journal_decision *saved;
};

/* Like decide_save_decisions for `count` `batches` of one workspace, in one transaction. `count` is
 * at least 1. */
bool decide_save_batches(const struct decision_batch *batches, size_t count, struct arena *arena,
                         struct error *error);

/* Undoes decision `id`; an `id` of 0 selects the current account's newest undoable decision. Sets
 * `undone` to the selected decision, whose state is DECISION_UNDONE, or DECISION_UNDOING until the
 * next replay. `note` may be null. */
bool decide_undo_decision(struct workspace *workspace, int64_t id, const char *note,
                          struct arena *arena, struct journal_decision *undone,
                          struct error *error);
/* Cancels the pending or requested decision `id` with `note`, in the caller's journal
 * transaction. */
bool decide_cancel_decision(struct workspace *workspace, int64_t id, const char *note,
                            struct error *error);
/* Redoes the current account's most recently undone decision, and sets `redone` to the journal
 * record. Fails if the account has made another decision since the undo. Passing the id of an undo
 * to decide_undo_decision has the same effect. */
bool decide_redo_decision(struct workspace *workspace, struct arena *arena,
                          struct journal_decision *redone, struct error *error);

/* Sets `pending` to the current account's pending decisions, including undos, oldest first. */
bool decide_list_pending_decisions(struct workspace *workspace, struct arena *arena,
                                   struct decision_list *pending, struct error *error);
/* Appends to `rows` one row decision for each row of `run` to which the saved `decision`
 * applies. */
bool decide_list_row_decisions(const struct run *run, const struct journal_decision *decision,
                               struct arena *arena, row_decision_list *rows, struct error *error);

#endif
