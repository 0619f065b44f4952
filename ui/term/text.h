/* text.h - escapes, clips and wraps text for display.
 *
 * An `escaped` parameter is output of text_append_escaped: UTF-8 with printable characters only. */
#ifndef ROWCALL_UI_TERM_TEXT_H
#define ROWCALL_UI_TERM_TEXT_H

#include "base/buf.h"

/* If `ascii` is true, escaped text is ASCII only: UI symbols are replaced by fallbacks, such as
 * -> for an arrow, and other characters by their code points. */
void text_set_ascii_only(bool ascii);

/* Appends `text` to `out`, escaping control characters, invisible characters and non-ASCII
 * spaces. */
void text_append_escaped(struct buf *out, struct str text);

/* Appends `escaped` to `out`, truncated with an ellipsis if `escaped` is wider than `max_width`
 * columns. Never truncates inside a number. */
void text_append_clipped(struct buf *out, struct str escaped, int max_width);
/* Removes and returns the next line of at most `max_width` columns from the non-empty `escaped`.
 * Breaks at a space if possible, but not between a currency code and its amount. */
struct str text_wrap_next_line(struct str *escaped, int max_width);

/* Returns true if `text` contains `substring`, ignoring case. */
bool text_contains_caseless(struct str text, struct str substring);

#endif
