/* type.h - declarations shared by the implementations of the types. Other modules use value.h. */
#ifndef ROWCALL_VALUE_TYPE_H
#define ROWCALL_VALUE_TYPE_H

#include <limits.h>

#include "value/currency.h"
#include "value/value.h"

enum {
    READER_DIGITS = 64 /* enough for any number, date or phone number */
};

/* A case-insensitive set of strings that keeps the first spelling of each. */
struct spelling_set {
    struct dict folded;
    LIST(struct str) first;
};

/* Parses the nonempty `text` into `value->text` and the type-specific members of `value`.
 * `value->flags` and `value->second` are already initialized. `context` is never null. */
typedef enum reason type_reader(struct value_reader *reader, struct str text,
                                const struct value_context *context, struct value *value);

struct value_batch;

/* Finds the cells of `batch` that need no parsing; see batch_validation.h. A type's own validator
 * is used only for a column without a map, drop_values, pattern or formats. */
typedef void type_batch_validator(struct value_reader *reader, struct value_batch *batch);

struct type_descriptor {
    const char *name;
    type_reader *read;
    bool (*prepare)(const struct value_spec *spec, struct prepared_spec *prepared,
                    struct error *error);
    /* Parses `min` or `max`; null if the type is not ordered. */
    bool (*read_bound)(struct str text, bool is_max, struct decimal *bound);
    const char *bound_example;
    /* True if the default missing tokens, such as N/A, apply when `spec->missing` is unset. */
    bool has_default_missing;
    bool needs_no_quoting;                /* the type's output never needs CSV quotes */
    type_batch_validator *validate_batch; /* null to use the generic validator */
};

const struct type_descriptor *type_get_descriptor(enum value_type type);

/* The data that spec_prepare precomputes. */
struct prepared_spec {
    const struct type_descriptor *type;
    struct dict missing; /* the case-folded missing tokens */
    /* For each first byte, the length of the longest cell that could be a missing token. */
    uint8_t max_token_lengths[UCHAR_MAX + 1];
    bool token_endings[UCHAR_MAX + 1]; /* the bytes in which a missing token could end */
    struct dict drop_values;           /* case-folded, except for an id */
    bool has_min, has_max;
    struct decimal min, max;
    int max_decimals; /* decimal limit for a number whose row has no currency */

    struct dict exact_values;
    struct spelling_set values;
    struct spelling_set targets; /* the `to` values of the mapping table */
    const struct phone_plan *plan;
};

struct value_reader {
    const struct value_spec *spec;
    const struct prepared_spec *prepared;
    type_reader *read;
    type_batch_validator *validate_batch;
    bool trims;
    bool reformats;      /* the spec has "case" or "pad" */
    bool has_cell_table; /* the spec has a map, drop_values or a transform */
    bool has_checks;     /* `spec` has a pattern or a range */
    bool has_min, has_max;
    unsigned bare_flag;
    uint32_t cell_flags;          /* flags of the current cell; 0 after mapping */
    const struct decimal *factor; /* factor of the last matched mapping row, or null */
    struct value_cache *cache;    /* null unless the type is category */
    struct symbol_cache *symbol_cache;
    /* Recently used currencies, indexed by a hash of the code. */
    const struct currency *currency_cache[CURRENCY_CACHE_SIZE];
    struct phone_patterns *phone_patterns;
    struct pattern_matcher *matcher;
    struct buf trimmed, folded, written;
    bool *applied_replacements; /* indexed like `spec->replacements` */
    struct buf transformed[2];  /* the input and the output of one transform */
    char digits[READER_DIGITS];
    /* The enum parse_route of an unquoted cell, indexed by its first byte; see value.c. */
    uint8_t routes[UCHAR_MAX + 1];
    struct decimal min, max; /* the spec's bounds, at the values' scale */
};

static inline bool context_is_waived(const struct value_context *context, enum reason reason)
{
    return context->waived >> reason & 1;
}

/* Returns true if a value with `reason` and `flags` equals its cell, and has no other effect. */
static inline bool value_is_unchanged(enum reason reason, unsigned flags)
{
    return !reason && !(flags & ~(unsigned)(VALUE_NEEDS_NO_QUOTING | VALUE_EMPTY));
}

static inline bool reader_is_in_range(const struct value_reader *reader, struct decimal number)
{
    return !(reader->has_min && decimal_is_less(number, reader->min)) &&
           !(reader->has_max && decimal_is_less(reader->max, number));
}

/* Returns false if no missing token of `reader` matches the length and the first and last byte of
 * `text`. */
static inline bool reader_may_match_missing_token(const struct value_reader *reader,
                                                  struct str text)
{
    uint8_t max_length = reader->prepared->max_token_lengths[(unsigned char)text.ptr[0]];
    return max_length && (text.len <= max_length || max_length == UINT8_MAX) &&
           reader->prepared->token_endings[(unsigned char)text.ptr[text.len - 1]];
}

/* Returns `text` case-folded, in `reader->folded`. */
struct str reader_fold_case(struct value_reader *reader, struct str text);
struct pattern_matcher *reader_get_matcher(struct value_reader *reader);

type_reader text_read, id_read, category_read, number_read, date_read, datetime_read, email_read,
    phone_read, name_read, iban_read;
type_batch_validator number_validate_batch, date_validate_batch, datetime_validate_batch;

bool category_prepare(const struct value_spec *spec, struct prepared_spec *prepared,
                      struct error *error);
void category_release(struct prepared_spec *prepared);
bool number_prepare(const struct value_spec *spec, struct prepared_spec *prepared,
                    struct error *error);
bool number_read_bound(struct str text, bool is_max, struct decimal *bound);
bool date_prepare(const struct value_spec *spec, struct prepared_spec *prepared,
                  struct error *error);
bool date_read_bound(struct str text, bool is_max, struct decimal *bound);
bool phone_prepare(const struct value_spec *spec, struct prepared_spec *prepared,
                   struct error *error);
void phone_patterns_free(struct phone_patterns *patterns);

#endif
