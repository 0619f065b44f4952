#include "decide/impact_cache.h"

#include <stdlib.h>

static_assert(REASON_COUNT <= UINT8_MAX);

static void add_impact_part(struct impact_part *total, const struct impact_part *part)
{
    total->row_count += part->row_count;
    currency_sums_add_amounts(&total->amounts, part->amounts.list.items, part->amounts.list.count);
}

void impact_add_parts(struct impact *total, const struct impact *part)
{
    add_impact_part(&total->released, &part->released);
    add_impact_part(&total->withdrawn, &part->withdrawn);
    add_impact_part(&total->dropped, &part->dropped);
    add_impact_part(&total->changed, &part->changed);
}

void impact_result_get_impact(const struct impact_result *result,
                              const struct line_set *group_lines, struct impact *impact)
{
    impact_add_parts(impact, &result->impact);
    impact->held_after = result->impact.held_after;
    uint64_t row_counts[REASON_COUNT] = {};
    LINE_SET_EACH(line, group_lines)
        if (result->held_reasons[line])
            row_counts[result->held_reasons[line]]++;
    for (enum reason reason = REASON_NONE; reason < REASON_COUNT; reason++) {
        impact->still_held_count += row_counts[reason];
        if (row_counts[reason] > row_counts[impact->still_held_reason])
            impact->still_held_reason = reason;
    }
}

void impact_result_free(struct impact_result *result)
{
    impact_free(&result->impact);
    free(result->lines.words);
    free(result->held_reasons);
    *result = (struct impact_result){};
}

const struct impact_result *impact_cache_find_result(const struct impact_cache *cache,
                                                     uint64_t rules_hash,
                                                     const struct line_set *group_lines)
{
    for (size_t i = 0; i < min_size(cache->added_count, IMPACT_CACHE_SIZE); i++)
        if (cache->results[i].rules_hash == rules_hash &&
            line_set_has_subset(&cache->results[i].lines, group_lines))
            return &cache->results[i];
    return nullptr;
}

void impact_cache_add_result(struct impact_cache *cache, struct impact_result *result)
{
    struct impact_result *oldest = &cache->results[cache->added_count++ % IMPACT_CACHE_SIZE];
    impact_result_free(oldest);
    *oldest = *result;
    *result = (struct impact_result){};
}

void impact_cache_free(struct impact_cache *cache)
{
    for (size_t i = 0; i < IMPACT_CACHE_SIZE; i++)
        impact_result_free(&cache->results[i]);
}
