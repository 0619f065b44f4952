/* string_distance.h - the edit distance of two character sequences. */
#ifndef ROWCALL_BASE_STRING_DISTANCE_H
#define ROWCALL_BASE_STRING_DISTANCE_H

#include <stddef.h>
#include <stdint.h>

enum {
    STRING_DISTANCE_LIMIT_MAX = 128
};

struct letter_span {
    const int32_t *ptr;
    size_t len;
};

/* Returns the edit distance between `a` and `b`, including adjacent transpositions, capped at
 * `limit` + 1. `a.len` and `b.len` must differ by at most `limit`. If `keeps_symbols` is true, an
 * ASCII non-letter cannot be inserted, deleted or replaced by another ASCII non-letter. */
size_t string_distance_compute(struct letter_span a, struct letter_span b, size_t limit,
                               bool keeps_symbols);

#endif
