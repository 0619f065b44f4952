#include "value/builtin.h"

#include <stdlib.h>

#include "value/builtin_tables.h"

struct builtin_table builtin_get_table(enum builtin_kind builtin)
{
    switch (builtin) {
    case BUILTIN_COUNTRIES:
        return (struct builtin_table){table_countries, table_countries_count};
    case BUILTIN_CURRENCIES:
        return (struct builtin_table){table_currencies, table_currencies_count};
    case BUILTIN_BOOLEANS:
        return (struct builtin_table){table_booleans, table_booleans_count};
    default:
        return (struct builtin_table){};
    }
}

struct builtin_table builtin_get_ambiguous_table(enum builtin_kind builtin)
{
    if (builtin == BUILTIN_COUNTRIES)
        return (struct builtin_table){table_doubtful_countries, table_doubtful_countries_count};
    if (builtin == BUILTIN_CURRENCIES)
        return (struct builtin_table){table_doubtful_currencies, table_doubtful_currencies_count};
    return (struct builtin_table){};
}

static int compare_spelling(const void *key, const void *row)
{
    struct str text = *(const struct str *)key;
    const char *spelling = ((const struct builtin_row *)row)->spelling;
    /* Most comparisons end within two bytes, so this loop is faster than strlen and memcmp. */
    for (size_t i = 0; i < text.len; i++) {
        if (!spelling[i])
            return 1;
        if (text.ptr[i] != spelling[i])
            return (unsigned char)text.ptr[i] - (unsigned char)spelling[i];
    }
    return spelling[text.len] ? -1 : 0;
}

const char *builtin_find_code(enum builtin_kind builtin, struct str folded)
{
    struct builtin_table table = builtin_get_table(builtin);
    const struct builtin_row *row =
        table.count ? bsearch(&folded, table.rows, table.count, sizeof *row, compare_spelling)
                    : nullptr;
    return row ? row->code : nullptr;
}
