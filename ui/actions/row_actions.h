/* row_actions.h - action handlers and `get_disabled_reason` callbacks for the row under the cursor
 * of a view. */
#ifndef ROWCALL_UI_ACTIONS_ROW_ACTIONS_H
#define ROWCALL_UI_ACTIONS_ROW_ACTIONS_H

#include "ui/view.h"

/* Returns the row under the cursor of `view`, or null. */
const struct row *row_get_current(struct view *view);
/* Returns the first problem of `row` that refers to a cell, or null. `row` may be null. */
const struct row_problem *row_find_cell_problem(const struct row *row);
/* Returns true if `row` is quarantined and could not be split into cells. `row` may be null. */
bool row_is_unsplit(const struct row *row);

void row_open_detail_view(struct view *view);
void row_open_raw_view(struct view *view);
void row_go_to_line(struct view *view);
void row_handle_edit(struct view *view);
void row_change_setting(struct view *view);
/* Like row_change_setting, but opens on the setting for the row's first problem with `reason` in
 * `column`. REASON_NONE and a null `column` match any problem. */
void row_change_problem_setting(struct view *view, enum reason reason, const char *column);
void row_handle_drop(struct view *view);
void row_handle_waive(struct view *view);
void row_handle_prefer(struct view *view);
void row_compare_duplicate(struct view *view);

/* Each function returns null if the action is enabled for the current row of `view`, otherwise the
 * disabled reason to display. */
const char *row_get_open_disabled_reason(struct view *view);
const char *row_get_cell_edit_disabled_reason(struct view *view);
const char *row_get_edit_disabled_reason(struct view *view);
const char *row_get_drop_disabled_reason(struct view *view);
const char *row_get_waive_disabled_reason(struct view *view);
const char *row_get_duplicate_disabled_reason(struct view *view);

#define ROW_DETAIL_HANDLER                                \
    {.action = ACTION_OPEN,                               \
     .run = row_open_detail_view,                         \
     .get_disabled_reason = row_get_open_disabled_reason, \
     .hint = "Details",                                   \
     .help = "Show this row's details, cell by cell"}
#define ROW_RAW_HANDLER        \
    {.action = ACTION_RAW,     \
     .run = row_open_raw_view, \
     .get_disabled_reason = row_get_open_disabled_reason}
#define ROW_DROP_HANDLER     \
    {.action = ACTION_DROP,  \
     .run = row_handle_drop, \
     .get_disabled_reason = row_get_drop_disabled_reason}
#define ROW_WAIVE_HANDLER     \
    {.action = ACTION_WAIVE,  \
     .run = row_handle_waive, \
     .get_disabled_reason = row_get_waive_disabled_reason}
#define ROW_COMPARE_HANDLER        \
    {.action = ACTION_COMPARE,     \
     .run = row_compare_duplicate, \
     .get_disabled_reason = row_get_duplicate_disabled_reason}

/* Adds the problem messages of the row at `location` to `page`. Also adds the previewed outcome if
 * the pending decisions of `session` change the outcome. */
void row_add_problems(struct session *session, struct row_location location,
                      struct text_page *page);
/* Returns true if the pending decisions of `session` change the fate of `row`. */
bool row_is_decided(struct session *session, const struct row *row);

#endif
