/* mixed_encoding.h - finds UTF-8 cells in text of another encoding. */
#ifndef ROWCALL_INPUT_MIXED_ENCODING_H
#define ROWCALL_INPUT_MIXED_ENCODING_H

#include "base/str.h"

/* Returns true if `byte` ends a cell or a line in any ASCII-compatible encoding. */
static inline bool mixed_encoding_is_separator(char byte)
{
    return byte == ',' || byte == ';' || byte == '\t' || byte == '\n' || byte == '\r';
}

/* Returns the first cell of `bytes` that is not ASCII and is well-formed text as UTF-8. Returns an
 * empty string at the end of `bytes` if there is none. */
struct str mixed_encoding_find_utf8_cell(struct str bytes);

/* Returns true if `cell`, a result of mixed_encoding_find_utf8_cell, must be decoded as UTF-8.
 * `declared_text` contains the wchar_t values of `cell` in the file's declared encoding. */
bool mixed_encoding_is_utf8(struct str cell, struct str declared_text);

#endif
