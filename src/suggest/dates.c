/* dates.c - suggestions for dates in an undeclared format, and for placeholder dates. */
#include "suggest/suggestion_request.h"

enum {
    YEAR_SECONDS = 31557600,
    MIN_YEARS_SINCE_EPOCH = 10, /* range of plausible years for a suggested format */
    MAX_YEARS_SINCE_EPOCH = 90,
};

static const struct {
    const char *format;
    const char *label;
} date_formats[] = {
    {"%d.%m.%y", "day.month.year"},
    {"%m.%d.%y", "month.day.year"},
    {"%d %m %Y", "day month year"},
    {"%m %d %Y", "month day year"},
    {"%Y %m %d", "year month day"},
    {"%d%m%Y", "DDMMYYYY"},
    {"%m%d%Y", "MMDDYYYY"},
    {"%y%m%d", "YYMMDD"},
    {"%d%m%y", "DDMMYY"},
    {"%m%d%y", "MMDDYY"},
    {"%Y%m%d%H%M%S", "YYYYMMDDhhmmss"},
    {"%d%b%Y", "DDMONYYYY"},
    {"%d%b%y", "DDMONYY"},
    {"%Y-%b-%d", "year-month name-day"},
    {"%Y年%m月%d日", "year年month月day日"},
    {"%a, %d %b %Y", "a weekday and a date"},
    {"%a, %b %d, %Y", "a weekday and a date"},
    {"%a %b %d %H:%M:%S %Y", "a weekday, a date and a time"},
    {"excel-serial", "Excel's day numbers"},
    {"unix", "seconds since 1970"},
};

/* A format that parses some of the group's values. */
struct format_candidate {
    size_t format_index;
    struct variant_result result;
    bool is_near; /* true if `result.number` is within a year of a clean date */
};

static struct text_list append_format(struct suggestion_request *request, const char *format)
{
    struct text_list formats = request->column->spec.formats;
    const char **items = arena_calloc(&request->out->arena, formats.count + 1, sizeof *items);
    for (size_t i = 0; i < formats.count; i++)
        items[i] = formats.items[i];
    items[formats.count] = format;
    return (struct text_list){items, formats.count + 1};
}

/* Returns false if `candidate` gives an implausible year or changes a clean date. A clean date can
 * change because declared formats take precedence over built-in formats. */
static bool validate_candidate(struct suggestion_request *request,
                               struct format_candidate *candidate)
{
    double years = decimal_to_double(candidate->result.number) / YEAR_SECONDS;
    if (!candidate->result.parsed_count || years < MIN_YEARS_SINCE_EPOCH ||
        years > MAX_YEARS_SINCE_EPOCH)
        return false;
    for (size_t i = 0; i < request_sample_clean_rows(request); i++) {
        const struct clean_cell *cell =
            context_get_clean_cell(request->suggester, i, request->field);
        if (!cell->text.len)
            continue;
        if (!request_evaluate_clean_rows(request, candidate->result.variant)[i].is_unchanged)
            return false;
        double year_difference = decimal_to_double(cell->number) / YEAR_SECONDS - years;
        candidate->is_near |= year_difference > -1 && year_difference < 1;
    }
    return true;
}

static void suggest_candidate_format(struct suggestion_request *request,
                                     const struct format_candidate *candidate, bool is_guess)
{
    cJSON *list = cJSON_CreateStringArray(&date_formats[candidate->format_index].format, 1);
    request_describe_result(request, &candidate->result);
    buf_add_cstr(&request->evidence, candidate->is_near ? "That is close to the clean dates."
                                                        : "No nearby clean date supports that.");
    request_add_single_suggestion(request,
                                  request_format(request, "Also read %s as %s",
                                                 request->column->name,
                                                 date_formats[candidate->format_index].label),
                                  is_guess, request_make_append_decision(request, "formats", list));
}

void suggest_date_format(struct suggestion_request *request)
{
    struct format_candidate candidates[COUNT_OF(date_formats)];
    struct value_spec spec = request->column->spec;
    size_t count = 0;
    size_t max_parsed = 0;
    for (size_t i = 0; i < COUNT_OF(date_formats); i++) {
        spec.formats = append_format(request, date_formats[i].format);
        struct format_candidate candidate = {
            i, request_try_variant(request, "formats", date_formats[i].format, &spec), false};
        if (candidate.result.parsed_count < max_parsed || !validate_candidate(request, &candidate))
            continue;
        count *= candidate.result.parsed_count == max_parsed;
        max_parsed = candidate.result.parsed_count;
        candidates[count++] = candidate;
    }
    size_t near_count = 0;
    for (size_t i = 0; i < count; i++)
        near_count += candidates[i].is_near;
    for (size_t i = 0; i < count; i++)
        if (candidates[i].is_near || !near_count)
            suggest_candidate_format(request, &candidates[i], near_count != 1);
}

void suggest_placeholder_handling(struct suggestion_request *request)
{
    struct value_spec spec = request->column->spec;
    const char *first = request_truncate_text(request, request->values[0]);
    const char **values = arena_calloc(&request->out->arena, request->value_count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < request->value_count; i++)
        if (!request_omits_value(request, request->values[i]))
            values[count++] = request->values[i].ptr;
    if (!spec.required && count) {
        struct decision decision = request_make_map_decision(request, STR(""), STR(""), nullptr);
        decision.values = (struct text_list){values, count};
        buf_printf(&request->evidence, "Systems write \"%s\" when they have no date.", first);
        request_add_single_suggestion(request,
                                      request_format(request, "Read %s as no date",
                                                     request->value_count > 1 ? "these" : first),
                                      false, decision);
    }
    spec.placeholders = true;
    if (!request_try_variant(request, "placeholders", "true", &spec).passed_count)
        return;
    buf_printf(&request->evidence, "\"%s\" is seldom a real date, unless this is a date of birth.",
               first);
    request_add_single_suggestion(
        request, request_format(request, "Allow such dates in %s", request->column->name), true,
        request_make_set_decision(request, "placeholders", "true"));
}
