/* word_wrap.h - breaks text into lines at spaces, keeping a currency code with its amount. */
#ifndef ROWCALL_BASE_WORD_WRAP_H
#define ROWCALL_BASE_WORD_WRAP_H

#include "base/buf.h"

/* Returns the offset of the last space at or before `max_offset` at which `text` may be broken, or
 * 0 if there is none. `max_offset` must be below `text.len`. */
size_t word_wrap_find_break(struct str text, size_t max_offset);

/* Returns the length of the first line of the delimited `text`, of which `max_length` bytes fit.
 * The line ends after a nearby delimiter, or else a space, preferably one that is not between two
 * digits. Without either, the result is `max_length`, which must be below `text.len`. */
size_t word_wrap_find_delimited_break(struct str text, size_t max_length);

/* Appends `text` and a newline in lines of `width` columns. The first line continues at `column`,
 * and later lines start with `indent` spaces. A word that is longer than a line is not split. */
void word_wrap_append_text(struct buf *out, struct str text, size_t column, size_t indent,
                           size_t width);

#endif
