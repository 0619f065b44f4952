#include "base/sum_pool.h"

#include <stdlib.h>

void sum_pool_add_amount(struct sum_pool *pool, uint32_t *first_sum, uint32_t currency,
                         struct decimal amount)
{
    for (uint32_t link = *first_sum; link; link = pool->sums.items[link - 1].next) {
        struct pooled_sum *sum = &pool->sums.items[link - 1];
        if (sum->currency == currency) {
            amount = decimal_add((struct decimal){sum->units, sum->scale}, amount);
            sum->units = amount.units;
            sum->scale = amount.scale;
            return;
        }
    }
    *LIST_ADD(pool->sums) = (struct pooled_sum){amount.units, amount.scale, currency, *first_sum};
    *first_sum = (uint32_t)pool->sums.count;
}

void sum_pool_merge_group(struct sum_pool *pool, uint32_t *first_sum, uint32_t part)
{
    for (uint32_t link = part; link; link = pool->sums.items[link - 1].next) {
        struct pooled_sum sum = pool->sums.items[link - 1];
        sum_pool_add_amount(pool, first_sum, sum.currency, (struct decimal){sum.units, sum.scale});
    }
}

void sum_pool_copy_group(const struct sum_pool *pool, uint32_t first_sum,
                         struct currency_sums *sums)
{
    for (uint32_t link = first_sum; link; link = pool->sums.items[link - 1].next) {
        const struct pooled_sum *sum = &pool->sums.items[link - 1];
        currency_sums_add_amount(sums, pool->currencies.keys.items[sum->currency],
                                 (struct decimal){sum->units, sum->scale});
    }
}

void sum_pool_free(struct sum_pool *pool)
{
    free(pool->sums.items);
    dict_free(&pool->currencies);
    *pool = (struct sum_pool){};
}
