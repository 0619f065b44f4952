/* table_tracker.h - follows the tables and sections of a file in input order, and holds the run if
 * a secondary table has a clean row. */
#ifndef ROWCALL_PASS_CHECKS_TABLE_TRACKER_H
#define ROWCALL_PASS_CHECKS_TABLE_TRACKER_H

#include "pass/checks/file_check_block.h"

/* The state for one file. A section is the rows between two breaks or footers. */
struct tracked_file {
    uint32_t index;
    struct table_start table; /* the current table; `header` is null once it has a hold */
    uint32_t last_clean_line;
    uint32_t section_line; /* of the break above the current section */
    uint64_t rows_before_section;
    struct decimal *sums_before_section; /* indexed by number field */
    /* A table without a header may start below these lines; 0 if there is no such line. */
    uint32_t total_line;   /* the last footer, if it is the sum of all rows above */
    uint32_t summary_line; /* the break above a section with the same sum as all rows above */
    /* The tables that need a hold. The holds are added at the end of the file, so that their order
     * among other holds does not depend on the block size. */
    ARENA_LIST(struct table_start) held_starts;
};

/* Set `plan` and `stats`, and zero the other members. */
struct table_tracker {
    const struct plan *plan;
    struct pass_stats *stats;
    struct tracked_file file;
    struct dict held_tables; /* the header of each table that has a hold */
    struct arena arena;
};

void table_tracker_begin_file(struct table_tracker *tracker, uint32_t file);
/* Ends the current section at `line`. `sums` and `row_count` cover the file up to that line. */
void table_tracker_end_section(struct table_tracker *tracker, uint32_t line,
                               const struct partial_sum *sums, uint64_t row_count);
void table_tracker_process_block(struct table_tracker *tracker,
                                 const struct file_check_block *block_results);
/* Adds the holds of the file, including one for a table without a header. The last section must
 * have ended. */
void table_tracker_end_file(struct table_tracker *tracker);
void table_tracker_free(struct table_tracker *tracker);

#endif
