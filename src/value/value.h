/* value.h - converts one cell to a value or a reason. The steps are trim, drop, replace, map,
 * missing, default, parse, pattern and range. */
#ifndef ROWCALL_VALUE_VALUE_H
#define ROWCALL_VALUE_VALUE_H

#include "input/record.h"
#include "value/reason.h"
#include "value/spec.h"

enum value_flag {
    /* Changes made by the steps. */
    VALUE_TRIMMED = 1 << 0,
    VALUE_MAPPED = 1 << 1,
    VALUE_TOKEN = 1 << 2,     /* the cell is a missing token, stored in `trimmed` */
    VALUE_REWRITTEN = 1 << 3, /* the type's parser normalized the text */
    VALUE_CHANGES = VALUE_TRIMMED | VALUE_MAPPED | VALUE_TOKEN | VALUE_REWRITTEN,
    VALUE_EMPTY = 1 << 4, /* the cell is empty, a missing token, or mapped to "" */

    /* `number` is included in totals, even with NOT_PLAIN, OUT_OF_RANGE or PATTERN. */
    VALUE_AMOUNT = 1 << 5,
    VALUE_WRITTEN = 1 << 6, /* `written` is set */
    VALUE_ROUNDED = 1 << 7, /* `rounding` is set */
    /* A category whose mapping row has a factor, stored in `number`. */
    VALUE_FACTOR = 1 << 8,
    VALUE_DISAMBIGUATED = 1 << 9, /* `decimal` or `order` resolved an ambiguous cell */
    /* The cell's only interpretation contradicts `decimal` or `order`. */
    VALUE_CONTRADICTS_FORMAT = 1 << 10,
    VALUE_NEEDS_NO_QUOTING = 1 << 11, /* a hint: `text` and `second` need no quotes in CSV */
    /* The pattern exceeded the match limit, so the run must stop. */
    VALUE_MATCH_LIMIT = 1 << 12,
    VALUE_CHANGES_SCALE = 1 << 13, /* a currency whose decimals differ from MONEY_SCALE */
    /* Each of these four also sets VALUE_REWRITTEN. */
    VALUE_REPLACED = 1 << 14,
    VALUE_DEFAULTED = 1 << 15,
    VALUE_PADDED = 1 << 16,
    VALUE_RECASED = 1 << 17,
};

/* The result for one cell. Its strings point into the cell, the spec or the reader. */
struct value {
    enum reason reason; /* the first failure; SKIPPED for one of `drop_values` */
    unsigned flags;
    struct str trimmed; /* the cell after trimming and replacements, before the map */
    /* The cleaned value. It is empty after a failure, except for an amount or a waivable reason. */
    struct str text;
    /* The last name or, for currency_as, the currency that the cell's symbol or code gives. */
    struct str second;
    /* The sort key: an amount multiplied by its factor and scaled or, for a date or time, seconds
     * since 1970 (in UTC if the cell has a time zone). */
    struct decimal number;
    struct decimal written;  /* an amount before its factor and rounding */
    struct decimal rounding; /* the difference that rounding added to `number` */
};

/* The row-level inputs for parsing an amount, and the waived reasons. */
struct value_context {
    struct str currency;          /* the cleaned currency_column cell; may be empty */
    const struct decimal *factor; /* multiplier of the amount; null for 1 */
    /* The currency or sign cell failed, so neither the range nor the sign is checked. */
    bool unit_unknown;
    uint64_t waived; /* 1 << reason for each waived reason */
};

/* Per-thread state for one spec: scratch buffers and cached results. */
struct value_reader;

struct value_reader *value_reader_new(const struct value_spec *spec);
void value_reader_free(struct value_reader *reader);

/* Parses `cell` into `value`. `context` may be null. `value` is valid until the next call on
 * `reader` or until `cell` is freed. Optional members are defined only if their flag is set in
 * `value->flags`. */
void value_read(struct value_reader *reader, struct cell cell, const struct value_context *context,
                struct value *value);

/* Returns whether all defined members of `left` and `right` are equal. The `number` of a date is
 * not compared, because its `text` determines it. */
bool value_equal(const struct value *left, const struct value *right);

/* Returns whether replacement `index` changed the last cell that `reader` flagged VALUE_REPLACED.
 */
bool value_reader_has_replaced(const struct value_reader *reader, size_t index);

/* Returns true if parsing `cell` with `reader` cannot produce text that differs from `cell`. False
 * negatives are possible. */
bool value_is_text_preserved(const struct value_reader *reader, struct cell cell);

/* Appends to `out` the error message for `value->reason` under `spec`, such as: "12000.00" is above
 * the maximum of 10000. */
void value_describe(struct buf *out, const struct value_spec *spec, const struct value *value);

#endif
