/* spec.h - the settings that determine how one column's cells are parsed. */
#ifndef ROWCALL_VALUE_SPEC_H
#define ROWCALL_VALUE_SPEC_H

#include "base/decimal.h"
#include "base/error.h"
#include "base/text_list.h"
#include "base/unicode.h"
#include "value/mapping.h"
#include "value/pattern.h"

enum value_type {
    TYPE_TEXT,
    TYPE_ID,
    TYPE_CATEGORY,
    TYPE_INTEGER,
    TYPE_DECIMAL,
    TYPE_MONEY,
    TYPE_DATE,
    TYPE_DATETIME,
    TYPE_EMAIL,
    TYPE_PHONE,
    TYPE_NAME,
    TYPE_IBAN,
    TYPE_COUNT,
};

static inline bool type_is_number(enum value_type type)
{
    return type == TYPE_INTEGER || type == TYPE_DECIMAL || type == TYPE_MONEY;
}

static inline bool type_is_date(enum value_type type)
{
    return type == TYPE_DATE || type == TYPE_DATETIME;
}

/* Returns the name of `type` as written in the rules. */
const char *type_get_name(enum value_type type);

enum builtin_kind {
    BUILTIN_NONE,
    BUILTIN_COUNTRIES,
    BUILTIN_CURRENCIES,
    BUILTIN_BOOLEANS,
};

enum date_order {
    ORDER_NONE,
    ORDER_DMY,
    ORDER_MDY,
    ORDER_YMD,
};

enum {
    MONEY_SCALE = 2,
    PIVOT_YEAR_DEFAULT = 2068,
    PIVOT_YEAR_MIN = 1000,
    PIVOT_YEAR_MAX = 9999
};

enum negative_indicator {
    NEGATIVE_NONE,
    NEGATIVE_DR,
    NEGATIVE_CR,
};

/* The source of an amount's currency. */
enum currency_source {
    CURRENCY_NONE,
    CURRENCY_FIXED,  /* "currency" */
    CURRENCY_COLUMN, /* "currency_column" */
    CURRENCY_CELL,   /* "currency_as" */
};

struct replacement {
    const struct pattern *pattern;
    const char *with;
};

/* Column parse settings. Initialize with spec_get_defaults, set the members, then call
 * spec_prepare. All pointers are borrowed. A prepared spec is immutable and thread-safe. */
struct value_spec {
    enum value_type type;
    bool trim;
    bool required;
    bool formulas;
    ARENA_LIST(struct replacement) replacements;
    const char *default_text; /* parsed when there is no value; null for none */
    enum letter_case letter_case;
    size_t pad_width; /* of an id of digits; 0 for none */
    const struct mapping *map;
    struct text_list missing;
    struct text_list drop_values;
    const struct pattern *pattern;
    const char *min; /* plain numbers or ISO dates; null for none */
    const char *max;

    struct text_list values;
    enum builtin_kind builtin;
    bool gives_factor; /* the column is an amount's currency_column or sign_column */
    bool gives_scale;  /* the column is the currency_column of a scale_from_currency amount */

    char decimal; /* the decimal separator: '.', ',' or 0 if undeclared */
    int scale;
    bool scale_from_currency; /* money with no `scale` key: its currency limits the decimals */
    bool round;
    bool plain;
    enum negative_indicator negative;
    enum currency_source currency_from;
    const char *currency;
    struct text_list symbols; /* alternating currency symbols and codes */

    enum date_order order;
    int pivot_year; /* the latest year that a two-digit year denotes */
    struct text_list formats;
    bool placeholders;

    const char *region;

    struct prepared_spec *prepared;
};

struct value_spec spec_get_defaults(enum value_type type);
/* Returns `spec->missing` if set, else the default missing tokens of `spec->type`. */
struct text_list spec_get_missing_tokens(const struct value_spec *spec);
/* Validates `spec` and precomputes its lookup tables. An invalid bound, format, region or
 * currency fails with STATUS_USAGE, and the message starts with the key. */
bool spec_prepare(struct value_spec *spec, struct error *error);
/* Frees `spec->prepared`, which may be null. */
void spec_release(struct value_spec *spec);

#endif
