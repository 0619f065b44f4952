/* bounds.c - suggests relaxing a min, max or pattern rule. The error may be in the rule or in the
 * data, so each suggestion has `is_guess` set. */
#include "query/rows/query_reader.h"
#include "suggest/suggestion_request.h"

/* The most extreme value that violates a column's min or max. */
struct bound_violation {
    struct decimal number;
    const char *text; /* cleaned text of `number`; null if no value violates the bound */
};

static bool is_above_max(const struct value_spec *spec, const struct value *value)
{
    struct decimal max;
    if (!spec->max || type_is_date(spec->type))
        return spec->max && str_compare(value->text, str_from_cstr(spec->max)) > 0;
    return decimal_parse(str_from_cstr(spec->max), &max) && decimal_compare(value->number, max) > 0;
}

static void find_extreme_violations(struct suggestion_request *request,
                                    struct bound_violation *lowest, struct bound_violation *highest)
{
    const struct row *row;
    for (size_t i = 0;
         i < request_get_row_count(request) && (row = request_read_sample_row(request, i)); i++) {
        const struct value *value = row->has_values ? &row->values[request->field] : nullptr;
        if (!value || value->reason != REASON_OUT_OF_RANGE || !value->text.len)
            continue;
        bool above = is_above_max(&request->column->spec, value);
        struct bound_violation *violation = above ? highest : lowest;
        if (!violation->text ||
            decimal_compare(value->number, violation->number) == (above ? 1 : -1))
            *violation = (struct bound_violation){
                value->number, arena_copy_str(&request->out->arena, value->text).ptr};
    }
}

/* Returns `bound` for display, with thousands separators if it is an amount. */
static const char *format_bound(struct suggestion_request *request, const char *bound)
{
    struct buf text = {};
    query_format_value(&text, request->column->spec.type, str_from_cstr(bound));
    const char *copy = arena_copy_str(&request->out->arena, buf_get_str(&text)).ptr;
    buf_free(&text);
    return copy;
}

static void suggest_wider_bound(struct suggestion_request *request, const char *option,
                                const char *current, const char *widened)
{
    if (!current || !widened)
        return;
    buf_printf(&request->evidence,
               "The %s is %s now. The change would apply to later deliveries too.", option,
               format_bound(request, current));
    request_add_single_suggestion(request,
                                  request_format(request, "Move the %s of %s to %s", option,
                                                 request->column->name,
                                                 format_bound(request, widened)),
                                  true, request_make_set_decision(request, option, widened));
}

void suggest_range_extension(struct suggestion_request *request)
{
    struct bound_violation lowest = {};
    struct bound_violation highest = {};
    /* A bound applies to the whole column, so no change is suggested for a single value. */
    if (request->group->level == LEVEL_VALUE)
        return;
    find_extreme_violations(request, &lowest, &highest);
    suggest_wider_bound(request, "max", request->column->spec.max, highest.text);
    suggest_wider_bound(request, "min", request->column->spec.min, lowest.text);
}

void suggest_pattern_removal(struct suggestion_request *request)
{
    struct decision decision = request_make_set_decision(request, "pattern", nullptr);
    if (request->group->level == LEVEL_VALUE || !request->column->spec.pattern)
        return;
    decision.kind = DECISION_UNSET;
    buf_printf(&request->evidence,
               "It is %s now. Without it, any text would pass, in later deliveries too.",
               pattern_get_source(request->column->spec.pattern));
    request_add_single_suggestion(
        request, request_format(request, "Remove the pattern of %s", request->column->name), true,
        decision);
}
