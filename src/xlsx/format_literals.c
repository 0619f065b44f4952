#include "xlsx/format_literals.h"

#include <stdlib.h>
#include <strings.h>

#include "base/decimal.h"

enum {
    /* A section is first reduced to literal bytes and these two placeholders. */
    REQUIRED_DIGIT = 1,
    OPTIONAL_DIGIT = 2,
    CODE_BYTES_MAX = 1024 /* Excel's limit is 255 characters */
};

static const char PLACEHOLDERS[] = {REQUIRED_DIGIT, OPTIONAL_DIGIT, 0};

struct section_parser {
    struct buf tokens;
    struct format_section section;
    /* the section has decimals, grouping, a percent sign, an exponent or a fraction */
    bool is_amount;
    bool is_scaled; /* a trailing comma divides by 1000, so a suffix such as K does not apply */
    bool is_text;   /* the section has the @ placeholder */
};

/* Returns the length of the first entry of `candidates` that is a prefix of `text`, or 0. */
static size_t find_matching_prefix_length(struct str text, const char *const *candidates,
                                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (str_starts_with(text, str_from_cstr(candidates[i])))
            return strlen(candidates[i]);
    return 0;
}

static void add_literal(struct buf *tokens, struct str text)
{
    static const char *const spaces[] = {"\u00A0", "\u202F", "\u2009"};
    for (size_t i = 0; i < text.len; i++) {
        size_t space_length =
            find_matching_prefix_length(str_slice(text, i, text.len), spaces, COUNT_OF(spaces));
        if (space_length) {
            buf_add_char(tokens, ' ');
            i += space_length - 1;
        } else if ((unsigned char)text.ptr[i] >= ' ' && text.ptr[i] != '"') {
            buf_add_char(tokens, text.ptr[i]);
        }
    }
}

/* Returns the country prefix of the dollar symbol in `locale`, such as "CA", or "". */
static const char *get_dollar_country(struct str locale)
{
    static const struct {
        uint16_t id;
        char name[sizeof "en-CA"];
        char country[sizeof "CA"];
    } locales[] = {{0x1009, "en-CA", "CA"}, {0x0C0C, "fr-CA", "CA"}, {0x0C09, "en-AU", "AU"},
                   {0x1409, "en-NZ", "NZ"}, {0x4809, "en-SG", "S"},  {0x1004, "zh-SG", "S"},
                   {0x080A, "es-MX", "MX"}, {0x2C0A, "es-AR", "AR"}, {0x340A, "es-CL", "CL"},
                   {0x240A, "es-CO", "CO"}, {0x3C09, "en-HK", "HK"}};
    uint16_t id = locale.len ? (uint16_t)strtoul(locale.ptr, nullptr, 16) : 0;
    for (size_t i = 0; i < COUNT_OF(locales); i++)
        if (id == locales[i].id || str_equal_caseless(locale, str_from_cstr(locales[i].name)))
            return locales[i].country;
    return "";
}

/* Parses the bracketed `content`: a currency as in [$EUR-407], or a condition. Ignores any other
 * `content`. */
static void parse_bracket(struct section_parser *parser, struct str content)
{
    size_t operator_length = strspn(content.ptr, "<>=");
    struct decimal threshold;
    if (str_starts_with(content, STR("$"))) {
        const char *dash = memchr(content.ptr, '-', content.len);
        size_t end = dash ? (size_t)(dash - content.ptr) : content.len;
        struct str symbol = str_slice(content, 1, end);
        if (dash && str_equal(symbol, STR("$")))
            buf_add_cstr(&parser->tokens,
                         get_dollar_country(str_slice(content, end + 1, content.len)));
        add_literal(&parser->tokens, symbol);
    } else if (operator_length && operator_length < sizeof parser->section.comparison &&
               decimal_parse(str_slice(content, operator_length, content.len), &threshold)) {
        memcpy(parser->section.comparison, content.ptr, operator_length);
        parser->section.threshold =
            (double)threshold.units / (double)decimal_pow10(threshold.scale);
    }
}

static const char *skip_character(const char *cursor)
{
    for (cursor += *cursor != 0; (*cursor & 0xC0) == 0x80;)
        cursor++;
    return cursor;
}

static bool follows_placeholder(const struct section_parser *parser)
{
    return parser->tokens.len && strchr(PLACEHOLDERS, parser->tokens.ptr[parser->tokens.len - 1]);
}

/* Parses the token at `cursor` into `parser`, and returns a pointer past the token. */
static const char *parse_token(struct section_parser *parser, const char *cursor)
{
    char first = *cursor;
    const char *end = skip_character(cursor);
    if (first == '"' || first == '[') {
        end = strchrnul(end, first == '"' ? '"' : ']');
        struct str content = {cursor + 1, (size_t)(end - cursor - 1)};
        if (first == '"')
            add_literal(&parser->tokens, content);
        else
            parse_bracket(parser, content);
        return end + (*end != 0);
    }
    if (strchr("\\_*", first)) {
        end = skip_character(end);
        if (first == '\\')
            add_literal(&parser->tokens, (struct str){cursor + 1, (size_t)(end - cursor - 1)});
        return end;
    }
    bool is_general = strncasecmp(cursor, "General", strlen("General")) == 0;
    if (is_general || strchr("0#?@", first)) {
        buf_add_char(&parser->tokens, first == '0' ? REQUIRED_DIGIT : OPTIONAL_DIGIT);
        parser->section.has_digits |= first != '?';
        parser->is_amount |= first == '?';
        parser->is_text |= first == '@';
        return is_general ? cursor + strlen("General") : end;
    }
    bool is_exponent = ascii_lower(first) == 'e' && (*end == '+' || *end == '-');
    bool precedes_placeholder = *end && strchr("0#?", *end);
    if (first == '%' || ((is_exponent || first == '.' || first == ',') &&
                         (follows_placeholder(parser) || precedes_placeholder))) {
        parser->is_amount = true;
        parser->is_scaled |= first == ',' && !precedes_placeholder;
        return end + is_exponent;
    }
    add_literal(&parser->tokens, (struct str){cursor, (size_t)(end - cursor)});
    return end;
}

/* Removes a debit or credit indicator from `affix` and returns the indicator, or "" if there is
 * none. A one-letter indicator requires `accepts_letter`. */
static struct str extract_debit_credit(struct str *affix, bool accepts_letter)
{
    static const char *const indicators[] = {"Dr", "Cr", "DB", "D", "C", "S", "H"};
    struct str text = str_strip(*affix);
    while (text.len && strchr(".)", text.ptr[text.len - 1]))
        text.len--;
    size_t start = text.len;
    while (start && ascii_is_letter(text.ptr[start - 1]))
        start--;
    struct str token = str_slice(text, start, text.len);
    for (size_t i = 0; i < COUNT_OF(indicators); i++) {
        if (token.len == 1 ? accepts_letter && str_equal(token, str_from_cstr(indicators[i]))
                           : str_equal_caseless(token, str_from_cstr(indicators[i]))) {
            *affix = str_slice(text, 0, start);
            return token;
        }
    }
    return STR("");
}

static bool has_letter(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (ascii_is_letter(text.ptr[i]))
            return true;
    return false;
}

/* Appends `affix` to `out`, with repeated spaces collapsed. Omits sign characters unless
 * `keeps_signs` is true, as for the hyphen in "INV-". */
static void add_affix(struct buf *out, struct str affix, bool keeps_signs)
{
    static const char *const signs[] = {"-",      "+",      "(",      ")",     "\u2212",
                                        "\u2013", "\u25B2", "\u25B3", "\u25BC"};
    for (size_t i = 0; i < affix.len; i++) {
        size_t sign_length = keeps_signs
                                 ? 0
                                 : find_matching_prefix_length(str_slice(affix, i, affix.len),
                                                               signs, COUNT_OF(signs));
        if (sign_length)
            i += sign_length - 1;
        else if (affix.ptr[i] != ' ' || !out->len || out->ptr[out->len - 1] != ' ')
            buf_add_char(out, affix.ptr[i]);
    }
}

/* Returns a copy of `affix` in `arena`, truncated to FORMAT_AFFIX_MAX bytes, and frees `affix`.
 * Removes a leading space if `is_prefix` is true, otherwise a trailing space. */
static const char *store_affix(struct buf *affix, bool is_prefix, struct arena *arena)
{
    struct str text = buf_get_str(affix);
    if (is_prefix && str_starts_with(text, STR(" ")))
        text = str_slice(text, 1, text.len);
    if (!is_prefix && str_ends_with(text, STR(" ")))
        text.len--;
    if (text.len > FORMAT_AFFIX_MAX)
        for (text.len = FORMAT_AFFIX_MAX; (text.ptr[text.len] & 0xC0) == 0x80;)
            text.len--;
    const char *copy = arena_copy_str(arena, text).ptr;
    buf_free(affix);
    return copy;
}

/* Returns true if `digits` has literals between its placeholders, other than digit group separators
 * as in "# ##0". */
static bool is_digit_pattern(struct str digits)
{
    for (size_t i = 0; i < digits.len; i++)
        if (!strchr(PLACEHOLDERS, digits.ptr[i]) &&
            (digits.ptr[0] == REQUIRED_DIGIT || !strchr(" ,.'", digits.ptr[i])))
            return true;
    return false;
}

static void split_section(struct section_parser *parser, bool is_negative, struct arena *arena)
{
    struct format_section *section = &parser->section;
    struct str tokens = str_from_cstr(buf_get_cstr(&parser->tokens));
    size_t start = strcspn(tokens.ptr, PLACEHOLDERS);
    size_t end = tokens.len;
    while (end > start && !strchr(PLACEHOLDERS, tokens.ptr[end - 1]))
        end--;
    struct str before = str_slice(tokens, 0, start);
    struct str digits = str_slice(tokens, start, end);
    struct str after = str_slice(tokens, end, parser->is_scaled ? end : tokens.len);
    bool has_pattern = !parser->is_amount && !parser->is_text && is_digit_pattern(digits);
    struct str debit_credit =
        has_pattern ? STR("") : extract_debit_credit(&after, parser->is_amount);
    if (!debit_credit.len && parser->is_amount)
        debit_credit = extract_debit_credit(&before, false);
    bool keeps_signs = has_pattern || (!parser->is_amount && !is_negative && !debit_credit.len &&
                                       (has_letter(before) || has_letter(after)));
    struct buf prefix = {};
    struct buf suffix = {};
    add_affix(&prefix, before, keeps_signs);
    /* With a debit or credit indicator, move the suffix text to the prefix, so that the indicator
     * directly follows the digits. */
    add_affix(debit_credit.len ? &prefix : &suffix, after, keeps_signs);
    section->prefix = store_affix(&prefix, true, arena);
    section->suffix = store_affix(&suffix, false, arena);
    section->debit_credit =
        debit_credit.len ? arena_format_text(arena, " %.*s", STR_ARG(debit_credit)) : "";
    section->pattern = has_pattern ? arena_copy_str(arena, digits).ptr : "";
}

static bool has_literals(const struct format_section *section)
{
    return section->has_digits &&
           (*section->prefix || *section->suffix || *section->debit_credit || *section->pattern);
}

static const char *get_unit(const struct format_section *section, struct arena *arena)
{
    return section->has_digits
               ? arena_format_text(arena, "%.*s%.*s",
                                   STR_ARG(str_strip(str_from_cstr(section->prefix))),
                                   STR_ARG(str_strip(str_from_cstr(section->suffix))))
               : "";
}

const struct format_literals *format_literals_parse(const char *code, struct arena *arena)
{
    struct format_literals parsed = {};
    size_t text_index = FORMAT_SECTION_MAX;
    bool has_any = false;
    if (strlen(code) > CODE_BYTES_MAX)
        return nullptr;
    do {
        struct section_parser parser = {};
        while (*code && *code != ';')
            code = parse_token(&parser, code);
        split_section(&parser, parsed.section_count == 1, arena);
        buf_free(&parser.tokens);
        has_any |= has_literals(&parser.section);
        if (parser.is_text && has_literals(&parser.section))
            text_index = parsed.section_count;
        /* A section with @, other than the first section, applies only to text cells. */
        parser.section.has_digits &= !parser.is_text || !parsed.section_count;
        parsed.sections[parsed.section_count++] = parser.section;
    } while (*code++ && parsed.section_count < FORMAT_SECTION_MAX);
    if (!has_any)
        return nullptr;
    struct format_literals *literals = arena_calloc(arena, 1, sizeof *literals);
    *literals = parsed;
    literals->unit = get_unit(literals->sections, arena);
    if (text_index < FORMAT_SECTION_MAX)
        literals->text_section = &literals->sections[text_index];
    return literals;
}

const struct format_literals *format_literals_get_by_format_id(uint64_t format_id)
{
    static const struct format_literals local_currency = {.unit = "$"};
    return (format_id >= 5 && format_id <= 8) || format_id == 42 || format_id == 44
               ? &local_currency
               : nullptr;
}

static bool matches_section_condition(const struct format_section *section, double number)
{
    int relation = number < section->threshold ? '<' : number > section->threshold ? '>' : '=';
    return strchr(section->comparison, relation);
}

const struct format_section *format_literals_select_section(const struct format_literals *literals,
                                                            double number, bool *omits_minus)
{
    static const struct format_section no_literals = {"", "", "", "", "", 0, true};
    const struct format_section *sections = literals->sections;
    size_t index = number < 0 ? 1 : number > 0 ? 0 : 2;
    if (*sections[0].comparison)
        for (index = 0; index < 2 && *sections[index].comparison &&
                        !matches_section_condition(&sections[index], number);)
            index++;
    if (!sections[index].has_digits)
        index = 0;
    *omits_minus = index == 1 && *sections[index].debit_credit;
    return sections[index].has_digits ? &sections[index] : &no_literals;
}

void format_literals_fill_pattern(struct buf *out, const char *pattern, struct str digits)
{
    size_t remaining = 0;
    for (const char *cursor = pattern; *cursor; cursor++)
        remaining += strchr(PLACEHOLDERS, *cursor) != nullptr;
    for (; *pattern; pattern++) {
        if (!strchr(PLACEHOLDERS, *pattern)) {
            buf_add_char(out, *pattern);
        } else if (--remaining < digits.len) {
            /* The first placeholder also receives the digits that exceed the placeholder count. */
            buf_add_str(out, str_slice(digits, 0, digits.len - remaining));
            digits = str_slice(digits, digits.len - remaining, digits.len);
        } else if (*pattern == REQUIRED_DIGIT) {
            buf_add_char(out, '0');
        }
    }
}
