/* other_table.h - detects the start of a secondary table below a file's main table. */
#ifndef ROWCALL_PASS_CHECKS_OTHER_TABLE_H
#define ROWCALL_PASS_CHECKS_OTHER_TABLE_H

#include "engine/checks/holds.h"
#include "engine/row/cleaner.h"

/* Column masks that describe the first data rows of a file. */
struct first_row_sample {
    const struct source *complete_source; /* null if the sample ended early, and is not reusable */
    size_t row_count;
    uint64_t digit_free;    /* every row has a label without digits */
    uint64_t values;        /* every row has mostly digits, or an email address */
    uint64_t partial_names; /* some row has at least NAME_MATCH_PARTIAL */
    uint64_t exact_names;
};

/* Zero-initialize before use. */
struct other_table_finder {
    struct record_reader *reader;
    struct buf header; /* the first row that was found; see skipped_tables_format_header */
    struct first_row_sample first_rows;
};

struct other_table {
    uint32_t line; /* of the header, title or first row; 0 if there is no table */
    enum table_evidence evidence;
};

/* Returns true if the current row of `cleaner` separates tables: a blank row, footer or title. */
bool other_table_is_break(const struct cleaner *cleaner);
/* Returns the secondary table that starts at `cleaner->record`, or after it if that is a break.
 * Reads ahead with `finder->reader`, and ignores read errors, which the main scan reports. */
struct other_table other_table_find_start(struct other_table_finder *finder,
                                          struct cleaner *cleaner);
/* Stores the first record after `line` of `source` that has several cells in `finder->header`.
 * Returns its line, or 0 if there is none. */
uint32_t other_table_read_first_row(struct other_table_finder *finder, const struct source *source,
                                    uint32_t line);
void other_table_finder_free(struct other_table_finder *finder);

#endif
