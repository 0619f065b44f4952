/* view.h - the base type of a review screen, with a table and action handlers. */
#ifndef ROWCALL_UI_VIEW_H
#define ROWCALL_UI_VIEW_H

#include "ui/session.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/selection.h"
#include "ui/widgets/table.h"
#include "ui/widgets/text_page.h"

struct view;

/* An entry of `view_kind.handlers`. The array is in footer order and ends with a zeroed entry. */
struct action_handler {
    enum action action;
    void (*run)(struct view *view);
    /* Optional. Returns null if the action is enabled in `view`, otherwise a message for the
     * user. */
    const char *(*get_disabled_reason)(struct view *view);
    const char
        /* `hint` and `help` default to the key binding's text if null; an empty `hint` is hidden */
        *hint;
    const char *help;
};

/* The callbacks of a view type. All members after `draw` are optional. */
struct view_kind {
    const char *description; /* first paragraph of the help */
    const struct action_handler *handlers;
    void (*draw)(struct view *view, struct screen_area area);
    /* Called before each frame and each action, to synchronize `view` with its cursor and the
     * pending decisions. Returns the task to schedule, or null. */
    struct task *(*update)(struct view *view);
    /* Returns the task that must finish before the actions of `view` can run, or null. */
    struct task *(*get_required_task)(struct view *view);
    /* Sets `*location` to the row under the cursor of `view`. Returns false if there is no such
     * row. */
    bool (*get_location)(struct view *view, struct row_location *location);
    /* Returns the name of the clean.csv column under the column cursor of `view`, or null. */
    const char *(*get_column)(struct view *view);
    /* Maps table row `index` to an index in `view->selection`. The default is the identity. */
    size_t (*get_selection_index)(struct view *view, uint64_t index);
    /* Rebuilds the list after `view->search` has changed. */
    void (*reload_list)(struct view *view);
    /* Called on Esc to clear the filter of `view`. Returns false if no filter was set. */
    bool (*clear_filter)(struct view *view);
    /* Receives a navigation `action` before `view->table` does. Returns true if `action` was
     * handled. */
    bool (*handle_move)(struct view *view, enum action action);
    void (*close)(struct view *view);
};

/* The first member of each view's state struct. */
struct view {
    const struct view_kind *kind;
    struct session *session;
    /* the view that Esc returns to, which outlives this view; null for a root view */
    struct view *parent;
    struct table table;
    struct selection selection;
    struct buf search;
    enum action running_action; /* of the handler that runs, or that ran last */
};

/* Allocates a zeroed view struct of `size` bytes for `session` and `kind`. The table calls
 * `fill_row` with the view as context. The caller frees the view with view_close. */
void *view_new(struct session *session, const struct view_kind *kind, size_t size,
               void (*fill_row)(void *context, uint64_t index, struct table_row *row));
void view_close(struct view *view);

/* Draws `view->table` at the top of `area`, followed by a separator with `title` and the cursor
 * position. Reserves `panel_height` lines, if available, and returns the area below the
 * separator. */
struct screen_area view_draw_table_and_separator(struct view *view, struct screen_area area,
                                                 int panel_height, struct str title);
/* Returns the width of the panel beside a table, or 0 if the screen is too narrow for one. */
int view_get_side_panel_width(void);
/* Clears the `view->table.right_margin` columns on the right of `area` and draws their left border.
 * Returns the first screen column for the panel's text. */
int view_open_side_panel(const struct view *view, struct screen_area area);
/* Like view_draw_table_and_separator, but also draws and frees `details`: beside the table on a
 * wide screen, otherwise below the separator in at least `details_height` lines. Reserves
 * `reserved_height` more lines, if available, and returns the unused area. */
struct screen_area view_draw_table_and_details(struct view *view, struct screen_area area,
                                               struct str title, struct text_page *details,
                                               int details_height, int reserved_height);
/* Draws `page` at the top of `area`, removes those lines from `area`, and frees `page`. */
void view_draw_page(struct text_page *page, struct screen_area *area);
/* Draws the progress or the error message of `task` in `area`. Returns false, drawing nothing,
 * if `task` has succeeded. */
bool view_draw_task_status(struct view *view, const struct task *task, struct screen_area area);

/* Displays `message` as a warning in the session of `view`, and discards pending input. */
void view_reject_action(struct view *view, const char *message);

/* Action handlers and a `get_disabled_reason` callback that several views share. */
void view_prompt_search(struct view *view);
void view_toggle_selection(struct view *view);
void view_toggle_all_rows(struct view *view);
const char *view_get_list_disabled_reason(struct view *view);
#define VIEW_SELECTION_HANDLERS                                   \
    {.action = ACTION_SELECT,                                     \
     .run = view_toggle_selection,                                \
     .get_disabled_reason = view_get_list_disabled_reason},       \
    {                                                             \
        .action = ACTION_SELECT_ALL, .run = view_toggle_all_rows, \
        .get_disabled_reason = view_get_list_disabled_reason      \
    }
/* Prompts for one of the `count` `items`. If the user confirms, stores its index in `*choice` and
 * reloads the list of `view` with the cursor on the first row. */
void view_prompt_list_option(struct view *view, const char *title, struct menu_item *items,
                             size_t count, size_t *choice);

/* Appends `text` to `out` with each leading and trailing space replaced by ␣. Appends "(empty)" if
 * `text` is empty. */
void view_format_cell(struct buf *out, struct str text);
/* Returns the title of a stake column: the currency of `session->run` if the run has a single
 * currency, otherwise "Amount". Returns "" if the run has no stake. */
const char *view_get_stake_title(const struct session *session);
/* Appends the largest of the `count` `amounts` to `out` for the stake column, prefixed with ? if
 * `has_unknown_amount` is true, and followed by "+…" if there are more currencies. */
void view_format_stake(struct buf *out, const struct session *session,
                       const struct currency_amount *amounts, size_t count,
                       bool has_unknown_amount);

#endif
