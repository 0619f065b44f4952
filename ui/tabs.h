/* tabs.h - the tabs of the displayed run, each with a stack of views. */
#ifndef ROWCALL_UI_TABS_H
#define ROWCALL_UI_TABS_H

#include "ui/view.h"

enum {
    /* A click on a tab has this key code plus the tab's index. It is above every FUNCTION_KEY. */
    TAB_CLICK_KEY = 0x400000
};

/* Opens run `run_number` in `session` with new tabs. Selects Alerts if there is a hold, an open
 * question, a refusal, or drift without quarantined rows; otherwise the first tab. Closes every
 * view, including the calling view. On failure, sets `error` and leaves `session` unchanged. */
bool tabs_show_run(struct session *session, int64_t run_number, struct error *error);
/* Calls tabs_show_run for the displayed run, and keeps the selected tab if it is still visible. */
void tabs_reload_run(struct session *session);
void tabs_close_all_views(struct session *session);

/* Returns the top view of the current tab of `session`, creating the root view on first use. */
struct view *tabs_get_current_view(struct session *session);
/* Returns the suggestions for the row under the cursor, which all views of `session` share. */
struct suggestion_task *tabs_get_row_suggestions(struct session *session);
bool tabs_is_alerts_selected(struct session *session);
/* Pushes `view` onto the view stack of the current tab, which takes ownership of `view`. */
void tabs_push_view(struct view *view);
/* Closes the top view of the current tab of `session`. Returns false and does nothing if the top
 * view is the root view. */
bool tabs_pop_view(struct session *session);

/* Selects the tab of `session` at the zero-based `index`, if `index` is in range. If that tab is
 * already selected, closes all views above the root view. */
void tabs_select_index(struct session *session, size_t index);
/* Returns the name of the tab of `session` at the zero-based `index`, or null if `index` is out of
 * range. */
const char *tabs_get_name(const struct session *session, size_t index);
void tabs_select_adjacent_tab(struct session *session, bool forward);
/* Draws the tab bar in as many lines as the names need, and removes them from the top of `area`. */
void tabs_draw(struct session *session, struct screen_area *area);

#endif
