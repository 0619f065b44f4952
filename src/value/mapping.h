/* mapping.h - a mapping table in memory. */
#ifndef ROWCALL_VALUE_MAPPING_H
#define ROWCALL_VALUE_MAPPING_H

#include "base/buf.h"
#include "base/decimal.h"
#include "base/dict.h"
#include "value/pattern.h"
#include "value/substring_index.h"

enum match_kind {
    MATCH_EXACT,
    MATCH_PREFIX,
    MATCH_CONTAINS,
    MATCH_REGEX,
    MATCH_KIND_COUNT,
};

const char *match_kind_get_name(enum match_kind kind);
/* Returns the kind called `name`, ignoring case; MATCH_EXACT if it is empty; else
 * MATCH_KIND_COUNT. */
enum match_kind match_kind_find(struct str name);

struct mapping_row {
    struct str from;
    struct str to; /* the replacement; empty for a missing value */
    bool has_factor;
    struct decimal factor;
    uint32_t line; /* line number in the table's file */
    enum match_kind match;
};

struct regex_row {
    size_t index; /* in `rows` */
    struct pattern *pattern;
};

/* A zero-initialized mapping is empty and ignores letter case. */
struct mapping {
    bool exact; /* true for case-sensitive matching; set before mapping_add_row */
    LIST(struct mapping_row) rows;
    struct dict keys;
    struct dict targets; /* owns the distinct `to` values, which rows share for cache locality */
    bool has_exact_rows;
    struct substring_index substrings; /* of the prefix and contains rows, by row index */
    LIST(struct regex_row) regex_rows;
    struct arena arena;
};

/* Adds a trimmed copy of `row` to `mapping` and returns null. If an earlier row has the same `from`
 * and `match` and a different result, adds nothing and returns that row. */
const struct mapping_row *mapping_add_row(struct mapping *mapping, const struct mapping_row *row);
/* Returns the MATCH_EXACT row of `mapping` that matches the trimmed cell `text`, or null. */
const struct mapping_row *mapping_find_row(const struct mapping *mapping, struct str text,
                                           struct buf *scratch);
/* Indexes the other rows after the last one is added. An invalid pattern fails with STATUS_USAGE,
 * and its line is stored in `*line`. */
bool mapping_prepare_patterns(struct mapping *mapping, uint32_t *line, struct error *error);
/* Stores in `*row` the exact row for the trimmed cell `text`, else the first other row that matches
 * it, else null. `matcher` may be null if there is no regex row. */
enum pattern_result mapping_match_text(const struct mapping *mapping, struct str text,
                                       struct pattern_matcher *matcher, struct buf *scratch,
                                       const struct mapping_row **row);
void mapping_free(struct mapping *mapping);

#endif
