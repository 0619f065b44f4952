/* header_bar.h - the header of every screen: the run name, and the row counts and amounts by
 * fate. */
#ifndef ROWCALL_UI_WIDGETS_HEADER_BAR_H
#define ROWCALL_UI_WIDGETS_HEADER_BAR_H

#include "ui/session.h"
#include "ui/term/line_writer.h"

/* Draws the header for `session` at the top of `area`, and removes the drawn lines from `area`. */
void header_bar_draw(const struct session *session, struct screen_area *area);

#endif
