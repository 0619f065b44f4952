#include "balance/segment.h"

#include <stdlib.h>

#include "balance/interpretation.h"

enum {
    /* Bit flags that form an index into `interpretations`. */
    READ_NEWEST_FIRST = 1,
    READ_WITHOUT_OPTIONAL = 2,
    READ_DAY_END = 4,
    INTERPRETATION_COUNT = 8,
    /* An interpretation is deactivated when its `break_count` exceeds the minimum by more than this
     * margin. */
    ABANDON_MARGIN = 64,
    /* The margin after LONG_SEGMENT_ROW_COUNT rows without a break. */
    LONG_SEGMENT_ABANDON_MARGIN = 4,
    LONG_SEGMENT_ROW_COUNT = 10000,
};

struct segment_checker {
    struct chain_interpretation interpretations[INTERPRETATION_COUNT];
    bool is_ordered;
    LIST(struct balance_entry) group; /* the entries that are not yet checked */
    size_t group_balance_count;
    bool group_has_unreadable;
    bool is_past_first_group;
    /* `anchors` contains the opening and closing balance rows. `trailing_anchor` is the latest
     * balance row, and is added to `anchors` if no other entry follows. */
    LIST(struct balance_entry) anchors;
    struct balance_entry trailing_anchor;
    struct segment_summary summary; /* `oldest` and `newest` are in input order */
    uint64_t optional_count, row_balance_count;
    uint32_t previous_day;
    int64_t date_trend; /* date increases minus date decreases */
};

struct segment_checker *segment_checker_new(bool is_ordered)
{
    struct segment_checker *checker = mem_calloc(1, sizeof *checker);
    checker->is_ordered = is_ordered;
    for (size_t i = 0; i < INTERPRETATION_COUNT; i++)
        checker->interpretations[i] = (struct chain_interpretation){
            .is_newest_first = i & READ_NEWEST_FIRST,
            .omits_optional = i & READ_WITHOUT_OPTIONAL,
            .is_day_end = i & READ_DAY_END,
            .is_active = !(i & READ_WITHOUT_OPTIONAL) && (!is_ordered || i == 0)};
    return checker;
}

/* Replaces `list.items`, which another list owns, with a copy. */
#define COPY_ITEMS(list)                                                                     \
    ((list).capacity = (list).count,                                                         \
     (list).items = (list).count ? memcpy(mem_calloc((list).count, sizeof *(list).items),    \
                                          (list).items, (list).count * sizeof *(list).items) \
                                 : nullptr)

struct segment_checker *segment_checker_clone(const struct segment_checker *checker)
{
    struct segment_checker *clone = mem_calloc(1, sizeof *clone);
    *clone = *checker;
    COPY_ITEMS(clone->group);
    COPY_ITEMS(clone->anchors);
    for (size_t i = 0; i < INTERPRETATION_COUNT; i++)
        COPY_ITEMS(clone->interpretations[i].breaks);
    return clone;
}

bool segment_checker_is_ordered(const struct segment_checker *checker)
{
    return checker->is_ordered;
}

void segment_summary_free(struct segment_summary *summary)
{
    free(summary->breaks.items);
    free(summary->possible_openings.items);
}

static void flush_group(struct segment_checker *checker)
{
    const struct entry_span rows = {checker->group.items, checker->group.count};
    struct chain_interpretation *readings = checker->interpretations;
    uint64_t least_break_count = UINT64_MAX;
    if (!rows.count)
        return;
    for (struct chain_interpretation *reading = readings; reading < readings + INTERPRETATION_COUNT;
         reading++) {
        if (reading->is_active)
            interpretation_check_group(reading, rows, checker->group_has_unreadable,
                                       checker->group_balance_count > 0);
        if (reading->is_active && !reading->is_day_end && reading->break_count < least_break_count)
            least_break_count = reading->break_count;
    }
    uint64_t margin = checker->row_balance_count > LONG_SEGMENT_ROW_COUNT && !least_break_count
                          ? LONG_SEGMENT_ABANDON_MARGIN
                          : ABANDON_MARGIN;
    for (size_t i = 0; checker->row_balance_count && i < INTERPRETATION_COUNT; i++)
        if (readings[i].break_count > least_break_count + margin)
            readings[i].is_active = false;
    checker->is_past_first_group |= checker->group_balance_count > 0;
    checker->group.count = checker->group_balance_count = 0;
    checker->group_has_unreadable = false;
}

static inline void append_to_group(struct segment_checker *checker,
                                   const struct balance_entry *entry)
{
    if (checker->group.count == BALANCE_DAY_ROWS_MAX)
        flush_group(checker);
    *LIST_ADD(checker->group) = *entry;
    checker->group_balance_count += entry->has_balance;
    checker->group_has_unreadable |= entry->is_unreadable;
}

/* Checks the balance row `entry` at its position in the input. */
static void check_balance_row(struct segment_checker *checker, const struct balance_entry *entry)
{
    if (checker->group_balance_count)
        flush_group(checker);
    append_to_group(checker, entry);
    flush_group(checker);
}

static void flush_trailing_anchor(struct segment_checker *checker)
{
    if (checker->trailing_anchor.has_balance)
        check_balance_row(checker, &checker->trailing_anchor);
    checker->trailing_anchor.has_balance = false;
}

void segment_checker_add_anchor(struct segment_checker *checker, const struct balance_entry *entry)
{
    *LIST_ADD(checker->anchors) = *entry;
}

static void add_balance_row(struct segment_checker *checker, const struct balance_entry *entry)
{
    struct segment_summary *summary = &checker->summary;
    if (!summary->row_count) {
        summary->first_day = summary->last_day = entry->day;
        summary->oldest = summary->newest = entry->location;
    }
    flush_trailing_anchor(checker);
    if (checker->is_ordered)
        check_balance_row(checker, entry);
    else if (!summary->row_count && checker->anchors.count < (entry->side ? 2 : 1))
        segment_checker_add_anchor(checker, entry);
    else
        checker->trailing_anchor = *entry;
}

/* Returns true if `checker->group` is the first group and its amounts sum to zero. Any balance in
 * such a group could be the opening balance, so the group is checked together with the next day. */
static bool is_first_group_a_cycle(const struct segment_checker *checker)
{
    int128 sum = 0;
    if (checker->is_past_first_group || checker->group.count > BALANCE_DAY_ROWS_MAX / 100)
        return false;
    for (size_t i = 0; i < checker->group.count; i++)
        sum += checker->group.items[i].amount;
    return !sum;
}

static void begin_day(struct segment_checker *checker, uint32_t day)
{
    struct segment_summary *summary = &checker->summary;
    if (checker->group_balance_count && !is_first_group_a_cycle(checker))
        flush_group(checker);
    if (!checker->previous_day)
        summary->first_day = summary->last_day = day;
    else
        checker->date_trend += day > checker->previous_day ? 1 : -1;
    summary->first_day = day < summary->first_day ? day : summary->first_day;
    summary->last_day = day > summary->last_day ? day : summary->last_day;
    checker->previous_day = day;
}

/* Initializes each READ_WITHOUT_OPTIONAL interpretation of `checker` as a copy of the corresponding
 * interpretation without that flag. */
static void fork_interpretations(struct segment_checker *checker)
{
    for (size_t i = 0; i < INTERPRETATION_COUNT; i++) {
        if (!(i & READ_WITHOUT_OPTIONAL))
            continue;
        const struct chain_interpretation *source =
            &checker->interpretations[i - READ_WITHOUT_OPTIONAL];
        struct chain_interpretation *copy = &checker->interpretations[i];
        *copy = *source;
        copy->omits_optional = true;
        COPY_ITEMS(copy->breaks);
    }
}

void segment_checker_add_entry(struct segment_checker *checker, const struct balance_entry *entry)
{
    struct segment_summary *summary = &checker->summary;
    if (entry->is_unreadable) {
        summary->has_unreadable = true;
        summary->is_edge_unreadable |= !checker->is_past_first_group;
        if (!checker->group_has_unreadable)
            append_to_group(checker, &(struct balance_entry){.day = checker->previous_day,
                                                             .is_unreadable = true});
        return;
    }
    if (!entry->has_amount) {
        add_balance_row(checker, entry);
        return;
    }
    flush_trailing_anchor(checker);
    if (entry->day != checker->previous_day)
        begin_day(checker, entry->day);
    if (entry->is_optional && !checker->optional_count++)
        fork_interpretations(checker);
    if (!summary->row_count++)
        summary->oldest = entry->location;
    summary->newest = entry->location;
    checker->row_balance_count += entry->has_balance;
    append_to_group(checker, entry);
}

void segment_checker_continue_day(struct segment_checker *checker,
                                  const struct balance_entry *entries, size_t count)
{
    size_t group_count = checker->group.count + count;
    if (!count || group_count > BALANCE_DAY_ROWS_MAX || group_count > checker->group.capacity) {
        for (size_t i = 0; i < count; i++)
            segment_checker_add_entry(checker, &entries[i]);
        return;
    }
    memcpy(checker->group.items + checker->group.count, entries, count * sizeof *entries);
    checker->group.count = group_count;
    checker->group_balance_count += count;
    checker->row_balance_count += count;
    checker->summary.row_count += count;
    checker->summary.newest = entries[count - 1].location;
}

/* Returns `reading->break_count`, doubled if the row order of `reading` contradicts
 * `checker->date_trend`. In a file with many breaks, the wrong order can have slightly fewer
 * breaks. */
static uint64_t compute_weighted_break_count(const struct segment_checker *checker,
                                             const struct chain_interpretation *reading)
{
    bool contradicts_dates =
        reading->is_newest_first ? checker->date_trend > 0 : checker->date_trend < 0;
    return reading->break_count * (contradicts_dates ? 2 : 1);
}

/* Returns the interpretation of `checker` with the fewest weighted breaks. Ties are resolved by the
 * row order given by the sign of `checker->date_trend`. */
static struct chain_interpretation *select_interpretation(struct segment_checker *checker)
{
    size_t date_order = checker->date_trend < 0 && !checker->is_ordered ? READ_NEWEST_FIRST : 0;
    struct chain_interpretation *best = &checker->interpretations[date_order];
    for (size_t i = 1; i < INTERPRETATION_COUNT; i++) {
        struct chain_interpretation *reading = &checker->interpretations[i ^ date_order];
        /* Without per-row balances, reversing the row order would hide inverted signs. */
        bool is_possible = (checker->row_balance_count || !(i & READ_NEWEST_FIRST)) &&
                           (!reading->is_day_end || reading->is_confirmed);
        if (reading->is_active && is_possible &&
            (!best->is_active || compute_weighted_break_count(checker, reading) <
                                     compute_weighted_break_count(checker, best)))
            best = reading;
    }
    return best;
}

static void collect_possible_openings(struct segment_checker *checker)
{
    if (checker->anchors.count || checker->is_ordered || !is_first_group_a_cycle(checker))
        return;
    LIST_EACH(entry, checker->group)
        if (entry->has_balance && entry->day == checker->group.items[0].day)
            *LIST_ADD(checker->summary.possible_openings) = entry->balance;
}

struct segment_summary segment_checker_finish(struct segment_checker *checker)
{
    if (checker->trailing_anchor.has_balance)
        segment_checker_add_anchor(checker, &checker->trailing_anchor);
    collect_possible_openings(checker);
    flush_group(checker);
    for (size_t i = 0; i < INTERPRETATION_COUNT; i++)
        for (size_t j = 0; j < checker->anchors.count; j++)
            interpretation_check_anchor(&checker->interpretations[i], &checker->anchors.items[j],
                                        &checker->summary, checker->row_balance_count > 0);
    struct chain_interpretation *best = select_interpretation(checker);
    const struct chain_cursor *cursor = &best->cursor;
    struct segment_summary summary = checker->summary;
    summary.has_balance = cursor->has_start;
    summary.opening = best->is_newest_first ? cursor->balance : cursor->start;
    summary.closing = best->is_newest_first ? cursor->start : cursor->balance;
    summary.movement = best->is_newest_first ? -cursor->offset : cursor->offset;
    summary.oldest = best->is_newest_first ? checker->summary.newest : checker->summary.oldest;
    summary.newest = best->is_newest_first ? checker->summary.oldest : checker->summary.newest;
    summary.match_count = cursor->match_count;
    summary.break_count = best->break_count;
    summary.breaks = best->breaks;
    summary.is_incomplete = best->is_incomplete || best->follows_unreadable;
    summary.is_edge_unreadable |= best->follows_unreadable || best->is_incomplete;
    summary.is_newest_first = best->is_newest_first;
    summary.includes_optional = !best->omits_optional;
    summary.has_row_balances = checker->row_balance_count == summary.row_count && !best->is_day_end;
    summary.row_count -= best->omits_optional ? checker->optional_count : 0;
    best->breaks.items = nullptr;
    for (size_t i = 0; i < INTERPRETATION_COUNT; i++)
        free(checker->interpretations[i].breaks.items);
    free(checker->group.items);
    free(checker->anchors.items);
    free(checker);
    return summary;
}
