/* tokens.h - splits a header or label into tokens, and matches them against keyword entries. */
#ifndef ROWCALL_PROFILE_VOCABULARY_TOKENS_H
#define ROWCALL_PROFILE_VOCABULARY_TOKENS_H

#include "base/buf.h"

enum {
    ENTRY_MAX = 48 /* maximum length of an entry, in bytes */
};

/* Appends the lower-case tokens of `text` to `out`: "NetAmount (EUR)" gives " net amount eur $". */
void tokens_append(struct buf *out, struct str text);
/* Returns true if `tokens` match one of the space-separated `entries`. Each entry matches a whole
 * token. A leading or trailing * is a wildcard. _ matches a space, ^ the start of the text, and $
 * the end of the text. */
bool tokens_match_any_entry(struct str tokens, const char *entries);

#endif
