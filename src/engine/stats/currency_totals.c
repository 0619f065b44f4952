#include "engine/stats/currency_totals.h"

#include <stdlib.h>

enum {
    SUM_COUNT = 2 + ROW_FATE_COUNT + STEP_COUNT
};

/* Returns a pointer to the sum of `total` at `index`, which must be less than SUM_COUNT.
 * currency_totals_finalize converts all of these sums to one scale. */
static struct decimal *get_sum(struct currency_total *total, size_t index)
{
    if (index < ROW_FATE_COUNT)
        return &total->by_fate[index];
    if (index < ROW_FATE_COUNT + STEP_COUNT)
        return &total->rejected_by_step[index - ROW_FATE_COUNT];
    return index + 1 < SUM_COUNT ? &total->in : &total->adjusted;
}

struct currency_total *currency_totals_find_or_add_entry(struct currency_totals *totals,
                                                         struct str currency)
{
    size_t index = dict_add_key(&totals->currencies, currency);
    totals->cached_indexes[currency_get_cache_index(currency)] = (uint32_t)index;
    if (index == totals->sums.count)
        *LIST_ADD(totals->sums) =
            (struct currency_total){.currency = totals->currencies.keys.items[index].ptr};
    return &totals->sums.items[index];
}

bool currency_totals_check_limits(const struct currency_totals *totals, const char *column,
                                  struct error *error)
{
    if (totals->sums.count > CURRENCIES_MAX)
        return error_set(
            error, STATUS_REFUSED,
            "%s comes in more than the limit of 1,000 different currencies. Check that "
            "its currency_column names the right column.",
            column);
    for (size_t i = 0; i < totals->sums.count; i++)
        for (size_t sum_index = 0; sum_index < SUM_COUNT; sum_index++)
            if (!decimal_is_sum_in_range(*get_sum(&totals->sums.items[i], sum_index)))
                return error_set(error, STATUS_REFUSED,
                                 "the sum of %s is past the limit of 25 digits. If it contains "
                                 "identifiers, give it the type id.",
                                 column);
    return true;
}

void currency_totals_merge(struct currency_totals *into, const struct currency_totals *from)
{
    into->unreadable_count += from->unreadable_count;
    for (size_t i = 0; i < from->sums.count; i++) {
        struct currency_total *part = &from->sums.items[i];
        struct currency_total *total =
            currency_totals_find_or_add_entry(into, from->currencies.keys.items[i]);
        decimal_accumulate(&total->rounded, part->rounded);
        for (size_t sum_index = 0; sum_index < SUM_COUNT; sum_index++)
            decimal_accumulate(get_sum(total, sum_index), *get_sum(part, sum_index));
    }
}

static int compare_currency_codes(const void *a, const void *b)
{
    return strcmp(((const struct currency_total *)a)->currency,
                  ((const struct currency_total *)b)->currency);
}

void currency_totals_finalize(const struct currency_totals *totals, struct arena *arena,
                              struct number_stats *number)
{
    number->unreadable = totals->unreadable_count;
    for (size_t i = 0; i < totals->sums.count; i++) {
        struct currency_total *total = LIST_ADD(number->totals);
        *total = totals->sums.items[i];
        total->currency = arena_copy_str(arena, totals->currencies.keys.items[i]).ptr;
        int max_scale = 0;
        for (size_t sum_index = 0; sum_index < SUM_COUNT; sum_index++)
            max_scale = get_sum(total, sum_index)->scale > max_scale
                            ? get_sum(total, sum_index)->scale
                            : max_scale;
        for (size_t sum_index = 0; sum_index < SUM_COUNT; sum_index++)
            *get_sum(total, sum_index) = decimal_widen(*get_sum(total, sum_index), max_scale);
    }
    if (number->totals.count)
        qsort(number->totals.items, number->totals.count, sizeof(struct currency_total),
              compare_currency_codes);
}

void currency_totals_free(struct currency_totals *totals)
{
    dict_free(&totals->currencies);
    free(totals->sums.items);
}
