#include "balance/timeline.h"

#include <stdlib.h>

/* A linked list of the bookings with the same day, amount and balance. */
struct booking_list {
    size_t first, last;
    size_t unmatched; /* first booking that `segment` has not matched, or NONE */
    const struct balance_segment *segment;
};

/* The union of the segments that are linked so far. */
struct timeline {
    bool compares_balances;
    int128 opening;
    uint32_t first_day;
    uint64_t row_count;
    struct balance_segment *last;
    struct dict keys;
    LIST(struct booking_list) lists; /* indexed like `keys` */
    LIST(size_t) next_bookings;      /* indexed by booking */
};

static int compare_segments(const void *left, const void *right)
{
    const struct balance_segment *a = *(const struct balance_segment *const *)left;
    const struct balance_segment *b = *(const struct balance_segment *const *)right;
    if (a->summary.first_day != b->summary.first_day)
        return a->summary.first_day < b->summary.first_day ? -1 : 1;
    if (a->summary.last_day != b->summary.last_day)
        return a->summary.last_day < b->summary.last_day ? -1 : 1;
    return (a > b) - (a < b);
}

void timeline_sort_segments(struct segment_span segments)
{
    int64_t last_day = -1;
    qsort((void *)segments.items, segments.count, sizeof *segments.items, compare_segments);
    for (size_t i = 0; i < segments.count; i++) {
        struct balance_segment *segment = segments.items[i];
        segment->is_in_timeline = true;
        segment->shared_until = last_day;
        segment->shared_from =
            i + 1 < segments.count ? segments.items[i + 1]->summary.first_day : INT64_MAX;
        if (segment->summary.last_day > last_day)
            last_day = segment->summary.last_day;
    }
}

/* Returns the element of `segment->shared_rows` at `index`, counted in chronological order. */
static struct shared_row *get_shared_row(const struct balance_segment *segment, size_t index)
{
    size_t count = segment->shared_rows.count;
    return &segment->shared_rows
                .items[segment->summary.is_newest_first ? count - 1 - index : index];
}

static struct booking_list *find_or_add_booking_list(struct timeline *timeline,
                                                     const struct balance_entry *entry)
{
    const int128 key[] = {entry->day, entry->amount,
                          timeline->compares_balances ? entry->balance : 0};
    size_t index = dict_add_key(&timeline->keys, STR_BYTES(key));
    if (index == timeline->lists.count)
        *LIST_ADD(timeline->lists) = (struct booking_list){NONE, NONE, NONE, nullptr};
    return &timeline->lists.items[index];
}

/* Matches the rows of `segment` to the bookings of `timeline`: for each key, the nth row matches
 * the nth booking. Returns the sum of the matched amounts. */
static int128 match_rows(struct timeline *timeline, struct balance_segment *segment)
{
    int128 sum = 0;
    for (size_t i = 0; i < segment->shared_rows.count; i++) {
        struct shared_row *row = get_shared_row(segment, i);
        struct booking_list *list = find_or_add_booking_list(timeline, &row->entry);
        row->booking = list->segment == segment ? list->unmatched : list->first;
        list->segment = segment;
        list->unmatched = row->booking == NONE ? NONE : timeline->next_bookings.items[row->booking];
        if (row->booking != NONE) {
            sum += row->entry.amount;
            segment->matched_count++;
        }
    }
    return sum;
}

/* Clears the matches of the last shared rows of `segment`, dated `day` or later, whose matched
 * amounts sum to `excess`. Returns false if there are no such rows. These matches are false
 * positives: a statement can end within a day on which the next statement has an equal amount. */
static bool unmatch_latest_rows(struct balance_segment *segment, uint32_t day, int128 excess)
{
    size_t first = segment->shared_rows.count;
    while (excess && first && get_shared_row(segment, first - 1)->entry.day >= day) {
        const struct shared_row *row = get_shared_row(segment, --first);
        excess -= row->booking == NONE ? 0 : row->entry.amount;
    }
    for (size_t i = first; !excess && i < segment->shared_rows.count; i++) {
        segment->matched_count -= get_shared_row(segment, i)->booking != NONE;
        get_shared_row(segment, i)->booking = NONE;
    }
    return !excess;
}

/* Sets `summary->opening` and `summary->closing` to `balance`, and returns true, if
 * `summary->possible_openings` contains `balance`. */
static bool try_set_opening_balance(struct segment_summary *summary, int128 balance)
{
    LIST_EACH(opening, summary->possible_openings) {
        if (*opening == balance) {
            summary->opening = summary->closing = balance;
            return true;
        }
    }
    return false;
}

/* Resolves an ambiguous opening balance of `summary` or `timeline->last`, so that
 * `summary->opening` + `matched_sum` equals the closing balance of `timeline->last`. */
static void resolve_opening_balances(struct timeline *timeline, struct segment_summary *summary,
                                     int128 matched_sum)
{
    struct segment_summary *last = &timeline->last->summary;
    if (try_set_opening_balance(summary, last->closing - matched_sum)) {
        if (!last->possible_openings.count)
            summary->possible_openings.count = 0;
    } else if (try_set_opening_balance(last, summary->opening + matched_sum) &&
               timeline->last->link == LINK_FIRST) {
        timeline->opening = last->opening;
    }
}

static enum segment_link classify_link(struct timeline *timeline, struct balance_segment *segment)
{
    const struct segment_summary *summary = &segment->summary;
    int128 matched_sum = match_rows(timeline, segment);
    if (!timeline->last)
        return LINK_FIRST;
    resolve_opening_balances(timeline, &segment->summary, matched_sum);
    const struct segment_summary *last = &timeline->last->summary;
    int128 excess = summary->opening + matched_sum - last->closing;
    bool ends_within = summary->last_day <= last->last_day;
    bool has_same_first_day = summary->first_day == timeline->first_day;
    segment->expected_closing = summary->closing - excess;
    /* Without balances in the key, equal rows on one day may be different bookings. */
    bool is_match_certain = timeline->compares_balances || summary->first_day < last->last_day ||
                            summary->opening == timeline->opening;
    if (summary->last_day >= last->last_day && unmatch_latest_rows(segment, last->last_day, excess))
        return LINK_EXTENDS;
    if (!is_match_certain && has_same_first_day && ends_within &&
        summary->closing == timeline->opening &&
        unmatch_latest_rows(segment, last->last_day, matched_sum))
        return LINK_PRECEDES;
    if (ends_within && segment->matched_count == summary->row_count && is_match_certain)
        return LINK_CONTAINED;
    if (has_same_first_day && timeline->row_count &&
        segment->matched_count == timeline->row_count &&
        (is_match_certain || summary->row_count > segment->matched_count))
        return LINK_CONTAINS;
    if (has_same_first_day && ends_within && summary->closing - matched_sum == timeline->opening)
        return LINK_PRECEDES;
    return LINK_BROKEN;
}

static void add_new_bookings(struct timeline *timeline, struct balance_segment *segment)
{
    for (size_t i = 0; i < segment->shared_rows.count; i++) {
        struct shared_row *row = get_shared_row(segment, i);
        if (row->booking != NONE)
            continue;
        struct booking_list *list = find_or_add_booking_list(timeline, &row->entry);
        row->booking = timeline->next_bookings.count;
        *LIST_ADD(timeline->next_bookings) = NONE;
        if (list->last == NONE)
            list->first = row->booking;
        else
            timeline->next_bookings.items[list->last] = row->booking;
        list->last = row->booking;
    }
}

/* Swaps `segments.items[index]` with the first segment at or after `index` that has the same date
 * range and whose opening balance equals `closing`, if any. Sorting by date leaves such segments in
 * arbitrary order. */
static void move_successor_to_index(struct segment_span segments, size_t index, int128 closing)
{
    struct balance_segment *first = segments.items[index];
    for (size_t i = index;
         i < segments.count && segments.items[i]->summary.first_day == first->summary.first_day &&
         segments.items[i]->summary.last_day == first->summary.last_day;
         i++) {
        if (segments.items[i]->summary.opening == closing) {
            segments.items[index] = segments.items[i];
            segments.items[i] = first;
            return;
        }
    }
}

size_t timeline_link_segments(struct segment_span segments)
{
    struct timeline timeline = {.compares_balances = true};
    for (size_t i = 0; i < segments.count; i++)
        timeline.compares_balances &= segments.items[i]->summary.has_row_balances;
    for (size_t i = 0; i < segments.count; i++) {
        if (timeline.last)
            move_successor_to_index(segments, i, timeline.last->summary.closing);
        struct balance_segment *segment = segments.items[i];
        const struct segment_summary *summary = &segment->summary;
        enum segment_link link = segment->link = classify_link(&timeline, segment);
        segment->predecessor = timeline.last;
        add_new_bookings(&timeline, segment);
        timeline.row_count += summary->row_count - segment->matched_count;
        if (link == LINK_FIRST || link == LINK_CONTAINS || link == LINK_PRECEDES) {
            timeline.opening = summary->opening;
            timeline.first_day = summary->first_day;
        }
        if (!timeline.last || (link != LINK_CONTAINED && link != LINK_PRECEDES &&
                               summary->last_day >= timeline.last->summary.last_day))
            timeline.last = segment;
    }
    dict_free(&timeline.keys);
    free(timeline.lists.items);
    free(timeline.next_bookings.items);
    return timeline.next_bookings.count;
}
