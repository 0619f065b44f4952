#include "query/rows/query_profile.h"

#include <stdlib.h>

#include "base/binary_search.h"
#include "value/datetime/datetime.h"

enum {
    BIN_COUNT_MAX = 10,
    UNEVEN_BIN_COUNT_MAX = 12, /* for months and powers of ten */
    /* If one equal-width bin has more than this percentage of the values, logarithmic bins are
     * used. */
    SKEWED_PERCENT = 80,
};

struct profiler {
    struct query_profile *profile;
    const struct query_selection *selection;
    enum value_type type;
    struct query_reader reader;
    size_t value_count;
    struct error error; /* the first read error */
};

static struct query_cell read_cell(struct profiler *profiler, size_t index)
{
    const struct query_row *row =
        profiler->error.status
            ? nullptr
            : query_reader_read_row(&profiler->reader,
                                    query_selection_get_row(profiler->selection, index),
                                    &profiler->error);
    return row ? query_row_get_cell(row, profiler->selection->order.column)
               : (struct query_cell){STR(""), STR("0"), false, false};
}

static struct decimal read_number(struct profiler *profiler, size_t index)
{
    struct decimal number;
    query_parse_value(profiler->type, read_cell(profiler, index).value, &number);
    return number;
}

static bool has_numeric_order(const struct profiler *profiler)
{
    return type_is_number(profiler->type) || type_is_date(profiler->type);
}

static bool has_text(struct profiler *profiler, size_t index)
{
    struct query_cell cell = read_cell(profiler, index);
    return cell.text.len || cell.value.len;
}

/* Returns the number of rows whose value is less than `bound`. */
static size_t count_values_below(struct profiler *profiler, struct decimal bound)
{
    size_t index;
    FIND_LOWER_BOUND(index, profiler->value_count,
                     decimal_is_less(read_number(profiler, index), bound));
    return index;
}

static void find_most_frequent_values(struct profiler *profiler, size_t filled_count)
{
    struct query_profile *profile = profiler->profile;
    struct {
        size_t start;
        size_t row_count;
    } runs[PROFILE_COMMON_VALUES_MAX + 1];
    size_t run_count = 0;
    for (size_t start = 0, end = 1; start < filled_count; start = end++) {
        while (end < filled_count && !profiler->selection->is_first[end])
            end++;
        profile->distinct_count++;
        size_t position = run_count;
        for (; position && runs[position - 1].row_count < end - start; position--)
            runs[position] = runs[position - 1];
        runs[position].start = start;
        runs[position].row_count = end - start;
        run_count += run_count < PROFILE_COMMON_VALUES_MAX;
    }
    for (size_t i = 0; i < run_count; i++)
        *ARENA_LIST_ADD(&profile->arena, profile->common_values) = (struct profile_value){
            arena_copy_str(&profile->arena, read_cell(profiler, runs[i].start).text),
            runs[i].row_count};
}

static struct str format_bound(struct profiler *profiler, struct decimal bound)
{
    struct buf text = {};
    struct datetime date = {};
    if (type_is_number(profiler->type))
        decimal_print(&text, decimal_trim_zeros(bound));
    else if (datetime_set_epoch_seconds(&date, (int64_t)bound.units))
        buf_printf(&text, "%04d-%02d-%02d", date.year, date.month, date.day);
    return str_from_cstr(arena_consume_buf(&profiler->profile->arena, &text));
}

/* Adds the bin from `start` to `end`, and returns its row count. */
static uint64_t add_bin(struct profiler *profiler, struct decimal start, struct decimal end)
{
    size_t count = count_values_below(profiler, end) - count_values_below(profiler, start);
    struct profile_bin bin = {format_bound(profiler, start), count};
    *ARENA_LIST_ADD(&profiler->profile->arena, profiler->profile->bins) = bin;
    return count;
}

static int128 round_down_to_step(int128 number, int128 step)
{
    return (number / step - (number % step < 0)) * step;
}

/* Adds bins of equal width that cover `min` to `max`. The width is `unit` times 1, 2 or 5 times a
 * power of ten. Returns the largest row count. */
static uint64_t add_linear_bins(struct profiler *profiler, struct decimal min, struct decimal max,
                                int128 unit)
{
    static const int multipliers[] = {1, 2, 5};
    int128 width = unit;
    for (int i = 1; (max.units - round_down_to_step(min.units, width)) / width >= BIN_COUNT_MAX;
         i++)
        width = unit * multipliers[i % 3] * decimal_pow10(i / 3);
    uint64_t largest_count = 0;
    for (int128 start = round_down_to_step(min.units, width); start <= max.units; start += width) {
        uint64_t count = add_bin(profiler, (struct decimal){start, min.scale},
                                 (struct decimal){start + width, min.scale});
        largest_count = count > largest_count ? count : largest_count;
    }
    return largest_count;
}

/* Returns the bound after `bound` in the sequence ..., -10 x, -x, 0, x, 10 x, ... of x = `unit`. */
static int128 get_next_logarithmic_bound(int128 bound, int128 unit)
{
    return bound > 0 ? bound * 10 : !bound ? unit : bound < -unit ? bound / 10 : 0;
}

/* Returns the number of bins that cover `min` to `max`, with bounds from
 * get_next_logarithmic_bound. */
static int count_logarithmic_bins(int128 min, int128 max, int128 limit, int128 unit)
{
    int count = 0;
    for (int128 start = -limit; start <= max; start = get_next_logarithmic_bound(start, unit))
        count += get_next_logarithmic_bound(start, unit) > min;
    return count;
}

static void add_logarithmic_bins(struct profiler *profiler, struct decimal min, struct decimal max)
{
    int128 limit = 1;
    while (limit <= max.units || limit < -min.units)
        limit *= 10;
    int128 unit = limit;
    while (unit > 1 &&
           count_logarithmic_bins(min.units, max.units, limit, unit / 10) <= UNEVEN_BIN_COUNT_MAX)
        unit /= 10;
    profiler->profile->bins.count = 0;
    for (int128 start = -limit, end; start <= max.units; start = end) {
        end = get_next_logarithmic_bound(start, unit);
        if (end > min.units)
            add_bin(profiler, (struct decimal){start, min.scale}, (struct decimal){end, min.scale});
    }
}

/* Adds bins of whole calendar months that cover the seconds `min` to `max`. */
static void add_calendar_bins(struct profiler *profiler, int64_t min, int64_t max)
{
    static const int month_counts[] = {1, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 12000};
    struct datetime first = {};
    struct datetime last = {};
    datetime_set_epoch_seconds(&first, min);
    datetime_set_epoch_seconds(&last, max);
    int first_month = first.year * 12 + first.month - 1;
    int last_month = last.year * 12 + last.month - 1;
    const int *width = month_counts;
    while (last_month / *width - first_month / *width >= UNEVEN_BIN_COUNT_MAX)
        width++;
    for (int month = first_month / *width * *width; month <= last_month; month += *width) {
        struct decimal bounds[2];
        for (int i = 0; i < 2; i++) {
            int bound = month + i * *width < 12 ? 12 : month + i * *width;
            struct datetime date = {.year = bound / 12, .month = bound % 12 + 1, .day = 1};
            bounds[i] =
                (struct decimal){(int128)datetime_get_epoch_days(&date) * SECONDS_PER_DAY, 0};
        }
        add_bin(profiler, bounds[0], bounds[1]);
    }
}

static int64_t get_whole_seconds(struct decimal timestamp)
{
    int128 unit = decimal_pow10(timestamp.scale);
    return (int64_t)(round_down_to_step(timestamp.units, unit) / unit);
}

static void add_bins(struct profiler *profiler)
{
    constexpr int64_t DAILY_SPAN_SECONDS = 62 * (int64_t)SECONDS_PER_DAY;
    struct decimal min = read_number(profiler, 0);
    struct decimal max = read_number(profiler, profiler->value_count - 1);
    if (type_is_date(profiler->type)) {
        int64_t first = get_whole_seconds(min);
        int64_t last = get_whole_seconds(max);
        if (last - first > DAILY_SPAN_SECONDS)
            add_calendar_bins(profiler, first, last);
        else
            add_linear_bins(profiler, (struct decimal){first, 0}, (struct decimal){last, 0},
                            SECONDS_PER_DAY);
        return;
    }
    min = decimal_widen(min, max.scale);
    max = decimal_widen(max, min.scale);
    if (add_linear_bins(profiler, min, max, 1) * 100 > profiler->value_count * SKEWED_PERCENT &&
        profiler->profile->distinct_count > BIN_COUNT_MAX)
        add_logarithmic_bins(profiler, min, max);
}

static struct str copy_value(struct profiler *profiler, size_t index)
{
    struct query_cell cell = read_cell(profiler, index);
    return arena_copy_str(&profiler->profile->arena,
                          has_numeric_order(profiler) ? cell.value : cell.text);
}

bool query_profile_compute(struct query_profile *profile, struct query_selection *selection,
                           const struct progress *progress, struct error *error)
{
    if (!query_selection_compute(selection, progress, error))
        return false;
    struct profiler profiler = {.profile = profile,
                                .selection = selection,
                                .type =
                                    selection->table->columns.items[selection->order.column].type,
                                .reader.table = selection->table};
    profile->row_count = selection->count;
    size_t filled_count;
    FIND_LOWER_BOUND(filled_count, selection->count, has_text(&profiler, filled_count));
    size_t value_count = filled_count;
    if (has_numeric_order(&profiler))
        FIND_LOWER_BOUND(value_count, filled_count, read_cell(&profiler, value_count).value.len);
    profiler.value_count = value_count;
    profile->empty_count = profile->row_count - filled_count;
    profile->unreadable_count = filled_count - profiler.value_count;
    find_most_frequent_values(&profiler, filled_count);
    if (profiler.value_count) {
        profile->minimum = copy_value(&profiler, 0);
        profile->median = copy_value(&profiler, (profiler.value_count - 1) / 2);
        profile->maximum = copy_value(&profiler, profiler.value_count - 1);
    }
    if (profiler.value_count && has_numeric_order(&profiler) && !profiler.error.status)
        add_bins(&profiler);
    query_reader_free(&profiler.reader);
    free(selection->rows);
    free(selection->is_first);
    selection->rows = nullptr;
    selection->is_first = nullptr;
    selection->count = 0;
    *error = profiler.error;
    return !error->status;
}
