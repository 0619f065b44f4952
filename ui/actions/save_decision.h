/* save_decision.h - saves, undoes and redoes decisions, and reports the result in the status
 * message. */
#ifndef ROWCALL_UI_ACTIONS_SAVE_DECISION_H
#define ROWCALL_UI_ACTIONS_SAVE_DECISION_H

#include "ui/actions/edit_setting.h"
#include "ui/session.h"
#include "ui/widgets/dialog.h"

bool save_decision_needs_note(const struct session *session, const struct decision *decisions,
                              size_t count);

/* Saves `decision` in `session`, prompting for a note if required. Returns true if `decision` was
 * saved. */
bool save_decision(struct session *session, const struct decision *decision);
/* Waits for `impact_task`, then saves the decisions of `suggestion` as one undo step. `note` may be
 * null. Returns true if the decisions were saved. */
bool save_decision_with_impact(struct session *session, const struct suggestion *suggestion,
                               const char *note, struct task *impact_task);

/* Prompts with `question`, and saves a decision that sets rule `key` to the input text. Returns
 * true if the decision was saved. */
bool save_decision_prompt_rule(struct session *session, const char *key, const char *question);
/* Prompts for a new value of `setting`, and saves the change in `session`. */
void save_decision_prompt_value(struct session *session, struct setting setting);
/* Prompts for a setting and then for its value. Lists `key` first, and then the settings of
 * `column`; both may be null. */
void save_decision_prompt_setting(struct session *session, const char *column, const char *key);

/* A `validate` callback that requires text in `dialog->field`. */
const char *save_decision_validate_text(struct dialog *dialog);

/* Undoes decision `id`, or all decisions of the last undo step if `id` is 0. */
void undo_decision(struct session *session, int64_t id);
void redo_decision(struct session *session);

#endif
