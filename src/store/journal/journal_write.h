/* journal_write.h - the operations on review.db that only writers of the workspace use.
 *
 * Call the void functions between journal_begin_write and journal_end_write. journal_end_write
 * reports the first failure. */
#ifndef ROWCALL_STORE_JOURNAL_JOURNAL_WRITE_H
#define ROWCALL_STORE_JOURNAL_JOURNAL_WRITE_H

#include "store/journal/journal.h"

/* Atomically creates an empty journal at `path`. The caller holds the workspace lock. */
bool journal_create(const char *path, struct error *error);
struct journal *journal_open(const char *path, struct error *error);
/* Closes and frees `journal`, which may be null. */
void journal_close(struct journal *journal);

/* Starts a write transaction on `journal`, and migrates an older format in that transaction. */
bool journal_begin_write(struct journal *journal, struct error *error);
/* Commits the transaction on `journal` if `ok` is true. Otherwise rolls back and leaves `error`
 * unchanged. */
bool journal_end_write(struct journal *journal, bool ok, struct error *error);

/* Saves `journal`, with the changes of the open transaction, as a new database at `path`. */
bool journal_save_copy(struct journal *journal, const char *path, struct error *error);
/* Runs the SQLite integrity check on all tables of `journal`. */
bool journal_check_integrity(struct journal *journal, struct error *error);
/* Sets `*number` to the highest run number, or 0. */
bool journal_get_last_run(struct journal *journal, int64_t *number, struct error *error);
void journal_add_rejected_delivery(struct journal *journal, const char *name, const char *message,
                                   const char *user);

/* Returns the rules path that the last clean stored in `journal`, relative to the workspace and
 * allocated in `arena`, or "" before the first clean. */
const char *journal_get_rules_path(struct journal *journal, struct arena *arena,
                                   struct error *error);
void journal_set_rules_path(struct journal *journal, const char *path);

void journal_add_delivery(struct journal *journal, const struct journal_delivery *delivery);
void journal_add_run(struct journal *journal, const struct journal_run *run,
                     const struct run_sources *sources);
void journal_set_delivery_pruned(struct journal *journal, int64_t delivery);
/* Sets `*delivery` to the first delivery other than `excluded_delivery` that published the file
 * `sha256`, or 0. */
bool journal_find_publishing_delivery(struct journal *journal, const char *sha256,
                                      int64_t excluded_delivery, int64_t *delivery,
                                      struct error *error);
/* Sets `*all` to true if every input file of `run` has been published by some run. */
bool journal_are_inputs_published(struct journal *journal, int64_t run, bool *all,
                                  struct error *error);
/* Sets `is_publisher[N]` for each delivery N <= `last` that published an input file to which
 * decision `id` applies. */
bool journal_select_publishing_deliveries(struct journal *journal, int64_t id, size_t last,
                                          bool *is_publisher, struct error *error);
/* Returns the run directory that the `latest` link should point to, allocated in `arena`, or "" if
 * the newest delivery has no published run. */
const char *journal_get_latest_directory(struct journal *journal, struct arena *arena,
                                         struct error *error);

/* Inserts `decision` and sets its `id`, `timestamp` and `after_run`. The stored decision is pending
 * if `decision->state` is DECISION_PENDING. */
void journal_add_decision(struct journal *journal, struct journal_decision *decision);
/* Stores `rows` as the rows of decision `id`. Each `location.file` in `rows` is an index into
 * `inputs`. */
void journal_add_decision_rows(struct journal *journal, int64_t id, const row_decision_list *rows,
                               const struct job_input *inputs);
void journal_copy_decision_rows(struct journal *journal, int64_t from, int64_t to);
/* Sets `undone_by` of decision `id` to `undo`. An `undo` of 0 reactivates the decision. */
void journal_set_decision_undone(struct journal *journal, int64_t id, int64_t undo);
/* Clears the pending flag of `decision` in `journal`, and stores `decision->applied_run` and
 * `decision->replaced_json`. Must be called within a commit. */
void journal_set_decision_applied(struct journal *journal, const struct journal_decision *decision);
/* Resets to pending each decision that edited the rules in the last commit of `journal`. */
void journal_reset_edits_to_pending(struct journal *journal);

/* Appends to `rows` the row decisions of the decisions `ids` that apply to `job->inputs`, oldest
 * decision first. If `found` is not null, sets `found[id - 1]` for each decision with a matching
 * row. */
bool journal_read_row_decisions(struct journal *journal, struct id_list ids, const struct job *job,
                                struct arena *arena, row_decision_list *rows, bool *found,
                                struct error *error);
/* Appends to `rows` all rows of the "same" and "distinct" decisions in `ids`, group by group. */
bool journal_read_answers(struct journal *journal, struct id_list ids, struct arena *arena,
                          row_decision_list *rows, struct error *error);

enum commit_action {
    COMMIT_REPLACE, /* replaces a file outside the workspace */
    COMMIT_MOVE,
    COMMIT_REMOVE,
    COMMIT_ACTION_COUNT,
};

/* A file operation that is performed after the commit is recorded in the journal. */
struct commit_step {
    enum commit_action action;
    const char *source;          /* relative to the commit's staging directory */
    const char *target;          /* relative to the workspace */
    const char *expected_sha256; /* see commit_stage_external_file */
};

typedef LIST(struct commit_step) commit_step_list;

/* Sets `*commit_id` to the last commit's 1-based id, or 0 if there is none. */
bool journal_get_last_commit(struct journal *journal, int64_t *commit_id, struct error *error);
/* Appends the last commit's steps to `steps`. */
bool journal_read_commit_steps(struct journal *journal, struct arena *arena,
                               commit_step_list *steps, struct error *error);
void journal_add_commit(struct journal *journal, int64_t commit_id, const commit_step_list *steps);
bool journal_get_last_receipt(struct journal *journal, struct receipt_link *link,
                              struct error *error);
void journal_add_receipt(struct journal *journal, const struct receipt_link *link);

#endif
