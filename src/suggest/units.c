/* units.c - suggests mappings for the values of a currency or sign column. Each mapping includes a
 * factor, because no other check detects a total computed with a wrong factor. */
#include <math.h>
#include <stdlib.h>

#include "suggest/suggestion_request.h"
#include "value/currency.h"

enum {
    MIN_COMPARED_ROWS = 3,   /* minimum sample size for comparing magnitudes */
    MAGNITUDE_TOLERANCE = 4, /* Maximum ratio between two samples in the same unit. */
};

struct unit_scale {
    const char *factor;
    double ratio;            /* amount in this scale / equal amount in major units */
    const char *description; /* the ratio as text */
    /* Space-delimited keywords that denote the scale in a unit name. */
    const char *keywords;
};

static const struct unit_scale scales[] = {
    {"1", 1, "about the size of", ""},
    {"0.01", 100, "about 100 times", " cent cents ct cts centimes centavos pence minor paise "},
    {"0.001", 1000, "about 1,000 times", " mill mills milli millis fils "},
    {"0.000001", 1e6, "about a million times", " micro micros "},
    {"1000", 1e-3, "about a thousandth of", " k thousand thousands 000 000s "},
    {"1000000", 1e-6, "about a millionth of", " mn mm mio million millions "},
};

/* The codes that exchanges use for hundredths of a currency. */
static const struct {
    const char *name;
    const char *code;
} minor_units[] = {{"GBp", "GBP"}, {"GBX", "GBP"}, {"USX", "USD"}, {"ZAC", "ZAR"}, {"ILA", "ILS"}};

/* The parts of a unit's name. */
struct parsed_unit {
    struct str name;
    struct str target;              /* currency to map to; empty if `name` contains none */
    const struct unit_scale *scale; /* null if `name` has no scale keyword */
    bool is_fully_parsed;           /* true if every token of `name` is recognized */
};

struct magnitude_sample {
    struct decimal items[SAMPLE_CLEAN_ROWS_MAX];
    size_t count;
};

static bool is_word_byte(char c)
{
    return ascii_is_alphanumeric(c) || c == '$' || (c & 0x80);
}

static const struct unit_scale *find_scale(struct suggestion_request *request, struct str token)
{
    const char *spaced = request_format(request, " %.*s ", STR_ARG(token));
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        if (strcasestr(scales[i].keywords, spaced))
            return &scales[i];
    return nullptr;
}

static void parse_unit_token(struct suggestion_request *request, struct str token,
                             struct parsed_unit *unit)
{
    const struct currency *currency = currency_find(token);
    const struct currency_sign *sign = currency_find_symbol(token);
    const struct unit_scale *scale = find_scale(request, token);
    const char *code = currency ? currency->code : sign && *sign->code ? sign->code : nullptr;
    for (size_t i = 0; i < COUNT_OF(minor_units); i++) {
        struct str name = str_from_cstr(minor_units[i].name);
        if (currency_is_pence(name) ? str_equal(token, name) : str_equal_caseless(token, name)) {
            code = minor_units[i].code;
            scale = &scales[1];
        }
    }
    if ((!code && !scale) || (code && unit->target.len) || (scale && unit->scale))
        unit->is_fully_parsed = false;
    if (code && !unit->target.len)
        unit->target = str_from_cstr(code);
    if (scale)
        unit->scale = scale;
}

static struct parsed_unit parse_unit(struct suggestion_request *request, struct str name)
{
    struct parsed_unit unit = {.name = name, .is_fully_parsed = true};
    for (size_t from = 0, to = 0; from < name.len; from = ++to) {
        while (to < name.len && is_word_byte(name.ptr[to]))
            to++;
        if (to > from)
            parse_unit_token(request, str_slice(name, from, to), &unit);
    }
    return unit;
}

/* Returns the currency of the sampled clean rows, or an empty string if the rows have several
 * currencies. */
static struct str get_single_clean_currency(struct suggestion_request *request)
{
    struct str currency = {};
    for (size_t i = 0; i < request_sample_clean_rows(request); i++) {
        struct str text = context_get_clean_cell(request->suggester, i, request->field)->text;
        if (currency.len && text.len && !str_equal(currency, text))
            return STR("");
        currency = text.len ? text : currency;
    }
    return currency;
}

static int compare_decimals(const void *a, const void *b)
{
    return decimal_compare(*(const struct decimal *)a, *(const struct decimal *)b);
}

static void add_magnitude(struct magnitude_sample *sample, struct decimal number)
{
    if (number.units)
        sample->items[sample->count++] = decimal_abs(number);
}

static struct decimal compute_median(struct magnitude_sample *sample)
{
    qsort(sample->items, sample->count, sizeof *sample->items, compare_decimals);
    return sample->items[sample->count / 2];
}

/* Returns the geometric mean of `sample`. The median is unstable, because most feeds have few
 * distinct prices. */
static double compute_geometric_mean(const struct magnitude_sample *sample)
{
    double logs = 0;
    for (size_t i = 0; i < sample->count; i++)
        logs += log(decimal_to_double(sample->items[i]));
    return exp(logs / (double)sample->count);
}

/* Compares the group's values in column `amount` with the clean rows in `currency`, and appends the
 * result to `request->evidence`. Returns the implied scale, or null. Sets `*compared` to false if a
 * sample has fewer than MIN_COMPARED_ROWS values. */
static const struct unit_scale *compare_magnitudes(struct suggestion_request *request,
                                                   size_t amount, struct str currency,
                                                   bool *compared)
{
    struct magnitude_sample group_amounts = {};
    struct magnitude_sample clean = {};
    for (size_t i = 0; i < request_sample_clean_rows(request); i++) {
        const struct clean_cell *cell = context_get_clean_cell(request->suggester, i, amount);
        if (str_equal(context_get_clean_cell(request->suggester, i, request->field)->text,
                      currency))
            add_magnitude(&clean, cell->number);
    }
    const struct row *row;
    for (size_t i = 0; clean.count && i < request_get_row_count(request) &&
                       (row = request_read_sample_row(request, i));
         i++)
        if (row->has_values && (row->values[amount].flags & VALUE_WRITTEN))
            add_magnitude(&group_amounts, row->values[amount].written);
    *compared = group_amounts.count && clean.count;
    if (!*compared)
        return nullptr;
    struct decimal medians[] = {compute_median(&group_amounts), compute_median(&clean)};
    double ratio = compute_geometric_mean(&group_amounts) / compute_geometric_mean(&clean);
    const struct unit_scale *observed = nullptr;
    for (size_t i = 0; i < COUNT_OF(scales) && !observed; i++)
        if (ratio < scales[i].ratio * MAGNITUDE_TOLERANCE &&
            ratio > scales[i].ratio / MAGNITUDE_TOLERANCE)
            observed = &scales[i];
    buf_printf(&request->evidence, "These amounts are %s the clean ones (median ",
               observed    ? observed->description
               : ratio > 1 ? "larger than"
                           : "smaller than");
    decimal_print_money(&request->evidence, STR(""), medians[0]);
    buf_add_cstr(&request->evidence, " against ");
    decimal_print_money(&request->evidence, STR(""), medians[1]);
    buf_add_cstr(&request->evidence, "). ");
    *compared = group_amounts.count >= MIN_COMPARED_ROWS && clean.count >= MIN_COMPARED_ROWS;
    return observed;
}

static void suggest_unit_mapping(struct suggestion_request *request, struct str name,
                                 struct str target, const char *factor, bool is_guess)
{
    const char *title =
        request_format(request, "%s → %s × %s", request_truncate_text(request, name),
                       request_truncate_text(request, target), factor);
    request_add_single_suggestion(request, title, is_guess,
                                  request_make_map_decision(request, name, target, factor));
}

/* Suggests a factor for `unit`. The suggestion is a guess unless `unit->is_fully_parsed` is true
 * and the magnitudes in column `amount` are consistent with `unit->name`. Magnitudes alone are
 * insufficient, because valid amounts also vary. */
static void suggest_unit_factor(struct suggestion_request *request, size_t amount,
                                const struct parsed_unit *unit)
{
    bool compared;
    const struct unit_scale *named = unit->scale ? unit->scale : &scales[0];
    const struct unit_scale *observed =
        compare_magnitudes(request, amount, unit->target, &compared);
    bool agree = observed == named;
    const struct unit_scale *chosen = unit->scale || !observed || !compared ? named : observed;
    if (!agree && (unit->scale || chosen == named))
        buf_printf(&request->evidence, "The factor comes from the name alone%s",
                   compared ? ", and the size of the amounts does not support it."
                            : ": there are too few amounts to compare.");
    else if (!agree)
        buf_add_cstr(&request->evidence, "Only their size suggests this factor.");
    suggest_unit_mapping(request, unit->name, unit->target, chosen->factor,
                         !unit->is_fully_parsed || (!agree && (compared || observed)));
}

static void suggest_currency_unit(struct suggestion_request *request, size_t amount,
                                  struct str name)
{
    struct parsed_unit unit = parse_unit(request, name);
    struct spelling_match match;
    request_sample_clean_rows(request);
    struct fuzzy_matcher *matcher = context_get_column_matcher(request->suggester, request->field);
    if (str_equal_caseless(unit.target, name) && !fuzzy_matcher_has_target(matcher, unit.target)) {
        buf_printf(&request->evidence,
                   "%.*s is a currency of its own. Its amounts would be totalled separately.",
                   STR_ARG(unit.target));
        suggest_unit_mapping(request, name, unit.target, "1", false);
        return;
    }
    if (!unit.target.len && unit.scale)
        unit.target = get_single_clean_currency(request);
    else if (!unit.target.len && fuzzy_matcher_suggest_targets(matcher, name, &match, 1))
        unit = (struct parsed_unit){.name = name, .target = match.target};
    if (unit.target.len)
        suggest_unit_factor(request, amount, &unit);
}

/* Suggests a sign factor for `name`. The direction of a value such as "refund" depends on the
 * exporter, so the factor is copied from a similar mapping row if one exists. */
static void suggest_sign_unit(struct suggestion_request *request, struct str name)
{
    const struct mapping *map = request->column->spec.map;
    struct spelling_match match;
    if (map &&
        fuzzy_matcher_suggest_targets(
            context_get_column_matcher(request->suggester, request->field), name, &match, 1)) {
        const struct mapping_row *row =
            mapping_find_row(map, match.spelling, &request->suggester->scratch);
        if (row && row->has_factor) {
            char factor[DECIMAL_TEXT_MAX + 1] = "";
            decimal_write(row->factor, factor);
            buf_printf(&request->evidence, "It is like \"%s\" (%s), which has this factor.",
                       request_truncate_text(request, row->from), match.explanation);
            suggest_unit_mapping(request, name, row->to, request_format(request, "%s", factor),
                                 true);
            return;
        }
    }
    for (size_t i = 0; i < 2; i++) {
        buf_printf(&request->evidence, "The file does not show whether \"%s\" adds or subtracts.",
                   request_truncate_text(request, name));
        suggest_unit_mapping(request, name, name, i ? "-1" : "1", true);
    }
}

void suggest_unit(struct suggestion_request *request)
{
    const struct group *group = request->group;
    struct group largest = *group;
    if (!request->column->spec.gives_factor)
        return;
    /* Each unit requires a separate comparison, so only the first value of `group` is handled. */
    if (group->value_count > 1 &&
        (request->failed = !index_read_group(request->suggester->run->index, group->first_value,
                                             &request->out->arena, &largest, request->error)))
        return;
    size_t amount = NONE;
    for (size_t i = request->rules->columns.count; i-- > 0;)
        if (request->rules->columns.items[i].currency_column == request->field)
            amount = i;
    request->group = &largest;
    if (amount == NONE)
        suggest_sign_unit(request, request->values[0]);
    else
        suggest_currency_unit(request, amount, request->values[0]);
    request->group = group;
}
