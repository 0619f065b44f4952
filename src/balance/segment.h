/* segment.h - checks one segment: the entries of one chain in one file.
 *
 * The checker streams the entries and buffers one day at a time. All interpretations of the file
 * are evaluated (oldest or newest first, per-row or per-day balances, with or without optional
 * entries), and the interpretation with the fewest breaks is reported. */
#ifndef ROWCALL_BALANCE_SEGMENT_H
#define ROWCALL_BALANCE_SEGMENT_H

#include "balance/entry.h"

enum {
    BALANCE_BREAKS_LISTED = 20,
    BALANCE_DAY_ROWS_MAX = 100000, /* maximum row count of a group; a longer day is split */
};

struct balance_break {
    struct row_location location; /* row that contains the `stated` balance */
    struct row_location previous; /* base row for `expected`; line 0 if there is none */
    int128 stated, expected;
    /* A nearby row whose amount has the magnitude of `stated` - `expected`, or half that magnitude.
     * `location.line` is 0 if there is none. */
    struct balance_entry suspect;
};

struct segment_summary {
    bool has_balance; /* `opening` and `closing` are known */
    int128 opening, closing, movement;
    /* Candidate values for `opening` and `closing`, which are ambiguous if the amounts sum to zero.
     * */
    LIST(int128) possible_openings;
    uint64_t row_count; /* number of rows with an amount */
    uint32_t first_day, last_day;
    struct row_location oldest, newest;
    uint64_t match_count; /* number of stated balances equal to the computed balance */
    uint64_t break_count;
    LIST(struct balance_break) breaks; /* at most BALANCE_BREAKS_LISTED */
    bool has_unreadable;
    bool is_edge_unreadable; /* an unreadable row may have changed `opening` or `closing` */
    bool is_incomplete;      /* an unreadable row prevented a comparison */
    bool is_newest_first;
    bool includes_optional;
    bool has_row_balances; /* every row has its own running balance */
};

struct segment_checker;

/* Returns a new checker. `is_ordered` is true if the entries are known to be in chronological
 * order. */
struct segment_checker *segment_checker_new(bool is_ordered);
struct segment_checker *segment_checker_clone(const struct segment_checker *checker);
bool segment_checker_is_ordered(const struct segment_checker *checker);
/* Adds `entry`, the next in input order, to `checker`. `entry->day` must be set unless `entry` is a
 * balance row. */
void segment_checker_add_entry(struct segment_checker *checker, const struct balance_entry *entry);
/* Equivalent to segment_checker_add_entry for each of the `count` `entries`, which must all have
 * `adjacent_orders`. */
void segment_checker_continue_day(struct segment_checker *checker,
                                  const struct balance_entry *entries, size_t count);
/* Adds `entry` to `checker` as an opening or closing balance, regardless of its position in the
 * file. */
void segment_checker_add_anchor(struct segment_checker *checker, const struct balance_entry *entry);
/* Returns the summary of the interpretation with the fewest breaks, and frees `checker`. */
struct segment_summary segment_checker_finish(struct segment_checker *checker);
void segment_summary_free(struct segment_summary *summary);

#endif
