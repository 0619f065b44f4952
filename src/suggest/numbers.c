/* numbers.c - suggests column settings under which rejected amounts would parse. */
#include "suggest/suggestion_request.h"
#include "value/currency.h"

enum {
    SUGGESTED_CODES_MAX = 4 /* currency codes suggested for one ambiguous symbol */
};

/* Symbols that need the "symbols" key, in addition to those in value/currency.h. */
static const struct currency_sign local_symbols[] = {
    {"kr", "", "DKKNOKSEKISK"}, {"kr.", "", "DKKNOKSEKISK"}, {"zł", "", "PLN"},
    {"Kč", "", "CZK"},          {"Ft", "", "HUF"},           {"Fr.", "", "CHF"},
    {"SFr.", "", "CHF"},        {"lei", "", "RON"},          {"R", "", "ZAR"},
    {"Rs", "", "INRPKRLKRNPR"}, {"Rs.", "", "INRPKRLKRNPR"}, {"Rp", "", "IDR"},
    {"RM", "", "MYR"},          {"TL", "", "TRY"},           {"円", "", "JPY"},
    {"元", "", "CNYTWD"},
};

void suggest_notation(struct suggestion_request *request)
{
    struct value_spec spec = request->column->spec;
    spec.plain = false;
    struct variant_result result = request_try_variant(request, "notation", "any", &spec);
    /* REASON_NOT_PLAIN implies that the value parses with its row context, even if
     * `result.parsed_count` is 0. */
    if (result.parsed_count)
        buf_printf(&request->evidence, "\"%s\" can only mean %.*s. ",
                   request_truncate_text(request, result.from), STR_ARG(result.to));
    buf_add_cstr(&request->evidence, "The rules allow only plain numbers here.");
    request_add_single_suggestion(
        request, request_format(request, "Allow signs and separators in %s", request->column->name),
        false, request_make_set_decision(request, "notation", "any"));
}

void suggest_negative_indicator(struct suggestion_request *request)
{
    static const char *const indicators[] = {[NEGATIVE_DR] = "DR", [NEGATIVE_CR] = "CR"};
    static const char *const typical_sources[] = {[NEGATIVE_DR] = "bank statements",
                                                  [NEGATIVE_CR] = "card statements and ledgers"};
    struct value_spec spec = request->column->spec;
    if (spec.negative)
        return;
    for (spec.negative = NEGATIVE_DR; spec.negative <= NEGATIVE_CR; spec.negative++) {
        const char *indicator = indicators[spec.negative];
        struct variant_result result = request_try_variant(request, "negative", indicator, &spec);
        if (!result.parsed_count)
            continue;
        request_describe_result(request, &result);
        buf_printf(&request->evidence, "That is usual on %s; the file does not show it.",
                   typical_sources[spec.negative]);
        request_add_single_suggestion(
            request,
            request_format(request, "Read %s as negative in %s", indicator, request->column->name),
            true, request_make_set_decision(request, "negative", indicator));
    }
}

static void suggest_larger_scale(struct suggestion_request *request)
{
    struct value_spec spec = request->column->spec;
    struct variant_result best = {};
    int scale = 0;
    /* A declared scale applies to every currency, so it must keep the clean rows' decimals. */
    spec.scale_from_currency = false;
    for (size_t i = 0; i < request_sample_clean_rows(request); i++) {
        int clean_scale =
            context_get_clean_cell(request->suggester, i, request->field)->number.scale;
        spec.scale = clean_scale > spec.scale ? clean_scale : spec.scale;
    }
    for (; spec.scale <= DECIMAL_SCALE_MAX && best.parsed_count < request->value_count;
         spec.scale++) {
        struct variant_result result =
            request_try_variant(request, "scale", request_format(request, "%d", spec.scale), &spec);
        if (result.parsed_count > best.parsed_count) {
            best = result;
            scale = spec.scale;
        }
    }
    if (!best.parsed_count)
        return;
    /* In a column with two decimals, the "." in 1.234 may be a thousands separator. */
    bool may_be_thousands =
        scale == 3 || spec_variant_parse(best.variant, best.from).flags & VALUE_DISAMBIGUATED;
    request_describe_result(request, &best);
    buf_printf(&request->evidence, "Every amount would be written with %d decimals.%s", scale,
               may_be_thousands ? " Check that the mark is no thousands separator." : "");
    request_add_single_suggestion(
        request, request_format(request, "Keep %d decimals in %s", scale, request->column->name),
        may_be_thousands,
        request_make_set_decision(request, "scale", request_format(request, "%d", scale)));
}

/* Returns true if a sampled clean amount depends on or contradicts the decimal separator of
 * `variant`. */
static bool has_separator_in_clean_rows(struct suggestion_request *request,
                                        const struct spec_variant *variant)
{
    for (size_t i = 0; i < request_sample_clean_rows(request); i++) {
        const struct clean_cell *cell =
            context_get_clean_cell(request->suggester, i, request->field);
        if (cell->text.len && spec_variant_parse(variant, cell->trimmed).flags &
                                  (VALUE_DISAMBIGUATED | VALUE_CONTRADICTS_FORMAT))
            return true;
    }
    return false;
}

/* Suggests per-row fixes that remove the separator from sampled cells in which `variant` parses it
 * as a thousands separator. Applies only to currencies without decimals. A mapping is not used,
 * because it would also change rows in other currencies. */
static void suggest_separator_removal(struct suggestion_request *request,
                                      const struct spec_variant *variant)
{
    const struct value_spec *spec = &request->column->spec;
    struct decision fixes[SAMPLE_ROWS_MAX];
    struct row_location *locations =
        arena_calloc(&request->out->arena, SAMPLE_ROWS_MAX, sizeof *locations);
    size_t fix_count = 0;
    for (size_t i = 0; i < request_get_row_count(request); i++) {
        const struct row *row = request_read_sample_row(request, i);
        if (!row || !row->has_values)
            continue;
        struct str text = row->values[request->field].trimmed;
        struct value value = spec_variant_parse(variant, text);
        size_t unit = request->column->currency_column;
        const struct currency *currency =
            currency_find(unit != NONE     ? row->values[unit].text
                          : spec->currency ? str_from_cstr(spec->currency)
                                           : value.second);
        const char *separator = memrchr(text.ptr, spec->decimal, text.len);
        if (!separator || !(value.flags & VALUE_DISAMBIGUATED) || !currency || currency->digits)
            continue;
        size_t offset = (size_t)(separator - text.ptr);
        const char *fixed = request_format(request, "%.*s%.*s", STR_ARG(str_slice(text, 0, offset)),
                                           STR_ARG(str_slice(text, offset + 1, text.len)));
        if (!fix_count)
            buf_printf(&request->evidence, "%s has no decimals, so \"%s\" may be %s.",
                       currency->code, request_truncate_text(request, text), fixed);
        locations[fix_count] = row->location;
        fixes[fix_count] =
            (struct decision){.kind = DECISION_FIX,
                              .column = request->column->name,
                              .value = fixed,
                              .rows = {.locations = &locations[fix_count], .location_count = 1}};
        fix_count++;
    }
    if (fix_count)
        request_add_suggestion(request, "Read the mark as a thousands separator", true, fixes,
                               fix_count);
}

/* Suggests reading 12.500 as 12500, for all of `request->column` or for some rows. */
static void suggest_opposite_decimal_separator(struct suggestion_request *request)
{
    struct value_spec spec = request->column->spec;
    if (!spec.decimal)
        return;
    const char *separator = spec.decimal == '.' ? "," : ".";
    spec.decimal = *separator;
    struct variant_result result = request_try_variant(request, "decimal", separator, &spec);
    if (!result.parsed_count)
        return;
    if (has_separator_in_clean_rows(request, result.variant)) {
        suggest_separator_removal(request, result.variant);
        return;
    }
    request_describe_result(request, &result);
    buf_add_cstr(&request->evidence, "No clean amount that was sampled has a decimal mark.");
    request_add_single_suggestion(request,
                                  request_format(request, "Read %s with a decimal %s",
                                                 request->column->name,
                                                 *separator == ',' ? "comma" : "point"),
                                  true, request_make_set_decision(request, "decimal", separator));
}

static void suggest_decimal_type(struct suggestion_request *request)
{
    struct value_spec spec = request->column->spec;
    spec.type = TYPE_DECIMAL;
    spec.scale = spec_get_defaults(TYPE_DECIMAL).scale;
    struct variant_result result = request_try_variant(request, "type", "decimal", &spec);
    if (!result.parsed_count)
        return;
    request_describe_result(request, &result);
    buf_add_cstr(&request->evidence, "The rules expect whole numbers here.");
    request_add_single_suggestion(
        request, request_format(request, "Allow fractions in %s", request->column->name), true,
        request_make_set_decision(request, "type", "decimal"));
}

void suggest_precision(struct suggestion_request *request)
{
    struct value_spec spec = request->column->spec;
    request_load_row_values(request);
    if (spec.type == TYPE_MONEY) {
        suggest_opposite_decimal_separator(request);
        suggest_larger_scale(request);
    } else if (spec.type == TYPE_INTEGER) {
        suggest_decimal_type(request);
    }
    spec.round = true;
    struct variant_result result = request_try_variant(request, "round", "true", &spec);
    if (!result.parsed_count)
        return;
    request_describe_result(request, &result);
    buf_add_cstr(&request->evidence, "The report would total what rounding adds and takes away.");
    request_add_single_suggestion(request,
                                  request_format(request, "Round %s", request->column->name), true,
                                  request_make_set_decision(request, "round", "true"));
}

/* Returns the non-digit prefix of `value`, or the non-digit suffix if there is no prefix. Signs,
 * parentheses and spaces are stripped. */
static struct str extract_symbol(struct str value)
{
    size_t from = 0;
    size_t to = 0;
    while (from < value.len && value.ptr[from] && strchr("+-( ", value.ptr[from]))
        from++;
    for (to = from; to < value.len && !ascii_is_digit(value.ptr[to]);)
        to++;
    if (to == from)
        for (from = to = value.len; from && !ascii_is_digit(value.ptr[from - 1]);)
            from--;
    while (from < to && value.ptr[from] && strchr("+-) ", value.ptr[from]))
        from++;
    while (from < to && value.ptr[to - 1] && strchr("+-() ", value.ptr[to - 1]))
        to--;
    return str_slice(value, from, to);
}

static const struct currency_sign *find_ambiguous_symbol(struct str value)
{
    struct str text = extract_symbol(value);
    const struct currency_sign *sign = currency_find_symbol(text);
    for (size_t i = 0; i < COUNT_OF(local_symbols) && !sign; i++)
        if (str_equal(text, str_from_cstr(local_symbols[i].text)))
            sign = &local_symbols[i];
    return sign && !*sign->code ? sign : nullptr;
}

static struct decision make_currency_as_decision(struct suggestion_request *request)
{
    const char *output = request->rules->outputs.items[request->column->output].name;
    return request_make_set_decision(request, "currency_as",
                                     request_format(request, "%s_currency", output));
}

static void suggest_symbol(struct suggestion_request *request, const char *sign, const char *code,
                           bool is_guess)
{
    struct value_spec spec = request->column->spec;
    const char **symbols =
        arena_calloc(&request->out->arena, spec.symbols.count + 2, sizeof *symbols);
    for (size_t i = 0; i < spec.symbols.count; i++)
        symbols[i] = spec.symbols.items[i];
    symbols[spec.symbols.count] = sign;
    symbols[spec.symbols.count + 1] = code;
    spec.symbols = (struct text_list){symbols, spec.symbols.count + 2};
    spec.currency_from = spec.currency_from == CURRENCY_FIXED ? CURRENCY_FIXED : CURRENCY_CELL;
    struct variant_result result = request_try_variant(request, sign, code, &spec);
    if (!result.parsed_count)
        return;
    cJSON *object = cJSON_CreateObject();
    json_add_cstr(object, sign, code);
    struct decision decisions[] = {make_currency_as_decision(request),
                                   request_make_append_decision(request, "symbols", object)};
    buf_printf(&request->evidence, "\"%s\" would be %s %.*s.%s",
               request_truncate_text(request, result.from), code, STR_ARG(result.to),
               is_guess ? " Other currencies have this sign too." : "");
    bool has_currency = request->column->spec.currency_from != CURRENCY_NONE;
    request_add_suggestion(request, request_format(request, "Read %s as %s", sign, code), is_guess,
                           decisions + has_currency, COUNT_OF(decisions) - has_currency);
}

static void suggest_symbols(struct suggestion_request *request, const struct currency_sign *sign)
{
    const struct value_spec *spec = &request->column->spec;
    size_t count = strlen(sign->possible_codes) / CURRENCY_CODE_LEN;
    if (spec->currency_from == CURRENCY_FIXED) {
        if (currency_symbol_matches_code(sign, str_from_cstr(spec->currency)))
            suggest_symbol(request, sign->text, spec->currency, false);
        return;
    }
    for (size_t i = 0; i < count && i < SUGGESTED_CODES_MAX; i++) {
        const char *code = request_format(request, "%.*s", CURRENCY_CODE_LEN,
                                          sign->possible_codes + i * CURRENCY_CODE_LEN);
        suggest_symbol(request, sign->text, code, count > 1);
    }
}

static void suggest_per_cell_currency(struct suggestion_request *request)
{
    struct value_spec spec = request->column->spec;
    const char *fixed = spec.currency_from == CURRENCY_FIXED ? spec.currency : nullptr;
    spec.currency_from = CURRENCY_CELL;
    spec.currency = nullptr;
    struct variant_result result = request_try_variant(request, "currency_as", "", &spec);
    if (!result.parsed_count)
        return;
    struct value value = spec_variant_parse(result.variant, result.from);
    bool is_dollar = str_equal(extract_symbol(result.from), STR("$"));
    buf_printf(&request->evidence,
               "\"%s\" would be %.*s %.*s%s. Each currency is totalled separately, and so are "
               "amounts with no sign",
               request_truncate_text(request, result.from), STR_ARG(value.second),
               STR_ARG(result.to), is_dollar ? ", as $ is taken for the US dollar" : "");
    buf_printf(&request->evidence, fixed ? ": they would no longer be %s." : ".%s",
               fixed ? fixed : "");
    struct decision decisions[] = {request_make_set_decision(request, "currency", nullptr),
                                   make_currency_as_decision(request)};
    decisions[0].kind = DECISION_UNSET;
    request_add_suggestion(request, "Take each amount's currency from its sign or code",
                           fixed != nullptr, decisions + !fixed, COUNT_OF(decisions) - !fixed);
}

void suggest_currency(struct suggestion_request *request)
{
    const struct value_spec *spec = &request->column->spec;
    if (spec->type != TYPE_MONEY)
        return;
    const struct currency_sign *sign = find_ambiguous_symbol(request->values[0]);
    /* With a currency column, a mismatched symbol is a contradiction within the row, which no
     * setting resolves. */
    if (spec->currency_from == CURRENCY_COLUMN && request->group->reason == REASON_WRONG_CURRENCY)
        return;
    if (sign)
        suggest_symbols(request, sign);
    if (request->group->reason == REASON_WRONG_CURRENCY && spec->currency_from != CURRENCY_CELL)
        suggest_per_cell_currency(request);
}
