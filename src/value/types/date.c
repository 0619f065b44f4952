/* date.c - the date and datetime types: parses a cell under the column's settings and writes ISO
 * 8601. */
#include "base/digits.h"
#include "value/batch_validation.h"
#include "value/datetime/datetime.h"

enum {
    TIME_LEN = sizeof "2025-03-14T12:00:00" - 1,
    FIRST_FAST_PATH_YEAR = 1971 /* placeholder dates are earlier, or in the year 9999 */
};

bool date_prepare(const struct value_spec *spec, struct prepared_spec *, struct error *error)
{
    for (size_t i = 0; i < spec->formats.count; i++)
        if (!datetime_validate_format(spec->formats.items[i], error))
            return false;
    return true;
}

static int64_t get_epoch_seconds(const struct datetime *datetime)
{
    return datetime_get_epoch_days(datetime) * SECONDS_PER_DAY + datetime->second -
           datetime->offset;
}

static struct decimal get_decimal_timestamp(const struct datetime *datetime)
{
    struct decimal seconds = {get_epoch_seconds(datetime), 0};
    uint64_t fraction;
    if (datetime->fraction.len && str_to_uint(datetime->fraction, &fraction))
        return decimal_add(seconds, (struct decimal){fraction, (int)datetime->fraction.len});
    return seconds;
}

bool date_read_bound(struct str text, bool is_max, struct decimal *bound)
{
    struct datetime datetime;
    unsigned flags = 0;
    if (text.len < ISO_DATE_LENGTH || text.ptr[4] != '-' ||
        datetime_parse(text, ORDER_NONE, PIVOT_YEAR_DEFAULT, &datetime, &flags) ||
        datetime.zone == ZONE_AMBIGUOUS)
        return false;
    if (is_max && text.len == ISO_DATE_LENGTH) {
        datetime.second = SECONDS_PER_DAY - 1;
        datetime.fraction = STR("999999999");
    }
    *bound = get_decimal_timestamp(&datetime);
    return true;
}

/* Parses eight `bytes` such as "25-03-14" or "12:00:00", split by `separator`, into three `numbers`
 * below 100. */
static inline bool parse_digit_pairs(const char *bytes, char separator, int numbers[3])
{
    static const uint64_t digit_mask = 0xFFFF00FFFF00FFFFU;
    static const uint64_t ones = 0x0101010101010101U;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    word ^= (ones * '0' & digit_mask) | (ones * (unsigned char)separator & ~digit_mask);
    /* Valid digits are now 0 to 9, so adding 6 sets no high bit; valid separators are 0. */
    if ((word & ~digit_mask) | ((word | (word + ones * 6)) & ones * 0xF0))
        return false;
    word = word * 10 + (word >> 8);
    for (int i = 0; i < 3; i++)
        numbers[i] = (int)(word >> 24 * i & 0xFF);
    return true;
}

[[gnu::always_inline]] static inline bool read_iso_date(const char *text, struct datetime *datetime)
{
    int date[3];
    if (!ascii_is_digit(text[0]) || !ascii_is_digit(text[1]) ||
        !parse_digit_pairs(text + 2, '-', date))
        return false;
    datetime->year = (text[0] - '0') * 1000 + (text[1] - '0') * 100 + date[0];
    datetime->month = date[1];
    datetime->day = date[2];
    return datetime->year >= FIRST_FAST_PATH_YEAR && datetime->year < DATETIME_YEAR_MAX &&
           datetime_is_valid_date(datetime->year, datetime->month, datetime->day);
}

static enum reason parse_with_formats(const struct value_reader *reader, struct str text,
                                      struct datetime *datetime, struct value *value)
{
    const struct value_spec *spec = reader->spec;
    for (size_t i = 0; i < spec->formats.count; i++) {
        const char *format = spec->formats.items[i];
        if (reader->cell_flags & CELL_FROM_1904 && strcmp(format, "excel-serial") == 0
                ? datetime_parse_serial(text, true, datetime)
                : datetime_parse_format(text, format, spec->pivot_year, datetime))
            return REASON_NONE;
    }
    return datetime_parse(text, spec->order, spec->pivot_year, datetime, &value->flags);
}

static bool is_placeholder(const struct datetime *datetime)
{
    int day = datetime->year * 10000 + datetime->month * 100 + datetime->day;
    if (datetime->second ||
        (day != 10101 && day != 18991230 && day != 19000101 && day != 19700101 && day != 99991231))
        return false;
    for (size_t i = 0; i < datetime->fraction.len; i++)
        if (datetime->fraction.ptr[i] != '0')
            return false;
    return true;
}

static enum reason check_placeholder(const struct value_spec *spec,
                                     const struct value_context *context, bool placeholder)
{
    return placeholder && !spec->placeholders &&
                   !context_is_waived(context, REASON_PLACEHOLDER_DATE)
               ? REASON_PLACEHOLDER_DATE
               : REASON_NONE;
}

static char *write_two_digit_field(char *out, char separator, int number)
{
    *out = separator;
    digits_write_padded(out + 1, (unsigned)number, 2);
    return out + 3;
}

static char *write_date(char *out, const struct datetime *datetime)
{
    digits_write_padded(out, (unsigned)datetime->year, 4);
    return write_two_digit_field(write_two_digit_field(out + 4, '-', datetime->month), '-',
                                 datetime->day);
}

static char *write_time(char *out, const struct datetime *datetime)
{
    out = write_two_digit_field(out, 'T', datetime->second / 3600);
    out = write_two_digit_field(out, ':', datetime->second / 60 % 60);
    out = write_two_digit_field(out, ':', datetime->second % 60);
    if (datetime->fraction.len) {
        *out++ = '.';
        out = mempcpy(out, datetime->fraction.ptr, datetime->fraction.len);
    }
    if (datetime->zone)
        *out++ = 'Z';
    return out;
}

static inline struct decimal get_local_seconds(const struct datetime *datetime, int second)
{
    return (struct decimal){datetime_get_epoch_days(datetime) * SECONDS_PER_DAY + second, 0};
}

enum reason date_read(struct value_reader *reader, struct str text,
                      const struct value_context *context, struct value *value)
{
    struct datetime datetime;
    enum reason reason = REASON_NONE;
    if (text.len != ISO_DATE_LENGTH || reader->spec->formats.count ||
        !read_iso_date(text.ptr, &datetime)) {
        reason = parse_with_formats(reader, text, &datetime, value);
        if (reason)
            return reason;
        write_date(reader->digits, &datetime);
        text = (struct str){reader->digits, ISO_DATE_LENGTH};
        /* The epoch is a placeholder in any time zone. */
        bool is_epoch = datetime.offset && !get_epoch_seconds(&datetime);
        reason = check_placeholder(reader->spec, context, is_epoch || is_placeholder(&datetime));
    }
    value->text = text;
    value->number = get_local_seconds(&datetime, 0);
    return reason;
}

/* Parses `text` into `datetime` if `text` is already in the output format, in whole seconds. */
[[gnu::always_inline]] static inline bool read_iso_time(struct str text, struct datetime *datetime)
{
    int time[3];
    if ((text.len != TIME_LEN && (text.len != TIME_LEN + 1 || text.ptr[TIME_LEN] != 'Z')) ||
        text.ptr[ISO_DATE_LENGTH] != 'T' || !read_iso_date(text.ptr, datetime) ||
        !parse_digit_pairs(text.ptr + ISO_DATE_LENGTH + 1, ':', time))
        return false;
    datetime->second = time[0] * 3600 + time[1] * 60 + time[2];
    return time[0] <= 23 && time[1] <= 59 && time[2] <= 59;
}

enum reason datetime_read(struct value_reader *reader, struct str text,
                          const struct value_context *context, struct value *value)
{
    struct datetime iso;
    if (!reader->spec->formats.count && read_iso_time(text, &iso)) {
        value->text = text;
        value->number = get_local_seconds(&iso, iso.second);
        return REASON_NONE;
    }
    struct datetime datetime;
    enum reason reason = parse_with_formats(reader, text, &datetime, value);
    if (reason || datetime.zone == ZONE_AMBIGUOUS)
        return reason ? reason : REASON_INVALID_DATE;
    bool placeholder = is_placeholder(&datetime);
    value->number = get_decimal_timestamp(&datetime);
    if (datetime.offset && !datetime_set_epoch_seconds(&datetime, get_epoch_seconds(&datetime)))
        return placeholder ? REASON_PLACEHOLDER_DATE : REASON_INVALID_DATE;
    char *end = write_time(write_date(reader->digits, &datetime), &datetime);
    value->text = (struct str){reader->digits, (size_t)(end - reader->digits)};
    return check_placeholder(reader->spec, context, placeholder || is_placeholder(&datetime));
}

/* The years `first` to `last` are entirely within the bounds of `reader`, so dates in that range
 * skip the bounds check. */
struct year_range {
    const struct value_reader *reader;
    int first;
    int last;
};

/* Returns the approximate year of the Unix time `seconds`. The result may be off by one within a
 * few days of a year boundary. */
static int estimate_year(struct decimal seconds)
{
    return (int)(1970 + decimal_to_double(seconds) / (365.2425 * SECONDS_PER_DAY));
}

static inline struct year_range get_year_range(const struct value_reader *reader)
{
    const struct decimal week = {(int128)7 * SECONDS_PER_DAY, 0};
    return (struct year_range){
        reader, reader->has_min ? estimate_year(decimal_add(reader->min, week)) + 1 : 0,
        reader->has_max ? estimate_year(decimal_subtract(reader->max, week)) - 1
                        : DATETIME_YEAR_MAX};
}

[[gnu::always_inline]] static inline bool
is_allowed_date(const struct year_range *range, struct cell cell, const struct datetime *datetime)
{
    return ((datetime->year >= range->first && datetime->year <= range->last) ||
            reader_is_in_range(range->reader, get_local_seconds(datetime, datetime->second))) &&
           !reader_may_match_missing_token(range->reader, cell_get_text(cell));
}

[[gnu::always_inline]] static inline bool is_unchanged_date(void *range, struct cell cell,
                                                            struct decimal *, size_t)
{
    struct datetime datetime = {};
    return cell.len == ISO_DATE_LENGTH && read_iso_date(cell.ptr, &datetime) &&
           is_allowed_date(range, cell, &datetime);
}

[[gnu::always_inline]] static inline bool is_unchanged_datetime(void *range, struct cell cell,
                                                                struct decimal *, size_t)
{
    struct datetime datetime;
    return read_iso_time(cell_get_text(cell), &datetime) && is_allowed_date(range, cell, &datetime);
}

void date_validate_batch(struct value_reader *reader, struct value_batch *batch)
{
    struct year_range range = get_year_range(reader);
    validate_batch_with_predicate(&range, batch, is_unchanged_date);
}

void datetime_validate_batch(struct value_reader *reader, struct value_batch *batch)
{
    struct year_range range = get_year_range(reader);
    validate_batch_with_predicate(&range, batch, is_unchanged_datetime);
}
