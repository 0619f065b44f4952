/* number.c - the integer, decimal and money types: converts a number notation to an exact amount
 * under the column's settings. */
#include "value/batch_validation.h"
#include "value/types/number_notation.h"

enum {
    /* maximum fraction digit count; with the integer digits, the value fits in 128 bits */
    FRACTION_DIGITS = 19,
    FAST_PATH_DIGITS = 18, /* the maximum digit count that fits in 64 bits */
    CUSTOM_CODE_MAX = 12
};

/* An amount before its factor and rounding are applied. Digits beyond FRACTION_DIGITS are
 * truncated, which does not affect the rounded result. */
struct parsed_amount {
    struct decimal number;
    bool is_truncated;
};

static bool is_valid_custom_currency_code(const char *code)
{
    size_t len = strspn(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    return len && len <= CUSTOM_CODE_MAX && !code[len];
}

static bool prepare_currency(const struct value_spec *spec, struct error *error)
{
    bool known = !spec->currency || (is_valid_custom_currency_code(spec->currency) &&
                                     currency_find(str_from_cstr(spec->currency)));
    for (size_t i = 1; i < spec->symbols.count; i += 2) {
        const char *symbol = spec->symbols.items[i - 1];
        const char *code = spec->symbols.items[i];
        if (!symbol[0] || strchr("0123456789+-() ", symbol[0]) ||
            !is_valid_custom_currency_code(code))
            return error_set(
                error, STATUS_USAGE,
                "symbols: \"%s\": \"%s\" is not a sign and a code in capitals, such as "
                "\"kr\": \"DKK\".",
                symbol, code);
        known = known || strcmp(code, spec->currency) == 0;
    }
    return known ||
           error_set(error, STATUS_USAGE,
                     "currency: \"%s\" is not an ISO 4217 code in capitals, such as USD. To "
                     "use another code, also name it in symbols.",
                     spec->currency);
}

bool number_prepare(const struct value_spec *spec, struct prepared_spec *prepared,
                    struct error *error)
{
    const struct currency *currency =
        spec->scale_from_currency ? currency_find(str_from_cstr(spec->currency)) : nullptr;
    prepared->max_decimals = currency ? currency->digits : spec->scale;
    if (spec->scale < 0 || spec->scale > DECIMAL_SCALE_MAX)
        return error_set(error, STATUS_USAGE, "scale: it must be from 0 to %d.", DECIMAL_SCALE_MAX);
    return prepare_currency(spec, error);
}

bool number_read_bound(struct str text, bool, struct decimal *bound)
{
    return decimal_parse(text, bound);
}

/* Returns the maximum decimals of an amount whose cell or row has the currency `code`. */
static inline int get_max_decimals(struct value_reader *reader, struct str code)
{
    const struct value_spec *spec = reader->spec;
    if (spec->currency_from == CURRENCY_FIXED)
        return reader->prepared->max_decimals;
    if (!spec->scale_from_currency || code.len != CURRENCY_CODE_LEN)
        return spec->scale;
    const struct currency **cached = &reader->currency_cache[currency_get_cache_index(code)];
    if (!*cached || !str_equal_short((struct str){(*cached)->code, CURRENCY_CODE_LEN}, code))
        *cached = currency_find(code);
    return *cached ? (*cached)->digits : spec->scale;
}

/* Sets `value->number` to `number`. Sets `value->text` to `text`, or to the formatted `number` if
 * `text` is empty. */
static inline void set_amount(struct value_reader *reader, struct decimal number, struct str text,
                              struct value *value)
{
    value->flags |= VALUE_AMOUNT | VALUE_WRITTEN;
    decimal_store(&value->number, number);
    value->text =
        text.len ? text : (struct str){reader->digits, decimal_write(number, reader->digits)};
}

/* Parses `text` such as -1234.50 into `*written` in one pass. Returns false if `text` needs the
 * general parser. Sets `*is_canonical` if `text` is already in the output format. */
[[gnu::always_inline]] static inline bool parse_plain_number(const struct value_spec *spec,
                                                             struct str text,
                                                             struct decimal *written,
                                                             bool *is_canonical)
{
    size_t start = text.ptr[0] == '-';
    size_t point = text.len;
    uint64_t units = 0;
    if (text.len > FAST_PATH_DIGITS)
        return false;
    for (size_t offset = start; offset < text.len; offset++) {
        unsigned digit = (unsigned char)text.ptr[offset] - (unsigned)'0';
        if (digit <= 9)
            units = units * 10 + digit;
        else if (text.ptr[offset] == '.' && point == text.len)
            point = offset;
        else
            return false;
    }
    int scale = point < text.len ? (int)(text.len - point - 1) : 0;
    if (point == start || scale > spec->scale ||
        (point < text.len && (scale == 0 || scale == DIGIT_GROUP_SIZE || spec->decimal == ',')))
        return false;
    decimal_store(written, (struct decimal){start ? -(int64_t)units : (int64_t)units, scale});
    *is_canonical = (scale == spec->scale || spec->type == TYPE_DECIMAL) &&
                    (text.ptr[start] != '0' || point == start + 1) && (units || !start);
    return true;
}

/* Sets `*separator_offset` to the offset of the decimal separator in `notation->digits`, or to
 * `notation->digits.len` for an integer. `reader->spec` resolves an ambiguous separator. */
static enum reason resolve_decimal_separator(const struct value_reader *reader,
                                             const struct number_notation *notation,
                                             size_t *separator_offset, struct value *value)
{
    const struct value_spec *spec = reader->spec;
    struct number_interpretations interpretations = notation_get_interpretations(notation->digits);
    bool fraction = interpretations.as_fraction;
    if (!fraction && !interpretations.as_integer)
        return REASON_NOT_A_NUMBER;
    bool is_unambiguous = reader->cell_flags & CELL_NUMBER || notation->has_exponent ||
                          (spec->plain && !spec->decimal && interpretations.separator == '.');
    if (!is_unambiguous && fraction && interpretations.as_integer) {
        if (!spec->decimal)
            return REASON_AMBIGUOUS_NUMBER;
        fraction = interpretations.separator == spec->decimal;
        value->flags |= VALUE_DISAMBIGUATED;
    } else if (!(reader->cell_flags & CELL_NUMBER) && spec->decimal && interpretations.separator &&
               fraction != (interpretations.separator == spec->decimal)) {
        value->flags |= VALUE_CONTRADICTS_FORMAT;
    }
    *separator_offset = fraction ? interpretations.separator_offset : notation->digits.len;
    return REASON_NONE;
}

/* Converts `notation->digits`, whose decimal separator is at `separator_offset`, to `parsed`.
 * Returns false if the integer part exceeds DECIMAL_INTEGER_DIGITS. */
static bool accumulate_digits(const struct number_notation *notation, size_t separator_offset,
                              struct parsed_amount *parsed)
{
    struct str digits = notation->digits;
    /* digits that remain before the decimal separator */
    ptrdiff_t integer_digits = notation->exponent;
    for (size_t i = 0; i < separator_offset; i++)
        integer_digits += ascii_is_digit(digits.ptr[i]);
    int128 units = 0;
    *parsed = (struct parsed_amount){};
    for (size_t i = 0; i < digits.len; i++) {
        if (!ascii_is_digit(digits.ptr[i]))
            continue;
        int digit = digits.ptr[i] - '0';
        if (digit && integer_digits > DECIMAL_INTEGER_DIGITS)
            return false;
        if (--integer_digits >= -FRACTION_DIGITS)
            units = units * 10 + digit;
        else
            parsed->is_truncated |= digit != 0;
    }
    if (integer_digits > 0 && units)
        units *= decimal_pow10((int)integer_digits);
    parsed->number.scale = integer_digits >= 0                 ? 0
                           : integer_digits < -FRACTION_DIGITS ? FRACTION_DIGITS
                                                               : (int)-integer_digits;
    parsed->number.units = units;
    return true;
}

/* Like accumulate_digits, for at most FAST_PATH_DIGITS `digits` without an exponent. */
static void accumulate_short_digits(struct str digits, size_t separator_offset,
                                    struct parsed_amount *parsed)
{
    uint64_t units = 0;
    for (size_t i = 0; i < digits.len; i++) {
        unsigned digit = (unsigned char)digits.ptr[i] - (unsigned)'0';
        units += (units * 9 + digit) & -(uint64_t)(digit <= 9); /* branchless */
    }
    int scale = separator_offset < digits.len ? (int)(digits.len - separator_offset - 1) : 0;
    decimal_store(&parsed->number, (struct decimal){units, scale});
    parsed->is_truncated = false;
}

static enum reason apply_sign(const struct value_spec *spec, const struct number_notation *notation,
                              const struct value_context *context, struct parsed_amount *parsed)
{
    if (notation->dash_for_cents || (notation->debit_credit && !spec->negative))
        return REASON_AMBIGUOUS_SIGN;
    if (notation->negative || (notation->debit_credit && notation->debit_credit == spec->negative))
        parsed->number = decimal_negate(parsed->number);
    bool is_double_negative =
        parsed->number.units < 0 && context->factor && context->factor->units < 0;
    return is_double_negative && !context->unit_unknown ? REASON_AMBIGUOUS_SIGN : REASON_NONE;
}

static inline struct decimal limit_scale(struct decimal number, int scale)
{
    if (number.scale > scale)
        return (struct decimal){decimal_round(number, scale).units, scale};
    return (struct decimal){number.units, number.scale};
}

/* Returns true if `parsed`, such as 12.000, was resolved as a fraction by `spec->decimal` while
 * `max_decimals` is below `spec->scale`. The separator then probably groups thousands, so the
 * caller fails the cell regardless of trailing zeros or `spec->round`. */
static bool is_possible_grouped_integer(const struct value_spec *spec, int max_decimals,
                                        const struct decimal *factor,
                                        const struct parsed_amount *parsed,
                                        const struct value *value)
{
    return spec->scale_from_currency && max_decimals < spec->scale &&
           value->flags & VALUE_DISAMBIGUATED && parsed->number.scale &&
           (!factor || decimal_compare(decimal_abs(*factor), (struct decimal){1, 0}) == 0);
}

static enum reason apply_scale(const struct value_spec *spec, int max_decimals,
                               const struct decimal *factor, const struct parsed_amount *parsed,
                               struct value *value)
{
    if (is_possible_grouped_integer(spec, max_decimals, factor, parsed, value))
        return REASON_TOO_PRECISE;
    struct decimal product = {parsed->number.units, parsed->number.scale};
    if (factor && !decimal_multiply(parsed->number, *factor, &product))
        return REASON_OUT_OF_RANGE;
    struct decimal number = limit_scale(product, max_decimals);
    if (number.scale < product.scale || factor) {
        if (decimal_abs(number).units >= decimal_pow10(DECIMAL_INTEGER_DIGITS + number.scale))
            return REASON_OUT_OF_RANGE;
        struct decimal rounding = decimal_subtract(number, product);
        if (rounding.units || parsed->is_truncated) {
            if (!spec->round)
                return REASON_TOO_PRECISE;
            value->rounding = limit_scale(rounding, DECIMAL_SCALE_MAX);
            value->flags |= VALUE_ROUNDED;
        }
    }
    int scale = max_decimals > spec->scale ? max_decimals : spec->scale;
    decimal_store(&value->number, decimal_widen(number, spec->type == TYPE_DECIMAL ? 0 : scale));
    return REASON_NONE;
}

static bool matches_currency(const struct value_spec *spec, const struct number_notation *notation,
                             const struct value_context *context, struct value *value)
{
    const struct currency_sign *sign = notation->sign;
    struct str code = notation->code;
    if (!sign && !code.len)
        return true;
    if (sign && code.len && !currency_symbol_matches_code(sign, code))
        return false;
    if (spec->currency_from == CURRENCY_CELL) {
        value->second =
            code.len ? code : (struct str){sign->code, sign->code[0] ? CURRENCY_CODE_LEN : 0};
        return value->second.len;
    }
    struct str expected =
        spec->currency_from == CURRENCY_FIXED ? str_from_cstr(spec->currency) : context->currency;
    /* An empty currency cell is reported on the currency column, not on the amount. */
    if (spec->currency_from == CURRENCY_NONE || !expected.len)
        return spec->currency_from != CURRENCY_NONE;
    return code.len ? str_equal(code, expected) : currency_symbol_matches_code(sign, expected);
}

static bool is_plain_notation(struct str text, const struct number_notation *notation,
                              size_t separator_offset)
{
    struct str digits = notation->digits;
    if (text.len != digits.len + (text.ptr[0] == '-') || separator_offset == 0 ||
        separator_offset + 1 == digits.len)
        return false;
    for (size_t i = 0; i < digits.len; i++)
        if (!(i == separator_offset ? digits.ptr[i] == '.' : ascii_is_digit(digits.ptr[i])))
            return false;
    return true;
}

static enum reason parse_general_number(struct value_reader *reader, struct str text,
                                        const struct value_context *context, struct value *value)
{
    const struct value_spec *spec = reader->spec;
    bool from_workbook = reader->cell_flags & CELL_NUMBER;
    struct number_notation notation;
    struct parsed_amount parsed;
    size_t separator_offset = 0;
    if (!reader->symbol_cache)
        reader->symbol_cache = mem_calloc(1, sizeof *reader->symbol_cache);
    if (!notation_scan(text, spec->symbols, reader->symbol_cache, &notation) ||
        (notation.has_exponent && spec->type != TYPE_DECIMAL && !from_workbook))
        return REASON_NOT_A_NUMBER;
    enum reason reason = resolve_decimal_separator(reader, &notation, &separator_offset, value);
    if (!reason && notation.digits.len <= FAST_PATH_DIGITS && !notation.exponent)
        accumulate_short_digits(notation.digits, separator_offset, &parsed);
    else if (!reason && !accumulate_digits(&notation, separator_offset, &parsed))
        reason = REASON_OUT_OF_RANGE;
    if (!reason)
        reason = apply_sign(spec, &notation, context, &parsed);
    if (reason)
        return reason;
    decimal_store(&value->written, limit_scale(parsed.number, DECIMAL_SCALE_MAX));
    value->flags |= VALUE_WRITTEN;
    bool is_currency_valid = matches_currency(spec, &notation, context, value);
    /* On a currency mismatch, use `spec->scale` so that TOO_PRECISE does not mask
     * WRONG_CURRENCY. */
    int max_decimals =
        is_currency_valid
            ? get_max_decimals(reader, value->second.len ? value->second : context->currency)
            : spec->scale;
    reason = apply_scale(spec, max_decimals, context->factor, &parsed, value);
    if (!reason && !is_currency_valid)
        reason = REASON_WRONG_CURRENCY;
    if (reason) {
        value->flags &= ~(unsigned)VALUE_ROUNDED;
        value->second.len = 0;
        return reason;
    }
    set_amount(reader, value->number, STR(""), value);
    return spec->plain && !from_workbook && !is_plain_notation(text, &notation, separator_offset)
               ? REASON_NOT_PLAIN
               : REASON_NONE;
}

enum reason number_read(struct value_reader *reader, struct str text,
                        const struct value_context *context, struct value *value)
{
    const struct value_spec *spec = reader->spec;
    const struct decimal *factor = context->factor;
    struct decimal written;
    bool is_canonical;
    if ((factor && (factor->units != 1 || factor->scale)) ||
        !parse_plain_number(spec, text, &written, &is_canonical))
        return parse_general_number(reader, text, context, value);
    int max_decimals = get_max_decimals(reader, context->currency);
    if (written.scale > max_decimals || max_decimals > spec->scale)
        return parse_general_number(reader, text, context, value);
    decimal_store(&value->written, written);
    set_amount(reader, decimal_widen(written, spec->type == TYPE_DECIMAL ? 0 : spec->scale),
               is_canonical ? text : STR(""), value);
    return REASON_NONE;
}

[[gnu::always_inline]] static inline bool is_unchanged_number(void *context, struct cell cell,
                                                              struct decimal *numbers, size_t row)
{
    const struct value_reader *reader = context;
    struct decimal *number = &numbers[row];
    bool is_canonical;
    return parse_plain_number(reader->spec, cell_get_text(cell), number, &is_canonical) &&
           is_canonical && reader_is_in_range(reader, *number) &&
           !reader_may_match_missing_token(reader, cell_get_text(cell));
}

void number_validate_batch(struct value_reader *reader, struct value_batch *batch)
{
    validate_batch_with_predicate(reader, batch, is_unchanged_number);
}
