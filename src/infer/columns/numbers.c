/* numbers.c - infers each number column's decimal separator, scale and meaning of CR and DR. */
#include "infer/infer_context.h"
#include "value/currency.h"

enum {
    DEFAULT_SCALE = 2,
    DIGIT_GROUP_SIZE = 3
};

static const char *describe_separator(char separator)
{
    return separator == '.' ? "decimal point" : "decimal comma";
}

static char get_opposite_separator(char separator)
{
    return separator == '.' ? ',' : '.';
}

/* Returns the feature for numbers such as 1.234, which have decimals only if `separator` is the
 * decimal separator. */
static enum cell_feature get_ambiguous_feature(char separator)
{
    return separator == '.' ? FEATURE_AMBIGUOUS_POINT : FEATURE_AMBIGUOUS_COMMA;
}

static const struct feature_count *get_separator_evidence(const struct inferred_column *column,
                                                          char separator)
{
    return &column->profile->features[separator == '.' ? FEATURE_POINT : FEATURE_COMMA];
}

static char get_column_separator(const struct inferred_column *column)
{
    bool point = get_separator_evidence(column, '.')->count;
    bool comma = get_separator_evidence(column, ',')->count;
    return (char)(point == comma ? 0 : point ? '.' : ',');
}

/* Returns the decimal count of the currency of `column`, or DEFAULT_SCALE if `column` has no single
 * currency. */
static int get_minor_digits(const struct inferred_column *column)
{
    const struct dict *units =
        column->currency_column ? &column->currency_column->profile->text_values.texts : nullptr;
    const struct currency *currency = currency_find(
        units && units->keys.count == 1 ? units->keys.items[0] : str_from_cstr(column->currency));
    return currency ? currency->digits : DEFAULT_SCALE;
}

/* Returns a column that determines the decimal separator, or null if there is none or the columns
 * use different separators. */
static const struct inferred_column *
find_separator_reference_column(const struct infer_context *inference)
{
    const struct inferred_column *reference_column = nullptr;
    FOR_COLUMNS(inference, other) {
        if (!type_is_number(other->type) || !(get_separator_evidence(other, '.')->count +
                                              get_separator_evidence(other, ',')->count))
            continue;
        if (!get_column_separator(other) ||
            (reference_column &&
             get_column_separator(reference_column) != get_column_separator(other)))
            return nullptr;
        reference_column = reference_column ? reference_column : other;
    }
    return reference_column;
}

/* Returns the decimal separator that the currency of `column` implies, or 0. In a currency without
 * minor units, a single separator can only group thousands. */
static char infer_separator_from_currency(const struct inferred_column *column)
{
    bool points = inferred_column_get_count(column, FEATURE_AMBIGUOUS_POINT);
    bool commas = inferred_column_get_count(column, FEATURE_AMBIGUOUS_COMMA);
    return (char)(get_minor_digits(column) || points == commas ? 0 : points ? ',' : '.');
}

static char infer_decimal_separator(struct infer_context *inference,
                                    const struct inferred_column *column,
                                    const struct inferred_column *reference_column,
                                    const char **evidence)
{
    char separator = get_column_separator(column);
    if (separator || get_separator_evidence(column, '.')->count) {
        *evidence = separator
                        ? infer_format_example(inference, get_separator_evidence(column, separator))
                        : "";
        return separator;
    }
    if (!reference_column && column->roles & ROLE_EAST_ASIAN &&
        !inferred_column_get_count(column, FEATURE_AMBIGUOUS_POINT)) {
        *evidence = "the language of its header has no decimal comma";
        return '.';
    }
    if (!reference_column) {
        *evidence = "its currency has no decimals";
        return infer_separator_from_currency(column);
    }
    separator = get_column_separator(reference_column);
    *evidence = infer_format(
        inference, "%s has %s", reference_column->name,
        infer_format_example(inference, get_separator_evidence(reference_column, separator)));
    /* A decimal point in a rate such as 1.5 does not imply that the amount 1.200 is a fraction. */
    bool is_implausible =
        column->type == TYPE_MONEY &&
        inferred_column_get_count(column, get_ambiguous_feature(separator)) &&
        get_minor_digits(column) != DIGIT_GROUP_SIZE &&
        (reference_column->type != TYPE_MONEY ||
         !inferred_column_get_count(reference_column, get_ambiguous_feature(separator)));
    return (char)(is_implausible ? 0 : separator);
}

static const char *describe_interpretation(struct infer_context *inference, const char *example,
                                           char written_separator, char separator)
{
    const char *position = strrchr(example, written_separator);
    while (position && position > example && !ascii_is_digit(position[1]))
        position = memrchr(example, written_separator, (size_t)(position - example));
    if (!position || !ascii_is_digit(position[1]))
        return describe_separator(separator);
    const char *start = position;
    while (start > example && ascii_is_digit(start[-1]))
        start--;
    int len = (int)(position - start);
    return written_separator == separator
               ? infer_format(inference, "%s: %.*s and %.3s thousandths",
                              describe_separator(separator), len, start, position + 1)
               : infer_format(inference, "%s: the whole number %.*s%.3s",
                              describe_separator(separator), len, start, position + 1);
}

static void add_separator_question(struct infer_context *inference,
                                   const struct inferred_column *column)
{
    char written_separator = inferred_column_get_count(column, FEATURE_AMBIGUOUS_COMMA) ? ',' : '.';
    const char *example =
        inferred_column_get_example(column, get_ambiguous_feature(written_separator));
    const char *mixed =
        get_separator_evidence(column, '.')->count
            ? " Other values in the column use both conventions, so check the export."
            : "";
    cJSON *question = infer_add_question(
        inference, column->name, "decimal",
        infer_format(inference, "How much is \"%s\" in %s?%s", example, column->name, mixed));
    char more_likely = get_opposite_separator(written_separator);
    infer_add_question_answer(
        question, more_likely == '.' ? "." : ",",
        describe_interpretation(inference, example, written_separator, more_likely));
    infer_add_question_answer(
        question, written_separator == '.' ? "." : ",",
        describe_interpretation(inference, example, written_separator, written_separator));
}

static void set_scale(struct infer_context *inference, struct inferred_column *column, int scale)
{
    json_add_count(column->rule, "scale", (uint64_t)scale);
    infer_add_column_finding(column, infer_format(inference, "%d decimals", scale),
                             "some amounts have that many");
}

/* Returns the minimum and maximum decimals of the currencies in `column`. */
static struct integer_range get_currency_digits(const struct inferred_column *column)
{
    const struct column_profile *evidence = column->profile;
    const struct dict *codes = column->currency_column
                                   ? &column->currency_column->profile->text_values.texts
                                   : &evidence->currency_symbols.texts;
    struct integer_range digits = {get_minor_digits(column), get_minor_digits(column), true};
    for (size_t i = 0; !column->currency && i < codes->keys.count; i++) {
        const struct currency *currency = currency_find(codes->keys.items[i]);
        if (currency && currency->digits < digits.min)
            digits.min = currency->digits;
        if (currency && currency->digits > digits.max)
            digits.max = currency->digits;
    }
    return digits;
}

/* Sets "scale" only if the amounts of `column`, parsed with `separator`, need more decimals,
 * because "scale" overrides the decimals of each row's currency. */
static void choose_scale(struct infer_context *inference, struct inferred_column *column,
                         char separator)
{
    const struct integer_range *extents = column->profile->extents;
    int max_decimals = extents[EXTENT_DECIMALS].max;
    int ambiguous_decimals =
        separator ? extents[separator == '.' ? EXTENT_POINT_DECIMALS : EXTENT_COMMA_DECIMALS].max
                  : 0;
    struct integer_range digits = get_currency_digits(column);
    /* With a scale, 12.500 in a currency without decimals would be read as 12.50. */
    if (separator && !digits.min &&
        inferred_column_get_count(column, get_ambiguous_feature(separator)) &&
        max_decimals <= DIGIT_GROUP_SIZE)
        return;
    int scale = ambiguous_decimals > max_decimals ? ambiguous_decimals : max_decimals;
    if (scale > DEFAULT_SCALE && scale > digits.max)
        set_scale(inference, column, scale);
}

static void add_rounding_question(struct infer_context *inference,
                                  const struct inferred_column *column)
{
    cJSON *question = infer_add_question(
        inference, column->name, "round",
        infer_format(inference, "Should amounts such as \"%s\" in %s be rounded?",
                     inferred_column_get_example(column, FEATURE_FLOAT_NOISE), column->name));
    infer_add_question_answer(question, "true", "round them, and total the rounding in the report");
    infer_add_question_answer(question, "false", "quarantine them");
}

static void add_debit_credit_question(struct infer_context *inference,
                                      const struct inferred_column *column)
{
    cJSON *question = infer_add_question(
        inference, column->name, "negative",
        infer_format(inference, "%s has amounts such as \"%s\". Which mark means minus?",
                     column->name, inferred_column_get_example(column, FEATURE_DEBIT_CREDIT)));
    infer_add_question_answer(question, "DR",
                              "that for debit, as on a bank account, where it is money out");
    infer_add_question_answer(
        question, "CR", "that for credit, as in a ledger, or on a card whose charges have no mark");
}

static void infer_number_column(struct infer_context *inference, struct inferred_column *column,
                                const struct inferred_column *reference_column)
{
    const char *evidence;
    char separator = infer_decimal_separator(inference, column, reference_column, &evidence);
    bool is_ambiguous = inferred_column_get_count(column, FEATURE_AMBIGUOUS_POINT) +
                        inferred_column_get_count(column, FEATURE_AMBIGUOUS_COMMA);
    if (separator && column->type == TYPE_DECIMAL &&
        !inferred_column_get_count(column, FEATURE_FRACTION) &&
        !inferred_column_get_count(column, get_ambiguous_feature(separator)) &&
        !inferred_column_get_count(column, FEATURE_EXPONENT)) {
        inferred_column_set_type(column, TYPE_INTEGER);
        column->findings.items[0].description = type_get_name(TYPE_INTEGER);
    }
    if (separator && (is_ambiguous || column->type != TYPE_INTEGER)) {
        inferred_column_set_key(column, "decimal", separator == '.' ? "." : ",");
        infer_add_column_finding(column, describe_separator(separator), evidence);
    } else if (is_ambiguous) {
        add_separator_question(inference, column);
    } else if (!separator && get_separator_evidence(column, '.')->count) {
        infer_add_column_finding(
            column, "both decimal marks",
            infer_format(inference, "%s and %s; each has one reading",
                         infer_format_example(inference, get_separator_evidence(column, '.')),
                         infer_format_example(inference, get_separator_evidence(column, ','))));
    }
    if (column->type == TYPE_MONEY)
        choose_scale(inference, column, separator);
    if (column->type == TYPE_MONEY && inferred_column_get_count(column, FEATURE_FLOAT_NOISE))
        add_rounding_question(inference, column);
    if (inferred_column_get_count(column, FEATURE_DEBIT_CREDIT))
        add_debit_credit_question(inference, column);
}

void infer_numbers(struct infer_context *inference)
{
    const struct inferred_column *reference_column = find_separator_reference_column(inference);
    FOR_COLUMNS(inference, column)
        if (type_is_number(column->type))
            infer_number_column(inference, column, reference_column);
}

static bool has_precision_errors(const struct pass_stats *dry_run,
                                 const struct inferred_column *column)
{
    for (size_t i = 0; i < dry_run->reasons.count; i++)
        if (dry_run->reasons.items[i].reason == REASON_TOO_PRECISE &&
            strcmp(dry_run->reasons.items[i].column, column->name) == 0)
            return true;
    return false;
}

bool infer_widen_scales(struct infer_context *inference)
{
    bool has_changed = false;
    FOR_COLUMNS(inference, column) {
        char separator = column->type == TYPE_MONEY ? json_get_text(column->rule, "decimal")[0] : 0;
        int decimals = column->profile->extents[EXTENT_DECIMALS].max;
        if (column->type != TYPE_MONEY || json_get_member(column->rule, "scale") ||
            inferred_column_get_count(column, FEATURE_FLOAT_NOISE) ||
            (separator && inferred_column_get_count(column, get_ambiguous_feature(separator))) ||
            !has_precision_errors(&inference->draft->dry_run, column))
            continue;
        set_scale(inference, column, decimals > DEFAULT_SCALE ? decimals : DEFAULT_SCALE);
        has_changed = true;
    }
    return has_changed;
}
