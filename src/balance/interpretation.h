/* interpretation.h - checks the balances of a segment under one interpretation of its file. */
#ifndef ROWCALL_BALANCE_INTERPRETATION_H
#define ROWCALL_BALANCE_INTERPRETATION_H

#include "balance/segment.h"

/* State of a traversal in input order. Amounts are subtracted in a newest-first file. */
struct chain_cursor {
    int128 balance;
    int128 offset; /* sum of the signed amounts traversed */
    int128 start;  /* balance before the first entry */
    uint64_t match_count;
    bool has_balance, has_start;
    struct balance_entry previous; /* last entry with `has_balance` set */
};

struct chain_interpretation {
    bool is_newest_first, omits_optional, is_day_end;
    bool is_active;
    bool follows_unreadable; /* an unreadable row came after the last comparison */
    bool is_incomplete;
    /* Used if `is_day_end` is true. `is_confirmed`: the balance of a multi-row day has matched.
     * `follows_long_day`: the previous day had more than one row. */
    bool is_confirmed, follows_long_day;
    struct chain_cursor cursor;
    uint64_t break_count;
    typeof((struct segment_summary){}.breaks) breaks;
};

struct entry_span {
    const struct balance_entry *items;
    size_t count;
};

/* Checks `rows`, the next entries in input order, and advances `reading->cursor`. `has_unreadable`
 * and `has_balance` tell whether any of `rows` is unreadable or has a balance. */
void interpretation_check_group(struct chain_interpretation *reading, struct entry_span rows,
                                bool has_unreadable, bool has_balance);
/* Checks the opening or closing balance `anchor`, after all groups of the segment that `summary`
 * describes. `has_row_balance` is true if any row with an amount has a balance. */
void interpretation_check_anchor(struct chain_interpretation *reading,
                                 const struct balance_entry *anchor,
                                 const struct segment_summary *summary, bool has_row_balance);

#endif
