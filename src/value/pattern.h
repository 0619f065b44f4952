/* pattern.h - PCRE2 patterns over UTF-8, with a limit on the steps and memory of one match. */
#ifndef ROWCALL_VALUE_PATTERN_H
#define ROWCALL_VALUE_PATTERN_H

#include "base/buf.h"
#include "base/error.h"
#include "base/str.h"

enum {
    PATTERN_RESULT_BYTES_MAX = 16 << 20
};

enum pattern_result {
    PATTERN_MATCH,
    PATTERN_MISMATCH,
    PATTERN_LIMIT_EXCEEDED, /* the match limit was reached; the result is unknown */
};

struct pattern;         /* immutable; threads may share it */
struct pattern_matcher; /* per-thread state, usable with any pattern */

/* Compiles `source`. If `anchored` is true, the pattern must match a whole text. An invalid pattern
 * returns null with STATUS_USAGE. */
struct pattern *pattern_compile(const char *source, bool anchored, struct error *error);
const char *pattern_get_source(const struct pattern *pattern);
void pattern_free(struct pattern *pattern);

struct pattern_matcher *matcher_new(void);
void matcher_free(struct pattern_matcher *matcher);

/* Matches `pattern` against `text`, which must be valid UTF-8. Stores the captures in `matcher`. */
enum pattern_result pattern_match(const struct pattern *pattern, struct pattern_matcher *matcher,
                                  struct str text);
/* Returns the substring of `text` that `group` captured in the last match of `matcher`. `group` is
 * 0 for the whole match, or 1 to 9. */
struct str matcher_get_group(const struct pattern_matcher *matcher, struct str text, size_t group);

size_t pattern_get_group_count(const struct pattern *pattern);
/* Fails with STATUS_USAGE unless each $ in `replacement` starts $$, or $N or ${N} for a group of
 * `pattern` from 0 to 9. */
bool pattern_check_replacement(const struct pattern *pattern, const char *replacement,
                               struct error *error);
/* If `pattern` matches `text`, appends `text` to `out` with every match replaced by the checked
 * `replacement`. A result above PATTERN_RESULT_BYTES_MAX is PATTERN_LIMIT_EXCEEDED. */
enum pattern_result pattern_replace(const struct pattern *pattern, struct pattern_matcher *matcher,
                                    struct str text, const char *replacement, struct buf *out);

#endif
