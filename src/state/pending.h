/* pending.h - applies decisions to the rules and to a job, in memory. */
#ifndef ROWCALL_STATE_PENDING_H
#define ROWCALL_STATE_PENDING_H

#include "state/run_job.h"

/* Applies the pending decisions of `user` to `bundle`, oldest first. Updates the state of each
 * applied decision and each undo target in `list`. If `applied` is not null, sets `*applied` to the
 * ids of the applied decisions, and stores each undo record in `replaced_json`. A preview passes
 * null. */
bool pending_apply_decisions(struct decision_list *list, const char *user, struct bundle *bundle,
                             struct arena *arena, struct id_list *applied, struct error *error);
/* Applies the rule edit of `decision` to `bundle`, for a preview. */
bool pending_edit_rules(struct journal_decision *decision, struct bundle *bundle,
                        struct arena *arena, struct error *error);

/* Reads the journal's decisions into `list` and the current rules into `bundle`. A null
 * `rules_path` selects the path stored in the workspace. */
bool pending_read_decisions_and_rules(struct workspace *workspace, const char *rules_path,
                                      struct bundle *bundle, struct arena *arena,
                                      struct decision_list *list, struct error *error);

static inline bool pending_is_decision_active(const struct journal_decision *decision)
{
    return decision->state == DECISION_APPLIED || decision->state == DECISION_UNDOING;
}

size_t pending_count_decisions(const struct decision_list *list);

/* The active decisions for one delivery. */
struct active_decisions {
    struct id_list ids;              /* its row and publish decisions, and all earlier answers */
    struct text_list accepted_holds; /* keys of the released holds */
};

/* Sets the row decisions of `job` from `list`, and fills `active` for `delivery`. `job->inputs`
 * must be set. `rows` owns the row decisions. */
bool pending_find_active_decisions(struct workspace *workspace, const struct decision_list *list,
                                   int64_t delivery, struct job *job, row_decision_list *rows,
                                   struct arena *arena, struct active_decisions *active,
                                   struct error *error);

/* Returns the ids of the active decisions in `list` that can affect the duplicates of another
 * delivery: drop, prefer, same and distinct. */
struct id_list pending_list_drop_decisions(const struct decision_list *list, struct arena *arena);

#endif
