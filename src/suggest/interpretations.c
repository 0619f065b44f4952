/* interpretations.c - suggestions for ambiguous numbers and dates, based on the unambiguous values
 * in the same column. */
#include <time.h>

#include "base/bitset.h"
#include "suggest/suggestion_request.h"
#include "value/datetime/datetime.h"

enum {
    INTERPRETATIONS_MAX = 3
};

/* One setting that resolves the ambiguity. */
struct interpretation {
    const char *setting;
    const char *label;
    struct variant_result result;
    size_t evidence_count; /* values that are valid only under this setting */
    struct str evidence_text;
};

/* Counts `text` as evidence for `interpretations[i]` if bit i is the only bit set in
 * `match_mask`. */
static void count_evidence(struct interpretation *interpretations, unsigned match_mask,
                           struct str text)
{
    struct interpretation *single_match = bitset_popcount(match_mask) == 1
                                              ? &interpretations[bitset_find_first(match_mask)]
                                              : nullptr;
    if (single_match && !single_match->evidence_count++)
        single_match->evidence_text = text;
}

static void collect_evidence(struct suggestion_request *request,
                             struct interpretation *interpretations, size_t count)
{
    const struct clean_cell_result *clean_results[INTERPRETATIONS_MAX];
    for (size_t i = 0; i < request->value_count; i++) {
        unsigned match_mask = 0;
        for (size_t choice = 0; choice < count; choice++) {
            struct value value =
                spec_variant_parse(interpretations[choice].result.variant, request->values[i]);
            match_mask |= (unsigned)value_matches_convention(&value) << choice;
        }
        count_evidence(interpretations, match_mask, request->values[i]);
    }
    for (size_t choice = 0; choice < count; choice++)
        clean_results[choice] =
            request_evaluate_clean_rows(request, interpretations[choice].result.variant);
    for (size_t i = 0; count && i < request->suggester->clean_row_count; i++) {
        unsigned match_mask = 0;
        for (size_t choice = 0; choice < count; choice++)
            match_mask |= (unsigned)clean_results[choice][i].is_valid << choice;
        if (match_mask + 1 != 1U << count)
            count_evidence(interpretations, match_mask,
                           context_get_clean_cell(request->suggester, i, request->field)->trimmed);
    }
}

static void append_parsed_value(struct suggestion_request *request, struct str text)
{
    struct tm day = {};
    if (type_is_date(request->column->spec.type) &&
        strptime(request_truncate_text(request, text), "%Y-%m-%d", &day)) {
        buf_printf(&request->evidence, "%d %s %d", day.tm_mday,
                   datetime_get_month_name(day.tm_mon + 1), day.tm_year + 1900);
        return;
    }
    if (request->column->spec.type == TYPE_MONEY) {
        while (text.ptr[text.len - 1] == '0')
            text.len--;
        text.len -= text.ptr[text.len - 1] == '.';
    }
    buf_add_str(&request->evidence, text);
}

static void describe_interpretations(struct suggestion_request *request,
                                     const struct interpretation *interpretations, size_t count)
{
    struct str example = interpretations[0].result.from;
    buf_printf(&request->evidence, "\"%s\" is ", request_truncate_text(request, example));
    for (size_t i = 0; i < count; i++) {
        struct value value = spec_variant_parse(interpretations[i].result.variant, example);
        if (!value.text.len)
            continue;
        buf_add_cstr(&request->evidence, i ? ", or " : "");
        append_parsed_value(request, value.text);
        buf_printf(&request->evidence, " with %s", interpretations[i].label);
    }
    buf_add_cstr(&request->evidence, ". ");
}

/* Appends the evidence for `interpretations` to `request->evidence`, and returns the number of
 * interpretations that have evidence. */
static size_t describe_evidence(struct suggestion_request *request,
                                const struct interpretation *interpretations, size_t count)
{
    size_t supported_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!interpretations[i].evidence_count)
            continue;
        buf_printf(&request->evidence, "%s\"%s\" can only have %s. ",
                   supported_count++ ? "But " : "",
                   request_truncate_text(request, interpretations[i].evidence_text),
                   interpretations[i].label);
    }
    if (supported_count > 1)
        buf_add_cstr(&request->evidence, "The column mixes them.");
    else if (!supported_count)
        buf_add_cstr(&request->evidence, "No other value that was looked at settles it.");
    return supported_count;
}

/* Suggests each of `interpretations` under which some value of the group parses. */
static void suggest_interpretations(struct suggestion_request *request, const char *option,
                                    struct interpretation *interpretations, size_t total_count)
{
    size_t count = 0;
    for (size_t i = 0; i < total_count; i++)
        if (interpretations[i].result.parsed_count)
            interpretations[count++] = interpretations[i];
    collect_evidence(request, interpretations, count);
    for (size_t i = 0; i < count; i++) {
        describe_interpretations(request, interpretations, count);
        size_t supported_count = describe_evidence(request, interpretations, count);
        if (supported_count == 1 && !interpretations[i].evidence_count) {
            request->evidence.len = 0;
            continue;
        }
        request_add_single_suggestion(
            request,
            request_format(request, "Read %s with %s", request->column->name,
                           interpretations[i].label),
            supported_count != 1,
            request_make_set_decision(request, option, interpretations[i].setting));
    }
}

void suggest_decimal_separator(struct suggestion_request *request)
{
    struct interpretation interpretations[] = {{.setting = ".", .label = "a decimal point"},
                                               {.setting = ",", .label = "a decimal comma"}};
    struct value_spec spec = request->column->spec;
    /* As a fraction, 1,234 has more decimals than most columns allow, but it is still a valid
     * interpretation. */
    spec.type = spec.type == TYPE_INTEGER ? TYPE_DECIMAL : spec.type;
    spec.scale = DECIMAL_SCALE_MAX;
    spec.scale_from_currency = false;
    spec.plain = false;
    for (size_t i = 0; i < COUNT_OF(interpretations); i++) {
        spec.decimal = *interpretations[i].setting;
        interpretations[i].result =
            request_try_variant(request, "decimal", interpretations[i].setting, &spec);
    }
    suggest_interpretations(request, "decimal", interpretations, COUNT_OF(interpretations));
}

void suggest_date_order(struct suggestion_request *request)
{
    struct interpretation interpretations[] = {{.setting = "dmy", .label = "the day first"},
                                               {.setting = "mdy", .label = "the month first"},
                                               {.setting = "ymd", .label = "the year first"}};
    struct value_spec spec = request->column->spec;
    for (size_t i = 0; i < COUNT_OF(interpretations); i++) {
        spec.order = (enum date_order)(ORDER_DMY + i);
        interpretations[i].result =
            request_try_variant(request, "order", interpretations[i].setting, &spec);
    }
    suggest_interpretations(request, "order", interpretations, COUNT_OF(interpretations));
}
