/* datetime_parse.c - parses the built-in date forms, with an optional time and zone. */
#include "value/datetime/datetime.h"
#include "value/value.h"

enum {
    COMPACT_DIGITS = 8,
    YEAR_DIGITS = 4,
    WEEK = 7,
    THURSDAY = 4 /* weekday of 1 January 1970 */
};

struct date_field {
    int number;
    size_t digits;
};

static inline struct date_field consume_field(struct text_cursor *cursor)
{
    struct date_field field;
    field.digits = cursor_consume_number(cursor, COMPACT_DIGITS + 1, &field.number);
    return field;
}

static bool has_one_or_two_digits(struct date_field field)
{
    return field.digits == 1 || field.digits == 2;
}

static inline enum reason set_date(struct datetime *datetime, int year, int month, int day)
{
    datetime->year = year;
    datetime->month = month;
    datetime->day = day;
    return datetime_is_valid_date(year, month, day) ? REASON_NONE : REASON_INVALID_DATE;
}

/* Sets `datetime` from the four-digit `year` and from `first` and `second`, which are the day and
 * month in either order. `order` resolves an ambiguous date. */
static enum reason resolve_day_month_order(int first, int second, int year, enum date_order order,
                                           struct datetime *datetime, unsigned *flags)
{
    bool dmy = datetime_is_valid_date(year, second, first);
    bool mdy = datetime_is_valid_date(year, first, second);
    if (dmy && mdy && first != second) {
        if (order != ORDER_DMY && order != ORDER_MDY)
            return REASON_AMBIGUOUS_DATE;
        *flags |= VALUE_DISAMBIGUATED;
        dmy = order == ORDER_DMY;
    } else if (dmy != mdy && order && order != (dmy ? ORDER_DMY : ORDER_MDY)) {
        *flags |= VALUE_CONTRADICTS_FORMAT;
    }
    return dmy ? set_date(datetime, year, second, first) : set_date(datetime, year, first, second);
}

/* Sets `datetime` from `fields`. With a two-digit year, any field could be the day, month or year,
 * so only the declared `order` is accepted. */
static enum reason apply_declared_order(const struct date_field fields[3], enum date_order order,
                                        int pivot_year, struct datetime *datetime, unsigned *flags)
{
    int a = fields[0].number;
    int b = fields[1].number;
    int c = fields[2].number;
    bool dmy =
        fields[2].digits == 2 && datetime_is_valid_date(datetime_expand_year(c, pivot_year), b, a);
    bool mdy =
        fields[2].digits == 2 && datetime_is_valid_date(datetime_expand_year(c, pivot_year), a, b);
    bool ymd =
        fields[0].digits == 2 && datetime_is_valid_date(datetime_expand_year(a, pivot_year), b, c);
    if (!order)
        return dmy || mdy || ymd ? REASON_AMBIGUOUS_DATE : REASON_INVALID_DATE;
    if (!(order == ORDER_DMY ? dmy : order == ORDER_MDY ? mdy : ymd)) {
        *flags |= dmy || mdy ? VALUE_CONTRADICTS_FORMAT : 0;
        return REASON_INVALID_DATE;
    }
    *flags |= VALUE_DISAMBIGUATED;
    if (order == ORDER_YMD)
        return set_date(datetime, datetime_expand_year(a, pivot_year), b, c);
    return set_date(datetime, datetime_expand_year(c, pivot_year), order == ORDER_DMY ? b : a,
                    order == ORDER_DMY ? a : b);
}

static enum reason consume_numeric_date(struct text_cursor *cursor, struct date_field first,
                                        enum date_order order, int pivot_year,
                                        struct datetime *datetime, unsigned *flags)
{
    char separator = *cursor->position++;
    struct date_field fields[3] = {first, consume_field(cursor)};
    if (!has_one_or_two_digits(fields[1]) || !cursor_consume_char(cursor, separator))
        return REASON_INVALID_DATE;
    fields[2] = consume_field(cursor);
    if (first.digits == YEAR_DIGITS && has_one_or_two_digits(fields[2]))
        return set_date(datetime, first.number, fields[1].number, fields[2].number);
    if (has_one_or_two_digits(first) && fields[2].digits == YEAR_DIGITS)
        return resolve_day_month_order(first.number, fields[1].number, fields[2].number, order,
                                       datetime, flags);
    /* If `order` is unset, reject 10.20.30, which may be a version number or a time. */
    if (has_one_or_two_digits(first) && has_one_or_two_digits(fields[2]) &&
        (separator != '.' || order))
        return apply_declared_order(fields, order, pivot_year, datetime, flags);
    return REASON_INVALID_DATE;
}

/* Advances `cursor` past the separator between a month name and an adjacent number. */
static void skip_separator(struct text_cursor *cursor)
{
    cursor_consume_char(cursor, '.');
    if (cursor_consume_char(cursor, '-') || cursor_consume_char(cursor, '/'))
        return;
    cursor_consume_char(cursor, ',');
    cursor_consume_char(cursor, ' ');
}

static void skip_ordinal(struct text_cursor *cursor)
{
    static const char endings[][3] = {"st", "nd", "rd", "th"};
    struct text_cursor lookahead = *cursor;
    struct str token = cursor_consume_letters(&lookahead);
    for (size_t i = 0; token.len == 2 && i < COUNT_OF(endings); i++)
        if (str_equal_caseless(token, str_from_cstr(endings[i])))
            *cursor = lookahead;
}

/* Consumes a date with a month name from `cursor` into `datetime`. `first` is the day or year
 * before the month name; `first.digits` is 0 if the date starts with the month name. */
static enum reason consume_month_name_date(struct text_cursor *cursor, struct date_field first,
                                           enum date_order order, int pivot_year,
                                           struct datetime *datetime)
{
    int month;
    bool may_start_with_year = first.digits == 2;
    if (first.digits) {
        const char *number_end = cursor->position;
        skip_ordinal(cursor);
        may_start_with_year &= cursor->position == number_end;
        skip_separator(cursor);
    }
    if (!datetime_consume_month(cursor, &month))
        return REASON_INVALID_DATE;
    skip_separator(cursor);
    if (!first.digits) {
        first = consume_field(cursor);
        skip_ordinal(cursor);
        skip_separator(cursor);
    }
    struct date_field last = consume_field(cursor);
    if (first.digits == YEAR_DIGITS && has_one_or_two_digits(last))
        return set_date(datetime, first.number, month, last.number);
    if (order == ORDER_YMD && may_start_with_year && has_one_or_two_digits(last))
        return set_date(datetime, datetime_expand_year(first.number, pivot_year), month,
                        last.number);
    if (!has_one_or_two_digits(first) || (last.digits != 2 && last.digits != YEAR_DIGITS))
        return REASON_INVALID_DATE;
    return set_date(datetime,
                    last.digits == 2 ? datetime_expand_year(last.number, pivot_year) : last.number,
                    month, first.number);
}

static enum reason consume_date(struct text_cursor *cursor, enum date_order order, int pivot_year,
                                struct datetime *datetime, unsigned *flags)
{
    struct date_field first = consume_field(cursor);
    char next = cursor_peek_byte(cursor, 0);
    if (first.digits == COMPACT_DIGITS)
        return set_date(datetime, first.number / 10000, first.number / 100 % 100,
                        first.number % 100);
    if (first.digits && (next == '/' || next == '-' || next == '.') &&
        ascii_is_digit(cursor_peek_byte(cursor, 1)))
        return consume_numeric_date(cursor, first, order, pivot_year, datetime, flags);
    return consume_month_name_date(cursor, first, order, pivot_year, datetime);
}

static bool consume_time(struct text_cursor *cursor, struct datetime *datetime)
{
    int hour;
    int minute = 0;
    int second = 0;
    bool compact =
        cursor_peek_byte(cursor, 0) == 'T' && ascii_is_digit(cursor_peek_byte(cursor, 3));
    if (!cursor_consume_char(cursor, 'T') && !cursor_consume_char(cursor, 't') &&
        !cursor_consume_text(cursor, STR(", ")) && !cursor_consume_char(cursor, ' '))
        return false;
    if (!cursor_consume_number(cursor, 2, &hour))
        return false;
    bool has_minute = compact || cursor_consume_char(cursor, ':');
    if (has_minute && cursor_consume_number(cursor, 2, &minute) != 2)
        return false;
    if (has_minute && (compact || cursor_consume_char(cursor, ':')) &&
        (cursor_consume_number(cursor, 2, &second) != 2 ||
         ((cursor_consume_char(cursor, '.') || cursor_consume_char(cursor, ',')) &&
          !datetime_consume_fraction(cursor, datetime))))
        return false;
    cursor_skip_spaces(cursor);
    struct text_cursor lookahead = *cursor;
    bool is_pm;
    if (!datetime_consume_meridiem(&lookahead, &is_pm))
        return has_minute && datetime_set_time(datetime, hour, minute, second, nullptr);
    *cursor = lookahead;
    cursor_skip_spaces(cursor);
    return datetime_set_time(datetime, hour, minute, second, &is_pm);
}

static bool consume_time_and_zone(struct text_cursor *cursor, struct datetime *datetime)
{
    return consume_time(cursor, datetime) &&
           (cursor_is_at_end(cursor) || datetime_consume_zone(cursor, datetime)) &&
           cursor_is_at_end(cursor);
}

enum reason datetime_parse(struct str text, enum date_order order, int pivot_year,
                           struct datetime *datetime, unsigned *flags)
{
    struct text_cursor cursor = cursor_wrap_text(text);
    int weekday = -1;
    unsigned date_flags = 0;
    *datetime = (struct datetime){};
    if (ascii_is_letter(cursor_peek_byte(&cursor, 0)) &&
        datetime_consume_weekday(&cursor, &weekday))
        skip_separator(&cursor);
    else
        cursor = cursor_wrap_text(text);
    enum reason reason = consume_date(&cursor, order, pivot_year, datetime, &date_flags);
    if (!cursor_is_at_end(&cursor) && !consume_time_and_zone(&cursor, datetime))
        return REASON_INVALID_DATE;
    *flags |= date_flags;
    if (!reason && weekday >= 0 &&
        (datetime_get_epoch_days(datetime) + THURSDAY - weekday) % WEEK != 0)
        return REASON_INVALID_DATE;
    return reason;
}
