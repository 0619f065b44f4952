/* terminal.h - terminal initialization, input events, and restoration on every exit path. */
#ifndef ROWCALL_UI_TERM_TERMINAL_H
#define ROWCALL_UI_TERM_TERMINAL_H

#include "base/error.h"
#include "base/str.h"

enum event_kind {
    EVENT_WAKE, /* no input, but the screen may need a redraw */
    EVENT_KEY,
    EVENT_CLICK,
    EVENT_PASTE,
    EVENT_HANGUP, /* the terminal is disconnected; every later read also returns EVENT_HANGUP */
};

struct event {
    enum event_kind kind;
    int key; /* key code of an EVENT_KEY (see keys.h); otherwise 0 */
    int y;
    int x;
    struct str text; /* the pasted text of an EVENT_PASTE; valid until terminal_stop */
};

/* Returns true if stdin and stdout are a terminal of a known type with cursor addressing. */
bool terminal_is_available(void);
bool terminal_start(struct error *error);
void terminal_stop(void);
/* Restores the terminal, like terminal_stop, for a process that is about to exit. Thread-safe
 * and async-signal-safe. */
void terminal_restore_on_exit(void);

/* Returns the next event, or EVENT_WAKE after `timeout_ms`. If `timeout_ms` is -1, there is no
 * timeout. */
struct event terminal_read_event(int timeout_ms);
/* Makes the current or next terminal_read_event stop waiting. Thread-safe. */
void terminal_interrupt_read(void);
/* Writes an OSC 52 sequence that copies `text` to the clipboard. Fails if `text` exceeds
 * CLIPBOARD_BYTES_MAX or the write fails. A terminal may ignore the sequence. */
bool terminal_copy_text(struct str text, struct error *error);
/* Discards input that has been typed but not read. */
void terminal_discard_input(void);

#endif
