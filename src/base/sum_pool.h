/* sum_pool.h - compact sums by currency for millions of groups.
 *
 * The sums of one group form a linked list in the pool. The group stores only the link to its first
 * sum: a 1-based index into `sums`, or 0 for none. A zero-initialized pool is empty. */
#ifndef ROWCALL_BASE_SUM_POOL_H
#define ROWCALL_BASE_SUM_POOL_H

#include "base/currency_sums.h"
#include "base/dict.h"

struct pooled_sum {
    int128 units;
    int scale;
    uint32_t currency; /* index into the pool's `currencies` */
    uint32_t next;     /* link to the group's next sum */
};

struct sum_pool {
    LIST(struct pooled_sum) sums;
    struct dict currencies;
    uint32_t last_currency; /* the last result of sum_pool_intern_currency */
};

/* Returns the index of `currency` in `pool->currencies`, adding it if absent. */
static inline uint32_t sum_pool_intern_currency(struct sum_pool *pool, struct str currency)
{
    if (!pool->currencies.keys.count ||
        !str_equal_short(pool->currencies.keys.items[pool->last_currency], currency))
        pool->last_currency = (uint32_t)dict_add_key(&pool->currencies, currency);
    return pool->last_currency;
}

/* Adds `amount`, in the interned `currency`, to the group whose first link is `*first_sum`. */
void sum_pool_add_amount(struct sum_pool *pool, uint32_t *first_sum, uint32_t currency,
                         struct decimal amount);
/* Adds the sums of the group at the link `part` to the group at `*first_sum`. */
void sum_pool_merge_group(struct sum_pool *pool, uint32_t *first_sum, uint32_t part);
/* Adds the sums of the group at the link `first_sum` to `sums`. */
void sum_pool_copy_group(const struct sum_pool *pool, uint32_t first_sum,
                         struct currency_sums *sums);
void sum_pool_free(struct sum_pool *pool);

#endif
