/* cell_classifier.c - determines which types a cell could have, using the value readers with
 * default settings. */
#include <assert.h>
#include <stdlib.h>

#include "profile/column_profile.h"
#include "profile/vocabulary/vocabulary.h"
#include "value/datetime/datetime.h"
#include "value/trim.h"
#include "value/types/number_notation.h"
#include "value/value.h"

enum {
    DATE_MIN = sizeof "1/2/25" - 1,
    DATE_MAX = 64,
    COMPACT_LEN = sizeof "20250306" - 1,
    AFFIX_MAX = 12,
    TOKEN_MAX = 4,
    DAY_MAX = 31,
    MONTH_MAX = 12,
    /* Range of years for which a digit string is classified as a date. */
    MIN_PLAUSIBLE_YEAR = 1950,
    MAX_PLAUSIBLE_YEAR = 2100,
    MIN_PLAUSIBLE_EPOCH_YEAR = 1980,
    FORMAT_MAX = 32,
    /* Year ranges around the present in the Persian, Islamic and Buddhist calendars. */
    HIJRI_FROM = 1380,
    HIJRI_TO = 1480,
    BUDDHIST_FROM = 2520,
    BUDDHIST_TO = 2620
};

const char *const profile_text_date_formats[PROFILE_TEXT_FORMATS] = {
    "%Y年%m月%d日",   "%Y년 %m월 %d일",    "%d. %m. %Y",
    "%Y. %m. %d.",    "%F-%H.%M.%S.%f",    "%d.%m.%Y.",
    "%d %b %Y",       "%d. %b %Y",         "%d-%b-%Y",
    "%d/%b/%Y",       "%d de %b de %Y",    "%d %b %Y г.",
    "%d %b %y",       "%d-%b-%y",          "%d/%b/%y",
    "%d.%m.%Y %H.%M", "%d.%m.%Y %H.%M.%S", "%a %b %d %H:%M:%S %Z %Y",
    "%F;%H:%M:%S",    "%Y%m%d;%H%M%S",
};
const char *const profile_digit_date_formats[PROFILE_DIGIT_FORMATS] = {
    "%d%m%Y", "%m%d%Y", "%d%m%y", "%m%d%y", "%y%m%d", "%Y%m%d%H%M%S", "excel-serial", "unix",
};
const char *const profile_time_formats[PROFILE_TIMES] = {"", " %H:%M", " %T"};

struct cell_classifier {
    struct value_spec email, phone;
    struct value_reader *email_reader, *phone_reader;
    struct text_list tokens;
    struct symbol_cache symbol_cache;
    struct buf trimmed;

    /* The current cell. */
    struct column_profile *profile;
    struct str text;
    struct row_location location;
    bool from_workbook;
};

static struct value_reader *create_value_reader(struct value_spec *spec, enum value_type type)
{
    struct error error;
    *spec = spec_get_defaults(type);
    [[maybe_unused]] bool prepared = spec_prepare(spec, &error);
    assert(prepared);
    return value_reader_new(spec);
}

struct cell_classifier *cell_classifier_new(void)
{
    struct cell_classifier *classifier = mem_calloc(1, sizeof *classifier);
    classifier->email_reader = create_value_reader(&classifier->email, TYPE_EMAIL);
    classifier->phone_reader = create_value_reader(&classifier->phone, TYPE_PHONE);
    classifier->tokens = spec_get_missing_tokens(&classifier->email);
    return classifier;
}

void cell_classifier_free(struct cell_classifier *classifier)
{
    if (!classifier)
        return;
    value_reader_free(classifier->email_reader);
    value_reader_free(classifier->phone_reader);
    spec_release(&classifier->email);
    spec_release(&classifier->phone);
    buf_free(&classifier->trimmed);
    free(classifier);
}

static inline void record_feature(const struct cell_classifier *classifier,
                                  enum cell_feature feature, bool condition)
{
    struct feature_count *occurrence = &classifier->profile->features[feature];
    if (condition && !occurrence->count++)
        feature_count_set_example(occurrence, classifier->text, classifier->location);
}

static bool is_missing_token(const struct cell_classifier *classifier)
{
    static const char *const dashes[] = {"--", "–", "—"};
    struct str text = classifier->text;
    if (text.len > TOKEN_MAX || ascii_is_digit(text.ptr[text.len - 1]))
        return false;
    for (size_t i = 0; i < COUNT_OF(dashes); i++) {
        if (str_equal(text, str_from_cstr(dashes[i]))) {
            record_feature(classifier, FEATURE_DASH, true);
            return true;
        }
    }
    for (size_t i = 0; i < classifier->tokens.count; i++)
        if (ascii_lower(text.ptr[0]) == ascii_lower(classifier->tokens.items[i][0]) &&
            str_equal_caseless(text, str_from_cstr(classifier->tokens.items[i])))
            return true;
    return false;
}

/* Tries each date order on `classifier->text`, which has a two-digit year and leading fields of
 * `first_len` and `second_len` digits. Dots are replaced by slashes, which the parser accepts. */
static bool probe_two_digit_year_date(const struct cell_classifier *classifier, size_t first_len,
                                      size_t second_len, struct datetime *datetime)
{
    char copy[DATE_MAX];
    struct str text = {memcpy(copy, classifier->text.ptr, classifier->text.len),
                       classifier->text.len};
    bool dotted = copy[first_len] == '.';
    if (dotted && !(classifier->profile->probes & PROBE_FORMATS) && first_len + second_len < 4)
        return false;
    if (dotted)
        copy[first_len] = copy[first_len + second_len + 1] = '/';
    bool parses[ORDER_YMD + 1] = {false};
    unsigned flags = 0;
    for (enum date_order order = ORDER_DMY; order <= ORDER_YMD; order++) {
        struct datetime parsed;
        parses[order] = !datetime_parse(text, order, PIVOT_YEAR_DEFAULT, &parsed, &flags);
        if (parses[order])
            *datetime = (struct datetime){
                .year = order == ORDER_YMD && datetime->year ? datetime->year : parsed.year,
                .second = parsed.second,
                .zone = parsed.zone,
                .offset = parsed.offset};
    }
    if (!parses[ORDER_DMY] && !parses[ORDER_MDY] && !parses[ORDER_YMD])
        return false;
    record_feature(classifier, FEATURE_SHORT, true);
    record_feature(classifier, FEATURE_SHORT_DOTTED, dotted);
    record_feature(classifier, FEATURE_NOT_DMY, !parses[ORDER_DMY]);
    record_feature(classifier, FEATURE_NOT_MDY, !parses[ORDER_MDY]);
    record_feature(classifier, FEATURE_NOT_YMD, !parses[ORDER_YMD]);
    return true;
}

/* Parses `classifier->text` into `datetime` if the text starts with two fields of one or two
 * digits, each followed by a separator. Sets `*is_ordered` if the text has that prefix. */
static bool probe_date_field_order(const struct cell_classifier *classifier,
                                   struct datetime *datetime, bool *is_ordered)
{
    struct text_cursor cursor = cursor_wrap_text(classifier->text);
    int fields[3];
    size_t first_len = cursor_consume_number(&cursor, 2, &fields[0]);
    char separator = cursor_peek_byte(&cursor, 0);
    if (!first_len || (separator != '/' && separator != '-' && separator != '.'))
        return false;
    cursor.position++;
    size_t second_len = cursor_consume_number(&cursor, 2, &fields[1]);
    *is_ordered = second_len && cursor_consume_char(&cursor, separator);
    size_t last_len = *is_ordered ? cursor_consume_number(&cursor, 4, &fields[2]) : 0;
    unsigned flags = 0;
    if (last_len == 2 && probe_two_digit_year_date(classifier, first_len, second_len, datetime)) {
        column_profile_extend_range(classifier->profile, EXTENT_FIRST_FIELD, fields[0]);
        column_profile_extend_range(classifier->profile, EXTENT_LAST_FIELD, fields[2]);
    } else if (last_len == 4 &&
               !datetime_parse(classifier->text, ORDER_DMY, PIVOT_YEAR_DEFAULT, datetime, &flags)) {
        record_feature(classifier, FEATURE_EITHER_FIRST, flags & VALUE_DISAMBIGUATED);
        record_feature(classifier, FEATURE_MONTH_FIRST, flags & VALUE_CONTRADICTS_FORMAT);
        record_feature(classifier, FEATURE_DAY_FIRST, !flags && fields[0] != fields[1]);
    } else {
        return false;
    }
    /* A date such as 02.02.2025 is the same in both orders, and is not counted. */
    record_feature(classifier, FEATURE_DOTTED,
                   separator == '.' && (last_len == 2 || fields[0] != fields[1]));
    record_feature(classifier, FEATURE_TIME_AFTER_COMMA, cursor_peek_byte(&cursor, 0) == ',');
    return true;
}

static void record_zone_features(const struct cell_classifier *classifier,
                                 const struct datetime *datetime)
{
    record_feature(classifier, FEATURE_UNCLEAR_ZONE, datetime->zone == ZONE_AMBIGUOUS);
    record_feature(classifier, FEATURE_OTHER_DAY,
                   datetime->second < datetime->offset ||
                       datetime->second - datetime->offset >= SECONDS_PER_DAY);
}

/* Adds `datetime->year` to EXTENT_SHORT_YEAR unless `classifier->text` contains the four-digit
 * year. */
static void record_short_year(const struct cell_classifier *classifier,
                              const struct datetime *datetime)
{
    char digits[DECIMAL_TEXT_MAX];
    size_t length = decimal_write((struct decimal){datetime->year, 0}, digits);
    if (!memmem(classifier->text.ptr, classifier->text.len, digits, length))
        column_profile_extend_range(classifier->profile, EXTENT_SHORT_YEAR, datetime->year);
}

static bool probe_date(const struct cell_classifier *classifier)
{
    struct datetime datetime = {};
    unsigned flags = 0;
    bool is_ordered = false;
    if (classifier->text.len < DATE_MIN || classifier->text.len > DATE_MAX)
        return false;
    if (!probe_date_field_order(classifier, &datetime, &is_ordered) &&
        (is_ordered ||
         datetime_parse(classifier->text, ORDER_NONE, PIVOT_YEAR_DEFAULT, &datetime, &flags)))
        return false;
    record_feature(classifier, FEATURE_DATE, true);
    record_feature(classifier, FEATURE_TIME,
                   classifier->text.len > COMPACT_LEN + 2 &&
                       memchr(classifier->text.ptr, ':', classifier->text.len));
    record_zone_features(classifier, &datetime);
    record_short_year(classifier, &datetime);
    record_feature(classifier, FEATURE_OTHER_ERA,
                   (datetime.year >= HIJRI_FROM && datetime.year <= HIJRI_TO) ||
                       (datetime.year >= BUDDHIST_FROM && datetime.year <= BUDDHIST_TO));
    return true;
}

/* Returns true if `len` equals the zero-padded width of `format`, or if `format` is a named format
 * such as "unix". */
static bool has_format_width(const char *format, size_t len)
{
    size_t width = strlen(format) + (strstr(format, "%Y") ? 2 : 0);
    return format[0] != '%' || width == len;
}

static bool probe_digit_date_formats(const struct cell_classifier *classifier)
{
    bool any = false;
    for (size_t i = 0; i < PROFILE_DIGIT_FORMATS; i++) {
        const char *format = profile_digit_date_formats[i];
        struct datetime datetime;
        bool matches =
            has_format_width(format, classifier->text.len) &&
            datetime_parse_format(classifier->text, format, PIVOT_YEAR_DEFAULT, &datetime) &&
            datetime.year <= MAX_PLAUSIBLE_YEAR &&
            datetime.year >= (format[0] == '%' ? MIN_PLAUSIBLE_YEAR : MIN_PLAUSIBLE_EPOCH_YEAR);
        record_feature(classifier, FEATURE_DIGIT_FORMAT + (enum cell_feature)i, matches);
        if (matches && strstr(format, "%y"))
            record_short_year(classifier, &datetime);
        any |= matches;
    }
    return any;
}

static bool probe_text_date_formats(const struct cell_classifier *classifier)
{
    struct str text = classifier->text;
    const char *colon = memchr(text.ptr, ':', text.len);
    size_t time = !colon ? 0 : colon == memrchr(text.ptr, ':', text.len) ? 1 : 2;
    for (size_t i = 0; i < PROFILE_TEXT_FORMATS && text.len <= DATE_MAX; i++) {
        char format[FORMAT_MAX];
        struct datetime datetime;
        bool timed = strchr(profile_text_date_formats[i], 'H');
        stpcpy(stpcpy(format, profile_text_date_formats[i]),
               profile_time_formats[timed ? 0 : time]);
        if (!datetime_parse_format(text, format, PIVOT_YEAR_DEFAULT, &datetime) ||
            datetime.year < MIN_PLAUSIBLE_YEAR || datetime.year > MAX_PLAUSIBLE_YEAR)
            continue;
        record_feature(classifier, FEATURE_TEXT_FORMAT + (enum cell_feature)i, true);
        record_feature(classifier, FEATURE_DATE, true);
        record_feature(classifier, FEATURE_TIME, timed || time);
        record_zone_features(classifier, &datetime);
        record_short_year(classifier, &datetime);
        return true;
    }
    return false;
}

static enum cell_class probe_digits(const struct cell_classifier *classifier)
{
    struct str text = classifier->text;
    unsigned probes = classifier->profile->probes;
    bool zero = text.len == 1 && text.ptr[0] == '0';
    record_feature(classifier, FEATURE_NUMBER, true);
    record_feature(classifier, FEATURE_DIGITS, true);
    record_feature(classifier, FEATURE_ZERO, zero);
    record_feature(classifier, FEATURE_NONZERO, !zero);
    record_feature(classifier, FEATURE_LEADING_ZERO, !zero && text.ptr[0] == '0');
    column_profile_extend_range(classifier->profile, EXTENT_WIDTH, (int)text.len);
    struct datetime datetime;
    unsigned flags = 0;
    bool date = text.len == COMPACT_LEN &&
                !datetime_parse(text, ORDER_NONE, PIVOT_YEAR_DEFAULT, &datetime, &flags) &&
                datetime.year >= MIN_PLAUSIBLE_YEAR - 50 && datetime.year <= MAX_PLAUSIBLE_YEAR;
    record_feature(classifier, FEATURE_COMPACT_DATE, date);
    if (probes & PROBE_FORMATS)
        date |= probe_digit_date_formats(classifier);
    return date && probes & PROBE_FORMATS ? CELL_CLASS_DATE
           : zero                         ? CELL_CLASS_ZERO
                                          : CELL_CLASS_DIGITS;
}

static void record_decimal_features(const struct cell_classifier *classifier, struct str digits,
                                    struct number_interpretations interpretations)
{
    bool point = interpretations.separator == '.';
    size_t end = digits.len;
    while (interpretations.as_fraction && end > interpretations.separator_offset + 1 &&
           digits.ptr[end - 1] == '0')
        end--;
    int decimals =
        interpretations.as_fraction ? (int)(end - interpretations.separator_offset - 1) : 0;
    if (interpretations.as_fraction && interpretations.as_integer && !classifier->from_workbook) {
        record_feature(classifier, point ? FEATURE_AMBIGUOUS_POINT : FEATURE_AMBIGUOUS_COMMA, true);
        column_profile_extend_range(
            classifier->profile, point ? EXTENT_POINT_DECIMALS : EXTENT_COMMA_DECIMALS, decimals);
        return;
    }
    record_feature(classifier, FEATURE_FRACTION, interpretations.as_fraction);
    record_feature(classifier, point == interpretations.as_fraction ? FEATURE_POINT : FEATURE_COMMA,
                   interpretations.separator && !classifier->from_workbook);
    record_feature(classifier, FEATURE_FLOAT_NOISE, decimals > PROFILE_DECIMALS_MAX);
    if (decimals <= PROFILE_DECIMALS_MAX)
        column_profile_extend_range(classifier->profile, EXTENT_DECIMALS, decimals);
}

static bool is_zero(struct str digits)
{
    for (size_t i = 0; i < digits.len; i++)
        if (digits.ptr[i] > '0' && digits.ptr[i] <= '9')
            return false;
    return true;
}

/* Returns true if `text` is D.MM or DD.MM, or the same with the month first. */
static bool is_day_and_month(struct str text)
{
    struct text_cursor cursor = cursor_wrap_text(text);
    int first = 0;
    int second = 0;
    size_t first_length = cursor_consume_number(&cursor, 2, &first);
    return first_length && text.len == first_length + strlen(".MM") &&
           cursor_consume_char(&cursor, '.') && cursor_consume_number(&cursor, 2, &second) == 2 &&
           first && second && first <= DAY_MAX && second <= DAY_MAX &&
           (first <= MONTH_MAX || second <= MONTH_MAX);
}

/* Records the number features of `classifier->text`, accepting the additional currency `symbols`.
 * Returns the cell class, or CELL_CLASS_TEXT if the text is not a number. */
static enum cell_class probe_number(struct cell_classifier *classifier, struct text_list symbols)
{
    struct number_notation notation;
    if (!notation_scan(classifier->text, symbols, &classifier->symbol_cache, &notation))
        return CELL_CLASS_TEXT;
    struct number_interpretations interpretations = notation_get_interpretations(notation.digits);
    if (!interpretations.as_fraction && !interpretations.as_integer)
        return CELL_CLASS_TEXT;
    bool zero = is_zero(notation.digits);
    record_feature(classifier, symbols.count ? FEATURE_AFFIXED : FEATURE_NUMBER, true);
    record_feature(classifier, FEATURE_ZERO, zero);
    record_feature(classifier, FEATURE_NONZERO, !zero);
    record_feature(classifier, FEATURE_NEGATIVE, notation.negative && !zero);
    bool is_day_month = is_day_and_month(classifier->text);
    record_feature(classifier, FEATURE_DAY_MONTH, is_day_month);
    record_feature(classifier, FEATURE_PADDED_DAY, is_day_month && classifier->text.ptr[0] == '0');
    record_feature(classifier, FEATURE_DEBIT_CREDIT, notation.debit_credit);
    record_feature(classifier, FEATURE_DEBIT_CREDIT_LETTER, notation.debit_credit_is_letter);
    record_feature(classifier, FEATURE_EXPONENT, notation.has_exponent);
    record_decimal_features(classifier, notation.digits, interpretations);
    if (!symbols.count && (notation.sign || notation.code.len)) {
        record_feature(classifier, FEATURE_CURRENCY, true);
        frequency_table_add(&classifier->profile->currency_symbols,
                            notation.code.len ? notation.code : str_from_cstr(notation.sign->text),
                            1);
    }
    return zero ? CELL_CLASS_ZERO : CELL_CLASS_NUMBER;
}

static struct str strip_sign_characters(struct str text)
{
    while (text.len && strchr(" +-()", text.ptr[0]))
        text = str_slice(text, 1, text.len);
    while (text.len && strchr(" +-()", text.ptr[text.len - 1]))
        text.len--;
    return text;
}

/* Probes `classifier->text` as a number with an unknown prefix or suffix, as in "12,50 kr". */
static enum cell_class probe_affixed_number(struct cell_classifier *classifier)
{
    struct str text = classifier->text;
    size_t start = 0;
    size_t end = text.len;
    while (start < end && !ascii_is_digit(text.ptr[start]))
        start++;
    while (end > start && !ascii_is_digit(text.ptr[end - 1]))
        end--;
    struct str prefix = strip_sign_characters(str_slice(text, 0, start));
    struct str affix = prefix.len ? prefix : strip_sign_characters(str_slice(text, end, text.len));
    if (start == end || !affix.len || affix.len > AFFIX_MAX)
        return CELL_CLASS_TEXT;
    char symbol[AFFIX_MAX + 1] = "";
    memcpy(symbol, affix.ptr, affix.len);
    enum cell_class cell_class =
        probe_number(classifier, (struct text_list){(const char *const[]){symbol, "?"}, 2});
    if (cell_class == CELL_CLASS_TEXT)
        return cell_class;
    frequency_table_add(&classifier->profile->affixes, affix, 1);
    /* "Row 1" is not an amount, but "kr 1,50" may be. */
    return memchr(text.ptr + start, '.', end - start) || memchr(text.ptr + start, ',', end - start)
               ? cell_class
               : CELL_CLASS_TEXT;
}

static bool is_valid_value(struct value_reader *reader, struct str text)
{
    struct value value;
    value_read(reader, (struct cell){text.ptr, (uint32_t)text.len, CELL_PLAIN}, nullptr, &value);
    return !value.reason;
}

static enum cell_class probe_value(struct cell_classifier *classifier)
{
    struct str text = classifier->text;
    unsigned probes = classifier->profile->probes;
    struct text_cursor cursor = cursor_wrap_text(text);
    if (cursor_skip_digits(&cursor) == text.len && !(probes & PROBE_CODE))
        return probe_digits(classifier);
    if (probes & PROBE_DATE && probe_date(classifier))
        return CELL_CLASS_DATE;
    if (probes & PROBE_CONTACT && text.ptr[0] == '+')
        record_feature(classifier, FEATURE_PHONE, is_valid_value(classifier->phone_reader, text));
    enum cell_class cell_class =
        probes & PROBE_NUMBER ? probe_number(classifier, (struct text_list){}) : CELL_CLASS_TEXT;
    if (cell_class != CELL_CLASS_TEXT)
        return cell_class;
    if (probes & PROBE_DATE && (cursor.position > text.ptr || probes & PROBE_FORMATS) &&
        probe_text_date_formats(classifier))
        return CELL_CLASS_DATE;
    if (probes & PROBE_CONTACT)
        record_feature(classifier, FEATURE_EMAIL, is_valid_value(classifier->email_reader, text));
    record_feature(classifier, FEATURE_WRAPPED,
                   text.ptr[0] == '=' && text.len > 2 && text.ptr[1] == '"');
    frequency_table_add(&classifier->profile->text_values, text, 1);
    if (probes & PROBE_LABEL && vocabulary_is_balance_label(text)) {
        frequency_table_add(&classifier->profile->balance_labels, text, 1);
        return CELL_CLASS_BALANCE_LABEL;
    }
    return probes & PROBE_NUMBER ? probe_affixed_number(classifier) : CELL_CLASS_TEXT;
}

enum cell_class cell_classifier_add_cell(struct cell_classifier *classifier,
                                         struct column_profile *profile, struct cell cell,
                                         struct str raw, struct row_location location)
{
    classifier->text = cell.flags & CELL_PLAIN
                           ? cell_get_text(cell)
                           : trim_text(cell_get_text(cell), &classifier->trimmed);
    if (!classifier->text.len)
        return CELL_CLASS_EMPTY;
    classifier->profile = profile;
    classifier->location = location;
    classifier->from_workbook = cell.flags & CELL_NUMBER;
    if (is_missing_token(classifier)) {
        frequency_table_add(&profile->text_values, classifier->text, 1);
        return CELL_CLASS_MISSING;
    }
    record_feature(classifier, FEATURE_VALUE, true);
    record_feature(classifier, FEATURE_TYPED_NUMBER, classifier->from_workbook);
    if (profile->probes & PROBE_KEY)
        key_sample_add(&profile->sample, classifier->text, raw);
    return probe_value(classifier);
}
