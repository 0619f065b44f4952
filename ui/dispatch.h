/* dispatch.h - routes input events to action handlers, and builds the footer and help from the
 * handler tables. */
#ifndef ROWCALL_UI_DISPATCH_H
#define ROWCALL_UI_DISPATCH_H

#include "ui/view.h"

void dispatch_event(struct session *session, struct event event);
void dispatch_draw_footer(struct view *view);

#endif
