/* repair_rows.h - displays and saves the repairs of rows with a lost or extra delimiter or
 * quote. */
#ifndef ROWCALL_UI_ACTIONS_REPAIR_ROWS_H
#define ROWCALL_UI_ACTIONS_REPAIR_ROWS_H

#include "ui/view.h"

/* Adds `diff` to `page` as two lines, plus a line with a caret at the edit offset. Does nothing if
 * `diff` is zeroed. */
void repair_rows_add_diff(struct line_diff diff, struct text_page *page);

/* Lists the unambiguous repairs of `rows`, and saves those that the user includes. `group_id` is
 * the id of their group, or 0. Returns true if a decision was saved. */
bool repair_rows_confirm_repairs(struct session *session, struct row_selector rows,
                                 int64_t group_id);

/* Returns the next task that computes the repairs of the row under the cursor of `view`, or null.
 * The results are stored in the session. */
struct task *repair_rows_update_suggestions(struct view *view);
/* Adds the repairs of the row at `location` and their impact to `page`, if they are computed. */
void repair_rows_add_suggestions(struct session *session, struct row_location location,
                                 struct text_page *page);

void repair_rows_accept_suggestion(struct view *view);
void repair_rows_prompt_suggestion(struct view *view);
const char *repair_rows_get_accept_disabled_reason(struct view *view);
const char *repair_rows_get_options_disabled_reason(struct view *view);

/* The handlers for a view whose cursor is on one row. */
#define ROW_REPAIR_HANDLERS                                                       \
    {.action = ACTION_ACCEPT,                                                     \
     .run = repair_rows_accept_suggestion,                                        \
     .get_disabled_reason = repair_rows_get_accept_disabled_reason,               \
     .hint = "Repair",                                                            \
     .help = "Accept the repair of this row's lost or extra separator or quote"}, \
        {.action = ACTION_SHOW_OPTIONS,                                           \
         .run = repair_rows_prompt_suggestion,                                    \
         .get_disabled_reason = repair_rows_get_options_disabled_reason,          \
         .help = "List the possible repairs of this row"}

#endif
