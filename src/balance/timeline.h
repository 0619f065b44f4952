/* timeline.h - links the segments of one chain in date order, and finds the rows that occur in more
 * than one segment. */
#ifndef ROWCALL_BALANCE_TIMELINE_H
#define ROWCALL_BALANCE_TIMELINE_H

#include "balance/segment.h"

struct shared_row {
    struct balance_entry entry;
    size_t booking; /* booking index; equal for all copies of one booking */
};

/* The relation of a segment to the preceding segments of the timeline. */
enum segment_link {
    LINK_FIRST,
    LINK_EXTENDS,   /* continues the preceding segments, with or without overlap */
    LINK_CONTAINED, /* is a subset of the preceding segments */
    LINK_CONTAINS,  /* is a superset of the preceding segments */
    LINK_PRECEDES,  /* starts before the preceding segments, on the same day */
    LINK_BROKEN,
};

struct balance_segment {
    const struct earlier_delivery *delivery; /* null for an input of the job */
    uint32_t file;
    uint32_t chain;
    /* For a part of a concatenated file: the line range [`first_line`, `end_line`), where 0 is
     * unbounded, and the index of the next part's segment in the segment_set. */
    uint32_t first_line, end_line;
    size_t next_part;
    int scale;
    struct segment_summary summary;
    bool is_in_timeline;
    /* A day <= `shared_until` or >= `shared_from` may also occur in another segment. */
    int64_t shared_until, shared_from;
    LIST(struct shared_row) shared_rows; /* the rows on shared days, in input order */

    enum segment_link link;
    const struct balance_segment *predecessor; /* preceding segment with the latest end */
    int128 expected_closing; /* for LINK_BROKEN: closing of `predecessor` plus unmatched amounts */
    uint64_t matched_count;  /* number of rows that also occur in a preceding segment */
    int128 repeated_amount;  /* sum of the amounts already counted in another input of the job */
};

struct segment_span {
    struct balance_segment **items;
    size_t count;
};

/* Sorts `segments` by date, and sets `shared_until` and `shared_from` in each segment. */
void timeline_sort_segments(struct segment_span segments);

static inline bool segment_shares_day(const struct balance_segment *segment, uint32_t day)
{
    return segment->is_in_timeline && (day <= segment->shared_until || day >= segment->shared_from);
}

/* Sets `link`, `predecessor`, `expected_closing` and `matched_count` in each of `segments`, and
 * `booking` in each shared row. Returns the number of bookings. */
size_t timeline_link_segments(struct segment_span segments);

#endif
