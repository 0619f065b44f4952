/* currency.h - ISO 4217 currencies, current and withdrawn, and their symbols. */
#ifndef ROWCALL_VALUE_CURRENCY_H
#define ROWCALL_VALUE_CURRENCY_H

#include "base/str.h"

enum {
    CURRENCY_CODE_LEN = 3,
    CURRENCY_CACHE_SIZE = 32,
    CURRENCY_SIGN_MAX = 7 /* bytes */
};

struct currency {
    char code[CURRENCY_CODE_LEN + 1];
    uint8_t digits; /* decimal places of the minor unit */
    bool current;
};

struct currency_sign {
    char text[CURRENCY_SIGN_MAX + 1];
    char code[CURRENCY_CODE_LEN + 1]; /* the default currency; "" if `text` is ambiguous */
    const char *possible_codes;       /* every code that `text` may denote, concatenated */
};

/* Returns the index of `code` in a direct-mapped cache of CURRENCY_CACHE_SIZE entries. */
static inline size_t currency_get_cache_index(struct str code)
{
    const unsigned char *bytes = (const unsigned char *)code.ptr;
    return code.len == CURRENCY_CODE_LEN
               ? (bytes[0] + bytes[1] * 3U + bytes[2] * 7U) % CURRENCY_CACHE_SIZE
               : 0;
}

/* Returns true if `text` is exactly "GBp" (pence), the only case-sensitive currency code. */
bool currency_is_pence(struct str text);
/* Returns the currency with `code`, ignoring case, or null. */
const struct currency *currency_find(struct str code);
/* Returns the symbol that equals `text`, or null. */
const struct currency_sign *currency_find_symbol(struct str text);
bool currency_symbol_matches_code(const struct currency_sign *sign, struct str code);

#endif
