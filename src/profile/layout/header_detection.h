/* header_detection.h - chooses the delimiter and the header row of a file. */
#ifndef ROWCALL_PROFILE_LAYOUT_HEADER_DETECTION_H
#define ROWCALL_PROFILE_LAYOUT_HEADER_DETECTION_H

#include "profile/layout/head_sample.h"

/* Samples `source` under each delimiter, and replaces `best` with any sample that scores higher.
 * Sets `*improved` to whether `best` was replaced. */
bool head_sample_try_source(struct head_sample *best, const struct source *source, bool *improved,
                            struct error *error);

#endif
