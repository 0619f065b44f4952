/* types.c - infers each column's type. The fallback is text, which preserves the cell values. */
#include "base/unicode.h"
#include "infer/infer_context.h"
#include "value/builtin.h"

enum {
    MIN_FIXED_ID_WIDTH = 7, /* minimum width at which fixed-width digit strings are ids */
    MAX_AMOUNT_DIGITS = 15,
    CURRENCY_DECIMALS = 2,
    CURRENCY_VALUES_MAX = 60,
    DAY_MONTH_ROWS_MIN = 6 /* fewer amounts may all match DD.MM by coincidence */
};

/* Returns true if `match_count` is nonzero and at least `percent` percent of the values of
 * `column`. */
static bool has_match_percentage(const struct inferred_column *column, uint64_t match_count,
                                 uint64_t percent)
{
    return match_count &&
           match_count * 100 >= inferred_column_get_count(column, FEATURE_VALUE) * percent;
}

static bool has_feature_percentage(const struct inferred_column *column, enum cell_feature feature,
                                   uint64_t percent)
{
    return has_match_percentage(column, inferred_column_get_count(column, feature), percent);
}

static bool select_type(struct inferred_column *column, enum value_type type, const char *evidence)
{
    inferred_column_set_type(column, type);
    infer_add_column_finding(column, type_get_name(type), evidence);
    return true;
}

static const char *format_match_summary(struct infer_context *inference,
                                        const struct inferred_column *column, uint64_t match_count,
                                        enum cell_feature example)
{
    struct buf count = {};
    uint64_t value_count = inferred_column_get_count(column, FEATURE_VALUE);
    if (match_count < value_count) {
        buf_add_count(&count, match_count);
        buf_add_cstr(&count, " of ");
    }
    const char *text = infer_format(inference, "%s%s like \"%s\"", buf_get_cstr(&count),
                                    infer_format_plural(inference, value_count, "value"),
                                    inferred_column_get_example(column, example));
    buf_free(&count);
    return text;
}

/* Returns true if `column` contains dates such as 20250306. Without a date header, every value must
 * be a date or 0, which some exports use for a missing date. */
static bool has_compact_dates(const struct inferred_column *column)
{
    uint64_t dates = inferred_column_get_count(column, FEATURE_COMPACT_DATE);
    return has_match_percentage(column, dates, 30) &&
           (column->roles & ROLE_DATE ||
            (!(column->roles & (ROLE_MONEY | ROLE_REFERENCE)) &&
             has_match_percentage(column, dates + inferred_column_get_count(column, FEATURE_ZERO),
                                  100)));
}

static bool try_date_type(struct infer_context *inference, struct inferred_column *column)
{
    bool named = column->roles & ROLE_DATE;
    /* A bank sort code or a version number, such as 20-10-11, can parse as a date. */
    if (!named && column->roles & (ROLE_REFERENCE | ROLE_MEASURE) &&
        inferred_column_get_count(column, FEATURE_SHORT))
        return false;
    if (has_feature_percentage(column, FEATURE_OTHER_ERA, 51))
        return false;
    enum cell_feature best = FEATURE_DATE;
    uint64_t dates = inferred_column_get_count(column, FEATURE_DATE);
    if (has_compact_dates(column)) {
        best = FEATURE_COMPACT_DATE;
        dates += inferred_column_get_count(column, best);
    }
    for (enum cell_feature format = FEATURE_DIGIT_FORMAT; format < FEATURE_COUNT; format++) {
        if (inferred_column_get_count(column, format) > dates && !(column->roles & ROLE_MONEY) &&
            has_feature_percentage(column, format, 75)) {
            best = format;
            dates = inferred_column_get_count(column, format);
        }
    }
    if (!has_match_percentage(column, dates, named || best == FEATURE_COMPACT_DATE ? 30 : 51))
        return false;
    const char *format =
        best >= FEATURE_DIGIT_FORMAT ? profile_digit_date_formats[best - FEATURE_DIGIT_FORMAT] : "";
    bool timed = strstr(format, "%H") || strcmp(format, "unix") == 0 ||
                 (inferred_column_get_count(column, FEATURE_TIME) &&
                  !inferred_column_get_count(column, FEATURE_UNCLEAR_ZONE));
    return select_type(column, timed ? TYPE_DATETIME : TYPE_DATE,
                       format_match_summary(inference, column, dates, best));
}

/* Returns true if `column` has a money header. If the header also has a reference or text keyword,
 * as in "Account balance", at least one number must contain a non-digit character. */
static bool has_money_header(const struct inferred_column *column)
{
    return column->roles & ROLE_MONEY && !(column->roles & ROLE_MEASURE) &&
           (!(column->roles & (ROLE_REFERENCE | ROLE_TEXT)) ||
            inferred_column_get_count(column, FEATURE_NUMBER) >
                inferred_column_get_count(column, FEATURE_DIGITS));
}

static bool try_id_type(struct infer_context *inference, struct inferred_column *column)
{
    struct integer_range width = column->profile->extents[EXTENT_WIDTH];
    uint64_t digits = inferred_column_get_count(column, FEATURE_DIGITS);
    if (has_feature_percentage(column, FEATURE_WRAPPED, 50))
        return select_type(column, TYPE_ID,
                           format_match_summary(inference, column,
                                                inferred_column_get_count(column, FEATURE_WRAPPED),
                                                FEATURE_WRAPPED));
    if (!has_feature_percentage(column, FEATURE_DIGITS, 51) ||
        (has_money_header(column) && inferred_column_get_count(column, FEATURE_FRACTION)))
        return false;
    if (inferred_column_get_count(column, FEATURE_LEADING_ZERO))
        return select_type(column, TYPE_ID,
                           infer_format(inference, "\"%s\" has a leading zero",
                                        inferred_column_get_example(column, FEATURE_LEADING_ZERO)));
    if (has_money_header(column))
        return false;
    if (inference->head.is_json && digits == inferred_column_get_count(column, FEATURE_NUMBER) &&
        !inferred_column_get_count(column, FEATURE_TYPED_NUMBER))
        return select_type(column, TYPE_ID,
                           infer_format(inference, "digits in JSON strings, like \"%s\"",
                                        inferred_column_get_example(column, FEATURE_DIGITS)));
    if (width.max > MAX_AMOUNT_DIGITS ||
        (width.min == width.max && width.max >= MIN_FIXED_ID_WIDTH &&
         digits == inferred_column_get_count(column, FEATURE_NUMBER)))
        return select_type(column, TYPE_ID,
                           infer_format(inference, "runs of %d digits, like \"%s\"", width.max,
                                        inferred_column_get_example(column, FEATURE_DIGITS)));
    return column->roles & ROLE_REFERENCE &&
           select_type(column, TYPE_ID, "its header names a reference");
}

/* Counts the numbers of `column` whose unknown prefix or suffix is probably a currency. */
static uint64_t count_affixed_numbers(const struct inferred_column *column)
{
    uint64_t count;
    struct str affix = frequency_table_get_mode(&column->profile->affixes, &count);
    bool decimals = inferred_column_get_count(column, FEATURE_POINT) +
                    inferred_column_get_count(column, FEATURE_COMMA);
    if (!count || str_equal(affix, STR("%")) || column->roles & ROLE_MEASURE)
        return 0;
    return has_money_header(column) || (decimals && vocabulary_find_local_symbol(affix))
               ? inferred_column_get_count(column, FEATURE_AFFIXED)
               : 0;
}

static bool has_dates(const struct infer_context *inference)
{
    FOR_COLUMNS(inference, column)
        if (has_feature_percentage(column, FEATURE_DATE, 51) ||
            has_feature_percentage(column, FEATURE_COMPACT_DATE, 51))
            return true;
    return false;
}

/* Returns true if `column` contains dates without a year, such as 30.12, which also parse as
 * numbers. */
static bool is_day_month_column(const struct infer_context *inference,
                                const struct inferred_column *column)
{
    uint64_t count = inferred_column_get_count(column, FEATURE_DAY_MONTH);
    if (!count || count < inferred_column_get_count(column, FEATURE_NUMBER) ||
        column->roles & (ROLE_MONEY | ROLE_MEASURE))
        return false;
    bool has_decimal_commas = false;
    FOR_COLUMNS(inference, other)
        has_decimal_commas |= inferred_column_get_count(other, FEATURE_COMMA) > 0;
    return column->roles & ROLE_DATE || inferred_column_get_count(column, FEATURE_PADDED_DAY) ||
           has_decimal_commas || (!inference->has_dates && count >= DAY_MONTH_ROWS_MIN);
}

static bool try_day_month_type(struct infer_context *inference, struct inferred_column *column)
{
    if (!is_day_month_column(inference, column))
        return false;
    infer_add_column_finding(column, "text",
                             infer_format(inference, "\"%s\" is a day and a month, with no year",
                                          inferred_column_get_example(column, FEATURE_DAY_MONTH)));
    return true;
}

static bool try_number_type(struct infer_context *inference, struct inferred_column *column)
{
    uint64_t affixed = count_affixed_numbers(column);
    uint64_t numbers = inferred_column_get_count(column, FEATURE_NUMBER) + affixed;
    bool fractions = inferred_column_get_count(column, FEATURE_FRACTION);
    bool is_ambiguous = inferred_column_get_count(column, FEATURE_AMBIGUOUS_POINT) +
                        inferred_column_get_count(column, FEATURE_AMBIGUOUS_COMMA);
    bool has_currency = affixed || has_feature_percentage(column, FEATURE_CURRENCY, 20) ||
                        inferred_column_get_count(column, FEATURE_DEBIT_CREDIT);
    bool money = has_money_header(column);
    /* 1.50 H may be hours, and 21.50 C a temperature. */
    if (!money && inferred_column_get_count(column, FEATURE_DEBIT_CREDIT_LETTER))
        return false;
    if (!has_match_percentage(column, numbers,
                              money                       ? 30
                              : fractions || has_currency ? (inference->has_dates ? 51 : 70)
                                                          : 95) ||
        (!money && column->roles & (ROLE_REFERENCE | ROLE_TEXT) &&
         !has_feature_percentage(column, FEATURE_FRACTION, 100) && !has_currency) ||
        (!money && column->roles & ROLE_DATE && !(column->roles & ROLE_MEASURE) && !fractions &&
         !has_currency))
        return false;
    bool cents = fractions && !inferred_column_get_count(column, FEATURE_FLOAT_NOISE) &&
                 column->profile->extents[EXTENT_DECIMALS].max <= CURRENCY_DECIMALS;
    /* In a table with no dates, a "Total" of integers is more likely a count. */
    money =
        (money && (!(column->roles & ROLE_GENERIC_AMOUNT) || fractions || inference->has_dates)) ||
        has_currency ||
        (!(column->roles & ROLE_MEASURE) &&
         (cents || vocabulary_find_currency(str_from_cstr(column->header)).len));
    enum value_type type =
        money ? TYPE_MONEY
        : fractions || is_ambiguous || inferred_column_get_count(column, FEATURE_EXPONENT)
            ? TYPE_DECIMAL
            : TYPE_INTEGER;
    enum cell_feature example = affixed     ? FEATURE_AFFIXED
                                : fractions ? FEATURE_FRACTION
                                            : FEATURE_NUMBER;
    return select_type(column, type, format_match_summary(inference, column, numbers, example));
}

/* Counts the cells of `column` that the table `builtin` contains. */
static uint64_t count_builtin_matches(const struct inferred_column *column,
                                      enum builtin_kind builtin, bool capitals_only)
{
    const struct frequency_table *text_values = &column->profile->text_values;
    struct buf folded = {};
    uint64_t known = 0;
    for (size_t i = 0; i < text_values->counts.count; i++) {
        struct str value = text_values->texts.keys.items[i];
        folded.len = 0;
        unicode_add_folded_text(&folded, value);
        const char *code = builtin_find_code(builtin, buf_get_str(&folded));
        if (code && (!capitals_only || str_equal(value, str_from_cstr(code))))
            known += text_values->counts.items[i];
    }
    buf_free(&folded);
    return known;
}

static bool try_currency_type(struct infer_context *inference, struct inferred_column *column)
{
    const struct frequency_table *text_values = &column->profile->text_values;
    bool named = column->roles & ROLE_CURRENCY;
    uint64_t known = count_builtin_matches(column, BUILTIN_CURRENCIES, !named);
    if (text_values->overflowed ||
        inferred_column_get_count(column, FEATURE_NUMBER) * 2 >
            inferred_column_get_count(column, FEATURE_VALUE) ||
        !(named ? text_values->counts.count <= CURRENCY_VALUES_MAX || known
                : has_match_percentage(column, known, 80)))
        return false;
    column->is_currency_column = true;
    inferred_column_set_type(column, TYPE_CATEGORY);
    inferred_column_set_key(column, "builtin", "currencies");
    infer_add_column_finding(column, "currency",
                             known ? infer_format(inference, "%s with a known currency",
                                                  infer_format_plural(inference, known, "row"))
                                   : "its header says so");
    return true;
}

static bool try_contact_type(struct infer_context *inference, struct inferred_column *column)
{
    if (has_feature_percentage(column, FEATURE_EMAIL, 90))
        return select_type(column, TYPE_EMAIL,
                           format_match_summary(inference, column,
                                                inferred_column_get_count(column, FEATURE_EMAIL),
                                                FEATURE_EMAIL));
    if (has_feature_percentage(column, FEATURE_PHONE, 90) && !(column->roles & ROLE_MONEY) &&
        !inferred_column_get_count(column, FEATURE_FRACTION))
        return select_type(column, TYPE_PHONE,
                           format_match_summary(inference, column,
                                                inferred_column_get_count(column, FEATURE_PHONE),
                                                FEATURE_PHONE));
    if (!(column->roles & ROLE_COUNTRY) ||
        !has_match_percentage(column, count_builtin_matches(column, BUILTIN_COUNTRIES, false), 100))
        return false;
    inferred_column_set_type(column, TYPE_CATEGORY);
    inferred_column_set_key(column, "builtin", "countries");
    infer_add_column_finding(column, "country",
                             "every value names one; it is written as its ISO code");
    return true;
}

static void infer_empty_column_type(struct inferred_column *column)
{
    bool is_debit_or_credit = column->roles & (ROLE_DEBIT | ROLE_CREDIT);
    if (is_debit_or_credit && has_money_header(column) &&
        !(column->roles & (ROLE_CURRENCY | ROLE_DATE)))
        select_type(column, TYPE_MONEY, "it is empty, but its header names an amount");
}

static void infer_column_type(struct infer_context *inference, struct inferred_column *column)
{
    if (column->roles & ROLE_ID)
        select_type(column, TYPE_ID, "its header ends in id");
    else if (!inferred_column_get_count(column, FEATURE_VALUE))
        infer_empty_column_type(column);
    else if (!try_date_type(inference, column) && !try_contact_type(inference, column) &&
             !try_id_type(inference, column) && !try_day_month_type(inference, column) &&
             !try_number_type(inference, column) && !try_currency_type(inference, column))
        infer_add_column_finding(column, "text",
                                 infer_format(inference, "such as \"%s\"",
                                              inferred_column_get_example(column, FEATURE_VALUE)));
}

static bool has_value(const struct infer_context *inference, const char *row_pattern,
                      const void *column)
{
    return cell_class_has_value(
        row_pattern[(const struct inferred_column *)column - inference->columns]);
}

static bool has_value_and_date(const struct infer_context *inference, const char *row_pattern,
                               const void *column)
{
    return has_value(inference, row_pattern, column) &&
           memchr(row_pattern, CELL_CLASS_DATE, inference->width);
}

/* Returns true if the text `column` has values only in undated detail rows. Numbers in such a
 * column must not be typed as amounts. */
static bool has_only_detail_lines(const struct infer_context *inference,
                                  const struct inferred_column *column)
{
    return inference->has_dates && !column->unnamed && column->roles & ROLE_TEXT &&
           !(column->roles & ROLE_MONEY) && infer_count_rows(inference, has_value, column) &&
           !infer_count_rows(inference, has_value_and_date, column);
}

/* Returns false if `column` is unnamed and empty. Without a header, columns are identified by
 * position, so only trailing columns are omitted. */
static bool should_keep_column(const struct infer_context *inference,
                               const struct inferred_column *column)
{
    const struct inferred_column *end =
        inference->head.has_header ? column + 1 : inference->columns + inference->width;
    for (const struct inferred_column *later = column; later < end; later++)
        if (!later->unnamed || inferred_column_get_count(later, FEATURE_VALUE) ||
            later->profile->text_values.counts.count)
            return true;
    return false;
}

static struct text_list get_default_missing_tokens(const struct inferred_column *column)
{
    struct value_spec spec = spec_get_defaults(column->type);
    return spec_get_missing_tokens(&spec);
}

static void add_missing_token(struct inferred_column *column, const char *token)
{
    struct text_list defaults = get_default_missing_tokens(column);
    if (!json_get_member(column->rule, "missing"))
        cJSON_AddItemToObject(column->rule, "missing",
                              cJSON_CreateStringArray(defaults.items, (int)defaults.count));
    cJSON_AddItemToArray(json_get_member(column->rule, "missing"), cJSON_CreateString(token));
}

static void add_dash_missing_token(struct infer_context *inference, struct inferred_column *column)
{
    if (!get_default_missing_tokens(column).count ||
        !inferred_column_get_count(column, FEATURE_DASH))
        return;
    add_missing_token(column, inferred_column_get_example(column, FEATURE_DASH));
    infer_add_column_finding(
        column, "a dash is no value",
        infer_format_example(inference, &column->profile->features[FEATURE_DASH]));
}

static void add_pending_missing_token(struct infer_context *inference,
                                      struct inferred_column *column)
{
    uint64_t count;
    struct str value = frequency_table_get_mode(&column->profile->text_values, &count);
    if (column->type != TYPE_MONEY || !(column->roles & ROLE_BALANCE) ||
        !vocabulary_is_keyword(KEYWORDS_PENDING, value))
        return;
    add_missing_token(column, value.ptr);
    infer_add_column_finding(column, infer_format(inference, "\"%s\" is no value", value.ptr),
                             "a new booking has no balance yet");
}

void infer_types(struct infer_context *inference)
{
    FOR_COLUMNS(inference, column) {
        column->profile = &inference->profile.columns[column - inference->columns];
    }
    inference->has_dates = has_dates(inference);
    size_t empty = 0;
    FOR_COLUMNS(inference, column) {
        if (!should_keep_column(inference, column))
            continue;
        column->rule = cJSON_CreateObject();
        inferred_column_set_key(column, "name", column->name);
        /* Some exports use one header for a currency column and the following amount column. */
        if (column->unnamed && column > inference->columns && column[-1].is_currency_column) {
            column->header = column[-1].header;
            column->roles = column[-1].roles & ~(unsigned)ROLE_CURRENCY;
        }
        if (has_only_detail_lines(inference, column))
            infer_add_column_finding(column, "text", "only rows with no date fill it");
        else
            infer_column_type(inference, column);
        add_dash_missing_token(inference, column);
        add_pending_missing_token(inference, column);
        empty += !column->findings.count;
    }
    if (empty)
        infer_add_row_finding(inference, "Empty columns", "kept as text",
                              infer_format(inference, "no row fills %s",
                                           infer_format_plural(inference, empty, "column")));
}
