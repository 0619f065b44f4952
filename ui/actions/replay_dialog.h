/* replay_dialog.h - previews a replay, runs it with a progress dialog, and compares the totals
 * before and after. */
#ifndef ROWCALL_UI_ACTIONS_REPLAY_DIALOG_H
#define ROWCALL_UI_ACTIONS_REPLAY_DIALOG_H

#include "report/report.h"
#include "ui/session.h"

/* Previews a replay in `session`, and runs the replay if the user confirms. If `all_deliveries` is
 * true, includes earlier deliveries with open rows. May close every view, including the calling
 * view. */
void replay_dialog_run(struct session *session, bool all_deliveries);
/* Appends the clean and quarantined totals of `report` to `out` as a sentence. For a held run,
 * appends a held-run message instead. */
void replay_dialog_format_status(struct buf *out, const struct report *report);

#endif
