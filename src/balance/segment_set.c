#include "balance/segment_set.h"

#include <stdlib.h>

#include "balance/concatenation.h"

enum {
    UNKNOWN_UNIT_ROWS_MAX = 10000 /* later rows with an unknown unit count as unreadable */
};

struct open_segment {
    size_t index; /* index into `segments`; NONE if the current file has no entry of the chain */
    struct segment_checker *checker; /* null in the second scan */
    struct concatenation concatenation;
    /* The counts of the segment_set at the previous entry. */
    uint64_t unreadable_count, unknown_unit_count, header_count;
};

static inline void add_entry(struct open_segment *open, const struct balance_entry *entry)
{
    concatenation_add_entry(&open->concatenation, open->checker, entry);
    segment_checker_add_entry(open->checker, entry);
}

/* Returns `units` without trailing decimal zeros, so that the result is independent of the
 * scale. */
static int128 get_significand(int128 units)
{
    while (units && units % 10 == 0)
        units /= 10;
    return units;
}

/* Returns true if `entry` has no balance, or if the balance before or after `entry` is in
 * `set->unknown_unit_balances`. */
static bool may_follow_unknown_unit(const struct segment_set *set,
                                    const struct balance_entry *entry)
{
    int128 before = get_significand(entry->balance - entry->amount);
    int128 after = get_significand(entry->balance);
    return !entry->has_balance ||
           dict_find_key(&set->unknown_unit_balances, STR_BYTES(before)) != DICT_ABSENT ||
           dict_find_key(&set->unknown_unit_balances, STR_BYTES(after)) != DICT_ABSENT;
}

/* Adds an unreadable entry to `open` if `set` has counted, since the previous entry of `open`, an
 * unreadable row that may precede `next` in the chain. */
static inline void propagate_unreadable_rows(const struct segment_set *set,
                                             struct open_segment *open,
                                             const struct balance_entry *next)
{
    if (open->unreadable_count != set->unreadable_count ||
        (open->unknown_unit_count != set->unknown_unit_count && may_follow_unknown_unit(set, next)))
        add_entry(open, &(struct balance_entry){.is_unreadable = true});
    open->unreadable_count = set->unreadable_count;
    open->unknown_unit_count = set->unknown_unit_count;
}

/* Replaces the segment of `open` with one segment for each of `open->concatenation.parts`. */
static void split_segment(struct segment_set *set, const struct open_segment *open)
{
    struct balance_segment segment = set->segments.items[open->index];
    segment_summary_free(&segment.summary);
    LIST_EACH(part, open->concatenation.parts) {
        size_t index = segment.end_line ? set->segments.count : open->index;
        if (segment.end_line)
            *LIST_ADD(set->segments) = segment;
        segment.first_line = segment.end_line;
        segment.end_line = part->end_line;
        segment.next_part = set->segments.count;
        segment.summary = part->summary;
        set->segments.items[index] = segment;
    }
    set->has_concatenation = true;
}

/* Finishes the checkers of `open`. `set->anchors` apply only if `has_one_chain` is true. */
static void close_segment(struct segment_set *set, struct open_segment *open, bool has_one_chain)
{
    const int128 *stated_balances[COUNT_OF(set->anchors)] = {};
    for (size_t i = 0; has_one_chain && i < COUNT_OF(set->anchors); i++) {
        if (!set->anchors[i].has_balance)
            continue;
        segment_checker_add_anchor(open->checker, &set->anchors[i]);
        stated_balances[i] = &set->anchors[i].balance;
    }
    propagate_unreadable_rows(set, open, &(struct balance_entry){});
    struct segment_summary *summary = &set->segments.items[open->index].summary;
    *summary = segment_checker_finish(open->checker);
    if (concatenation_finish(&open->concatenation, summary, stated_balances[0], stated_balances[1]))
        split_segment(set, open);
    free(open->concatenation.parts.items);
}

void segment_set_close_file(struct segment_set *set)
{
    bool has_one_chain = set->segments.count == set->first_open_segment + 1;
    LIST_EACH(open, set->open_segments) {
        if (open->checker)
            close_segment(set, open, has_one_chain);
        *open = (struct open_segment){.index = NONE};
    }
    memset(set->anchors, 0, sizeof set->anchors);
    set->has_open_file = false;
    set->previous_day = 0;
    set->unreadable_count = set->unknown_unit_count = set->header_count = 0;
    dict_free(&set->unknown_unit_balances);
    set->unknown_unit_balances = (struct dict){};
    set->first_open_segment = set->segments.count;
}

/* Maps the chain indexes of `block` in `set->block_chains`. Returns true if `block` is the first
 * block of its file. */
static bool begin_block(struct segment_set *set, const struct balance_block *block)
{
    bool is_first = !set->has_open_file || set->file != block->file;
    if (is_first)
        segment_set_close_file(set);
    set->has_open_file = true;
    set->file = block->file;
    set->block_chains.count = 0;
    for (size_t i = 0; i < block->chain_keys.keys.count; i++) {
        size_t chain = dict_add_key(&set->chain_keys, block->chain_keys.keys.items[i]);
        *LIST_ADD(set->block_chains) = (uint32_t)chain;
        if (chain == set->open_segments.count)
            *LIST_ADD(set->open_segments) = (struct open_segment){.index = NONE};
    }
    return is_first;
}

/* Sets `entry->day` to `set->previous_day` if `entry` has an amount but no date. If `entry` has an
 * amount and a date, updates `set->previous_day` instead. */
static inline void fill_missing_day(struct segment_set *set, struct balance_entry *entry)
{
    if (entry->has_amount && entry->day)
        set->previous_day = entry->day;
    else if (entry->has_amount)
        entry->day = set->previous_day;
}

static void store_anchor(struct segment_set *set, const struct balance_entry *entry)
{
    bool is_closing = entry->side ? entry->side == BALANCE_CLOSING : set->anchors[0].has_balance;
    if (is_closing || !set->anchors[0].has_balance)
        set->anchors[is_closing] = *entry;
}

static void count_unreadable_entry(struct segment_set *set, const struct balance_entry *entry)
{
    if (!entry->has_unknown_unit || set->unknown_unit_count == UNKNOWN_UNIT_ROWS_MAX) {
        set->unreadable_count++;
        return;
    }
    int128 before = get_significand(entry->balance - entry->amount);
    int128 after = get_significand(entry->balance);
    dict_add_key(&set->unknown_unit_balances, STR_BYTES(before));
    dict_add_key(&set->unknown_unit_balances, STR_BYTES(after));
    set->unknown_unit_count++;
}

static void open_block_segments(struct segment_set *set, const struct source *source, int scale)
{
    for (size_t i = 0; i < set->block_chains.count; i++) {
        uint32_t chain = set->block_chains.items[i];
        struct open_segment *open = &set->open_segments.items[chain];
        if (!open->checker) {
            open->index = set->segments.count;
            open->checker = segment_checker_new(source->is_statement);
            *LIST_ADD(set->segments) = (struct balance_segment){
                .delivery = set->delivery, .file = set->file, .chain = chain};
        }
        if (set->segments.items[open->index].scale < scale)
            set->segments.items[open->index].scale = scale;
    }
}

bool segment_set_check_block(struct segment_set *set, const struct source *source,
                             const struct balance_block *block, struct error *error)
{
    begin_block(set, block);
    if (set->chain_keys.keys.count > BALANCE_CHAINS_MAX)
        return error_set(error, STATUS_REFUSED,
                         "%s takes the balance check past its limit of 10,000 accounts and "
                         "currencies. Check that balance.account names the account's columns.",
                         source->name);
    open_block_segments(set, source, block->scale);
    for (size_t i = 0; i < block->entries.count; i++) {
        struct balance_entry *entry = &block->entries.items[i];
        if (entry->is_unreadable) {
            count_unreadable_entry(set, entry);
        } else if (entry->is_header) {
            set->header_count++;
        } else if (entry->chain == CHAIN_UNKNOWN) {
            store_anchor(set, entry);
        } else {
            struct open_segment *open =
                &set->open_segments.items[set->block_chains.items[entry->chain]];
            fill_missing_day(set, entry);
            propagate_unreadable_rows(set, open, entry);
            open->concatenation.follows_header |= open->header_count != set->header_count;
            open->header_count = set->header_count;
            add_entry(open, entry);
            size_t count = concatenation_continue_day(&open->concatenation, entry + 1,
                                                      block->entries.count - i - 1);
            segment_checker_continue_day(open->checker, entry + 1, count);
            i += count;
        }
    }
    return true;
}

void segment_set_collect_shared_rows(struct segment_set *set, const struct balance_block *block)
{
    for (size_t i = begin_block(set, block) ? 0 : set->segments.count; i < set->segments.count;
         i++) {
        const struct balance_segment *segment = &set->segments.items[i];
        if (segment->delivery == set->delivery && segment->file == block->file &&
            !segment->first_line)
            set->open_segments.items[segment->chain].index = i;
    }
    for (size_t i = 0; i < block->entries.count; i++) {
        struct balance_entry *entry = &block->entries.items[i];
        if (!entry->has_amount || entry->is_unreadable)
            continue;
        fill_missing_day(set, entry);
        size_t *index = &set->open_segments.items[set->block_chains.items[entry->chain]].index;
        struct balance_segment *segment = *index == NONE ? nullptr : &set->segments.items[*index];
        while (segment && segment->end_line && entry->location.line >= segment->end_line) {
            *index = segment->next_part;
            segment = &set->segments.items[*index];
        }
        if (segment && segment_shares_day(segment, entry->day) &&
            (segment->summary.includes_optional || !entry->is_optional))
            *LIST_ADD(segment->shared_rows) = (struct shared_row){*entry, NONE};
    }
}

void segment_set_free(struct segment_set *set)
{
    segment_set_close_file(set);
    for (size_t i = 0; i < set->segments.count; i++) {
        segment_summary_free(&set->segments.items[i].summary);
        free(set->segments.items[i].shared_rows.items);
    }
    free(set->segments.items);
    free(set->open_segments.items);
    free(set->block_chains.items);
    dict_free(&set->chain_keys);
}
