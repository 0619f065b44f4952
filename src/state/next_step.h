/* next_step.h - shared arguments of the follow-up commands that rowcall prints. */
#ifndef ROWCALL_STATE_NEXT_STEP_H
#define ROWCALL_STATE_NEXT_STEP_H

#include "base/buf.h"

/* Appends the -w option for `workspace` to `out`, such as " -w sales.rowcall", unless `workspace`
 * is the default workspace. */
void next_step_add_workspace_option(struct buf *out, const char *workspace);

#endif
