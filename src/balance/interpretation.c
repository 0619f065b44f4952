#include "balance/interpretation.h"

#include <stdlib.h>

#include "balance/day_graph.h"

static inline bool is_entry_omitted(const struct chain_interpretation *reading,
                                    const struct balance_entry *entry)
{
    return entry->is_unreadable || (reading->omits_optional && entry->is_optional);
}

static inline struct balance_edge make_edge(const struct chain_interpretation *reading,
                                            const struct balance_entry *entry)
{
    int128 before = entry->balance - entry->amount;
    return reading->is_newest_first ? (struct balance_edge){entry->balance, before}
                                    : (struct balance_edge){before, entry->balance};
}

static bool amount_matches_difference(const struct balance_entry *entry, int128 difference)
{
    return entry->has_amount && (entry->amount == difference || entry->amount == -difference ||
                                 entry->amount * 2 == -difference);
}

/* Adds a break to `reading`: `stated->balance` exceeds the balance computed from `previous` by
 * `difference`. Sets the break's `suspect` to `stated` or an entry of `nearby` whose amount matches
 * `difference`, if there is one. */
static void add_break(struct chain_interpretation *reading, const struct balance_entry *stated,
                      const struct balance_entry *previous, int128 difference,
                      struct entry_span nearby)
{
    if (reading->break_count++ >= BALANCE_BREAKS_LISTED)
        return;
    struct balance_break *added = LIST_ADD(reading->breaks);
    *added = (struct balance_break){.location = stated->location,
                                    .previous = previous->location,
                                    .stated = stated->balance,
                                    .expected = stated->balance - difference};
    if (amount_matches_difference(stated, difference))
        added->suspect = *stated;
    for (size_t i = 0; i < nearby.count && !added->suspect.location.line; i++)
        if (amount_matches_difference(&nearby.items[i], difference))
            added->suspect = nearby.items[i];
}

static inline void set_cursor_balance(struct chain_cursor *cursor, int128 balance)
{
    if (!cursor->has_start)
        cursor->start = balance - cursor->offset;
    cursor->has_start = cursor->has_balance = true;
    cursor->balance = balance;
}

/* Advances `cursor` over the consecutive entries after `entry` and before `end` whose
 * `adjacent_orders` include the row order of `reading`. Returns the last such entry, or `entry` if
 * there is none. */
static inline const struct balance_entry *
skip_adjacent_rows(const struct chain_interpretation *reading, struct chain_cursor *cursor,
                   const struct balance_entry *entry, const struct balance_entry *end)
{
    unsigned order = reading->is_newest_first ? ORDER_NEWEST_FIRST : ORDER_OLDEST_FIRST;
    const struct balance_entry *last = entry;
    while (last + 1 < end && last[1].adjacent_orders & order)
        last++;
    if (last == entry)
        return entry;
    int128 balance = make_edge(reading, last).to;
    cursor->match_count += (uint64_t)(last - entry);
    cursor->offset += balance - cursor->balance;
    cursor->balance = balance;
    return last;
}

/* Advances `cursor` over `rows` in input order, and returns the number of mismatches. If
 * `records_breaks` is true, adds each mismatch to `reading` as a break. */
static size_t traverse_rows(struct chain_interpretation *reading, struct chain_cursor *cursor,
                            struct entry_span rows, bool records_breaks)
{
    size_t mismatch_count = 0;
    const struct balance_entry *previous = &cursor->previous;
    for (const struct balance_entry *entry = rows.items; entry < rows.items + rows.count; entry++) {
        if (is_entry_omitted(reading, entry))
            continue;
        if (entry->has_balance) {
            int128 from = make_edge(reading, entry).from;
            bool differs = cursor->has_balance && from != cursor->balance;
            cursor->match_count += cursor->has_balance && !differs;
            mismatch_count += differs;
            if (differs && records_breaks && reading->is_newest_first)
                add_break(reading, previous, entry, cursor->balance - from, rows);
            else if (differs && records_breaks)
                add_break(reading, entry, previous, from - cursor->balance, rows);
            set_cursor_balance(cursor, from);
            previous = entry;
        }
        int128 step = reading->is_newest_first ? -entry->amount : entry->amount;
        cursor->balance += step;
        cursor->offset += step;
        if (previous == entry)
            previous = entry = skip_adjacent_rows(reading, cursor, entry, rows.items + rows.count);
    }
    cursor->previous = *previous;
    return mismatch_count;
}

/* Checks `rows`, the entries of one day, some of which have no balance. Returns true, and advances
 * `reading->cursor`, if the balance of any entry equals the computed end-of-day balance. */
static bool check_partial_day(struct chain_interpretation *reading, struct entry_span rows,
                              const struct chain_cursor *traversed)
{
    struct chain_cursor *cursor = &reading->cursor;
    int128 end = cursor->balance + traversed->offset - cursor->offset;
    int128 day_end = reading->is_newest_first ? cursor->balance : end;
    for (size_t i = 0; cursor->has_balance && i < rows.count; i++) {
        if (rows.items[i].has_balance && rows.items[i].balance == day_end) {
            cursor->balance = end;
            cursor->offset = traversed->offset;
            cursor->previous = rows.items[i];
            cursor->match_count++;
            return true;
        }
    }
    return false;
}

static bool starts_on_first_day(const struct chain_interpretation *reading, struct entry_span rows,
                                int128 start)
{
    for (size_t i = 0; i < rows.count && rows.items[i].day == rows.items[0].day; i++)
        if (make_edge(reading, &rows.items[i]).from == start)
            return true;
    return false;
}

/* Checks `rows` in the order with the fewest breaks. `traversed` and `mismatch_count` are the
 * results of a traversal in input order. Returns false, leaving `reading` unchanged, if no order
 * has fewer than `mismatch_count` breaks, or if a break remains and `records_breaks` is false. */
static bool check_unordered_rows(struct chain_interpretation *reading, struct entry_span rows,
                                 const struct chain_cursor *traversed, size_t mismatch_count,
                                 bool records_breaks)
{
    struct chain_cursor *cursor = &reading->cursor;
    for (size_t i = 0; i < rows.count; i++)
        if (!rows.items[i].has_balance && !is_entry_omitted(reading, &rows.items[i]))
            return check_partial_day(reading, rows, traversed);
    struct balance_edge *edges = mem_calloc(rows.count, sizeof *edges);
    size_t *indexes = mem_calloc(rows.count, sizeof *indexes);
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        edges[count] = make_edge(reading, &rows.items[i]);
        indexes[count] = i;
        count += !is_entry_omitted(reading, &rows.items[i]);
    }
    struct day_path path =
        day_graph_find_path(edges, count, cursor->has_balance ? &cursor->balance : nullptr);
    if (!cursor->has_balance && !starts_on_first_day(reading, rows, path.start))
        path = day_graph_find_path(edges, count, &edges[0].from);
    bool is_better = path.break_count < mismatch_count && (records_breaks || !path.break_count);
    if (is_better && path.break_count) {
        int128 difference = edges[path.unreached_edge].from - path.dead_end;
        add_break(reading, &rows.items[indexes[path.unreached_edge]], &(struct balance_entry){},
                  reading->is_newest_first ? -difference : difference, rows);
        reading->break_count += path.break_count - 1;
    }
    if (is_better) {
        set_cursor_balance(cursor, path.start);
        cursor->balance += traversed->offset - cursor->offset;
        cursor->offset = traversed->offset;
        cursor->has_balance = !path.break_count;
        cursor->match_count += count - path.break_count;
        for (size_t i = 0; i < count; i++)
            if (edges[i].to == cursor->balance)
                cursor->previous = rows.items[indexes[i]];
    }
    free(indexes);
    free(edges);
    return is_better;
}

/* Checks `rows` in input order, falling back to any order, and advances `reading->cursor`. Returns
 * false, leaving `reading` unchanged, if `rows` has a break and `records_breaks` is false. */
static bool check_rows(struct chain_interpretation *reading, struct entry_span rows,
                       bool records_breaks)
{
    struct chain_cursor traversed = reading->cursor;
    size_t mismatch_count = traverse_rows(reading, &traversed, rows, false);
    if (!mismatch_count)
        reading->cursor = traversed;
    else if (check_unordered_rows(reading, rows, &traversed, mismatch_count, records_breaks))
        return true;
    else if (records_breaks)
        traverse_rows(reading, &reading->cursor, rows, true);
    return !mismatch_count || records_breaks;
}

/* Checks `rows` under `reading`. A mismatch adjacent to an unreadable row sets
 * `reading->is_incomplete` instead of adding a break, because that row's amount is unknown. */
static void check_readable_rows(struct chain_interpretation *reading, struct entry_span rows,
                                bool has_unreadable, bool has_balance)
{
    bool is_excused = has_unreadable || reading->follows_unreadable;
    reading->follows_unreadable = has_unreadable || (is_excused && !has_balance);
    if (check_rows(reading, rows, !is_excused))
        return;
    reading->is_incomplete = true;
    reading->cursor.has_balance = false;
    if (!check_rows(reading, rows, !has_unreadable))
        traverse_rows(reading, &reading->cursor, rows, false);
}

/* Checks `rows`, the entries of one day, as a single entry with the summed amount and the
 * end-of-day balance. */
static void check_day_end(struct chain_interpretation *reading, struct entry_span rows)
{
    struct balance_entry total = {.has_amount = true};
    bool has_unreadable = false;
    for (const struct balance_entry *entry = rows.items; entry < rows.items + rows.count; entry++) {
        has_unreadable |= entry->is_unreadable;
        if (is_entry_omitted(reading, entry))
            continue;
        total.amount += entry->amount;
        if (!entry->has_balance)
            continue;
        reading->is_active &= !total.has_balance || total.balance == entry->balance;
        total.has_balance = true;
        total.balance = entry->balance;
        total.location = entry->location;
    }
    uint64_t match_count = reading->cursor.match_count;
    total.has_amount = rows.count == 1; /* a sum of several rows cannot be a break's `suspect` */
    check_readable_rows(reading, (struct entry_span){&total, 1}, has_unreadable, total.has_balance);
    reading->is_confirmed |=
        reading->cursor.match_count > match_count &&
        (reading->is_newest_first ? reading->follows_long_day : rows.count > 1);
    reading->follows_long_day = rows.count > 1;
}

static void check_day_ends(struct chain_interpretation *reading, struct entry_span rows)
{
    for (size_t start = 0, end = 1; start < rows.count; end++) {
        if (end == rows.count || rows.items[end].day != rows.items[start].day) {
            check_day_end(reading, (struct entry_span){rows.items + start, end - start});
            start = end;
        }
    }
}

void interpretation_check_group(struct chain_interpretation *reading, struct entry_span rows,
                                bool has_unreadable, bool has_balance)
{
    if (reading->is_day_end)
        check_day_ends(reading, rows);
    else
        check_readable_rows(reading, rows, has_unreadable, has_balance);
}

/* Returns true if `anchor` is an opening balance, and false if it is a closing balance. The
 * criteria, in priority order, are `anchor->side`, `anchor->day` and `anchor->location.line`. */
static bool is_opening_anchor(const struct segment_summary *summary,
                              const struct chain_interpretation *reading,
                              const struct balance_entry *anchor)
{
    if (anchor->side)
        return anchor->side == BALANCE_OPENING;
    bool is_early = anchor->day <= summary->first_day;
    if (anchor->day && is_early != (anchor->day >= summary->last_day))
        return is_early;
    return (anchor->location.line <= summary->oldest.line) != reading->is_newest_first;
}

void interpretation_check_anchor(struct chain_interpretation *reading,
                                 const struct balance_entry *anchor,
                                 const struct segment_summary *summary, bool has_row_balance)
{
    struct chain_cursor *cursor = &reading->cursor;
    bool is_opening = is_opening_anchor(summary, reading, anchor);
    bool is_at_start = is_opening != reading->is_newest_first;
    int128 *computed = is_at_start ? &cursor->start : &cursor->balance;
    if (!cursor->has_start) {
        set_cursor_balance(cursor, anchor->balance + (is_at_start ? cursor->offset : 0));
        cursor->previous = *anchor;
    } else if (*computed == anchor->balance) {
        cursor->match_count++;
    } else if (summary->has_unreadable) {
        reading->is_incomplete = true;
    } else if (is_at_start || cursor->has_balance) {
        bool has_previous = !is_at_start || !has_row_balance;
        add_break(reading, anchor, has_previous ? &cursor->previous : &(struct balance_entry){},
                  anchor->balance - *computed, (struct entry_span){});
    }
    *computed = anchor->balance;
}
