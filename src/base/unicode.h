/* unicode.h - UTF-8 validation, case folding, and escaping for display. */
#ifndef ROWCALL_BASE_UNICODE_H
#define ROWCALL_BASE_UNICODE_H

#include "base/buf.h"

enum {
    UNICODE_REPLACEMENT = 0xFFFD
};

enum letter_case {
    CASE_UNCHANGED,
    CASE_UPPER,
    CASE_LOWER,
    CASE_TITLE,
};

/* Removes and returns the first code point of the non-empty `*text`. For an invalid byte,
 * removes that byte and returns -1. */
int32_t unicode_decode_character(struct str *text);
void unicode_add_character(struct buf *out, int32_t character);

bool unicode_is_ascii(struct str text);
bool unicode_is_valid(struct str text);
/* Appends `text` to `out`, with each invalid byte replaced by U+FFFD. */
void unicode_add_repaired_text(struct buf *out, struct str text);
/* Like unicode_add_repaired_text, but also replaces NUL. */
void unicode_add_text_without_nul(struct buf *out, struct str text);
/* Appends the case folding of `text` to `out`. Texts that differ only in case have equal
 * foldings. */
void unicode_add_folded_text(struct buf *out, struct str text);
/* Appends `text` to `out`, escaped for a terminal. C0 controls become control pictures (␛);
 * other controls, direction overrides and invisible spaces become code points such as <U+202E>;
 * invalid bytes become U+FFFD. */
void unicode_add_escaped_text(struct buf *out, struct str text);
/* Returns true if the case folding of `text` contains `folded`, which is already case-folded.
 * Overwrites `scratch`. */
bool unicode_contains_folded_text(struct str text, struct str folded, struct buf *scratch);
/* Returns the width of `character` in terminal columns, as ncurses lays it out, or -1 if it is not
 * printable. Independent of the process's locale. */
int unicode_get_character_width(int32_t character);
/* Returns the width of `text` in terminal columns, after escaping by unicode_add_escaped_text. */
size_t unicode_get_width(struct str text);

/* Returns the number of code points in `text`, which must be valid UTF-8. */
static inline size_t unicode_count_characters(struct str text)
{
    size_t length = text.len;
    for (size_t i = 0; i < text.len; i++)
        length -= (text.ptr[i] & 0xC0) == 0x80;
    return length;
}

/* Appends the valid `text` to `out` in upper, lower or title case. In title case, a word starts
 * after any character but a letter, a mark, a digit or an apostrophe. */
void unicode_add_text_in_case(struct buf *out, struct str text, enum letter_case letter_case);

#endif
