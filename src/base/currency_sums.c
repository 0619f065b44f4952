#include "base/currency_sums.h"

#include "base/binary_search.h"

/* Compares `name` with the bytes of `currency` before any NUL, which an unmapped currency cell may
 * contain. Currencies are so short that this loop is faster than strlen and memcmp. */
static int compare_currency_name(const char *name, struct str currency)
{
    size_t i = 0;
    while (i < currency.len && name[i] && name[i] == currency.ptr[i])
        i++;
    return (unsigned char)name[i] - (i < currency.len ? (unsigned char)currency.ptr[i] : 0);
}

/* Returns the index of the first item of `list` whose currency is not less than `currency`, and
 * sets `*found` if that item has `currency`. */
static size_t find_lower_bound(const currency_amount_list *list, struct str currency, bool *found)
{
    size_t index;
    FIND_LOWER_BOUND(index, list->count,
                     compare_currency_name(list->items[index].currency, currency) < 0);
    *found = index < list->count && !compare_currency_name(list->items[index].currency, currency);
    return index;
}

void currency_amount_list_add(currency_amount_list *list, struct arena *arena, struct str currency,
                              struct decimal amount)
{
    bool found;
    size_t index = find_lower_bound(list, currency, &found);
    if (found) {
        list->items[index].sum = decimal_add(list->items[index].sum, amount);
        return;
    }
    *ARENA_LIST_ADD(arena, *list) = (struct currency_amount){};
    memmove(&list->items[index + 1], &list->items[index],
            (list->count - 1 - index) * sizeof *list->items);
    list->items[index] = (struct currency_amount){arena_copy_str(arena, currency).ptr, amount};
}

const struct decimal *currency_amount_list_find(const currency_amount_list *list,
                                                struct str currency)
{
    bool found;
    size_t index = find_lower_bound(list, currency, &found);
    return found ? &list->items[index].sum : nullptr;
}

void currency_sums_add_amount(struct currency_sums *sums, struct str currency,
                              struct decimal amount)
{
    currency_amount_list_add(&sums->list, &sums->arena, currency, amount);
}

void currency_sums_add_amounts(struct currency_sums *sums, const struct currency_amount *amounts,
                               size_t count)
{
    for (size_t i = 0; i < count; i++)
        currency_sums_add_amount(sums, str_from_cstr(amounts[i].currency), amounts[i].sum);
}

void currency_sums_free(struct currency_sums *sums)
{
    arena_free(&sums->arena);
    *sums = (struct currency_sums){};
}

void currency_sums_print(struct buf *out, const struct currency_amount *amounts, size_t count,
                         bool show_plus_sign)
{
    size_t printed_count = count > SUMS_PRINTED_MAX ? SUMS_PRINTED_MAX - 1 : count;
    for (size_t i = 0; i < printed_count; i++) {
        if (i)
            buf_add_str(out, STR(", "));
        buf_add_cstr(out, amounts[i].currency);
        if (*amounts[i].currency)
            buf_add_char(out, ' ');
        if (show_plus_sign && amounts[i].sum.units > 0)
            buf_add_char(out, '+');
        decimal_print_money(out, STR(""), amounts[i].sum);
    }
    if (printed_count < count)
        buf_printf(out, " and %zu more currencies", count - printed_count);
}

cJSON *currency_sums_build_json(const struct currency_amount *amounts, size_t count)
{
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < count; i++)
        json_add_amount(object, amounts[i].currency, amounts[i].sum);
    return object;
}
