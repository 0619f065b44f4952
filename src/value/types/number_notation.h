/* number_notation.h - splits an amount into its digits, separators, sign and currency,
 * independently of the column's settings. */
#ifndef ROWCALL_VALUE_TYPES_NUMBER_NOTATION_H
#define ROWCALL_VALUE_TYPES_NUMBER_NOTATION_H

#include "value/currency.h"
#include "value/spec.h"

enum {
    DIGIT_GROUP_SIZE = 3,
    SYMBOL_CACHE_SIZE = 4
};

/* The parts of a written number. */
struct number_notation {
    struct str digits; /* the digits and their separators */
    int exponent;
    bool has_exponent;
    bool negative;
    bool dash_for_cents;                  /* as in "5.-": a trailing minus sign or zero cents */
    enum negative_indicator debit_credit; /* the CR or DR indicator, or NEGATIVE_NONE */
    bool debit_credit_is_letter;
    struct str code; /* An ISO code, or the code for one of the rules' symbols. */
    const struct currency_sign *sign;
};

/* Caches the currency symbols and codes that a column has used. Zero-initialize before use. */
struct symbol_cache {
    struct cached_symbol {
        uint64_t bytes;
        const struct currency *currency;
        const struct currency_sign *sign;
    } entries[SYMBOL_CACHE_SIZE];
    size_t next;
};

/* Splits `text` into `notation`. Returns false unless `text` is digits with at most one sign and a
 * currency as affixes. `symbols` has the rules' custom currency symbols. */
bool notation_scan(struct str text, struct text_list symbols, struct symbol_cache *cache,
                   struct number_notation *notation);

/* The valid interpretations of a string of digits and separators. */
struct number_interpretations {
    bool as_fraction; /* `separator` is the decimal separator */
    bool as_integer;  /* all separators group digits */
    char separator;   /* the last separator, if it is a point or a comma */
    size_t separator_offset;
};

struct number_interpretations notation_get_interpretations(struct str digits);

#endif
