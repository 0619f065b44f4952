/* datetime_format.c - parses a column's `formats`: strptime directives, excel-serial and unix.
 *
 * strptime itself is not used, because it depends on the locale, accepts 31 February, and reads
 * 23 as the year 23. */
#include "value/datetime/datetime.h"
#include "value/datetime/month_names.h"

enum {
    SERIAL_OF_1904 = 1462,
    SERIAL_OF_1970 = 25569,
    /* 29 February 1900, which spreadsheets count although it did not exist */
    SERIAL_OF_FALSE_LEAP_DAY = 60,
    SERIAL_DIGITS = 7,
    UNIX_DIGITS = 12,
    NANOSECOND_DIGITS = 9
};

static const char DIRECTIVES[] = "YymdebBhjaAHIklMSfpzZ%FTDR";

struct format_state {
    struct datetime *datetime;
    int hour, minute, second, day_of_year;
    int pivot_year;
    bool has_meridiem, is_pm;
    char next; /* the format character after the current directive */
};

static bool consume_two_digit_year(struct text_cursor *cursor, int pivot_year, int *year)
{
    bool consumed = cursor_consume_number(cursor, 2, year) == 2;
    *year = datetime_expand_year(*year, pivot_year);
    return consumed;
}

/* Consumes a month name from `cursor` into `*month`. Tries non-English names first, because some
 * share a prefix with English names. Consumes a trailing period unless `next`, the next format
 * character, is a period. */
static bool consume_multilingual_month(struct text_cursor *cursor, char next, int *month)
{
    struct text_cursor start = *cursor;
    if (!month_names_consume_name(cursor, month)) {
        *cursor = start;
        if (!datetime_consume_month(cursor, month))
            return false;
    }
    if (next != '.')
        cursor_consume_char(cursor, '.');
    return true;
}

static bool consume_date_field(struct text_cursor *cursor, char directive,
                               struct format_state *state)
{
    struct datetime *datetime = state->datetime;
    int weekday;
    switch (directive) {
    case 'Y':
        return cursor_consume_number(cursor, 4, &datetime->year) == 4;
    case 'y':
        return consume_two_digit_year(cursor, state->pivot_year, &datetime->year);
    case 'm':
        return cursor_consume_number(cursor, 2, &datetime->month);
    case 'd':
    case 'e':
        return cursor_consume_number(cursor, 2, &datetime->day);
    case 'j':
        return cursor_consume_number(cursor, 3, &state->day_of_year) && state->day_of_year;
    case 'a':
    case 'A':
        return datetime_consume_weekday(cursor, &weekday);
    default:
        return consume_multilingual_month(cursor, state->next, &datetime->month);
    }
}

static bool consume_field(struct text_cursor *cursor, char directive, struct format_state *state)
{
    switch (directive) {
    case 'H':
    case 'I':
    case 'k':
    case 'l':
        return cursor_consume_number(cursor, 2, &state->hour);
    case 'M':
        return cursor_consume_number(cursor, 2, &state->minute);
    case 'S':
        return cursor_consume_number(cursor, 2, &state->second);
    case 'f':
        return datetime_consume_fraction(cursor, state->datetime);
    case 'p':
        state->has_meridiem = true;
        return datetime_consume_meridiem(cursor, &state->is_pm);
    case 'z':
    case 'Z':
        return datetime_consume_zone(cursor, state->datetime);
    case '%':
        return cursor_consume_char(cursor, '%');
    default:
        return consume_date_field(cursor, directive, state);
    }
}

static const char *expand_composite_directive(char directive)
{
    return directive == 'F'   ? "%Y-%m-%d"
           : directive == 'D' ? "%m/%d/%y"
           : directive == 'T' ? "%H:%M:%S"
           : directive == 'R' ? "%H:%M"
                              : nullptr;
}

/* Matches the next literal character or directive of `*format`, which must not be a shorthand, and
 * advances `*format` and `cursor`. */
static bool consume_format_element(struct text_cursor *cursor, const char **format,
                                   struct format_state *state)
{
    char c = *(*format)++;
    if (c == '%') {
        state->next = (*format)[1];
        return consume_field(cursor, *(*format)++, state);
    }
    if (c == ' ')
        cursor_skip_spaces(cursor);
    return c == ' ' || cursor_consume_char(cursor, ascii_lower(c)) ||
           cursor_consume_char(cursor, ascii_upper(c));
}

static bool match_format(struct text_cursor *cursor, const char *format, struct format_state *state)
{
    bool matches = true;
    while (matches && *format) {
        const char *expansion = *format == '%' ? expand_composite_directive(format[1]) : nullptr;
        if (!expansion) {
            matches = consume_format_element(cursor, &format, state);
            continue;
        }
        for (format += 2; matches && *expansion;)
            matches = consume_format_element(cursor, &expansion, state);
    }
    return matches && cursor_is_at_end(cursor);
}

static bool parse_directives(struct str text, const char *format, int pivot_year,
                             struct datetime *datetime)
{
    struct text_cursor cursor = cursor_wrap_text(text);
    struct format_state state = {.datetime = datetime, .pivot_year = pivot_year};
    datetime->month = datetime->day = 1;
    if (!match_format(&cursor, format, &state) ||
        !datetime_is_valid_date(datetime->year, datetime->month, datetime->day))
        return false;
    if (state.day_of_year) {
        int year = datetime->year;
        datetime->month = datetime->day = 1;
        if (!datetime_set_epoch_seconds(
                datetime,
                (datetime_get_epoch_days(datetime) + state.day_of_year - 1) * SECONDS_PER_DAY) ||
            datetime->year != year)
            return false;
    }
    return datetime_set_time(datetime, state.hour, state.minute, state.second,
                             state.has_meridiem ? &state.is_pm : nullptr);
}

bool datetime_parse_serial(struct str text, bool from_1904, struct datetime *datetime)
{
    *datetime = (struct datetime){};
    struct text_cursor cursor = cursor_wrap_text(text);
    int days;
    int64_t second = 0;
    if (!cursor_consume_number(&cursor, SERIAL_DIGITS, &days))
        return false;
    days += from_1904 ? SERIAL_OF_1904 : 0;
    if (days == SERIAL_OF_FALSE_LEAP_DAY)
        return false;
    if (cursor_consume_char(&cursor, '.') || cursor_consume_char(&cursor, ',')) {
        int numerator;
        int64_t denominator = (int64_t)decimal_pow10(
            (int)cursor_consume_number(&cursor, NANOSECOND_DIGITS, &numerator));
        int64_t milliseconds =
            ((int64_t)numerator * SECONDS_PER_DAY * 1000 + denominator / 2) / denominator;
        /* 23:59:59.997 must not round into the next day. */
        second = (milliseconds + (milliseconds / 1000 == SECONDS_PER_DAY - 1 ? 0 : 500)) / 1000;
        cursor_skip_digits(&cursor);
    }
    days += days && days < SERIAL_OF_FALSE_LEAP_DAY;
    return cursor_is_at_end(&cursor) &&
           datetime_set_epoch_seconds(datetime,
                                      (int64_t)(days - SERIAL_OF_1970) * SECONDS_PER_DAY + second);
}

static bool parse_unix_time(struct str text, struct datetime *datetime)
{
    struct text_cursor cursor = cursor_wrap_text(text);
    bool negative = cursor_consume_char(&cursor, '-');
    struct str digits = {cursor.position, 0};
    uint64_t seconds;
    digits.len = cursor_skip_digits(&cursor);
    if (digits.len > UNIX_DIGITS || !str_to_uint(digits, &seconds) ||
        (!negative && cursor_consume_char(&cursor, '.') &&
         !datetime_consume_fraction(&cursor, datetime)))
        return false;
    datetime->zone = ZONE_OFFSET;
    return cursor_is_at_end(&cursor) &&
           datetime_set_epoch_seconds(datetime, negative ? -(int64_t)seconds : (int64_t)seconds);
}

bool datetime_parse_format(struct str text, const char *format, int pivot_year,
                           struct datetime *datetime)
{
    *datetime = (struct datetime){};
    if (strcmp(format, "excel-serial") == 0)
        return datetime_parse_serial(text, false, datetime);
    if (strcmp(format, "unix") == 0)
        return parse_unix_time(text, datetime);
    return parse_directives(text, format, pivot_year, datetime);
}

bool datetime_validate_format(const char *format, struct error *error)
{
    bool year = false;
    bool month = false;
    bool twelve_hours = false;
    bool has_meridiem = false;
    if (strcmp(format, "excel-serial") == 0 || strcmp(format, "unix") == 0)
        return true;
    for (const char *directive = strchr(format, '%'); directive;
         directive = strchr(directive + 2, '%')) {
        if (!directive[1] || !strchr(DIRECTIVES, directive[1]))
            return error_set(error, STATUS_USAGE,
                             "formats: \"%s\" has a %% that is not followed by one of %s.", format,
                             DIRECTIVES);
        year = year || strchr("YyFD", directive[1]);
        month = month || strchr("mbBhjFD", directive[1]);
        twelve_hours = twelve_hours || strchr("Il", directive[1]);
        has_meridiem = has_meridiem || directive[1] == 'p';
    }
    if (twelve_hours && !has_meridiem)
        return error_set(error, STATUS_USAGE,
                         "formats: \"%s\" has a 12-hour time, so it needs %%p.", format);
    return (year && month) ||
           error_set(
               error, STATUS_USAGE,
               "formats: \"%s\" lacks a year or a month. Write a form such as \"%%d.%%m.%%y\", "
               "or excel-serial or unix.",
               format);
}
