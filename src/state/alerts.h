/* alerts.h - workspace conditions that need user attention, other than open rows and holds. */
#ifndef ROWCALL_STATE_ALERTS_H
#define ROWCALL_STATE_ALERTS_H

#include "state/status.h"

/* Returns the alerts of `workspace` as a JSON object, which the caller deletes, with these arrays
 * of {"message"}:
 *
 *   questions      from the newest delivery's last run, with `run`
 *   drift          with `run`, `file`, `column`, and the `key` that a dismissal refers to
 *   refusals       with `name`, `time` and `key`; only the newest for each message
 *   overdue        one entry if the next delivery is later than input.expect_every allows
 *   rules_changed  one entry if the current rules differ from those of the newest run
 *   journal        one entry if review.db is outdated
 *
 * Drift and refusal alerts are cleared by a later delivery without drift, or by a saved
 * dismissal. */
cJSON *alerts_read(struct workspace *workspace, struct error *error);
/* Like alerts_read, but returns null unless `workspace` can be read, has no run, and has a refusal
 * alert. */
cJSON *alerts_read_before_first_run(struct workspace *workspace);
/* Returns the keys of the alerts of `kind`, such as "refusals". The list is in `arena`, and the
 * keys are in `alerts`. */
struct text_list alerts_list_keys(const cJSON *alerts, const char *kind, struct arena *arena);
/* Like alerts_read, for an existing `status`. */
cJSON *alerts_list_entries(struct workspace *workspace, const struct workspace_status *status,
                           struct error *error);
/* Like alerts_list_entries, but leaves rules_changed empty, so that no rules table
 * is read. */
cJSON *alerts_list_actionable_entries(struct workspace *workspace,
                                      const struct workspace_status *status, struct error *error);

/* Returns whether `alerts` has an entry other than rules_changed. If true, rowcall status exits
 * with STATUS_ATTENTION. */
bool alerts_has_actionable_entry(const cJSON *alerts);

/* Returns whether `decisions` contains a dismissal of the alert `key` whose state is not
 * DECISION_UNDONE. */
bool alerts_is_dismissed(const struct decision_list *decisions, const char *key);

#endif
