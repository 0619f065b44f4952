/* mapping_preview.h - describes the values that a pattern row of a mapping table would match. */
#ifndef ROWCALL_CLI_OUTPUT_MAPPING_PREVIEW_H
#define ROWCALL_CLI_OUTPUT_MAPPING_PREVIEW_H

#include "cli/command.h"
#include "decide/decide.h"

/* If the unsaved map `decision` has a pattern, appends the matching values of `run` to `out`. If
 * `decision` is exact, appends a pattern that also matches other values, if one exists. Appends
 * nothing on a read failure. */
void mapping_preview_append_text(struct buf *out, struct run *run,
                                 const struct invocation *invocation,
                                 const struct decision *decision);

#endif
