/* builtin_tables.h - declares the generated tables in rules/builtin. Each is sorted by its first
 * member. */
#ifndef ROWCALL_VALUE_BUILTIN_TABLES_H
#define ROWCALL_VALUE_BUILTIN_TABLES_H

#include "value/builtin.h"
#include "value/currency.h"

/* A region's numbering plan. Its strings are patterns over digits, and are empty if not
 * applicable. */
struct phone_plan {
    char region[4];
    uint16_t code;
    bool main;                 /* true for the plan that validates numbers with `code` */
    uint32_t lengths;          /* 1 << n for each length that a national number may have */
    const char *international; /* the international dialling prefix */
    const char *national;      /* the national dialling prefix */
    /* Replacement for `national` if its last capture group matched, such as 9\1. */
    const char *rewrite;
    const char *numbers; /* matches every national number */
};

extern const struct builtin_row table_countries[], table_doubtful_countries[];
extern const size_t table_countries_count, table_doubtful_countries_count;
extern const struct builtin_row table_currencies[], table_doubtful_currencies[];
extern const size_t table_currencies_count, table_doubtful_currencies_count;
extern const struct builtin_row table_booleans[];
extern const size_t table_booleans_count;
extern const struct currency table_codes[];
extern const size_t table_codes_count;
extern const struct currency_sign table_signs[];
extern const size_t table_signs_count;
/* Sorted by code, with the main plan first. */
extern const struct phone_plan table_phones[];
extern const size_t table_phones_count;

#endif
