/* table_profile.h - reads all inputs once as text, and profiles each column and the patterns of
 * the rows. */
#ifndef ROWCALL_PROFILE_TABLE_PROFILE_H
#define ROWCALL_PROFILE_TABLE_PROFILE_H

#include "engine/stats/pass_stats.h"
#include "profile/column_profile.h"

enum {
    ROW_PATTERNS_MAX = 4096,
    SPARSE_ROWS_FIRST = 16,
    SPARSE_ROWS_LAST = 32,
    SPARSE_ROW_CELLS_MAX = 6
};

enum {
    CELL_CLASS_ABSENT = ' ', /* in a row pattern: the row ends before this column */
    PATTERN_LONG_ROW = '+',
    PATTERN_VALID_WIDTH = '='
};

static inline bool cell_class_has_value(char cell_class)
{
    return cell_class != CELL_CLASS_EMPTY && cell_class != CELL_CLASS_ABSENT;
}

/* A row with no date and few cells, such as a footnote or a closing balance. */
struct sparse_row {
    struct feature_count label; /* the row's first nonempty cell */
    size_t column;              /* column index of `label` */
    size_t nonempty_count;
    size_t numbers;
    struct feature_count number; /* the row's last numeric cell */
    size_t number_column;
};

struct table_profile {
    size_t width;
    struct column_profile *columns;
    /* The distinct row patterns: a cell class for each column, then PATTERN_LONG_ROW or
     * PATTERN_VALID_WIDTH. Cleared if there are more than ROW_PATTERNS_MAX patterns. */
    struct dict row_patterns;
    LIST(uint64_t) pattern_counts;
    bool has_too_many_patterns;
    uint64_t row_count;
    /* The first SPARSE_ROWS_FIRST and last SPARSE_ROWS_LAST sparse rows, in input order. */
    LIST(struct sparse_row) sparse_rows;
    /* The first and last rows that are not sparse; line is 0 if there is none. */
    struct row_location first_full, last_full;
};

/* Profiles the inputs of `job`, whose rules must declare `width` text columns. `probes` has one
 * entry for each column. The caller frees `profile` and `stats` after success and after failure. */
bool table_profile_build(struct table_profile *profile, const struct job *job,
                         const unsigned *probes, size_t width, struct pass_stats *stats,
                         struct error *error);
void table_profile_free(struct table_profile *profile);

#endif
