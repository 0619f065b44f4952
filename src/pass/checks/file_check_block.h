/* file_check_block.h - collects the sums, footers and table starts of one block, for file_checks.h.
 */
#ifndef ROWCALL_PASS_CHECKS_FILE_CHECK_BLOCK_H
#define ROWCALL_PASS_CHECKS_FILE_CHECK_BLOCK_H

#include "engine/checks/holds.h"
#include "engine/row/fast_path.h"
#include "pass/checks/other_table.h"

/* The sum of one column's raw numbers over consecutive data rows. */
struct partial_sum {
    struct decimal sum;
    bool unreadable;
};

enum footer_kind {
    FOOTER_STATED,
    FOOTER_BREAK, /* a blank row or title, which ends a section and states no number */
    /* The following two kinds are clean rows, reported as totals only if each number equals the sum
     * of the preceding rows. */
    FOOTER_WITH_KEYWORD, /* such as "Total for March" in a text column */
    FOOTER_UNLABELLED,   /* numbers only */
};

struct footer_record {
    enum footer_kind kind;
    struct row_location location;
    /* Sums by number field since the previous footer or the block's start. */
    const struct partial_sum *above;
    const struct raw_number *stated; /* indexed by number field */
    uint64_t rows_above;
    bool has_row_count;
    uint64_t stated_rows;
};

/* Two values of one column: the first with VALUE_DISAMBIGUATED, and the first with
 * VALUE_CONTRADICTS_FORMAT. `location.line` is 0 if there is no such value. */
struct convention_examples {
    struct example_value disambiguated;
    struct example_value contradicting;
};

/* The start of a secondary table, or a repeated header of the main table. */
struct table_start {
    uint32_t line;
    enum table_evidence evidence;
    const char *header;     /* null for the main table */
    bool follows_clean_row; /* a row since the previous table start in the block is clean */
};

/* The results for one block. Zero-initialize, then call file_check_block_reset. */
struct file_check_block {
    uint32_t file;
    LIST(struct footer_record) footers;
    struct partial_sum *tail; /* sums by number field after the last footer */
    uint64_t tail_rows;
    struct convention_examples *conventions; /* indexed by field */
    struct row_location other_header;
    LIST(struct table_start) table_starts;
    /* The last clean row with only numbers and one label of any text, and its numbers. */
    uint32_t labelled_line;
    struct raw_number *labelled_numbers;
    uint32_t last_clean_line; /* 0 if no row is clean */
    bool has_clean_row;       /* since the last table start */
    struct other_table_finder table_finder;
    struct arena arena;
};

/* Stores `location` and a copy of `text` in `example`, unless it already has a value. */
void example_value_set_first(struct example_value *example, struct arena *arena,
                             struct row_location location, struct str text);

void file_check_block_reset(struct file_check_block *block_results, const struct plan *plan,
                            uint32_t file);
void file_check_block_add_row(struct file_check_block *block_results, struct cleaner *cleaner);
/* Removes possible total rows, headers and convention examples from `fast_path->rows`, so that the
 * cleaner processes those rows. */
void file_check_block_exclude_rows(const struct file_check_block *block_results,
                                   struct fast_path *fast_path);
/* Adds `rows`, a bit mask over `fast_path->batch`, to `block_results`. Rows must be added in input
 * order. */
void file_check_block_add_batch(struct file_check_block *block_results,
                                const struct fast_path *fast_path, uint64_t rows);
/* Returns a hash, chained to `seed`, of all that the checker uses from the one record in
 * `block_results`, except whether it is clean. Omits its numbers unless `includes_sums` is true or
 * it is a footer. */
uint64_t file_check_block_hash(const struct file_check_block *block_results,
                               const struct plan *plan, bool includes_sums, uint64_t seed);
void file_check_block_free(struct file_check_block *block_results);

#endif
