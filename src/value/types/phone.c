/* phone.c - the phone type: converts a number to E.164, using each country's prefixes and
 * possible lengths. */
#include <assert.h>
#include <stdlib.h>

#include "base/byte_mask.h"
#include "base/digits.h"
#include "value/builtin_tables.h"
#include "value/type.h"

enum {
    DIGIT_COUNT_MAX = 26,
    REWRITE_MAX = 8, /* maximum digit count added by `plan->rewrite` */
    CODE_DIGITS = 3,
    AREA_CODE_MAX = 5, /* digits, without the national prefix */
    DASH_LENGTH = 3,
    FIRST_DASH = 0x90, /* U+2010 to U+2015 are E2 80 90 to E2 80 95 */
    LAST_DASH = 0x95
};

enum phone_pattern_kind {
    PART_INTERNATIONAL,
    PART_NATIONAL,
    PART_NUMBERS,
    PART_COUNT
};

/* The patterns of one plan, each compiled on first use. */
struct phone_patterns {
    struct pattern *parts[PART_COUNT];
};

struct phone_digits {
    char digits[DIGIT_COUNT_MAX + 2 * REWRITE_MAX];
    size_t start, end;
};

static struct str get_digits(const struct phone_digits *number)
{
    return (struct str){number->digits + number->start, number->end - number->start};
}

bool phone_prepare(const struct value_spec *spec, struct prepared_spec *prepared,
                   struct error *error)
{
    for (size_t i = 0; spec->region && i < table_phones_count; i++)
        if (ascii_is_letter(spec->region[0]) &&
            str_equal_caseless(str_from_cstr(spec->region), str_from_cstr(table_phones[i].region)))
            prepared->plan = &table_phones[i];
    return !spec->region || prepared->plan ||
           error_set(error, STATUS_USAGE,
                     "region: \"%s\" is not a country's two-letter code, such as US, GB or DE.",
                     spec->region);
}

void phone_patterns_free(struct phone_patterns *patterns)
{
    for (size_t i = 0; patterns && i < table_phones_count; i++)
        for (size_t part = 0; part < PART_COUNT; part++)
            pattern_free(patterns[i].parts[part]);
    free(patterns);
}

static bool matches_plan_pattern(struct value_reader *reader, const struct phone_plan *plan,
                                 enum phone_pattern_kind part, struct str digits)
{
    if (!reader->phone_patterns)
        reader->phone_patterns = mem_calloc(table_phones_count, sizeof *reader->phone_patterns);
    struct pattern **pattern = &reader->phone_patterns[plan - table_phones].parts[part];
    if (!*pattern) {
        const char *sources[PART_COUNT] = {plan->international, plan->national, plan->numbers};
        char *source = mem_format_text("^(?:%s)", sources[part]);
        struct error error;
        *pattern = pattern_compile(source, part == PART_NUMBERS, &error);
        assert(*pattern);
        free(source);
    }
    return pattern_match(*pattern, reader_get_matcher(reader), digits) == PATTERN_MATCH;
}

/* Returns the length of the prefix of kind `part` in `plan` that starts `digits`, or 0. Sets
 * `*by_pattern` if the prefix is a pattern, whose captures are then in `reader->matcher`. */
static size_t get_prefix_length(struct value_reader *reader, const struct phone_plan *plan,
                                enum phone_pattern_kind part, struct str digits, bool *by_pattern)
{
    const char *prefix = part == PART_NATIONAL ? plan->national : plan->international;
    size_t match_count = 0;
    size_t len = 0;
    for (; ascii_is_digit(prefix[len]); len++)
        match_count += len < digits.len && digits.ptr[len] == prefix[len];
    *by_pattern = prefix[len];
    if (!*by_pattern)
        return match_count == len ? len : 0;
    return matches_plan_pattern(reader, plan, part, digits)
               ? matcher_get_group(reader->matcher, digits, 0).len
               : 0;
}

/* Prepends the expansion of `plan->rewrite` to `number` if the referenced capture group matched in
 * `before`. `before` is the digit string including the national prefix. */
static void rewrite_prefix(struct value_reader *reader, const struct phone_plan *plan,
                           struct str before, struct phone_digits *number)
{
    const char *reference = strchr(plan->rewrite, '\\');
    struct str group = matcher_get_group(reader->matcher, before, (size_t)(reference[1] - '0'));
    if (!group.len)
        return;
    struct phone_digits rewritten = {};
    const struct str parts[] = {
        {plan->rewrite, (size_t)(reference - plan->rewrite)}, group, get_digits(number)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        memcpy(rewritten.digits + rewritten.end, parts[i].ptr, parts[i].len);
        rewritten.end += parts[i].len;
    }
    *number = rewritten;
}

/* Stores `number` without the national prefix of `plan` in `stripped`. Returns false if there is no
 * prefix, or if the prefix digits belong to the national number. */
static bool strip_national_prefix(struct value_reader *reader, const struct phone_plan *plan,
                                  const struct phone_digits *number, struct phone_digits *stripped)
{
    bool by_pattern;
    size_t len = get_prefix_length(reader, plan, PART_NATIONAL, get_digits(number), &by_pattern);
    if (!len)
        return false;
    *stripped = *number;
    stripped->start += len;
    if (by_pattern && plan->rewrite[0])
        rewrite_prefix(reader, plan, get_digits(number), stripped);
    return !matches_plan_pattern(reader, plan, PART_NUMBERS, get_digits(number)) ||
           matches_plan_pattern(reader, plan, PART_NUMBERS, get_digits(stripped));
}

static uint64_t get_length_bit(const struct phone_digits *number)
{
    return (uint64_t)1 << (number->end - number->start);
}

static int compare_country_code(const void *key, const void *row)
{
    const struct phone_plan *plan = row;
    int code = *(const int *)key;
    return code == plan->code ? -!plan->main : code - plan->code;
}

static const struct phone_plan *get_primary_plan(const struct phone_plan *plan)
{
    while (!plan->main)
        plan--;
    return plan;
}

/* Consumes the country code of `number` and returns its plan, or null. No code is a prefix of
 * another. */
static const struct phone_plan *consume_country_code(struct phone_digits *number)
{
    int code = 0;
    for (size_t i = 0; i < CODE_DIGITS && number->start < number->end; i++) {
        code = code * 10 + (number->digits[number->start++] - '0');
        if (code <= table_phones[0].code)
            return code ? table_phones : nullptr;
        const struct phone_plan *plan =
            bsearch(&code, table_phones, table_phones_count, sizeof *plan, compare_country_code);
        if (plan)
            return plan;
    }
    return nullptr;
}

static bool consume_international_prefix(struct value_reader *reader, const struct phone_plan *plan,
                                         struct phone_digits *number)
{
    bool by_pattern;
    struct str digits = get_digits(number);
    size_t len = get_prefix_length(reader, plan, PART_INTERNATIONAL, digits, &by_pattern);
    if (!len || (len < digits.len && digits.ptr[len] == '0'))
        return false;
    number->start += len;
    return true;
}

/* Consumes the country code of `plan` from a `number` that was written without a plus. */
static bool consume_default_country_code(struct value_reader *reader, const struct phone_plan *plan,
                                         struct phone_digits *number)
{
    int code = number->digits[0] - '0';
    size_t len = 1;
    while (code && code < plan->code && len < number->end)
        code = code * 10 + (number->digits[len++] - '0');
    if (code != plan->code)
        return false;
    struct phone_digits rest = *number;
    struct phone_digits stripped;
    rest.start += len;
    if (strip_national_prefix(reader, plan, &rest, &stripped))
        rest = stripped;
    bool too_long = get_length_bit(number) > plan->lengths;
    if (!too_long && (matches_plan_pattern(reader, plan, PART_NUMBERS, get_digits(number)) ||
                      !matches_plan_pattern(reader, plan, PART_NUMBERS, get_digits(&rest))))
        return false;
    *number = rest;
    return true;
}

static bool starts_with_dash(struct str text)
{
    return str_starts_with(text, STR("\u2212")) ||
           (text.len >= DASH_LENGTH && str_starts_with(text, STR("\xE2\x80")) &&
            (unsigned char)text.ptr[2] >= FIRST_DASH && (unsigned char)text.ptr[2] <= LAST_DASH);
}

/* Copies the digits of `text` to `number`. Returns false if `text` has any other character than
 * digits, separators and one plus before the first digit. */
static bool collect_digits(struct str text, struct phone_digits *number, bool *has_plus)
{
    size_t count = 0;
    size_t dash_end = 0;
    for (size_t offset = 0; offset < text.len; offset += SCAN_LANES) {
        scan_lanes c = scan_load_text(text, offset);
        uint64_t digits = scan_get_mask(scan_match_range(c, '0', '9'));
        uint64_t separators = scan_get_mask(scan_match_range(c, '-', '/') |
                                            scan_match_range(c, '(', ')') | (c == ' '));
        BITS_EACH(lane, scan_get_text_lanes(text, offset) & ~(digits | separators)) {
            size_t index = offset + lane;
            if (text.ptr[index] == '+' && !*has_plus && !count &&
                !(digits & bitset_make_mask(lane)))
                *has_plus = true;
            else if (starts_with_dash(str_slice(text, index, text.len)))
                dash_end = index + DASH_LENGTH;
            else if (index >= dash_end)
                return false;
        }
        BITS_EACH(lane, digits) {
            if (count == DIGIT_COUNT_MAX)
                return false;
            number->digits[count++] = text.ptr[offset + lane];
        }
    }
    number->start = 0;
    number->end = count;
    /* A number that was stored as a float ends in .0, which must not count as another digit. */
    return count > 1 && (text.ptr[text.len - 2] != '.' || text.ptr[text.len - 1] != '0');
}

/* Reduces `number` to the national number, and returns its plan, or null if `number` is invalid. */
static const struct phone_plan *resolve_plan(struct value_reader *reader,
                                             struct phone_digits *number, bool has_plus)
{
    const struct phone_plan *plan = reader->prepared->plan;
    if (has_plus || (plan && consume_international_prefix(reader, plan, number)))
        plan = consume_country_code(number);
    else if (plan && consume_default_country_code(reader, plan, number))
        plan = get_primary_plan(plan);
    if (!plan)
        return nullptr;
    struct phone_digits stripped;
    if (strip_national_prefix(reader, plan, number, &stripped) &&
        (get_length_bit(&stripped) & plan->lengths || get_length_bit(&stripped) > plan->lengths))
        *number = stripped;
    plan = get_primary_plan(plan);
    return get_length_bit(number) & plan->lengths ? plan : nullptr;
}

/* Returns true if the digits before the last slash in `text` have a valid length for `plan` and
 * exceed AREA_CODE_MAX. Such a slash separates two phone numbers or alternative suffixes. */
static bool has_multiple_phone_numbers(struct str text, const struct phone_plan *plan,
                                       size_t national_len)
{
    const char *slash = memrchr(text.ptr, '/', text.len);
    if (!slash)
        return false;
    size_t leading_len = national_len;
    for (const char *byte = slash; byte < text.ptr + text.len && leading_len; byte++)
        leading_len -= ascii_is_digit(*byte);
    return leading_len > AREA_CODE_MAX && leading_len < national_len &&
           plan->lengths >> leading_len & 1;
}

enum reason phone_read(struct value_reader *reader, struct str text, const struct value_context *,
                       struct value *value)
{
    struct phone_digits number;
    bool has_plus = false;
    const struct phone_plan *plan = collect_digits(text, &number, &has_plus)
                                        ? resolve_plan(reader, &number, has_plus)
                                        : nullptr;
    if (!plan || has_multiple_phone_numbers(text, plan, get_digits(&number).len))
        return REASON_INVALID_PHONE;
    struct str national = get_digits(&number);
    reader->digits[0] = '+';
    size_t len = 1 + digits_write(reader->digits + 1, plan->code);
    memcpy(reader->digits + len, national.ptr, national.len);
    value->text = (struct str){reader->digits, len + national.len};
    return REASON_NONE;
}
