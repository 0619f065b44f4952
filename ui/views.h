/* views.h - constructors of the views, which are implemented in ui/views. */
#ifndef ROWCALL_UI_VIEWS_H
#define ROWCALL_UI_VIEWS_H

#include "query/keepers/keepers.h"
#include "ui/view.h"

/* The root views of the tabs. */
struct view *alerts_view_new(struct session *session);
struct view *queue_view_new(struct session *session, enum fate fate);
struct view *clean_view_new(struct session *session);
struct view *columns_view_new(struct session *session);
struct view *duplicates_view_new(struct session *session);
struct view *decisions_view_new(struct session *session);
struct view *runs_view_new(struct session *session);
struct view *approvals_view_new(struct session *session);
struct view *unmatched_view_new(struct session *session);
struct view *rules_view_new(struct session *session);

/* Views that are opened from other views. Pointer arguments must outlive the view. */
/* Returns the list of the rows of `group`, or of all rows of `fate` if `group` is null. */
struct view *rows_view_new(struct session *session, enum fate fate, const struct group *group);
struct view *row_detail_view_new(struct session *session, struct row_location location);
/* Returns the detail view of a random clean row, with an action that samples another. */
struct view *row_detail_view_new_spot_check(struct session *session);
/* Pushes a raw view at `target` over `view`, or moves to `target` if `view` is a raw view. */
void raw_view_show(struct view *view, struct row_location target);
struct view *values_view_new(struct session *session, const char *column);
struct view *duplicate_groups_view_new(struct session *session,
                                       const struct keeper_comparison *keepers);
/* Returns a view that compares the rows of `group`. The view stores a deep copy of `group`. */
struct view *duplicate_rows_view_new(struct session *session, const struct duplicate_group *group);

/* Prompts for the name of a category column that reads the current column of `view`, and pushes a
 * view in which its values are mapped. */
void categories_view_open(struct view *view);
const char *categories_view_get_disabled_reason(struct view *view);
#define CATEGORIES_HANDLER        \
    {.action = ACTION_CATEGORIZE, \
     .run = categories_view_open, \
     .get_disabled_reason = categories_view_get_disabled_reason}

bool unmatched_view_has_rows(const struct session *session);
/* Returns the total number of holds, open questions, drift findings and refusals in `session`. */
size_t alerts_view_count_alerts(const struct session *session);

#endif
