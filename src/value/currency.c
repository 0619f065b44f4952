#include "value/currency.h"

#include <stdlib.h>

#include "value/builtin_tables.h"

static int compare_currency_code(const void *key, const void *row)
{
    return memcmp(key, ((const struct currency *)row)->code, CURRENCY_CODE_LEN);
}

bool currency_is_pence(struct str text)
{
    return str_equal(text, STR("GBp"));
}

const struct currency *currency_find(struct str code)
{
    if (code.len != CURRENCY_CODE_LEN || currency_is_pence(code))
        return nullptr;
    char upper[CURRENCY_CODE_LEN];
    for (size_t i = 0; i < sizeof upper; i++)
        upper[i] = ascii_upper(code.ptr[i]);
    return bsearch(upper, table_codes, table_codes_count, sizeof *table_codes,
                   compare_currency_code);
}

static int compare_currency_symbol(const void *key, const void *row)
{
    return str_compare(*(const struct str *)key,
                       str_from_cstr(((const struct currency_sign *)row)->text));
}

const struct currency_sign *currency_find_symbol(struct str text)
{
    return bsearch(&text, table_signs, table_signs_count, sizeof *table_signs,
                   compare_currency_symbol);
}

bool currency_symbol_matches_code(const struct currency_sign *sign, struct str code)
{
    if (code.len != CURRENCY_CODE_LEN)
        return false;
    if (memcmp(sign->code, code.ptr, CURRENCY_CODE_LEN) == 0)
        return true;
    for (const char *candidate = sign->possible_codes; *candidate; candidate += CURRENCY_CODE_LEN)
        if (memcmp(candidate, code.ptr, CURRENCY_CODE_LEN) == 0)
            return true;
    return false;
}
