/* duration.h - parses and formats durations. */
#ifndef ROWCALL_BASE_DURATION_H
#define ROWCALL_BASE_DURATION_H

#include "base/buf.h"

/* Parses `text`, a positive integer followed by s, m, h or d, into `*seconds`. */
bool duration_parse(struct str text, int64_t *seconds);
/* Appends `seconds` to `out`, rounded down to one unit: "45 minutes", "30 hours" or "3 days". */
void duration_append_text(struct buf *out, int64_t seconds);

#endif
