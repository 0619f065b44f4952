/* decide_internal.h - internal functions that resolve, validate and save a requested decision. */
#ifndef ROWCALL_DECIDE_DECIDE_INTERNAL_H
#define ROWCALL_DECIDE_DECIDE_INTERNAL_H

#include "decide/preview.h"

/* A decision as a journal record. The strings are arena-allocated; the owner frees `rows.items`. */
struct resolved_decision {
    struct journal_decision record; /* `record.id` is not yet assigned */
    row_decision_list rows;
    /* The rows of other deliveries; `location.file` is an index into `other_inputs`. */
    ARENA_LIST(struct row_decision) other_rows;
    ARENA_LIST(struct job_input) other_inputs;
    /* The stake of each of `other_rows` that the decision withdraws; `currency` is null if the row
     * has no stake. */
    ARENA_LIST(struct currency_amount) withdrawn_stakes;
};

/* Validates `decisions` against `run` only, and builds a description of each decision. Returns an
 * array of `count` results, to be freed with decide_free_resolved_decisions, or null on failure. */
struct resolved_decision *decide_resolve_decisions(struct run *run,
                                                   const struct decision *decisions, size_t count,
                                                   struct arena *arena, struct error *error);
void decide_free_resolved_decisions(struct resolved_decision *resolved, size_t count);
/* Fills `record` from the DECISION_DISMISS `decision`, for a `workspace` that has no run. */
bool decide_resolve_dismissal_without_run(struct workspace *workspace,
                                          const struct decision *decision, struct arena *arena,
                                          struct journal_decision *record, struct error *error);

/* Fills `resolved->rows` with the rows that `decision->rows` selects, and appends a summary of the
 * rows to `description`. */
bool decide_resolve_rows(struct run *run, const struct decision *decision, struct arena *arena,
                         struct resolved_decision *resolved, struct buf *description,
                         struct error *error);

/* Like decide_resolve_rows, for DECISION_SAME and DECISION_DISTINCT. */
bool decide_resolve_answer(struct run *run, const struct decision *decision, struct arena *arena,
                           struct resolved_decision *resolved, struct buf *description,
                           struct error *error);
/* Completes the DECISION_PREFER in `resolved` after its row is resolved: adds any replaced row of
 * another delivery, and appends the remaining text to `description`. */
bool decide_resolve_preference(struct run *run, struct arena *arena,
                               struct resolved_decision *resolved, struct buf *description,
                               struct error *error);

/* Like decide_resolve_rows for a DECISION_REPAIR. Each row's `result` is its repaired text. */
bool decide_resolve_repairs(struct run *run, const struct decision *decision, struct arena *arena,
                            struct resolved_decision *resolved, struct buf *description,
                            struct error *error);

/* A selected row. `reason` is the matching reason, or REASON_NONE for a row selected by
 * location. */
struct selected_row {
    struct row_location location;
    enum reason reason;
    const char *column; /* null matches any column */
};

typedef LIST(struct selected_row) selected_row_list;

/* Fills `rows` with the rows of `run` that match `selector`, in input order. A row has one entry
 * per matching reason. */
bool decide_select_rows(struct run *run, const struct row_selector *selector, struct arena *arena,
                        selected_row_list *rows, struct error *error);

/* Like preview_open, for the resolved decisions `extra`. Replaces each rule key in `extra` with the
 * canonical key, allocated in `arena`. */
struct preview *preview_build(struct run *run, struct resolved_decision *extra, size_t extra_count,
                              struct arena *arena, struct error *error);

/* Stores in the `count` decisions in `resolved` the cleaned value of each fixed or waived cell
 * under `preview`, which must include them. A decision becomes stale if later rules produce a
 * different value. */
bool decide_record_results(struct run *run, const struct preview *preview,
                           struct resolved_decision *resolved, size_t count, struct arena *arena,
                           struct error *error);

/* Fails if `resolved` conflicts with another account's pending decision in `list`. The locations in
 * `resolved->rows` refer to the inputs of `job`. Must be called in a journal transaction. */
bool decide_check_conflicts(struct workspace *workspace, const struct decision_list *list,
                            const struct resolved_decision *resolved, const struct job *job,
                            struct error *error);
/* Replaces `key` with `value`, trimmed and case-folded, and returns it. */
struct str decide_make_value_key(struct str value, struct buf *key);
/* Returns whether the rule decisions `a` and `b` affect the same key or mapped value. */
bool decide_has_edit_overlap(const struct journal_decision *a, const struct journal_decision *b);

#endif
