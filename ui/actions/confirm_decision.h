/* confirm_decision.h - a dialog that shows the options for a decision with their evidence and
 * impact, and saves one. */
#ifndef ROWCALL_UI_ACTIONS_CONFIRM_DECISION_H
#define ROWCALL_UI_ACTIONS_CONFIRM_DECISION_H

#include "ui/session.h"
#include "ui/widgets/dialog.h"

struct decision_confirmation {
    const char *title;
    const char *question;  /* text above the options, or null */
    struct text_page body; /* introductory text; freed by confirm_decision_options */
    const struct suggestion *options;
    size_t option_count;
    int64_t group_id; /* id of the group that `options` apply to, or 0 for none */
};

/* Displays `confirmation->options` with the impact of the selected option, prompts for a note, and
 * saves that option. An option with several entries opens the dialog of confirm_bulk.h, which
 * prompts for the note instead. Returns true if the option was saved. */
bool confirm_decision_options(struct session *session, struct decision_confirmation *confirmation);
/* Calls confirm_decision_options with `decision` as the only option, `title` as the dialog title
 * and `description` as the body. Returns true if `decision` was saved. */
bool confirm_decision(struct session *session, const char *title, const char *description,
                      const struct decision *decision);

/* Returns true if `option` requires the bulk confirmation dialog before saving. */
bool confirm_decision_has_entry_list(const struct suggestion *option);
/* Returns the label of the note field for `option`. */
const char *confirm_decision_get_note_label(const struct session *session,
                                            const struct suggestion *option);
/* Returns an error message if `option` requires a note and `dialog->field` is blank, else null. */
const char *confirm_decision_validate_note(const struct session *session,
                                           const struct suggestion *option,
                                           const struct dialog *dialog);

/* Both functions prompt to drop or waive `rows`, and return true if a decision was saved.
 * `rows_label` describes `rows`, such as "line 7". Unless `reason` is REASON_NONE, the waive dialog
 * also lists rule changes for `column` that permanently accept rows with `reason`. */
bool confirm_decision_drop(struct session *session, struct row_selector rows,
                           const char *rows_label);
bool confirm_decision_waive(struct session *session, struct row_selector rows,
                            const char *rows_label, enum reason reason, const char *column);

#endif
