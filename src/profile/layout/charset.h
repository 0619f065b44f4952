/* charset.h - lists the possible encodings of a text sample that is not UTF-8. */
#ifndef ROWCALL_PROFILE_LAYOUT_CHARSET_H
#define ROWCALL_PROFILE_LAYOUT_CHARSET_H

#include "base/arena.h"

enum {
    CHARSET_CANDIDATES_MAX = 5
};

struct charset_candidate {
    const char *encoding; /* an iconv name */
    const char *example;  /* a cell of the sample, decoded from `encoding` */
};

struct charset_guess {
    /* At least one candidate, by descending probability. Each decodes the sample differently. */
    struct charset_candidate candidates[CHARSET_CANDIDATES_MAX];
    size_t count;
    bool is_confident; /* if false, the user must choose */
};

/* Runs uchardet on `sample`. The result's strings are static or in `arena`. */
struct charset_guess charset_detect(struct arena *arena, struct str sample);
/* Returns `sample` as UTF-8 in `arena`, or an empty string if iconv does not support
 * `encoding`. */
struct str charset_decode_text(struct arena *arena, struct str sample, const char *encoding);

#endif
