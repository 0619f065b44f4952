#include "store/index/index_aggregate.h"

#include <stdlib.h>

#include "base/sort.h"
#include "engine/stats/problem_kind.h"

enum mask_kind {
    MASK_NONE,    /* all values share one pattern */
    MASK_LITERAL, /* each value is its own pattern */
    MASK_DIGITS,  /* $1,299.00 becomes $9,999.99 */
    MASK_WORDS,   /* also masks letters: 6 Mar 2025 becomes 9 Aaa 9999 */
    MASK_CODES,   /* also masks alphanumeric codes: cus_4f2a becomes aaa_XXXX */
};

static const enum mask_kind mask_kinds[REASON_COUNT] = {
    [REASON_SKIPPED] = MASK_LITERAL,       [REASON_MISSING] = MASK_LITERAL,
    [REASON_UNMAPPED] = MASK_LITERAL,      [REASON_PLACEHOLDER_DATE] = MASK_LITERAL,
    [REASON_OUT_OF_RANGE] = MASK_DIGITS,   [REASON_NOT_A_NUMBER] = MASK_DIGITS,
    [REASON_NOT_PLAIN] = MASK_DIGITS,      [REASON_AMBIGUOUS_NUMBER] = MASK_DIGITS,
    [REASON_AMBIGUOUS_SIGN] = MASK_DIGITS, [REASON_TOO_PRECISE] = MASK_DIGITS,
    [REASON_WRONG_CURRENCY] = MASK_DIGITS, [REASON_MANGLED_ID] = MASK_DIGITS,
    [REASON_INVALID_PHONE] = MASK_DIGITS,  [REASON_AMBIGUOUS_DATE] = MASK_DIGITS,
    [REASON_INVALID_DATE] = MASK_WORDS,    [REASON_PATTERN] = MASK_CODES,
    [REASON_LOOKUP_MISSING] = MASK_CODES,  [REASON_LOOKUP_AMBIGUOUS] = MASK_CODES,
};

static void append_token_mask(struct buf *out, struct str token, enum mask_kind mask_kind)
{
    bool digits = false;
    bool letters = false;
    for (size_t i = 0; i < token.len; i++) {
        digits |= ascii_is_digit(token.ptr[i]);
        letters |= ascii_is_letter(token.ptr[i]);
    }
    for (size_t i = 0; i < token.len; i++) {
        char c = token.ptr[i];
        if (mask_kind == MASK_CODES && digits && letters)
            c = 'X';
        else if (ascii_is_digit(c))
            c = '9';
        else if (mask_kind != MASK_DIGITS && !digits)
            c = c == ascii_lower(c) ? 'a' : 'A';
        buf_add_char(out, c);
    }
}

/* Appends `value` to `out`, masked according to `mask_kind`. A value without digits, such as TBD,
 * is not masked. */
static void append_value_mask(struct buf *out, struct str value, enum mask_kind mask_kind)
{
    bool digits = false;
    for (size_t i = 0; mask_kind > MASK_LITERAL && i < value.len; i++)
        digits |= ascii_is_digit(value.ptr[i]);
    if (mask_kind != MASK_NONE && !digits)
        buf_add_str(out, value);
    for (size_t offset = 0; digits && offset < value.len;) {
        size_t end = offset;
        while (end < value.len && (ascii_is_alphanumeric(value.ptr[end])))
            end++;
        append_token_mask(out, str_slice(value, offset, end), mask_kind);
        if (end < value.len)
            buf_add_char(out, value.ptr[end++]);
        offset = end;
    }
}

/* Returns the kind of the group at `level` that contains a value of `kind`. */
static uint32_t get_level_kind(enum group_level level, uint32_t kind)
{
    if (level == LEVEL_REASON)
        return problem_kind_encode(0, problem_kind_get_reason(kind), problem_kind_get_fate(kind));
    return level == LEVEL_COLUMN ? problem_kind_encode(problem_kind_get_label(kind), REASON_NONE,
                                                       problem_kind_get_fate(kind))
                                 : kind;
}

/* Returns the index of the aggregate for `key` in `level`, adding the aggregate if absent. `key`
 * contains the bytes of `kind`; for a pattern, the mask follows. */
static uint32_t find_or_add_aggregate(struct aggregate_level *level, uint32_t kind, struct str key)
{
    size_t index = dict_add_key(&level->keys, key);
    if (index == level->groups.count) {
        key = level->keys.keys.items[index];
        *LIST_ADD(level->groups) =
            (struct aggregate){.kind = kind, .value = str_slice(key, sizeof kind, key.len)};
    }
    return (uint32_t)index;
}

static struct aggregate *get_kind_aggregate(struct aggregates *aggregates, enum group_level level,
                                            uint32_t kind)
{
    kind = get_level_kind(level, kind);
    uint32_t index = find_or_add_aggregate(&aggregates->levels[level], kind, STR_BYTES(kind));
    return &aggregates->levels[level].groups.items[index];
}

/* Aggregates the value groups of `reject_log` into `patterns`. Returns each value group's index in
 * `patterns->groups`; the caller frees the array. */
static uint32_t *aggregate_patterns(struct aggregate_level *patterns, struct reject_log *reject_log)
{
    uint32_t *value_patterns = mem_calloc(reject_log->groups.count, sizeof *value_patterns);
    struct buf key = {};
    for (size_t value = 0; value < reject_log->groups.count; value++) {
        uint32_t kind = reject_log_get_group_kind(reject_log, value);
        key.len = 0;
        buf_add_bytes(&key, &kind, sizeof kind);
        append_value_mask(&key, reject_log_get_group_value(reject_log, value),
                          mask_kinds[problem_kind_get_reason(kind)]);
        value_patterns[value] = find_or_add_aggregate(patterns, kind, buf_get_str(&key));
        struct aggregate *pattern = &patterns->groups.items[value_patterns[value]];
        reject_log_merge_group(reject_log, &pattern->totals, &reject_log->groups.items[value]);
        pattern->value_count++;
    }
    for (size_t value = 0; value < reject_log->groups.count; value++)
        if (patterns->groups.items[value_patterns[value]].value_count == 1)
            patterns->groups.items[value_patterns[value]].value =
                reject_log_get_group_value(reject_log, value);
    buf_free(&key);
    return value_patterns;
}

static void aggregate_higher_levels(struct aggregates *aggregates, struct reject_log *reject_log)
{
    const struct aggregate_level *patterns = &aggregates->levels[LEVEL_PATTERN];
    for (size_t i = 0; i < patterns->groups.count; i++) {
        const struct aggregate *pattern = &patterns->groups.items[i];
        for (enum group_level level = LEVEL_PROBLEM; level < LEVEL_COUNT; level++) {
            struct aggregate *group = get_kind_aggregate(aggregates, level, pattern->kind);
            group->value_count += pattern->value_count;
            group->member_count += pattern->totals.row_count;
            if (level == LEVEL_REASON)
                group->totals = reject_log->reasons[problem_kind_get_fate(pattern->kind)]
                                                   [problem_kind_get_reason(pattern->kind)];
            else
                reject_log_merge_group(reject_log, &group->totals, &pattern->totals);
        }
    }
}

/* An array of totals whose elements are `stride` bytes apart. */
struct strided_totals {
    const char *first;
    size_t stride;
};

static const struct reject_group *get_strided_totals(const void *context, uint32_t item)
{
    const struct strided_totals *array = context;
    return (const void *)(array->first + item * array->stride);
}

static uint64_t get_row_count_key(const void *context, uint32_t item)
{
    return ~get_strided_totals(context, item)->row_count;
}

/* Returns a key that sorts element `item` by descending amount, unknown amounts first. Non-negative
 * doubles sort like their bit patterns, and the sign bit stores `has_unknown_amount`. */
static uint64_t get_amount_key(const void *context, uint32_t item)
{
    const struct reject_group *totals = get_strided_totals(context, item);
    uint64_t bits;
    memcpy(&bits, &totals->absolute_total, sizeof bits);
    return ~(bits | (uint64_t)totals->has_unknown_amount << 63);
}

/* Returns the indexes of the `count` totals at `first`, `stride` bytes apart, by descending stake.
 * The sort is stable, and groups are numbered by first row, so the first row breaks ties. */
static uint32_t *sort_by_stake(const struct reject_group *first, size_t stride, size_t count)
{
    const struct strided_totals array = {(const char *)first, stride};
    uint32_t *order = sort_new_index_array(count);
    sort_by_key(order, count, get_row_count_key, &array);
    sort_by_key(order, count, get_amount_key, &array);
    return order;
}

static uint64_t get_fate_key(const void *context, uint32_t item)
{
    return problem_kind_get_fate(((const struct aggregate *)context)[item].kind);
}

static uint64_t get_problem_key(const void *context, uint32_t item)
{
    uint32_t kind = ((const struct aggregate *)context)[item].kind;
    return (uint64_t)(problem_kind_get_fate(kind) * REASON_COUNT + problem_kind_get_reason(kind))
               << 32 |
           problem_kind_get_label(kind);
}

static void sort_level(struct aggregate_level *level)
{
    size_t count = level->groups.count;
    level->order = sort_by_stake(count ? &level->groups.items->totals : nullptr,
                                 sizeof(struct aggregate), count);
    sort_by_key(level->order, count, get_fate_key, level->groups.items);
}

/* Assigns rank and member ranges in `aggregates` so that the patterns of each problem and each
 * reason are contiguous. */
static void assign_pattern_ranges(struct aggregates *aggregates)
{
    struct aggregate_level *patterns = &aggregates->levels[LEVEL_PATTERN];
    size_t count = patterns->groups.count;
    uint32_t *order = memcpy(sort_new_index_array(count), patterns->order, count * sizeof *order);
    sort_by_key(order, count, get_problem_key, patterns->groups.items);
    uint32_t rank = 0;
    uint32_t member = 0;
    for (size_t i = 0; i < count; i++) {
        struct aggregate *pattern = &patterns->groups.items[order[i]];
        pattern->first_rank = rank;
        pattern->first_member = member;
        pattern->member_count = pattern->totals.row_count;
        for (enum group_level level = LEVEL_PROBLEM; level <= LEVEL_REASON; level++) {
            if (i && get_level_kind(level, pattern->kind) ==
                         get_level_kind(level, patterns->groups.items[order[i - 1]].kind))
                continue;
            struct aggregate *group = get_kind_aggregate(aggregates, level, pattern->kind);
            group->first_rank = rank;
            group->first_member = member;
        }
        rank += pattern->value_count;
        member += pattern->member_count;
    }
    free(order);
}

static void rank_values(struct aggregates *aggregates, const struct reject_log *reject_log,
                        const uint32_t *value_patterns)
{
    const struct aggregate_level *patterns = &aggregates->levels[LEVEL_PATTERN];
    size_t count = reject_log->groups.count;
    uint32_t *by_stake =
        sort_by_stake(reject_log->groups.items, sizeof(struct reject_group), count);
    uint32_t *assigned_counts = mem_calloc(patterns->groups.count, sizeof *assigned_counts);
    aggregates->values = mem_calloc(count, sizeof *aggregates->values);
    aggregates->ranks = mem_calloc(count, sizeof *aggregates->ranks);
    for (size_t i = 0; i < count; i++) {
        uint32_t value = by_stake[i];
        uint32_t rank = patterns->groups.items[value_patterns[value]].first_rank +
                        assigned_counts[value_patterns[value]]++;
        aggregates->values[rank] = value;
        aggregates->ranks[value] = rank;
    }
    free(by_stake);
    free(assigned_counts);
}

uint32_t *aggregates_list_members(const struct aggregates *aggregates,
                                  const struct reject_log *reject_log)
{
    uint32_t *next = mem_calloc(reject_log->groups.count, sizeof *next);
    uint32_t member = 0;
    for (size_t rank = 0; rank < reject_log->groups.count; rank++) {
        next[aggregates->values[rank]] = member;
        member += reject_log->groups.items[aggregates->values[rank]].row_count;
    }
    uint32_t *members = mem_calloc(reject_log->entries.count, sizeof *members);
    for (size_t i = 0; i < reject_log->entries.count; i++)
        members[next[reject_log->entries.items[i].group]++] =
            reject_log->entries.items[i].global_line;
    free(next);
    return members;
}

void aggregates_build(struct aggregates *aggregates, struct reject_log *reject_log)
{
    *aggregates = (struct aggregates){};
    uint32_t *value_patterns = aggregate_patterns(&aggregates->levels[LEVEL_PATTERN], reject_log);
    aggregate_higher_levels(aggregates, reject_log);
    for (enum group_level level = LEVEL_PATTERN; level < LEVEL_COUNT; level++)
        sort_level(&aggregates->levels[level]);
    assign_pattern_ranges(aggregates);
    rank_values(aggregates, reject_log, value_patterns);
    free(value_patterns);
}

void aggregates_free(struct aggregates *aggregates)
{
    for (enum group_level level = 0; level < LEVEL_COUNT; level++) {
        dict_free(&aggregates->levels[level].keys);
        free(aggregates->levels[level].groups.items);
        free(aggregates->levels[level].order);
    }
    free(aggregates->values);
    free(aggregates->ranks);
}
