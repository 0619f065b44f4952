/* currency_sums.h - sums of amounts by currency. Each struct is empty when zero-initialized. */
#ifndef ROWCALL_BASE_CURRENCY_SUMS_H
#define ROWCALL_BASE_CURRENCY_SUMS_H

#include "base/arena.h"
#include "base/json.h"

enum {
    SUMS_PRINTED_MAX = 5 /* maximum number of currencies on one line */
};

struct currency_amount {
    const char *currency;
    struct decimal sum;
};

/* One amount for each currency, sorted by currency. */
typedef ARENA_LIST(struct currency_amount) currency_amount_list;

/* Adds `amount` to the sum of `currency` in `list`, whose memory is in `arena`. */
void currency_amount_list_add(currency_amount_list *list, struct arena *arena, struct str currency,
                              struct decimal amount);
/* Returns the sum of `currency` in `list`, or null. */
const struct decimal *currency_amount_list_find(const currency_amount_list *list,
                                                struct str currency);

/* A currency_amount_list with an arena of its own. */
struct currency_sums {
    currency_amount_list list;
    struct arena arena;
};

void currency_sums_add_amount(struct currency_sums *sums, struct str currency,
                              struct decimal amount);
void currency_sums_add_amounts(struct currency_sums *sums, const struct currency_amount *amounts,
                               size_t count);
void currency_sums_free(struct currency_sums *sums);

/* Appends `amounts` to `out` as "EUR 5.00, USD 1,200.00". With `show_plus_sign`, positive sums
 * get a + prefix. */
void currency_sums_print(struct buf *out, const struct currency_amount *amounts, size_t count,
                         bool show_plus_sign);
/* Returns `amounts` as a JSON object {currency: sum}, which the caller deletes. */
cJSON *currency_sums_build_json(const struct currency_amount *amounts, size_t count);

#endif
