/* currency_totals.h - one thread's sums of a number column, by currency and fate. */
#ifndef ROWCALL_ENGINE_STATS_CURRENCY_TOTALS_H
#define ROWCALL_ENGINE_STATS_CURRENCY_TOTALS_H

#include "engine/row/row.h"
#include "engine/stats/pass_stats.h"
#include "value/currency.h"

enum {
    CURRENCIES_MAX = 1000 /* per column, including unmapped spellings */
};

/* Zero-initialize before use. */
struct currency_totals {
    struct dict currencies;
    LIST(struct currency_total) sums; /* indexed like `currencies` */
    /* The indexes of recently requested currencies, by currency_get_cache_index. */
    uint32_t cached_indexes[CURRENCY_CACHE_SIZE];
    uint64_t unreadable_count;
};

/* Returns the entry of `totals` for `currency`, adding the entry if absent. This is the uncached
 * path of currency_totals_get_entry. */
struct currency_total *currency_totals_find_or_add_entry(struct currency_totals *totals,
                                                         struct str currency);

static inline struct currency_total *currency_totals_get_entry(struct currency_totals *totals,
                                                               struct str currency)
{
    size_t index = totals->cached_indexes[currency_get_cache_index(currency)];
    if (totals->sums.count && str_equal_short(totals->currencies.keys.items[index], currency))
        return &totals->sums.items[index];
    return currency_totals_find_or_add_entry(totals, currency);
}

static inline void decimal_accumulate(struct decimal *sum, struct decimal number)
{
    *sum = decimal_add(*sum, number);
}

/* Returns false and sets `error`, naming `column`, if `totals` has more than CURRENCIES_MAX
 * currencies or a sum is close to overflow. */
bool currency_totals_check_limits(const struct currency_totals *totals, const char *column,
                                  struct error *error);
void currency_totals_merge(struct currency_totals *into, const struct currency_totals *from);
/* Copies `totals` to `number`, sorted by currency. All sums of one currency get the same scale. */
void currency_totals_finalize(const struct currency_totals *totals, struct arena *arena,
                              struct number_stats *number);
void currency_totals_free(struct currency_totals *totals);

#endif
