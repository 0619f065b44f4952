/* feed_picker.h - the review's first screen for a directory with several workspaces. */
#ifndef ROWCALL_UI_FEED_PICKER_H
#define ROWCALL_UI_FEED_PICKER_H

#include "query/overview/overview.h"

/* Shows the feeds of `overview` on the active terminal, with the cursor on the workspace
 * `initial_path`, which may be null. Returns the feed that the user opens, or null if the user
 * quits. */
const struct feed_summary *feed_picker_run(const struct overview *overview,
                                           const char *initial_path);

#endif
