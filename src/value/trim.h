/* trim.h - the trim step: converts to NFC, normalizes spaces, removes invisible characters and
 * strips both ends. */
#ifndef ROWCALL_VALUE_TRIM_H
#define ROWCALL_VALUE_TRIM_H

#include "base/buf.h"

/* Returns `text` trimmed: a slice of `text` if possible, else the overwritten contents of
 * `scratch`. */
struct str trim_text(struct str text, struct buf *scratch);

#endif
