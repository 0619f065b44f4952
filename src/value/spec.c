#include "value/spec.h"

#include <assert.h>
#include <stdlib.h>

#include "base/unicode.h"
#include "value/trim.h"
#include "value/type.h"

enum {
    MAX_FOLDING_RATIO = 3 /* the Kelvin sign's three bytes fold to one */
};

#define NUMBER(name)                                             \
    {name,       number_read, number_prepare, number_read_bound, \
     "-1234.50", true,        true,           number_validate_batch}
#define DATE(name, read, validate_batch) \
    {name, read, date_prepare, date_read_bound, "2025-03-14", true, true, validate_batch}

static const struct type_descriptor types[TYPE_COUNT] = {
    [TYPE_TEXT] = {.name = "text", .read = text_read},
    [TYPE_ID] = {.name = "id", .read = id_read},
    [TYPE_CATEGORY] = {.name = "category", .read = category_read, .prepare = category_prepare},
    [TYPE_INTEGER] = NUMBER("integer"),
    [TYPE_DECIMAL] = NUMBER("decimal"),
    [TYPE_MONEY] = NUMBER("money"),
    [TYPE_DATE] = DATE("date", date_read, date_validate_batch),
    [TYPE_DATETIME] = DATE("datetime", datetime_read, datetime_validate_batch),
    [TYPE_EMAIL] = {"email", email_read, .has_default_missing = true, .needs_no_quoting = true},
    [TYPE_PHONE] = {"phone", phone_read, phone_prepare, .has_default_missing = true,
                    .needs_no_quoting = true},
    [TYPE_IBAN] = {"iban", iban_read, .has_default_missing = true, .needs_no_quoting = true},
    [TYPE_NAME] = {.name = "name", .read = name_read},
};

const struct type_descriptor *type_get_descriptor(enum value_type type)
{
    assert(type < TYPE_COUNT);
    return &types[type];
}

const char *type_get_name(enum value_type type)
{
    return type_get_descriptor(type)->name;
}

struct value_spec spec_get_defaults(enum value_type type)
{
    int scale = type == TYPE_MONEY ? MONEY_SCALE : type == TYPE_DECIMAL ? DECIMAL_SCALE_MAX : 0;
    return (struct value_spec){.type = type,
                               .trim = true,
                               .scale = scale,
                               .scale_from_currency = type == TYPE_MONEY,
                               .pivot_year = PIVOT_YEAR_DEFAULT};
}

struct text_list spec_get_missing_tokens(const struct value_spec *spec)
{
    static const char *const default_tokens[] = {"N/A", "NA", "null", "none", "-"};
    if (spec->missing.items || !type_get_descriptor(spec->type)->has_default_missing)
        return spec->missing;
    return (struct text_list){default_tokens, COUNT_OF(default_tokens)};
}

static void add_tokens(struct dict *dict, struct text_list texts, bool exact)
{
    struct buf trimmed = {};
    struct buf folded = {};
    for (size_t i = 0; i < texts.count; i++) {
        struct str text = trim_text(str_from_cstr(texts.items[i]), &trimmed);
        folded.len = 0;
        unicode_add_folded_text(&folded, text);
        dict_add_key(dict, exact ? text : buf_get_str(&folded));
    }
    buf_free(&trimmed);
    buf_free(&folded);
}

static void extend_max_token_length(struct prepared_spec *prepared, unsigned char first, size_t len)
{
    uint8_t max_length = len < UINT8_MAX ? (uint8_t)len : UINT8_MAX;
    if (max_length > prepared->max_token_lengths[first])
        prepared->max_token_lengths[first] = max_length;
}

static void prepare_missing_tokens(const struct value_spec *spec, struct prepared_spec *prepared)
{
    add_tokens(&prepared->missing, spec_get_missing_tokens(spec), false);
    for (size_t i = 0; i < prepared->missing.keys.count; i++) {
        struct str token = prepared->missing.keys.items[i];
        if (!token.len)
            continue;
        size_t max_length = 1 + MAX_FOLDING_RATIO * (token.len - 1);
        extend_max_token_length(prepared, (unsigned char)token.ptr[0], max_length);
        extend_max_token_length(prepared, (unsigned char)ascii_upper(token.ptr[0]), max_length);
        prepared->token_endings[(unsigned char)token.ptr[token.len - 1]] = true;
        prepared->token_endings[(unsigned char)ascii_upper(token.ptr[token.len - 1])] = true;
        for (unsigned byte = 0x80; byte <= UCHAR_MAX; byte++) {
            extend_max_token_length(prepared, (unsigned char)byte, MAX_FOLDING_RATIO * token.len);
            prepared->token_endings[byte] = true;
        }
    }
}

static bool prepare_bound(const struct type_descriptor *type, const char *text, bool is_max,
                          struct decimal *bound, struct error *error)
{
    const char *key = is_max ? "max" : "min";
    if (!text)
        return true;
    if (!type->read_bound)
        return error_set(error, STATUS_USAGE, "%s: only numbers and dates have a range.", key);
    return type->read_bound(str_from_cstr(text), is_max, bound) ||
           error_set(error, STATUS_USAGE, "%s: cannot read \"%s\". Write it like \"%s\".", key,
                     text, type->bound_example);
}

static bool prepare_range(const struct value_spec *spec, struct prepared_spec *prepared,
                          struct error *error)
{
    prepared->has_min = spec->min;
    prepared->has_max = spec->max;
    if (!prepare_bound(prepared->type, spec->min, false, &prepared->min, error) ||
        !prepare_bound(prepared->type, spec->max, true, &prepared->max, error))
        return false;
    if (spec->min && spec->max && decimal_compare(prepared->min, prepared->max) > 0)
        return error_set(error, STATUS_USAGE,
                         "min: %s is above the max of %s, so nothing can pass.", spec->min,
                         spec->max);
    /* Widen the bounds to the values' scale, so that comparisons need no multiplication. */
    if (spec->type == TYPE_MONEY) {
        prepared->min = decimal_widen(prepared->min, spec->scale);
        prepared->max = decimal_widen(prepared->max, spec->scale);
    }
    return true;
}

bool spec_prepare(struct value_spec *spec, struct error *error)
{
    struct prepared_spec *prepared = spec->prepared = mem_calloc(1, sizeof *prepared);
    const struct type_descriptor *type = prepared->type = type_get_descriptor(spec->type);
    prepare_missing_tokens(spec, prepared);
    add_tokens(&prepared->drop_values, spec->drop_values, spec->type == TYPE_ID);
    if ((!type->prepare || type->prepare(spec, prepared, error)) &&
        prepare_range(spec, prepared, error))
        return true;
    spec_release(spec);
    return false;
}

void spec_release(struct value_spec *spec)
{
    struct prepared_spec *prepared = spec->prepared;
    if (!prepared)
        return;
    dict_free(&prepared->missing);
    dict_free(&prepared->drop_values);
    category_release(prepared);
    free(prepared);
    spec->prepared = nullptr;
}
