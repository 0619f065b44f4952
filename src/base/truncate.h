/* truncate.h - truncates long text for display. */
#ifndef ROWCALL_BASE_TRUNCATE_H
#define ROWCALL_BASE_TRUNCATE_H

#include "base/buf.h"

/* Appends `text` to `out`, truncated to `max_characters` characters including a trailing
 * ellipsis. */
void truncate_append_text(struct buf *out, struct str text, size_t max_characters);
/* Like unicode_add_escaped_text. If `text` exceeds 2,000 bytes, keeps about 200 bytes at each end
 * and replaces the middle with the number of omitted bytes. */
void truncate_append_escaped_text(struct buf *out, struct str text);

#endif
