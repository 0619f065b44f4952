/* concatenation.h - detects a file that is several statements, one after another.
 *
 * The entries of one chain are split into parts at each possible start of a statement: a repeated
 * header, an opening balance, a reversal of the date order, or a repetition of a day's rows. The
 * parts replace the unsplit segment only if the segment has a mismatch and no part has a break. */
#ifndef ROWCALL_BALANCE_CONCATENATION_H
#define ROWCALL_BALANCE_CONCATENATION_H

#include "balance/segment.h"

enum {
    BALANCE_PARTS_MAX = 1000
};

struct statement_part {
    uint32_t end_line; /* first line of the next part; 0 for the last part */
    struct segment_summary summary;
};

/* Zero-initialize before use. */
struct concatenation {
    LIST(struct statement_part) parts; /* the finished parts, in input order */
    bool follows_header;               /* set by the caller after a repeated header */

    /* The remaining members are private, and describe the current part. */
    struct segment_checker *checker; /* null in the first part, and if `is_rejected` */
    bool is_rejected;
    bool follows_balance_row;
    bool has_unordered_day; /* `day_orders` became 0 in this or an earlier part */
    int date_direction;     /* 1 ascending, -1 descending, 0 unknown */
    bool has_rows;          /* the part has a row with an amount */
    unsigned day_orders; /* mask of the row orders in which the rows of the last day form a chain */
    struct balance_entry first_row, last_row; /* of the last day */
};

/* Adds `entry` to `concatenation`. Must be called before `entry` is added to `unsplit`, the checker
 * of all the chain's entries in the file. */
void concatenation_add_entry(struct concatenation *concatenation,
                             const struct segment_checker *unsplit,
                             const struct balance_entry *entry);
/* Adds the longest prefix of the `count` `entries` whose `adjacent_orders` are consistent with
 * `concatenation->day_orders`. Returns the length of that prefix. */
size_t concatenation_continue_day(struct concatenation *concatenation,
                                  const struct balance_entry *entries, size_t count);
/* Finishes the last part. Returns true if `concatenation->parts` must replace the segment with the
 * summary `unsplit`; otherwise frees the parts' summaries. `opening` and `closing` are the balances
 * that the file states outside its table, or null. The caller frees `parts.items`. */
bool concatenation_finish(struct concatenation *concatenation,
                          const struct segment_summary *unsplit, const int128 *opening,
                          const int128 *closing);

#endif
