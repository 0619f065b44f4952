#include "value/datetime/datetime.h"

enum {
    MINUTE = 60,
    HOUR = 3600,
    OFFSET_HOURS_MAX = 14,
    SHORT_NAME = 3,
    AMBIGUOUS_OFFSET = INT16_MAX
};

static const char *const months[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
static const char *const weekdays[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday"};

static const struct {
    char name[5];
    int16_t minutes;
} zones[] = {
    {"Z", 0},
    {"UTC", 0},
    {"GMT", 0},
    {"WET", 0},
    {"WEST", 60},
    {"CET", 60},
    {"CEST", 120},
    {"EET", 120},
    {"EEST", 180},
    {"HKT", 480},
    {"SGT", 480},
    {"JST", 540},
    {"AEST", 600},
    {"AEDT", 660},
    {"NZST", 720},
    {"NZDT", 780},
    {"EST", -300},
    {"EDT", -240},
    {"MST", -420},
    {"MDT", -360},
    {"PST", -480},
    {"PDT", -420},
    {"CST", AMBIGUOUS_OFFSET},
    {"CDT", AMBIGUOUS_OFFSET},
    {"BST", AMBIGUOUS_OFFSET},
    {"IST", AMBIGUOUS_OFFSET},
};

bool datetime_set_epoch_seconds(struct datetime *datetime, int64_t seconds)
{
    static const struct datetime first = {.year = 1, .month = 1, .day = 1};
    static const struct datetime last = {.year = DATETIME_YEAR_MAX, .month = 12, .day = 31};
    int64_t days = seconds / SECONDS_PER_DAY - (seconds % SECONDS_PER_DAY < 0);
    if (days < datetime_get_epoch_days(&first) || days > datetime_get_epoch_days(&last))
        return false;
    datetime->second = (int)(seconds - days * SECONDS_PER_DAY);
    /* Start `year` and `month` at an upper bound, then decrement. 400 years have 146,097 days. */
    datetime->year = 1 + (int)((days - datetime_get_epoch_days(&first)) * 400 / 146097) + 1;
    datetime->month = datetime->day = 1;
    while (datetime_get_epoch_days(datetime) > days)
        datetime->year--;
    datetime->month = (int)(days - datetime_get_epoch_days(datetime)) / 28 + 1;
    while (datetime->month > 12 || datetime_get_epoch_days(datetime) > days)
        datetime->month--;
    datetime->day += (int)(days - datetime_get_epoch_days(datetime));
    return true;
}

int datetime_expand_year(int two_digits, int pivot_year)
{
    return pivot_year - (pivot_year - two_digits) % 100;
}

const char *datetime_get_month_name(int month)
{
    return months[month - 1];
}

/* Consumes one of the `count` `names` from `cursor`, complete or abbreviated to three or four
 * letters. Returns its index, or -1. */
static int consume_name(struct text_cursor *cursor, const char *const *names, int count)
{
    struct str token = cursor_consume_letters(cursor);
    if (token.len < SHORT_NAME)
        return -1;
    const char start[] = {ascii_upper(token.ptr[0]), ascii_lower(token.ptr[1]),
                          ascii_lower(token.ptr[2])};
    for (int i = 0; i < count; i++) {
        if (memcmp(names[i], start, sizeof start) != 0)
            continue;
        struct str name = str_from_cstr(names[i]);
        if (token.len == SHORT_NAME + 1 && token.len < name.len)
            name.len = token.len;
        return token.len == SHORT_NAME || str_equal_caseless(token, name) ? i : -1;
    }
    return -1;
}

bool datetime_consume_month(struct text_cursor *cursor, int *month)
{
    *month = consume_name(cursor, months, (int)COUNT_OF(months)) + 1;
    return *month;
}

bool datetime_consume_weekday(struct text_cursor *cursor, int *weekday)
{
    *weekday = consume_name(cursor, weekdays, (int)COUNT_OF(weekdays));
    return *weekday >= 0;
}

bool datetime_consume_meridiem(struct text_cursor *cursor, bool *is_pm)
{
    *is_pm = cursor_consume_char(cursor, 'P') || cursor_consume_char(cursor, 'p');
    if (!*is_pm && !cursor_consume_char(cursor, 'A') && !cursor_consume_char(cursor, 'a'))
        return false;
    bool dotted = cursor_consume_char(cursor, '.');
    return (cursor_consume_char(cursor, 'M') || cursor_consume_char(cursor, 'm')) &&
           (!dotted || cursor_consume_char(cursor, '.'));
}

bool datetime_consume_fraction(struct text_cursor *cursor, struct datetime *datetime)
{
    datetime->fraction.ptr = cursor->position;
    datetime->fraction.len = cursor_skip_digits(cursor);
    return datetime->fraction.len && datetime->fraction.len <= DATETIME_FRACTION_DIGITS;
}

static bool consume_offset(struct text_cursor *cursor, struct datetime *datetime)
{
    bool west = cursor_consume_char(cursor, '-') || cursor_consume_text(cursor, STR("\u2212"));
    int hours = 0;
    int minutes = 0;
    if ((!west && !cursor_consume_char(cursor, '+')) || !cursor_consume_number(cursor, 2, &hours))
        return false;
    bool colon = cursor_consume_char(cursor, ':');
    size_t digits = cursor_consume_number(cursor, 2, &minutes);
    datetime->zone = ZONE_OFFSET;
    datetime->offset = (hours * HOUR + minutes * MINUTE) * (west ? -1 : 1);
    return (digits == 2 || (!digits && !colon)) && hours <= OFFSET_HOURS_MAX && minutes < MINUTE;
}

bool datetime_consume_zone(struct text_cursor *cursor, struct datetime *datetime)
{
    struct str name = cursor_consume_letters(cursor);
    if (!name.len)
        return consume_offset(cursor, datetime);
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        if (!str_equal_caseless(name, str_from_cstr(zones[i].name)))
            continue;
        char next = cursor_peek_byte(cursor, 0);
        if (!zones[i].minutes && (next == '+' || next == '-'))
            return consume_offset(cursor, datetime);
        datetime->zone = zones[i].minutes == AMBIGUOUS_OFFSET ? ZONE_AMBIGUOUS : ZONE_OFFSET;
        datetime->offset = zones[i].minutes == AMBIGUOUS_OFFSET ? 0 : zones[i].minutes * MINUTE;
        return true;
    }
    return false;
}

bool datetime_set_time(struct datetime *datetime, int hour, int minute, int second,
                       const bool *is_pm)
{
    if (is_pm && (hour > 12 || (!hour && *is_pm)))
        return false;
    if (is_pm)
        hour = hour % 12 + (*is_pm ? 12 : 0);
    datetime->second = hour * HOUR + minute * MINUTE + second;
    return hour < 24 && minute < MINUTE && second < MINUTE;
}
