/* record_framer.h - finds the end of a record. The result depends only on the dialect and the
 * bytes from the record's start, so it is the same from any starting position. */
#ifndef ROWCALL_INPUT_CSV_RECORD_FRAMER_H
#define ROWCALL_INPUT_CSV_RECORD_FRAMER_H

#include "base/str.h"

/* The quoting style; zero-initialized, it is RFC 4180. A doubled quote is a literal quote in
 * every style. */
struct quoting {
    bool uses_apostrophe;
    bool uses_backslash; /* a backslash escapes a quote, backslash, delimiter or line feed */
};

struct dialect {
    char delimiter;
    size_t width; /* the header's column count; 0 while unknown */
    struct quoting quoting;
};

static inline bool quoting_is_standard(struct quoting quoting)
{
    return !quoting.uses_apostrophe && !quoting.uses_backslash;
}

static inline char quoting_get_quote(struct quoting quoting)
{
    return quoting.uses_apostrophe ? '\'' : '"';
}

/* Returns true if `text` has a backslash at `index` that escapes the next byte. */
static inline bool dialect_is_escape(const struct dialect *dialect, struct str text, size_t index)
{
    if (!dialect->quoting.uses_backslash || text.ptr[index] != '\\' || index + 1 == text.len)
        return false;
    char next = text.ptr[index + 1];
    return next == '\\' || next == '"' || next == '\'' || next == dialect->delimiter ||
           next == '\n';
}

struct record_frame {
    size_t len; /* in bytes, excluding the final line ending */
    size_t len_with_ending;
    uint32_t lines;
    bool bad_quote;
};

/* Returns true if `c` is padding that may surround a quoted cell. */
static inline bool frame_is_blank(char c, char delimiter)
{
    return (c == ' ' || c == '\t') && c != delimiter;
}

/* Stores the extent of the first record of `text` in `frame`. Returns false if more input is
 * required; never returns false if `is_complete` is true or `text` exceeds the record size limit.
 * The caller checks the limits. */
bool frame_record(struct str text, bool is_complete, struct dialect dialect,
                  struct record_frame *frame);

/* Sets `*end` to the end of the cell that starts at `start` in `text`. Returns false if the cell is
 * quoted and not properly closed. */
bool frame_find_cell_end(struct str text, size_t start, struct dialect dialect, size_t *end);

/* Skips up to `*lines` lines of `text`, stopping at the first line that may not be exactly one
 * record. Returns the skipped byte count, and sets `*lines` to the skipped line count. Reads up to
 * SCAN_BYTES + 1 bytes past `text`; `text.ptr[text.len]` must be the next input byte. */
size_t frame_skip_simple_lines(struct str text, char delimiter, uint32_t *lines);
/* Like frame_skip_simple_lines, but skips physical lines regardless of quotes. */
size_t frame_skip_lines(struct str text, uint32_t *lines);

#endif
