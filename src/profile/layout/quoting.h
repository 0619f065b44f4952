/* quoting.h - infers input.quote and input.escape. */
#ifndef ROWCALL_PROFILE_LAYOUT_QUOTING_H
#define ROWCALL_PROFILE_LAYOUT_QUOTING_H

#include "profile/layout/header_detection.h"

/* Sets `head->quoting` to the best quoting mode for `source`. `head` must have been sampled with
 * standard quoting, and is resampled if a different mode is selected. */
bool quoting_infer(struct head_sample *head, const struct source *source, struct error *error);

#endif
