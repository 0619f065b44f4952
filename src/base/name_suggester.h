/* name_suggester.h - finds the valid command, option or key name closest to a mistyped name. */
#ifndef ROWCALL_BASE_NAME_SUGGESTER_H
#define ROWCALL_BASE_NAME_SUGGESTER_H

#include "base/str.h"

/* Set `input` and zero the other members, then call name_suggester_add_candidate for each valid
 * name. */
struct name_suggester {
    struct str input;
    const char *best; /* the first of the closest names, or null if none is close */
    size_t distance;
};

/* Stores `name` in `suggester->best` if `name` is the closest match to `suggester->input` so far. A
 * match has a small edit distance, or is a case-insensitive prefix in either direction. */
void name_suggester_add_candidate(struct name_suggester *suggester, const char *name);

#endif
