/* control_dialogs.h - the dialogs that approve, reject, close, reopen and set the policy. Each
 * reports its result in the status message. */
#ifndef ROWCALL_UI_ACTIONS_CONTROL_DIALOGS_H
#define ROWCALL_UI_ACTIONS_CONTROL_DIALOGS_H

#include "approval/approval_queue.h"
#include "ui/session.h"
#include "ui/widgets/text_page.h"

/* Adds the effect, the notes and the old and new values of `item` to `page`. */
void control_dialog_describe_item(struct text_page *page, const struct approval_item *item);

/* Unless the user cancels, these functions call tabs_reload_run, which closes the calling view. */
void control_dialog_approve_item(struct session *session, const struct approval_item *item);
void control_dialog_reject_item(struct session *session, const struct approval_item *item);
void control_dialog_close_period(struct session *session, int64_t last_delivery);
void control_dialog_reopen_period(struct session *session);
void control_dialog_set_policy(struct session *session);

#endif
