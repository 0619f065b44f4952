/* keys.h - the key binding table of the review, used for dispatch, the footer and the help. */
#ifndef ROWCALL_UI_TERM_KEYS_H
#define ROWCALL_UI_TERM_KEYS_H

#include "base/buf.h"

/* Converts the ncurses KEY_ constant `code` to a key code. Other key codes are Unicode code
 * points. */
#define FUNCTION_KEY(code) (0x200000 | (code))
#define CONTROL_KEY(letter) ((letter) - '@')

enum {
    ESCAPE_KEY = 27,
    BINDING_KEYS_MAX = 3,
};

enum action {
    ACTION_NONE,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_LEFT,
    ACTION_RIGHT,
    ACTION_NEXT_TAB,
    ACTION_PREVIOUS_TAB,
    ACTION_OPEN,
    ACTION_BACK,
    ACTION_ACCEPT,
    ACTION_SHOW_OPTIONS,
    ACTION_MAP,
    ACTION_EDIT,
    ACTION_DROP,
    ACTION_WAIVE,
    ACTION_PREFER,
    ACTION_PUBLISH,
    ACTION_EDIT_SETTING,
    ACTION_CATEGORIZE,
    ACTION_EXAMPLE,
    ACTION_SELECT,
    ACTION_SELECT_ALL,
    ACTION_SEARCH,
    ACTION_FILTER,
    ACTION_SORT,
    ACTION_REGROUP,
    ACTION_LIST_ROWS,
    ACTION_KEEP_LIKE,
    ACTION_EXCLUDE_LIKE,
    ACTION_TOTALS,
    ACTION_PROFILE,
    ACTION_ALL_DELIVERIES,
    ACTION_SAVE,
    ACTION_COPY,
    ACTION_HIDE_COLUMN,
    ACTION_PIN_COLUMN,
    ACTION_WIDEN_COLUMN,
    ACTION_NARROW_COLUMN,
    ACTION_COLUMNS,
    ACTION_COMPARE,
    ACTION_FIND_NEAR,
    ACTION_FIND_PAYMENTS,
    ACTION_SAME,
    ACTION_DISTINCT,
    ACTION_SKIP,
    ACTION_SPOT_CHECK,
    ACTION_RAW,
    ACTION_GO_TO,
    ACTION_REJECT,
    ACTION_SET_POLICY,
    ACTION_CLOSE_PERIOD,
    ACTION_REOPEN_PERIOD,
    ACTION_UNDO,
    ACTION_REDO,
    ACTION_REPLAY,
    ACTION_EXPORT,
    ACTION_IMPORT,
    ACTION_PALETTE,
    ACTION_HELP,
    ACTION_QUIT,
    ACTION_COUNT,
};

struct key_binding {
    int keys[BINDING_KEYS_MAX]; /* key codes, 0 if unused; the footer displays keys[0] */
    const char *hint;           /* footer label */
    const char *help;
};

const struct key_binding *keys_get_binding(enum action action);
/* Returns the action bound to `key`, or ACTION_NONE if `key` is unbound. */
enum action keys_find_action(int key);

/* Appends the display name of `key`, such as "PgUp" or "Ctrl-A", to `out`. */
void keys_format_name(struct buf *out, int key);
/* Appends the names of all keys bound to `action` to `out`, separated by spaces. */
void keys_format_action_keys(struct buf *out, enum action action);

#endif
