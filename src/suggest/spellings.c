/* spellings.c - suggestions for misspelled values and missing-value tokens. */
#include "suggest/suggestion_request.h"

enum {
    MATCHES_MAX = 3,
    /* A lower score is a guess; this includes every match with extra or missing words. */
    MIN_CONFIDENT_SCORE = 79,
    /* A match whose score exceeds the second-best score by less than this is a guess. */
    MIN_CONFIDENT_MARGIN = 5,
    EXAMPLES_MAX = 3,
};

static bool is_confident_match(const struct spelling_match *matches, size_t count)
{
    return count && matches[0].score >= MIN_CONFIDENT_SCORE &&
           (count == 1 || matches[0].score - matches[1].score >= MIN_CONFIDENT_MARGIN);
}

static size_t find_matches(struct suggestion_request *request, struct str value,
                           struct spelling_match *matches)
{
    request_sample_clean_rows(request);
    return fuzzy_matcher_suggest_targets(
        context_get_column_matcher(request->suggester, request->field), value, matches,
        MATCHES_MAX);
}

static struct str find_best_spelling_target(struct suggestion_request *request, struct str value)
{
    struct spelling_match matches[MATCHES_MAX];
    return is_confident_match(matches, find_matches(request, value, matches)) ? matches[0].target
                                                                              : STR("");
}

/* Adds `value` to the decision whose target is `target`, or appends a new decision. */
static void add_mapping(struct suggestion_request *request, struct decision *decisions,
                        size_t *count, struct str value, struct str target)
{
    size_t index = 0;
    while (index < *count && !str_equal(str_from_cstr(decisions[index].value), target))
        index++;
    if (index == *count) {
        decisions[(*count)++] = request_make_map_decision(request, value, target, nullptr);
        return;
    }
    struct text_list *values = &decisions[index].values;
    const char **items = arena_calloc(&request->out->arena, values->count + 1, sizeof *items);
    memcpy(items, values->items, values->count * sizeof *items);
    items[values->count++] = value.ptr;
    values->items = items;
}

void request_suggest_mappings(struct suggestion_request *request, target_resolver *solve,
                              const char *title_suffix, bool is_guess)
{
    struct decision decisions[SUGGESTED_MAPPINGS_MAX];
    size_t count = 0;
    size_t mapped = 0;
    for (uint64_t i = 0;
         i < request->group->value_count && i < SUGGESTED_MAPPINGS_MAX && !request->failed; i++) {
        struct str value = request_get_value(request, i);
        struct str target = request_omits_value(request, value) ? STR("") : solve(request, value);
        if (!target.len)
            continue;
        add_mapping(request, decisions, &count, value, target);
        if (mapped++ < EXAMPLES_MAX)
            buf_printf(&request->evidence, "%s%s → %s", mapped > 1 ? ", " : "",
                       request_truncate_text(request, value),
                       request_truncate_text(request, target));
    }
    if (!mapped)
        return;
    if (mapped > EXAMPLES_MAX)
        buf_printf(&request->evidence, " and %zu more", mapped - EXAMPLES_MAX);
    buf_add_char(&request->evidence, '.');
    struct buf title = {};
    buf_printf(&title, mapped < request->group->value_count ? "Map %zu of " : "Map ", mapped);
    buf_add_count_and_noun(&title, request->group->value_count, "value");
    request_add_suggestion(request,
                           request_format(request, "%s %s", buf_get_cstr(&title), title_suffix),
                           is_guess, decisions, count);
    buf_free(&title);
}

void request_suggest_spellings(struct suggestion_request *request,
                               const struct spelling_match *matches, size_t count, bool trusted)
{
    const char *value = request_truncate_text(request, request->values[0]);
    for (size_t i = 0; i < count; i++) {
        const struct spelling_match *match = &matches[i];
        const char *target = request_truncate_text(request, match->target);
        bool is_guess = i || !trusted || !is_confident_match(matches, count);
        buf_printf(&request->evidence, "It is like \"%s\" (%s)",
                   request_truncate_text(request, match->spelling), match->explanation);
        if (!str_equal_caseless(match->spelling, match->target))
            buf_printf(&request->evidence, ", which means %s", target);
        if (is_guess && count > 1)
            buf_printf(&request->evidence, ", but it could be %s",
                       request_truncate_text(request, matches[i ? 0 : 1].target));
        buf_add_char(&request->evidence, '.');
        struct decision decision =
            request_make_map_decision(request, request->values[0], match->target, nullptr);
        request_add_suggestion(request, request_format(request, "%s → %s", value, target), is_guess,
                               &decision, 1)
            ->short_label = decision.value;
    }
}

static bool is_missing_token(struct str value)
{
    static const char *const tokens[] = {
        "",        "na",     "nan",         "nat",      "nil",           "none",
        "null",    "nd",     "ka",          "unknown",  "unk",           "missing",
        "empty",   "blank",  "undefined",   "nodata",   "notavailable",  "notapplicable",
        "notset",  "tbd",    "unspecified", "notknown", "notprovided",   "notspecified",
        "noemail", "nodate", "nophone",     "00000000", "00000000000000"};
    char letters[sizeof "notapplicable and more"];
    size_t len = 0;
    for (size_t i = 0; i < value.len && len < sizeof letters; i++) {
        char c = value.ptr[i];
        if (!c || !strchr(" -_./\\?#()[]<>*:", c))
            letters[len++] = ascii_lower(c);
    }
    for (size_t i = 0; i < COUNT_OF(tokens); i++)
        if (str_equal((struct str){letters, len}, str_from_cstr(tokens[i])))
            return value.len > 0;
    return str_equal(value, STR("–")) || str_equal(value, STR("—"));
}

void suggest_spelling(struct suggestion_request *request)
{
    struct spelling_match matches[MATCHES_MAX];
    if (request->column->spec.gives_factor)
        return;
    if (request->group->value_count > 1)
        request_suggest_mappings(request, find_best_spelling_target, "to the closest spelling",
                                 false);
    else
        request_suggest_spellings(request, matches,
                                  find_matches(request, request->values[0], matches),
                                  !is_missing_token(request->values[0]));
}

void suggest_missing_token(struct suggestion_request *request)
{
    const struct value_spec *spec = &request->column->spec;
    struct decision decision = {};
    size_t count = 0;
    if (spec->required || spec->gives_factor)
        return;
    for (size_t i = 0; i < request->value_count; i++)
        if (is_missing_token(request->values[i]) &&
            !request_omits_value(request, request->values[i]))
            add_mapping(request, &decision, &count, request->values[i], STR(""));
    if (!count)
        return;
    bool is_amount = type_is_number(spec->type);
    const char *first = request_truncate_text(request, str_from_cstr(decision.values.items[0]));
    buf_printf(&request->evidence, "\"%s\" is a common way to write that there is no value.%s",
               first,
               is_amount ? " If it stands for an amount that is not known yet, the total would "
                           "lack that amount."
                         : "");
    const char *others = decision.values.count > 1
                             ? request_format(request, " and %zu more", decision.values.count - 1)
                             : "";
    request_add_single_suggestion(request,
                                  request_format(request, "Read %s%s as no value", first, others),
                                  is_amount, decision);
}
