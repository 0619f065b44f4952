#include "xlsx/number_format.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/digits.h"
#include "input/sheet_text.h"

enum {
    DISPLAY_DIGITS = 15,
    PARSED_DIGITS_MAX = 18,
    PLAIN_ZEROS_MAX = 20, /* after the point, before the exponent form is used */
    EXPONENT_MAX = 400,
    /* A floating-point residue has at least RESIDUE_DIGITS_MIN significant digits, and starts at
     * least RESIDUE_GAP digits after the last of at most RESIDUE_SCALE_MAX decimals. */
    RESIDUE_DIGITS_MIN = 13,
    RESIDUE_GAP = 6,
    RESIDUE_SCALE_MAX = 6,
    /* a manually entered number may have digits before this decimal place */
    RESIDUE_DECIMAL_MIN = 9,
    DAY_MS = 86400000,
    DAYS_TO_1904 = 1462,
    DAYS_TO_1970 = 25569,
    DAYS_TO_10000 = 2958466,
    FALSE_LEAP_DAY = 60 /* Excel counts a 29 February 1900 */
};

/* Skips the quoted, escaped or bracketed text at `cursor`, which does not affect the number's
 * type. */
static const char *skip_literal(const char *cursor)
{
    if (*cursor == '"' || *cursor == '[') {
        const char *end = strchrnul(cursor + 1, *cursor == '"' ? '"' : ']');
        return *end ? end + 1 : end;
    }
    if (strchr("\\_*", *cursor))
        return cursor[1] ? cursor + 2 : cursor + 1;
    return strncasecmp(cursor, "General", strlen("General")) == 0 ? cursor + strlen("General")
                                                                  : cursor;
}

static bool is_duration_token(const char *cursor)
{
    size_t len = *cursor == '[' ? strspn(cursor + 1, "hHmMsS") : 0;
    return len && cursor[1 + len] == ']';
}

struct excel_format excel_parse_format_code(const char *code)
{
    struct excel_format format = {};
    bool month_or_minute = false;
    bool amount = false;
    size_t zeros = 0;
    bool placeholders = false;
    bool has_exponent = false;
    for (const char *cursor = code, *next; *cursor && *cursor != ';'; cursor = next) {
        format.is_duration |= is_duration_token(cursor);
        if ((next = skip_literal(cursor)) != cursor)
            continue;
        char c = ascii_lower(*next++);
        if (c == 's' && (next[0] == '.' || next[0] == ',') && next[1] == '0') {
            format.has_subseconds = true;
            next += strspn(next, ".,0");
        }
        format.has_date |= c == 'y' || c == 'd';
        format.has_time |= c == 'h' || c == 's';
        month_or_minute |= c == 'm';
        placeholders |= c == '0' || c == '#';
        amount |= strchr(".,%?e/", c) != nullptr;
        has_exponent |= c == 'e' && (*next == '+' || *next == '-');
        zeros += c == '0';
    }
    /* Letters next to digit placeholders are an unquoted unit, as in 0.00 USD. */
    if (placeholders && !format.is_duration)
        return (struct excel_format){.padded_width =
                                         amount || zeros > UINT8_MAX ? 0 : (uint8_t)zeros,
                                     .rounds = !has_exponent};
    format.has_time |= format.is_duration;
    format.has_date |= month_or_minute && !format.has_time;
    return format;
}

struct excel_format excel_get_builtin_format(uint64_t id)
{
    /* Ids from 27, except 45 to 47, are East Asian and Thai formats. */
    static const struct {
        uint8_t first;
        uint8_t last;
        const char *code;
    } built_in[] = {{2, 10, "0.00"}, {37, 44, "0.00"}, {14, 17, "d"},   {18, 21, "h"},
                    {22, 22, "d h"}, {27, 31, "d"},    {32, 33, "h"},   {34, 36, "d"},
                    {45, 45, "s"},   {46, 46, "[h]"},  {47, 47, "s.0"}, {50, 58, "d"},
                    {71, 74, "d"},   {75, 76, "h"},    {77, 77, "d h"}, {78, 78, "s"},
                    {79, 79, "[h]"}, {80, 80, "s.0"},  {81, 81, "d"}};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (id >= built_in[i].first && id <= built_in[i].last)
            return excel_parse_format_code(built_in[i].code);
    return (struct excel_format){};
}

/* The value digits * 10^exponent. Parsing the stored digits avoids any dependence on the locale. */
struct scientific_number {
    bool negative;
    uint64_t digits;
    int exponent;
};

static bool consume_sign(struct str *text)
{
    bool negative = text->len && text->ptr[0] == '-';
    if (negative || (text->len && text->ptr[0] == '+'))
        *text = str_slice(*text, 1, text->len);
    return negative;
}

static bool parse_number(struct str text, struct scientific_number *number)
{
    *number = (struct scientific_number){.negative = consume_sign(&text)};
    size_t offset = 0;
    bool point = false;
    for (; offset < text.len &&
           (ascii_is_digit(text.ptr[offset]) || (text.ptr[offset] == '.' && !point));
         offset++)
        if (text.ptr[offset] == '.') {
            point = true;
        } else if (number->digits < digits_powers_of_ten[PARSED_DIGITS_MAX - 1]) {
            number->digits = number->digits * 10 + (uint64_t)(text.ptr[offset] - '0');
            number->exponent -= point;
        } else {
            number->exponent += !point;
        }
    if (offset == (size_t)point || offset > EXPONENT_MAX)
        return false;
    if (offset == text.len)
        return true;
    struct str rest = str_slice(text, offset + 1, text.len);
    bool is_negative_exponent = consume_sign(&rest);
    uint64_t exponent;
    if (ascii_lower(text.ptr[offset]) != 'e' || !str_to_uint(rest, &exponent) ||
        exponent > EXPONENT_MAX)
        return false;
    number->exponent += is_negative_exponent ? -(int)exponent : (int)exponent;
    return true;
}

static int count_digits(uint64_t digits)
{
    int count = 0;
    for (; digits; digits /= 10)
        count++;
    return count;
}

/* Rounds off the last `count` digits of `number`, and removes trailing zeros. */
static struct scientific_number round_off_digits(struct scientific_number number, int count)
{
    if (count > PARSED_DIGITS_MAX)
        number.digits = 0;
    else if (count > 0)
        number.digits =
            (number.digits + digits_powers_of_ten[count] / 2) / digits_powers_of_ten[count];
    number.exponent = number.digits ? number.exponent + (count > 0 ? count : 0) : 0;
    for (; number.digits && number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

/* Returns `number` without floating-point rounding error. Cancellation in a subtraction can move
 * that error into the first DISPLAY_DIGITS digits: 100.1 - 100 is stored as 0.09999999999999432. */
static struct scientific_number remove_rounding_error(struct scientific_number number,
                                                      const struct stored_number *stored)
{
    if (count_digits(number.digits) < RESIDUE_DIGITS_MIN)
        return number;
    for (int scale = 0; scale <= RESIDUE_SCALE_MAX; scale++) {
        struct scientific_number rounded = round_off_digits(number, -number.exponent - scale);
        int decimals = scale + RESIDUE_GAP;
        if ((!stored->is_formula_result || !rounded.digits) && decimals < RESIDUE_DECIMAL_MIN)
            decimals = RESIDUE_DECIMAL_MIN;
        struct scientific_number precise = round_off_digits(number, -number.exponent - decimals);
        /* Round to zero only if `stored` is a formula result or has a fixed-decimal format. */
        if (rounded.digits == precise.digits && rounded.exponent == precise.exponent &&
            (rounded.digits || (stored->is_formula_result && !scale) || stored->format.rounds))
            return rounded;
    }
    return number;
}

static void add_zeros(struct buf *out, int count)
{
    for (; count > 0; count--)
        buf_add_char(out, '0');
}

static void print_number(struct buf *out, struct scientific_number number, int padded_to)
{
    char digits[DIGITS_MAX] = {};
    int len = (int)digits_write(digits, number.digits);
    int integer_digits = len + number.exponent;
    if (number.negative && number.digits)
        buf_add_char(out, '-');
    if (integer_digits > DISPLAY_DIGITS + 1 || integer_digits < -PLAIN_ZEROS_MAX) {
        buf_printf(out, "%c%s%.*sE%+d", digits[0], len > 1 ? "." : "", len - 1, digits + 1,
                   integer_digits - 1);
    } else if (number.exponent >= 0) {
        add_zeros(out, padded_to - integer_digits);
        buf_add_bytes(out, digits, (size_t)len);
        add_zeros(out, number.exponent);
    } else {
        int before = integer_digits > 0 ? integer_digits : 0;
        buf_add_str(out, before ? (struct str){digits, (size_t)before} : STR("0"));
        buf_add_char(out, '.');
        add_zeros(out, -integer_digits);
        buf_add_bytes(out, digits + before, (size_t)(len - before));
    }
}

/* Appends the separator `before`, if nonzero, and `value` zero-padded to `width` digits to
 * `out`. */
static void add_field(struct buf *out, char before, int64_t value, size_t width)
{
    if (before)
        buf_add_char(out, before);
    digits_write_padded(buf_reserve(out, width), (uint64_t)value, width);
    out->len += width;
}

static void print_date(struct buf *out, int64_t days)
{
    if (days == FALSE_LEAP_DAY) {
        buf_add_str(out, STR("1900-02-29"));
        return;
    }
    time_t seconds = (days + (days && days < FALSE_LEAP_DAY) - DAYS_TO_1970) * (DAY_MS / 1000);
    struct tm date = {};
    gmtime_r(&seconds, &date);
    add_field(out, 0, date.tm_year + 1900, 4);
    add_field(out, '-', date.tm_mon + 1, 2);
    add_field(out, '-', date.tm_mday, 2);
}

static void print_time(struct buf *out, int64_t ms)
{
    uint64_t hours = (uint64_t)ms / 3600000;
    add_zeros(out, hours < 10);
    buf_add_uint(out, hours);
    add_field(out, ':', ms / 60000 % 60, 2);
    add_field(out, ':', ms / 1000 % 60, 2);
    if (ms % 1000)
        add_field(out, '.', ms % 1000, 3);
}

static double get_magnitude(struct scientific_number number)
{
    double magnitude = (double)number.digits;
    for (int left = number.exponent; left; left += left < 0 ? 1 : -1)
        magnitude = left < 0 ? magnitude / 10 : magnitude * 10;
    return magnitude;
}

/* Appends `days` to `out` as a date, time or duration according to `format`. Returns false and
 * appends nothing if `days` is out of range. */
static bool print_datetime(struct buf *out, double days, bool negative, struct excel_format format,
                           bool from_1904)
{
    int64_t epoch = from_1904 ? DAYS_TO_1904 : 0;
    if (days >= DAYS_TO_10000 || (negative && !format.is_duration))
        return false;
    int64_t ms = (int64_t)(days * DAY_MS + 0.5);
    /* Databases end a period at 23:59:59.997, which must not round into the next day. */
    bool ends_day = !format.is_duration && ms % DAY_MS >= DAY_MS - 1000;
    if (!format.has_subseconds)
        ms = (ms + (ends_day ? 0 : 500)) / 1000 * 1000;
    if (format.is_duration || (!format.has_date && ms < DAY_MS)) {
        buf_add_cstr(out, negative ? "-" : "");
        print_time(out, ms);
        return true;
    }
    if (ms / DAY_MS + epoch >= DAYS_TO_10000)
        return false;
    print_date(out, ms / DAY_MS + epoch);
    if (format.has_time || ms % DAY_MS) {
        buf_add_char(out, 'T');
        print_time(out, ms % DAY_MS);
    }
    return true;
}

static bool is_digit_string(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!ascii_is_digit(text.ptr[i]))
            return false;
    return true;
}

/* Appends `number` to `out` without the prefix and suffix of `section`. */
static void print_digits(struct buf *out, struct scientific_number number,
                         const struct stored_number *stored, const struct format_section *section)
{
    struct str text = str_strip(stored->text);
    bool is_long = count_digits(number.digits) + number.exponent > DISPLAY_DIGITS;
    size_t start = out->len;
    if (is_long && is_digit_string(text)) {
        add_zeros(out, stored->format.padded_width - (int)text.len);
        buf_add_str(out, text);
    } else {
        print_number(out, number, *section->pattern ? 0 : stored->format.padded_width);
    }
    struct str digits = str_slice(buf_get_str(out), start, out->len);
    if (*section->pattern && is_digit_string(digits)) {
        char *copy = str_dup(digits);
        out->len = start;
        format_literals_fill_pattern(out, section->pattern, str_from_cstr(copy));
        free(copy);
    } else if (strlen(section->debit_credit) == strlen(" D") && number.exponent > -2) {
        /* A one-letter debit or credit indicator is recognized only after two fractional digits. */
        buf_add_cstr(out, number.exponent < 0 ? "0" : ".00");
    }
    buf_add_cstr(out, section->debit_credit);
}

/* Returns true if `number`, stored as `text`, is an integer that may have lost its last digits. A
 * spreadsheet replaces the digits after the 15th with zeros, and a double is exact only up to 2^53.
 * Any other long integer is exact. */
static bool is_inexact_integer(struct scientific_number number, struct str text)
{
    int digit_count = count_digits(number.digits);
    if (digit_count + number.exponent <= DISPLAY_DIGITS)
        return false;
    return digit_count <= DISPLAY_DIGITS ||
           (!is_digit_string(text) && (number.exponent || number.digits > UINT64_C(1) << 53));
}

static void print_number_with_literals(struct buf *out, struct scientific_number number,
                                       const struct stored_number *stored)
{
    static const struct format_literals no_literals = {};
    const struct format_literals *literals = stored->format.literals;
    bool omits_minus;
    const struct format_section *section = format_literals_select_section(
        literals ? literals : &no_literals,
        literals ? get_magnitude(number) * (number.negative ? -1 : 1) : 0, &omits_minus);
    number.negative &= !omits_minus;
    uint32_t flags = is_inexact_integer(number, str_strip(stored->text)) ? CELL_INEXACT : 0;
    if (!*section->pattern)
        flags |= CELL_NUMBER | (stored->from_1904 ? CELL_FROM_1904 : 0) |
                 cell_make_affix_flags(strlen(section->prefix), strlen(section->suffix));
    sheet_text_add_flags(out, flags);
    buf_add_cstr(out, section->prefix);
    print_digits(out, number, stored, section);
    buf_add_cstr(out, section->suffix);
}

bool excel_print_number(struct buf *out, const struct stored_number *stored)
{
    struct scientific_number number;
    struct excel_format format = stored->format;
    if (!parse_number(str_strip(stored->text), &number))
        return false;
    if ((format.has_date || format.has_time) &&
        print_datetime(out, get_magnitude(number), number.negative, format, stored->from_1904))
        return true;
    int digit_count = count_digits(number.digits);
    if (digit_count + number.exponent > DISPLAY_DIGITS)
        number = round_off_digits(number, 0);
    else
        number =
            remove_rounding_error(round_off_digits(number, digit_count - DISPLAY_DIGITS), stored);
    print_number_with_literals(out, number, stored);
    return true;
}

bool excel_print_iso_date(struct buf *out, const struct stored_number *stored)
{
    char text[EXPONENT_MAX] = {};
    if (stored->text.len >= sizeof text)
        return false;
    memcpy(text, stored->text.ptr, stored->text.len);
    struct tm fields = {};
    struct excel_format format = stored->format;
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
    format.has_date = rest;
    format.is_duration &= !rest;
    struct scientific_number fraction = {};
    if ((!rest && !(rest = strptime(text + (text[0] == 'T'), "%H:%M:%S", &fields))) ||
        (*rest && (*rest != '.' || !parse_number(str_from_cstr(rest), &fraction))))
        return false;
    double seconds = fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec;
    double days = (seconds + get_magnitude(fraction)) * 1000 / DAY_MS;
    if (format.has_date) {
        struct tm date = {
            .tm_year = fields.tm_year, .tm_mon = fields.tm_mon, .tm_mday = fields.tm_mday};
        int64_t day = timegm(&date) / (DAY_MS / 1000) + DAYS_TO_1970;
        if (day <= FALSE_LEAP_DAY || date.tm_mday != fields.tm_mday)
            return false;
        days += (double)day;
    }
    return print_datetime(out, days, false, format, false);
}

bool excel_is_number(struct str text)
{
    struct scientific_number number;
    return parse_number(str_strip(text), &number);
}

bool excel_is_zero(struct str text)
{
    struct scientific_number number;
    return parse_number(str_strip(text), &number) && !number.digits;
}
