/* datetime.h - a date and time as written, and calendar arithmetic. */
#ifndef ROWCALL_VALUE_DATETIME_DATETIME_H
#define ROWCALL_VALUE_DATETIME_DATETIME_H

#include "base/calendar.h"
#include "value/reason.h"
#include "value/spec.h"
#include "value/text_cursor.h"

enum {
    DATETIME_FRACTION_DIGITS = 9,
    DATETIME_YEAR_MAX = 9999
};

enum time_zone_kind {
    ZONE_NONE,
    ZONE_OFFSET,
    ZONE_AMBIGUOUS, /* a name such as CST, which several zones share */
};

/* When zero-initialized, the time is midnight with no zone. */
struct datetime {
    int year, month, day;
    int second;          /* seconds since midnight */
    struct str fraction; /* the digits of the fractional second; may be empty */
    enum time_zone_kind zone;
    int offset; /* seconds east of UTC */
};

static inline bool datetime_is_valid_date(int year, int month, int day)
{
    static const uint8_t days[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (year < 1 || year > DATETIME_YEAR_MAX || month < 1 || month > 12 || day < 1 ||
        day > days[month - 1])
        return false;
    return month != 2 || day < 29 || (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* Returns the days from 1970-01-01 to `datetime`. Years are counted from March, which puts the leap
 * day last. */
static inline int64_t datetime_get_epoch_days(const struct datetime *datetime)
{
    unsigned year = (unsigned)datetime->year - (datetime->month <= 2);
    unsigned month = (unsigned)(datetime->month + (datetime->month <= 2 ? 9 : -3));
    unsigned days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
    return (int64_t)days + datetime->day - 719469;
}

/* Sets `datetime` from `seconds` since 1970. Returns false outside the years 1 to 9999. */
bool datetime_set_epoch_seconds(struct datetime *datetime, int64_t seconds);
/* Returns the latest year that ends in `two_digits` and is not after `pivot_year`. */
int datetime_expand_year(int two_digits, int pivot_year);
/* Returns the English name of `month`, from 1 to 12. */
const char *datetime_get_month_name(int month);

/* The datetime_consume_* functions consume one date or time field. On failure, the result is false
 * and the position of `cursor` is unspecified. */
bool datetime_consume_month(struct text_cursor *cursor, int *month);
/* Sets `*weekday`, from 0 for Sunday. */
bool datetime_consume_weekday(struct text_cursor *cursor, int *weekday);
/* Consumes AM or PM, and sets `*is_pm`. */
bool datetime_consume_meridiem(struct text_cursor *cursor, bool *is_pm);
bool datetime_consume_fraction(struct text_cursor *cursor, struct datetime *datetime);
bool datetime_consume_zone(struct text_cursor *cursor, struct datetime *datetime);
/* Sets the time of day of `datetime`. Returns false if `hour`, `minute` or `second` is out of
 * range. `is_pm` is null for a 24-hour time. */
bool datetime_set_time(struct datetime *datetime, int hour, int minute, int second,
                       const bool *is_pm);

/* Parses `text` in a built-in format into `datetime`. `order` resolves an ambiguous date, and
 * `pivot_year` expands a two-digit year. May set VALUE_DISAMBIGUATED or VALUE_CONTRADICTS_FORMAT in
 * `*flags`. */
enum reason datetime_parse(struct str text, enum date_order order, int pivot_year,
                           struct datetime *datetime, unsigned *flags);

/* Parses `text` into `datetime` with `format`, one of a column's `formats`. */
bool datetime_parse_format(struct str text, const char *format, int pivot_year,
                           struct datetime *datetime);
/* Parses `text` as an Excel serial date into `datetime`, in the 1904 date system if `from_1904` is
 * true, else in the 1900 system. */
bool datetime_parse_serial(struct str text, bool from_1904, struct datetime *datetime);
bool datetime_validate_format(const char *format, struct error *error);

#endif
