/* screen.h - draws frames, reads input events, and translates clicks on buttons into keys. */
#ifndef ROWCALL_UI_TERM_SCREEN_H
#define ROWCALL_UI_TERM_SCREEN_H

#include "ui/term/keys.h"
#include "ui/term/line_writer.h"
#include "ui/term/terminal.h"

enum {
    SCREEN_WIDTH_MIN = 60,
    SCREEN_HEIGHT_MIN = 16,
};

struct draw_callback {
    void (*draw)(void *context);
    void *context;
};

/* Frees the button list and the deferred events. */
void screen_free(void);
struct screen_area screen_get_area(void);
void screen_clear_area(struct screen_area area);

/* Sets `callback` as the function that draws the background behind dialogs. */
void screen_set_background(struct draw_callback callback);
/* While `frozen` is true, the background callback is not called and the last frame is reused. */
void screen_set_frozen(bool frozen);
/* Draws the background, then clears and returns the bottom `height` lines. */
struct screen_area screen_open_bottom_overlay(int height);
/* Draws and dims the background, then clears and returns the bottom `height` lines. */
struct screen_area screen_open_modal(int height);

void screen_draw_frame(struct draw_callback callback);
/* Draws a frame with `callback`, then returns the next event, deferred events first. If the
 * terminal is below the minimum size, draws a notice instead and ignores all keys except the quit
 * keys. */
struct event screen_draw_and_read_event(struct draw_callback callback);
/* Queues `event` for a later screen_draw_and_read_event. */
void screen_defer_event(struct event event);
/* Returns true if a deferred or unread input event is available. Does not block. */
bool screen_has_input(void);
/* Discards deferred events and unread input. Called after a failed action, so that type-ahead is
 * not applied to an unexpected state. */
void screen_discard_input(void);

/* For the current frame, maps a click on line `y` in columns [start_x, end_x) to `key`. */
void screen_add_button(int y, int start_x, int end_x, int key);
/* Returns the key event of the button that contains `click`, or `click` if no button does. */
struct event screen_translate_click(struct event click);
/* Shows the text cursor at (`y`, `x`) in the current frame. */
void screen_set_caret(int y, int x);

struct footer_hint {
    enum action action;
    const char *label; /* footer text; null for the `hint` of the action's key binding */
};

/* Draws the `count` `hints` on the last screen line. The last `required_count` hints are always
 * drawn; the other hints are omitted if the line is too narrow. */
void screen_draw_footer(const struct footer_hint *hints, size_t count, size_t required_count);

/* Returns true if `event` cancels a dialog: Esc, Ctrl-C or a disconnected terminal. */
bool screen_is_cancel_event(struct event event);

#endif
