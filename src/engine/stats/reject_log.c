#include "engine/stats/reject_log.h"

#include <math.h>
#include <stdlib.h>

#include "engine/stats/problem_kind.h"

enum {
    PREFETCH_DISTANCE = 8 /* in records; enough to hide memory latency */
};

/* One reason of one row. The group key and the currency are stored consecutively in the block's
 * `texts`. */
struct reject_record {
    int128 units; /* decimal units of the row's stake, at `scale` */
    const char *other_description;
    uint32_t global_line;
    uint32_t other;
    uint32_t key_len;
    uint32_t currency_len;
    uint32_t hash; /* hash of the group key */
    uint8_t scale;
    bool has_stake;
    bool has_unknown_amount;
    bool repeats_reason; /* an earlier column of the row has the same reason */
};

void reject_log_block_reset(struct reject_log_block *block_results, const struct block *block)
{
    block_results->start =
        (struct line_offset){block->base + block->start.line, block->start.offset};
    block_results->texts.len = block_results->records.count = block_results->spans.count = 0;
    block_results->clean_row_count = 0;
}

void reject_log_block_free(struct reject_log_block *block_results)
{
    free(block_results->records.items);
    free(block_results->spans.items);
    buf_free(&block_results->texts);
}

static void add_problem_records(struct reject_log_block *block_results,
                                const struct cleaner *cleaner, uint32_t global_line,
                                const uint32_t *bases)
{
    const struct row *row = &cleaner->row;
    const struct amount *stake = row_get_stake(&cleaner->plan->schema, row);
    uint64_t seen[FATE_COUNT] = {};
    for (size_t i = 0; i < row->problem_count; i++) {
        const struct row_problem *problem = &row->problems[i];
        uint32_t kind = problem_get_kind(cleaner->plan, row, problem);
        struct reject_record *record = LIST_ADD(block_results->records);
        record->units = stake->number.units;
        record->other_description = problem->other_description;
        record->global_line = global_line;
        record->other = problem->other.line ? bases[problem->other.file] + problem->other.line : 0;
        record->key_len = (uint32_t)(sizeof kind + problem->value.len);
        record->currency_len = (uint32_t)stake->currency.len;
        record->hash = (uint32_t)str_hash(problem->value) ^ kind * 0x9E3779B1U;
        record->scale = (uint8_t)stake->number.scale;
        record->has_stake = stake->present;
        record->has_unknown_amount = stake->unreadable || stake->unit_unknown;
        record->repeats_reason = seen[problem_kind_get_fate(kind)] >> problem->reason & 1;
        seen[problem_kind_get_fate(kind)] |= (uint64_t)1 << problem->reason;
        buf_add_bytes(&block_results->texts, &kind, sizeof kind);
        buf_add_str(&block_results->texts, problem->value);
        buf_add_str(&block_results->texts, stake->currency);
    }
}

void reject_log_block_add_clean_rows(struct reject_log_block *block_results, uint32_t global_line,
                                     uint32_t row_count)
{
    if (!block_results->clean_row_count || global_line != block_results->last_clean + 1)
        *LIST_ADD(block_results->spans) =
            (struct clean_row_span){block_results->clean_row_count, global_line};
    block_results->clean_row_count += row_count;
    block_results->last_clean = global_line + row_count - 1;
}

void reject_log_block_add_row(struct reject_log_block *block_results, const struct cleaner *cleaner,
                              uint32_t global_line, const uint32_t *bases)
{
    if (cleaner->row.problem_count)
        add_problem_records(block_results, cleaner, global_line, bases);
    if (cleaner->row.fate == FATE_CLEAN)
        reject_log_block_add_clean_rows(block_results, global_line, 1);
}

struct reject_log *reject_log_new(const struct plan *plan)
{
    struct reject_log *reject_log = mem_calloc(1, sizeof *reject_log);
    for (size_t i = 0; i < plan->labels.keys.count; i++)
        dict_add_key(&reject_log->labels, plan->labels.keys.items[i]);
    return reject_log;
}

void reject_log_free(struct reject_log *reject_log)
{
    if (!reject_log)
        return;
    free(reject_log->entries.items);
    free(reject_log->remarks.items);
    free(reject_log->spans.items);
    free(reject_log->line_offsets.items);
    free(reject_log->groups.items);
    dict_free(&reject_log->keys);
    sum_pool_free(&reject_log->stake_sums);
    dict_free(&reject_log->labels);
    arena_free(&reject_log->arena);
    free(reject_log);
}

uint32_t reject_log_get_group_kind(const struct reject_log *reject_log, size_t group_index)
{
    uint32_t kind;
    memcpy(&kind, reject_log->keys.keys.items[group_index].ptr, sizeof kind);
    return kind;
}

struct str reject_log_get_group_value(const struct reject_log *reject_log, size_t group_index)
{
    struct str key = reject_log->keys.keys.items[group_index];
    return str_slice(key, sizeof(uint32_t), key.len);
}

void reject_log_prefetch_groups(const struct reject_log *reject_log, size_t prefetch_index,
                                size_t next_index)
{
    __builtin_prefetch(&reject_log->groups.items[prefetch_index]);
    __builtin_prefetch(&reject_log->keys.keys.items[prefetch_index]);
    __builtin_prefetch(reject_log->keys.keys.items[next_index].ptr);
    if (reject_log->groups.items[next_index].first_sum)
        __builtin_prefetch(
            &reject_log->stake_sums.sums.items[reject_log->groups.items[next_index].first_sum - 1]);
}

static void add_group_rows(struct reject_group *total, const struct reject_group *part)
{
    if (!total->row_count || part->first_global_line < total->first_global_line)
        total->first_global_line = part->first_global_line;
    total->row_count += part->row_count;
    total->absolute_total += part->absolute_total;
    total->has_unknown_amount |= part->has_unknown_amount;
}

void reject_log_merge_group(struct reject_log *reject_log, struct reject_group *total,
                            const struct reject_group *part)
{
    add_group_rows(total, part);
    sum_pool_merge_group(&reject_log->stake_sums, &total->first_sum, part->first_sum);
}

static inline void add_record_to_group(struct reject_log *reject_log, struct reject_group *group,
                                       const struct reject_record *record, uint32_t currency,
                                       double absolute_total)
{
    add_group_rows(group, &(struct reject_group){.absolute_total = absolute_total,
                                                 .row_count = 1,
                                                 .first_global_line = record->global_line,
                                                 .has_unknown_amount = record->has_unknown_amount});
    if (record->has_stake)
        sum_pool_add_amount(&reject_log->stake_sums, &group->first_sum, currency,
                            (struct decimal){record->units, record->scale});
}

static void append_record(struct reject_log *reject_log, const struct reject_record *record,
                          struct str key, struct str currency)
{
    size_t group_index = dict_add_hashed_key(&reject_log->keys, key, record->hash);
    if (group_index == reject_log->groups.count)
        *LIST_ADD(reject_log->groups) = (struct reject_group){};
    if (record->other_description)
        *LIST_ADD(reject_log->remarks) = (struct reject_remark){
            reject_log->entries.count, arena_strdup(&reject_log->arena, record->other_description)};
    *LIST_ADD(reject_log->entries) =
        (struct reject_entry){record->global_line, (uint32_t)group_index, record->other};

    uint32_t kind;
    memcpy(&kind, key.ptr, sizeof kind);
    uint32_t currency_index =
        record->has_stake ? sum_pool_intern_currency(&reject_log->stake_sums, currency) : 0;
    double absolute_total =
        record->has_stake ? fabs(decimal_to_double((struct decimal){record->units, record->scale}))
                          : 0;
    add_record_to_group(reject_log, &reject_log->groups.items[group_index], record, currency_index,
                        absolute_total);
    if (!record->repeats_reason)
        add_record_to_group(
            reject_log,
            &reject_log->reasons[problem_kind_get_fate(kind)][problem_kind_get_reason(kind)],
            record, currency_index, absolute_total);
}

void reject_log_append_block(struct reject_log *reject_log,
                             const struct reject_log_block *block_results)
{
    const char *text = block_results->texts.ptr;
    *LIST_ADD(reject_log->line_offsets) = block_results->start;
    for (size_t i = 0; i < block_results->records.count; i++) {
        const struct reject_record *record = &block_results->records.items[i];
        if (i + PREFETCH_DISTANCE < block_results->records.count)
            dict_prefetch_slot(&reject_log->keys, record[PREFETCH_DISTANCE].hash);
        append_record(reject_log, record, (struct str){text, record->key_len},
                      (struct str){text + record->key_len, record->currency_len});
        text += record->key_len + record->currency_len;
    }
    for (size_t i = 0; i < block_results->spans.count; i++) {
        struct clean_row_span span = block_results->spans.items[i];
        if (i || !reject_log->clean_row_count || span.global_line != reject_log->last_clean + 1)
            *LIST_ADD(reject_log->spans) = (struct clean_row_span){
                reject_log->clean_row_count + span.ordinal, span.global_line};
    }
    reject_log->clean_row_count += block_results->clean_row_count;
    if (block_results->clean_row_count)
        reject_log->last_clean = block_results->last_clean;
}
