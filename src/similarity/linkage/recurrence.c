#include "similarity/linkage/recurrence.h"

#include <math.h>

#include "base/binary_search.h"

static const double DAYS_PER_MONTH = 365.25 / 12;

enum {
    MONTH_TOLERANCE_DAYS = 4, /* month lengths vary, and payments move to business days */
    DAYS_PER_WEEK = 7,
    WEEKLY_DAYS_MIN = DAYS_PER_WEEK - 1,
    SCANNED_RECORDS_MAX = 64,
    /* A code in more records than this identifies a contract, not one transaction. */
    REFERENCE_RECORDS_MAX = 3,
};

/* Returns the first index in `set->order` of a record of `partition` on or after `day`. */
static size_t find_lower_bound(const struct record_set *set, uint32_t partition, int32_t day)
{
    size_t index;
    FIND_LOWER_BOUND(index, set->record_count,
                     set->partitions[set->order[index]] == partition
                         ? record_set_get_day(set, set->order[index]) < day
                         : set->partitions[set->order[index]] < partition);
    return index;
}

/* Returns true if `record` has every term that the records of `pair` share. */
static bool has_shared_terms(const struct record_set *set, const struct record_pair *pair,
                             uint32_t record)
{
    for (size_t i = 0; i < set->field_count; i++)
        if (record_pair_get_level(pair, i) == LEVEL_EQUAL &&
            record_set_get_terms(set, record)[i] != record_set_get_terms(set, pair->first)[i])
            return false;
    return true;
}

/* Returns true if a record within `tolerance` days of `day` belongs to the series of `pair`. */
static bool has_instalment(const struct record_set *set, const struct record_pair *pair,
                           int32_t day, int32_t tolerance)
{
    uint32_t partition = set->partitions[pair->first];
    size_t start = find_lower_bound(set, partition, day - tolerance);
    for (size_t i = start; i < min_size(set->record_count, start + SCANNED_RECORDS_MAX); i++) {
        uint32_t record = set->order[i];
        if (set->partitions[record] != partition ||
            record_set_get_day(set, record) > day + tolerance)
            break;
        if (has_shared_terms(set, pair, record))
            return true;
    }
    return false;
}

/* Returns the strongest agreement of `pair` in a code that few records have. */
static enum agreement_level get_reference_level(const struct record_set *set,
                                                const struct record_pair *pair)
{
    enum agreement_level best = LEVEL_MISSING;
    for (size_t i = 0; i < set->field_count; i++) {
        const struct term *term = &set->fields[i].terms[record_set_get_terms(set, pair->first)[i]];
        if (set->fields[i].kind == FIELD_CODE && term->record_count <= REFERENCE_RECORDS_MAX &&
            record_pair_get_level(pair, i) > best)
            best = record_pair_get_level(pair, i);
    }
    return best;
}

bool recurrence_is_series(const struct record_set *set, const struct record_pair *pair)
{
    if (set->date_field == FIELD_NONE)
        return false;
    int32_t first = record_set_get_day(set, pair->first);
    int32_t second = record_set_get_day(set, pair->second);
    int32_t start = first < second ? first : second;
    int32_t end = first < second ? second : first;
    if (start == DAY_UNKNOWN || start == end)
        return false;
    int32_t interval = end - start;
    double month_count = round(interval / DAYS_PER_MONTH);
    bool is_monthly =
        month_count > 0 && fabs(interval - month_count * DAYS_PER_MONTH) < MONTH_TOLERANCE_DAYS;
    int32_t tolerance = is_monthly ? MONTH_TOLERANCE_DAYS : interval >= WEEKLY_DAYS_MIN;
    if (is_monthly) {
        /* Consecutive references differ by one edit, so LEVEL_TYPO indicates a duplicate only if
         * the date range of `set` could include a third instalment. */
        bool covers_third = start - interval >= set->first_day || end + interval <= set->last_day;
        if (get_reference_level(set, pair) < (covers_third ? LEVEL_TYPO : LEVEL_EQUAL))
            return true;
    }
    const int32_t days[] = {start - interval, end + interval, start - 2 * interval,
                            end + 2 * interval};
    bool is_short = interval < WEEKLY_DAYS_MIN;
    size_t instalment_count = 0;
    for (size_t i = 0; i < (is_short ? COUNT_OF(days) : 2); i++)
        instalment_count += has_instalment(set, pair, days[i], tolerance);
    /* Check for instalments of a weekly or fortnightly series between `start` and `end`. */
    for (int32_t period = DAYS_PER_WEEK; period <= 2 * DAYS_PER_WEEK; period += DAYS_PER_WEEK)
        if (interval > period + 1 && (interval + 1) % period <= 2)
            instalment_count += has_instalment(set, pair, start + period, 1);
    return instalment_count > (is_short ? 1 : 0);
}
