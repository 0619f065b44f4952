/* dates.c - infers the order of day and month, additional date formats, and the main date
 * column. */
#include <time.h>

#include "infer/infer_context.h"
#include "value/datetime/datetime.h"

enum {
    DMY = 1 << ORDER_DMY,
    MDY = 1 << ORDER_MDY,
    YMD = 1 << ORDER_YMD,
    ANY_ORDER = DMY | MDY | YMD,
    /* Year-first order is excluded if the first field of short dates spans at least this range
     * while the last field spans at most 1. */
    YEAR_SPAN_THRESHOLD = 8,
    FUTURE_YEARS_MAX = 10, /* a two-digit year beyond this limit may be in the previous century */
    CENTURY = 100
};

static const struct {
    const char *name, *label, *dotted_format;
} orders[] = {
    [ORDER_DMY] = {"dmy", "day first", "%d.%m.%y"},
    [ORDER_MDY] = {"mdy", "month first", "%m.%d.%y"},
    [ORDER_YMD] = {"ymd", "year first", "%y.%m.%d"},
};

static int get_extent_range_size(const struct inferred_column *column, enum profile_extent extent)
{
    return column->profile->extents[extent].max - column->profile->extents[extent].min;
}

static uint64_t count_four_digit_years(const struct inferred_column *column)
{
    return inferred_column_get_count(column, FEATURE_DAY_FIRST) +
           inferred_column_get_count(column, FEATURE_MONTH_FIRST) +
           inferred_column_get_count(column, FEATURE_EITHER_FIRST);
}

static bool has_ordered_dates(const struct inferred_column *column)
{
    return type_is_date(column->type) &&
           count_four_digit_years(column) + inferred_column_get_count(column, FEATURE_SHORT);
}

/* Returns the bit mask of the date orders that are valid for every date of `column`. */
static unsigned get_possible_orders(const struct inferred_column *column)
{
    unsigned possible = ANY_ORDER;
    if (inferred_column_get_count(column, FEATURE_MONTH_FIRST) +
        inferred_column_get_count(column, FEATURE_NOT_DMY))
        possible &= ~(unsigned)DMY;
    if (inferred_column_get_count(column, FEATURE_DAY_FIRST) +
        inferred_column_get_count(column, FEATURE_NOT_MDY))
        possible &= ~(unsigned)MDY;
    if (count_four_digit_years(column) + inferred_column_get_count(column, FEATURE_NOT_YMD) ||
        (get_extent_range_size(column, EXTENT_FIRST_FIELD) >= YEAR_SPAN_THRESHOLD &&
         get_extent_range_size(column, EXTENT_LAST_FIELD) <= 1))
        possible &= ~(unsigned)YMD;
    return possible;
}

/* Returns ORDER_DMY or ORDER_MDY if the mask `possible` contains only that order, and ORDER_NONE
 * otherwise. ORDER_YMD is never inferred, because one invalid date such as 31/02/24 would select
 * it. */
static enum date_order get_unique_order(unsigned possible)
{
    return possible == DMY ? ORDER_DMY : possible == MDY ? ORDER_MDY : ORDER_NONE;
}

static const char *format_order_evidence(struct infer_context *inference,
                                         const struct inferred_column *column,
                                         enum date_order order)
{
    enum cell_feature feature = order == ORDER_DMY ? FEATURE_DAY_FIRST : FEATURE_MONTH_FIRST;
    if (!inferred_column_get_count(column, feature))
        feature = order == ORDER_DMY ? FEATURE_NOT_MDY : FEATURE_NOT_DMY;
    return infer_format_example(inference, &column->profile->features[feature]);
}

/* Returns a column that determines the date order of `column`, or null if there is none or the
 * columns conflict. Sets `*common_orders` to the mask of orders valid for all compared columns. */
static const struct inferred_column *
find_order_reference_column(const struct infer_context *inference,
                            const struct inferred_column *column, unsigned *common_orders)
{
    const struct inferred_column *reference_column = nullptr;
    *common_orders = ANY_ORDER;
    FOR_COLUMNS(inference, other) {
        /* Dotted dates are usually day-first regardless of the other columns, so `other` is ignored
         * if it has dotted dates and `column` has none. */
        if (!has_ordered_dates(other) || (inferred_column_get_count(other, FEATURE_DOTTED) &&
                                          !inferred_column_get_count(column, FEATURE_DOTTED)))
            continue;
        *common_orders &= get_possible_orders(other);
        if (!reference_column && get_unique_order(get_possible_orders(other)))
            reference_column = other;
    }
    return get_unique_order(*common_orders) ? reference_column : nullptr;
}

static enum date_order infer_date_order(struct infer_context *inference,
                                        const struct inferred_column *column, const char **evidence)
{
    unsigned common_orders = ANY_ORDER;
    enum date_order order = get_unique_order(get_possible_orders(column));
    const struct inferred_column *reference_column =
        order ? column : find_order_reference_column(inference, column, &common_orders);
    if (reference_column) {
        order = get_unique_order(get_possible_orders(reference_column));
        *evidence = format_order_evidence(inference, reference_column, order);
        if (reference_column != column)
            *evidence = infer_format(inference, "%s has %s", reference_column->name, *evidence);
        return order;
    }
    bool may_be_year_first =
        common_orders & YMD &&
        get_extent_range_size(column, EXTENT_LAST_FIELD) >= YEAR_SPAN_THRESHOLD / 2 &&
        get_extent_range_size(column, EXTENT_FIRST_FIELD) <= 1;
    *evidence = "it is usual for dates with dots, and no date contradicts it";
    return inferred_column_get_count(column, FEATURE_DOTTED) ==
                       count_four_digit_years(column) +
                           inferred_column_get_count(column, FEATURE_SHORT) &&
                   common_orders & DMY && !may_be_year_first
               ? ORDER_DMY
               : ORDER_NONE;
}

/* Appends the format `date` to `formats`, once for each time format that `column` needs. */
static cJSON *add_date_formats(struct infer_context *inference,
                               const struct inferred_column *column, cJSON *formats,
                               const char *date)
{
    size_t count =
        inferred_column_get_count(column, FEATURE_TIME) && !strchr(date, 'H') ? PROFILE_TIMES : 1;
    const char *comma = inferred_column_get_count(column, FEATURE_TIME_AFTER_COMMA) ? "," : "";
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(
            formats, cJSON_CreateString(infer_format(inference, "%s%s%s", date, i ? comma : "",
                                                     profile_time_formats[i])));
    return formats;
}

static cJSON *get_formats_array(struct inferred_column *column)
{
    cJSON *formats = json_get_member(column->rule, "formats");
    return formats ? formats : cJSON_AddArrayToObject(column->rule, "formats");
}

static const char *format_date(struct infer_context *inference, const struct datetime *datetime)
{
    return infer_format(inference, "%d %s %d", datetime->day,
                        datetime_get_month_name(datetime->month), datetime->year);
}

static void add_order_answer(struct infer_context *inference, const struct inferred_column *column,
                             cJSON *question, const char *example, enum date_order order)
{
    struct datetime datetime;
    unsigned flags = 0;
    bool dotted = inferred_column_get_count(column, FEATURE_SHORT_DOTTED);
    bool parsed =
        dotted
            ? datetime_parse_format((struct str){example, strcspn(example, ", ")},
                                    orders[order].dotted_format, PIVOT_YEAR_DEFAULT, &datetime)
            : !datetime_parse(str_from_cstr(example), order, PIVOT_YEAR_DEFAULT, &datetime, &flags);
    const char *meaning = parsed ? infer_format(inference, "%s: %s", orders[order].label,
                                                format_date(inference, &datetime))
                                 : orders[order].label;
    const char *answer = dotted ? orders[order].dotted_format : orders[order].name;
    if (dotted && inferred_column_get_count(column, FEATURE_TIME))
        answer = infer_format_json(
            inference, add_date_formats(inference, column, cJSON_CreateArray(), answer));
    infer_add_question_answer(question, answer, meaning);
}

static void add_order_question(struct infer_context *inference,
                               const struct inferred_column *column)
{
    const char *example = inferred_column_get_example(
        column,
        inferred_column_get_count(column, FEATURE_SHORT) ? FEATURE_SHORT : FEATURE_EITHER_FIRST);
    unsigned possible = get_possible_orders(column);
    const char *mixed_order_note =
        possible ? "" : " Other values in the column use both conventions, so check the export.";
    cJSON *question = infer_add_question(
        inference, column->name,
        inferred_column_get_count(column, FEATURE_SHORT_DOTTED) ? "formats" : "order",
        infer_format(inference, "Which day is \"%s\" in %s?%s", example, column->name,
                     mixed_order_note));
    for (enum date_order order = ORDER_DMY; order <= ORDER_YMD; order++)
        if (possible & 1U << order || (order != ORDER_YMD && !(possible & (DMY | MDY))))
            add_order_answer(inference, column, question, example, order);
}

static void choose_date_order(struct infer_context *inference, struct inferred_column *column)
{
    const char *evidence;
    enum date_order order = infer_date_order(inference, column, &evidence);
    if (!order) {
        if (inferred_column_get_count(column, FEATURE_SHORT) +
            inferred_column_get_count(column, FEATURE_EITHER_FIRST))
            add_order_question(inference, column);
        return;
    }
    inferred_column_set_key(column, "order", orders[order].name);
    if (inferred_column_get_count(column, FEATURE_SHORT_DOTTED))
        add_date_formats(inference, column, get_formats_array(column), orders[order].dotted_format);
    infer_add_column_finding(column, orders[order].label, evidence);
}

static uint64_t get_max_format_count(const struct inferred_column *column)
{
    uint64_t max_count = 0;
    for (enum cell_feature format = FEATURE_DIGIT_FORMAT; format < FEATURE_COUNT; format++)
        max_count = inferred_column_get_count(column, format) > max_count
                        ? inferred_column_get_count(column, format)
                        : max_count;
    return max_count;
}

static void choose_digit_date_format(struct infer_context *inference,
                                     struct inferred_column *column)
{
    uint64_t max_count = get_max_format_count(column);
    size_t matching_formats[PROFILE_DIGIT_FORMATS];
    size_t count = 0;
    if (max_count <= inferred_column_get_count(column, FEATURE_DATE) +
                         inferred_column_get_count(column, FEATURE_COMPACT_DATE))
        return;
    for (size_t i = 0; i < PROFILE_DIGIT_FORMATS; i++)
        if (inferred_column_get_count(column, FEATURE_DIGIT_FORMAT + (enum cell_feature)i) ==
            max_count)
            matching_formats[count++] = i;
    if (!count)
        return;
    const char *example = inferred_column_get_example(
        column, FEATURE_DIGIT_FORMAT + (enum cell_feature)matching_formats[0]);
    if (count == 1) {
        cJSON_AddItemToArray(get_formats_array(column),
                             cJSON_CreateString(profile_digit_date_formats[matching_formats[0]]));
        infer_add_column_finding(column,
                                 infer_format(inference, "written as %s",
                                              profile_digit_date_formats[matching_formats[0]]),
                                 "no other form fits as many");
        return;
    }
    cJSON *question = infer_add_question(
        inference, column->name, "formats",
        infer_format(inference, "Which day is \"%s\" in %s?", example, column->name));
    for (size_t i = 0; i < count; i++) {
        struct datetime datetime;
        const char *format = profile_digit_date_formats[matching_formats[i]];
        infer_add_question_answer(
            question, format,
            datetime_parse_format(str_from_cstr(example), format, PIVOT_YEAR_DEFAULT, &datetime)
                ? format_date(inference, &datetime)
                : "");
    }
}

static void add_month_name_formats(struct infer_context *inference, struct inferred_column *column)
{
    for (size_t i = 0; i < PROFILE_TEXT_FORMATS; i++) {
        const struct feature_count *occurrence =
            &column->profile->features[FEATURE_TEXT_FORMAT + i];
        if (!occurrence->count)
            continue;
        add_date_formats(inference, column, get_formats_array(column),
                         profile_text_date_formats[i]);
        infer_add_column_finding(
            column, infer_format(inference, "written as %s", profile_text_date_formats[i]),
            infer_format_example(inference, occurrence));
    }
}

/* Sets the type of `column` to TYPE_DATE if conversion to UTC would change a date, which could move
 * a booking into another month. */
static void preserve_local_dates(struct infer_context *inference, struct inferred_column *column)
{
    bool has_money = false;
    FOR_COLUMNS(inference, other)
        has_money |= other->type == TYPE_MONEY;
    if (!has_money || column->type != TYPE_DATETIME ||
        !inferred_column_get_count(column, FEATURE_OTHER_DAY))
        return;
    inferred_column_set_type(column, TYPE_DATE);
    column->findings.items[0].description = type_get_name(TYPE_DATE);
    infer_add_column_finding(
        column, "the day as written, without its time",
        infer_format(
            inference, "as a datetime, in UTC, %s would fall on another day",
            infer_format_example(inference, &column->profile->features[FEATURE_OTHER_DAY])));
}

static int get_current_year(void)
{
    struct tm today;
    gmtime_r(&(time_t){time(nullptr)}, &today);
    return today.tm_year + 1900;
}

static void choose_pivot_year(struct infer_context *inference, struct inferred_column *column)
{
    struct integer_range years = column->profile->extents[EXTENT_SHORT_YEAR];
    int current_year = get_current_year();
    if (!years.seen || column->roles & ROLE_FUTURE_DATE)
        return;
    if (column->roles & ROLE_PAST_DATE) {
        json_add_count(column->rule, "pivot_year", (uint64_t)current_year);
        infer_add_column_finding(column,
                                 infer_format(inference, "two-digit years up to %d", current_year),
                                 "its header names a date in the past");
        return;
    }
    if (years.max <= current_year + FUTURE_YEARS_MAX)
        return;
    cJSON *question = infer_add_question(inference, column->name, "pivot_year",
                                         infer_format(inference, "Which year is \"%02d\" in %s?",
                                                      years.max % CENTURY, column->name));
    infer_add_question_answer(question,
                              infer_format(inference, "%d", current_year + FUTURE_YEARS_MAX),
                              infer_format(inference, "%d", years.max - CENTURY));
    infer_add_question_answer(question, infer_format(inference, "%d", PIVOT_YEAR_DEFAULT),
                              infer_format(inference, "%d", years.max));
}

static uint64_t count_dates(const struct inferred_column *column)
{
    return inferred_column_get_count(column, FEATURE_DATE) +
           inferred_column_get_count(column, FEATURE_COMPACT_DATE) + get_max_format_count(column);
}

static bool has_typed_cell(const struct infer_context *inference, const char *row_pattern,
                           const void *)
{
    FOR_COLUMNS(inference, column)
        if (column->type != TYPE_TEXT &&
            cell_class_is_typed(row_pattern[column - inference->columns]))
            return true;
    return false;
}

/* Sets `inference->main_date` to the first column with the most dates, and sets "required" on that
 * column. Does nothing if fewer than half of the rows have a date in that column. */
static void choose_main_date(struct infer_context *inference)
{
    struct inferred_column *most_complete = nullptr;
    FOR_COLUMNS(inference, column)
        if (type_is_date(column->type) &&
            (!most_complete || (count_dates(column) > count_dates(most_complete) &&
                                inferred_column_get_count(column, FEATURE_VALUE) >
                                    inferred_column_get_count(most_complete, FEATURE_VALUE))))
            most_complete = column;
    uint64_t rows = inference->profile.has_too_many_patterns
                        ? inference->profile.row_count
                        : infer_count_rows(inference, has_typed_cell, nullptr);
    if (!most_complete || count_dates(most_complete) * 2 < rows)
        return;
    inference->main_date = most_complete;
    preserve_local_dates(inference, most_complete);
    cJSON_AddTrueToObject(most_complete->rule, "required");
    infer_add_column_finding(most_complete, "required", "it is the main date");
}

void infer_dates(struct infer_context *inference)
{
    choose_main_date(inference);
    FOR_COLUMNS(inference, column) {
        if (type_is_date(column->type)) {
            add_month_name_formats(inference, column);
            choose_pivot_year(inference, column);
        }
        if (has_ordered_dates(column))
            choose_date_order(inference, column);
        if (type_is_date(column->type) && !inferred_column_get_count(column, FEATURE_SHORT_DOTTED))
            choose_digit_date_format(inference, column);
        if (!inference->main_date && !type_is_date(column->type) && column->roles & ROLE_DATE &&
            !(column->roles & ROLE_MONEY) &&
            !inferred_column_get_count(column, FEATURE_DAY_MONTH) &&
            ascii_is_digit(inferred_column_get_example(column, FEATURE_VALUE)[0]))
            infer_add_column_finding(
                column, "not read as dates",
                inferred_column_get_count(column, FEATURE_OTHER_ERA)
                    ? "its years are of another calendar"
                    : "its header suggests them, but no form fits; see formats in man "
                      "rowcall-rules")
                ->warning = true;
    }
}
