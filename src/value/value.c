#include "value/value.h"

#include <assert.h>
#include <stdlib.h>

#include "base/byte_mask.h"
#include "base/unicode.h"
#include "value/batch_validation.h"
#include "value/trim.h"
#include "value/value_cache.h"

/* Selects the cleaning steps that value_read runs on an unquoted cell. */
enum parse_route {
    ROUTE_ALL,
    ROUTE_TYPE, /* only the type's parser and the checks */
    ROUTE_NONE, /* the cell text is already the clean value; no parsing */
};

static enum parse_route compute_route(const struct value_reader *reader, char first)
{
    enum value_type type = reader->spec->type;
    if (reader->has_cell_table || reader->cache ||
        reader->prepared->max_token_lengths[(unsigned char)first])
        return ROUTE_ALL;
    /* Text that starts with a letter cannot fail as FORMULA or MANGLED_ID. An id that starts with E
     * may be an error value such as Err:502. */
    bool is_unchanged =
        (type == TYPE_TEXT || (type == TYPE_ID && first != 'E')) && ascii_is_letter(first);
    return is_unchanged && !reader->has_checks ? ROUTE_NONE : ROUTE_TYPE;
}

static inline enum parse_route get_route(const struct value_reader *reader, struct cell cell)
{
    return cell.flags & CELL_PLAIN && cell.len ? reader->routes[(unsigned char)cell.ptr[0]]
                                               : ROUTE_ALL;
}

static type_batch_validator validate_generic_batch;

struct value_reader *value_reader_new(const struct value_spec *spec)
{
    assert(spec->prepared);
    struct value_reader *reader = mem_calloc_cache_aligned(1, sizeof *reader);
    reader->spec = spec;
    reader->prepared = spec->prepared;
    reader->read = spec->prepared->type->read;
    reader->trims = spec->trim;
    reader->reformats = spec->letter_case || spec->pad_width;
    reader->has_cell_table =
        spec->map || spec->drop_values.count || spec->replacements.count || reader->reformats;
    reader->has_checks = spec->pattern || spec->min || spec->max;
    reader->has_min = spec->prepared->has_min;
    reader->has_max = spec->prepared->has_max;
    reader->validate_batch = spec->prepared->type->validate_batch;
    if (!reader->validate_batch || reader->has_cell_table || spec->pattern || spec->formats.count ||
        spec->prepared->max_decimals != spec->scale)
        reader->validate_batch = validate_generic_batch;
    reader->bare_flag = spec->prepared->type->needs_no_quoting ? VALUE_NEEDS_NO_QUOTING : 0;
    if (spec->replacements.count)
        reader->applied_replacements =
            mem_calloc_cache_aligned(spec->replacements.count, sizeof(bool));
    if (spec->type == TYPE_CATEGORY)
        reader->cache = mem_calloc(1, sizeof *reader->cache);
    for (size_t first = 0; first < COUNT_OF(reader->routes); first++)
        reader->routes[first] = (uint8_t)compute_route(reader, (char)first);
    int scale = spec->type == TYPE_MONEY ? spec->scale : 0;
    reader->min = decimal_widen(spec->prepared->min, scale);
    reader->max = decimal_widen(spec->prepared->max, scale);
    return reader;
}

void value_reader_free(struct value_reader *reader)
{
    if (!reader)
        return;
    free(reader->cache);
    free(reader->applied_replacements);
    free(reader->symbol_cache);
    phone_patterns_free(reader->phone_patterns);
    matcher_free(reader->matcher);
    buf_free(&reader->trimmed);
    buf_free(&reader->folded);
    buf_free(&reader->written);
    buf_free(&reader->transformed[0]);
    buf_free(&reader->transformed[1]);
    free(reader);
}

struct str reader_fold_case(struct value_reader *reader, struct str text)
{
    reader->folded.len = 0;
    unicode_add_folded_text(&reader->folded, text);
    return buf_get_str(&reader->folded);
}

struct pattern_matcher *reader_get_matcher(struct value_reader *reader)
{
    if (!reader->matcher)
        reader->matcher = matcher_new();
    return reader->matcher;
}

/* Returns the empty transform buffer of `reader` that `text` does not point into. */
static struct buf *get_transform_buffer(struct value_reader *reader, struct str text)
{
    struct buf *buffer = &reader->transformed[text.ptr == reader->transformed[0].ptr];
    buffer->len = 0;
    return buffer;
}

/* Applies the replacements of `reader` to `*text`, and trims the result again. */
static void apply_replacements(struct value_reader *reader, struct str *text, struct value *value)
{
    const struct value_spec *spec = reader->spec;
    for (size_t i = 0; i < spec->replacements.count; i++) {
        reader->applied_replacements[i] = false;
        if (!text->len)
            continue;
        const struct replacement *replacement = &spec->replacements.items[i];
        struct buf *buffer = get_transform_buffer(reader, *text);
        enum pattern_result result = pattern_replace(
            replacement->pattern, reader_get_matcher(reader), *text, replacement->with, buffer);
        value->flags |= result == PATTERN_LIMIT_EXCEEDED ? VALUE_MATCH_LIMIT : 0;
        if (result != PATTERN_MATCH || str_equal(*text, buf_get_str(buffer)))
            continue;
        *text = buf_get_str(buffer);
        value->flags |= VALUE_REPLACED | VALUE_REWRITTEN;
        reader->applied_replacements[i] = true;
    }
    if (!(value->flags & VALUE_REPLACED))
        return;
    value->trimmed = *text = spec->trim ? trim_text(*text, &reader->trimmed) : *text;
    reader->cell_flags = 0;
}

bool value_equal(const struct value *left, const struct value *right)
{
    unsigned flags = left->flags;
    return left->reason == right->reason && flags == right->flags &&
           str_equal(left->trimmed, right->trimmed) && str_equal(left->text, right->text) &&
           str_equal(left->second, right->second) &&
           (!(flags & (VALUE_AMOUNT | VALUE_FACTOR)) ||
            decimal_compare(left->number, right->number) == 0) &&
           (!(flags & VALUE_WRITTEN) || decimal_compare(left->written, right->written) == 0) &&
           (!(flags & VALUE_ROUNDED) || decimal_compare(left->rounding, right->rounding) == 0);
}

bool value_reader_has_replaced(const struct value_reader *reader, size_t index)
{
    return reader->applied_replacements[index];
}

static void apply_map(struct value_reader *reader, struct str *text, struct value *value)
{
    const struct value_spec *spec = reader->spec;
    struct str key = spec->trim ? *text : trim_text(*text, &reader->trimmed);
    const struct mapping_row *row;
    if (mapping_match_text(spec->map, key,
                           spec->map->regex_rows.count ? reader_get_matcher(reader) : nullptr,
                           &reader->folded, &row) == PATTERN_LIMIT_EXCEEDED)
        value->flags |= VALUE_MATCH_LIMIT;
    if (!row)
        return;
    *text = row->to;
    reader->cell_flags = 0;
    reader->factor = row->has_factor ? &row->factor : nullptr;
    value->flags |= VALUE_MAPPED;
    if (row->has_factor) {
        value->flags |= VALUE_FACTOR;
        value->number = row->factor;
    }
}

/* Applies the replacements and the map of `reader` to `*text`. Returns false if `*text` is in
 * drop_values. */
[[gnu::noinline]] static bool apply_cell_tables(struct value_reader *reader, struct str *text,
                                                struct value *value)
{
    const struct value_spec *spec = reader->spec;
    const struct dict *drops = &reader->prepared->drop_values;
    if (drops->keys.count) {
        struct str key = spec->trim ? *text : trim_text(*text, &reader->trimmed);
        if (dict_find_key(drops, spec->type == TYPE_ID ? key : reader_fold_case(reader, key)) !=
            DICT_ABSENT)
            return false;
    }
    /* A replacement must not hide that a workbook's cell is unreliable. */
    if (!(reader->cell_flags & CELL_UNCALCULATED) &&
        !(reader->cell_flags & CELL_INEXACT && spec->type == TYPE_ID))
        apply_replacements(reader, text, value);
    if (spec->map)
        apply_map(reader, text, value);
    return true;
}

/* Applies the "case" and "pad" of `reader` to the parsed `value->text`. */
[[gnu::noinline]] static void apply_case_and_padding(struct value_reader *reader,
                                                     struct value *value)
{
    const struct value_spec *spec = reader->spec;
    size_t digit_count = 0;
    while (digit_count < value->text.len && ascii_is_digit(value->text.ptr[digit_count]))
        digit_count++;
    struct buf *buffer = &reader->written;
    buffer->len = 0;
    while (digit_count == value->text.len && buffer->len + digit_count < spec->pad_width)
        buf_add_char(buffer, '0');
    if (spec->letter_case)
        unicode_add_text_in_case(buffer, value->text, spec->letter_case);
    else
        buf_add_str(buffer, value->text);
    if (!str_equal(value->text, buf_get_str(buffer)))
        value->flags |= digit_count == value->text.len ? VALUE_PADDED : VALUE_RECASED;
    value->text = buf_get_str(buffer);
}

static bool is_missing_token(struct value_reader *reader, struct str text)
{
    return reader_may_match_missing_token(reader, text) &&
           dict_find_key(&reader->prepared->missing, reader_fold_case(reader, text)) != DICT_ABSENT;
}

static enum reason set_empty_value(const struct value_reader *reader, struct value *value)
{
    value->flags = (value->flags & ~(unsigned)VALUE_FACTOR) | VALUE_EMPTY | VALUE_NEEDS_NO_QUOTING;
    return reader->spec->required ? REASON_MISSING : REASON_NONE;
}

[[gnu::noinline]] static bool matches_pattern(struct value_reader *reader, struct value *value)
{
    /* The two parts of a name are contiguous, so that its pattern matches "First Last". */
    struct str full_text = value->text;
    if (reader->spec->type == TYPE_NAME && value->second.len)
        full_text.len = (size_t)(value->second.ptr - full_text.ptr) + value->second.len;
    enum pattern_result result =
        pattern_match(reader->spec->pattern, reader_get_matcher(reader), full_text);
    if (result == PATTERN_LIMIT_EXCEEDED)
        value->flags |= VALUE_MATCH_LIMIT;
    return result == PATTERN_MATCH;
}

[[gnu::always_inline]] static inline enum reason
check_pattern_and_range(struct value_reader *reader, const struct value_context *context,
                        struct value *value)
{
    if (reader->spec->pattern && !context_is_waived(context, REASON_PATTERN) &&
        !matches_pattern(reader, value))
        return REASON_PATTERN;
    return reader_is_in_range(reader, value->number) || context->unit_unknown ||
                   context_is_waived(context, REASON_OUT_OF_RANGE)
               ? REASON_NONE
               : REASON_OUT_OF_RANGE;
}

[[gnu::always_inline]] static inline enum reason
parse_text_by_type(struct value_reader *reader, struct str text,
                   const struct value_context *context, struct value *value)
{
    enum reason reason = reader->read(reader, text, context, value);
    if (reader->reformats && value->text.len)
        apply_case_and_padding(reader, value);
    if (value->text.ptr == text.ptr && value->text.len == text.len) {
        value->flags |=
            reader->cell_flags & CELL_PLAIN ? VALUE_NEEDS_NO_QUOTING : reader->bare_flag;
    } else if (value->text.len || value->second.len) {
        value->flags |= reader->bare_flag | (str_equal(value->text, text) ? 0 : VALUE_REWRITTEN);
    } else if (!reason) {
        value->flags |= VALUE_REWRITTEN;
        return set_empty_value(reader, value);
    }
    return reason || !reader->has_checks ? reason : check_pattern_and_range(reader, context, value);
}

static inline void init_value(struct value_reader *reader, struct cell cell, struct value *value)
{
    value->flags = 0;
    value->trimmed.ptr = value->text.ptr = value->second.ptr = cell.ptr;
    value->trimmed.len = cell.len;
    value->text.len = value->second.len = 0;
    reader->cell_flags = cell.flags;
}

/* Returns true if the currency or unit in the number format of `cell` can be ignored: `spec`
 * declares no currency, and the column's formats all have the same unit. */
static bool should_ignore_affixes(const struct value_spec *spec, struct cell cell)
{
    return cell.flags & CELL_UNIFORM_UNIT && spec->currency_from == CURRENCY_NONE &&
           (type_is_number(spec->type) || type_is_date(spec->type));
}

/* Parses the default of a cell that has no value, if `reader` has one. */
static enum reason parse_default(struct value_reader *reader, const struct value_context *context,
                                 struct value *value)
{
    struct str text = str_from_cstr(reader->spec->default_text);
    if (!text.len)
        return set_empty_value(reader, value);
    value->flags = (value->flags & ~(unsigned)VALUE_FACTOR) | VALUE_DEFAULTED | VALUE_REWRITTEN;
    reader->cell_flags = 0;
    /* Only the table knows the factor of a currency or sign. */
    if (reader->spec->gives_factor && reader->spec->map)
        apply_map(reader, &text, value);
    return text.len ? parse_text_by_type(reader, text, context, value)
                    : set_empty_value(reader, value);
}

static enum reason run_cleaning_steps(struct value_reader *reader, struct cell cell,
                                      const struct value_context *context, struct value *value)
{
    if (should_ignore_affixes(reader->spec, cell))
        cell = cell_wrap_str(cell_strip_affixes(cell));
    struct str text = cell_get_text(cell);
    if (!(cell.flags & CELL_PLAIN) && reader->trims) {
        text = trim_text(text, &reader->trimmed);
        if (text.ptr != cell.ptr || text.len != cell.len)
            value->flags = text.len || cell.len ? VALUE_TRIMMED : 0;
        value->trimmed.ptr = text.ptr;
        value->trimmed.len = text.len;
    }
    if (reader->has_cell_table && !apply_cell_tables(reader, &text, value))
        return REASON_SKIPPED;
    if (!text.len)
        return parse_default(reader, context, value);
    if (reader->cell_flags & CELL_UNCALCULATED)
        return REASON_UNCALCULATED_FORMULA;
    if (reader->cell_flags & CELL_INEXACT && reader->spec->type == TYPE_ID)
        return REASON_MANGLED_ID;
    if (is_missing_token(reader, text)) {
        value->flags |= value->flags & VALUE_MAPPED ? 0 : VALUE_TOKEN;
        return parse_default(reader, context, value);
    }
    return parse_text_by_type(reader, text, context, value);
}

[[gnu::noinline]] static void read_uncached_cell(struct value_reader *reader, struct cell cell,
                                                 const struct value_context *context,
                                                 struct value *value)
{
    value->reason = run_cleaning_steps(reader, cell, context, value);
}

/* Parses `cell` into `value` and stores the result in `reader->cache`. For a category,
 * `value->text` does not point into `cell`, so the cache entry outlives `cell`. */
[[gnu::noinline]] static void read_and_cache_cell(struct value_reader *reader, struct cell cell,
                                                  const struct value_context *context,
                                                  struct value *value)
{
    read_uncached_cell(reader, cell, context, value);
    size_t trimmed_offset = (uintptr_t)value->trimmed.ptr - (uintptr_t)cell.ptr;
    if (trimmed_offset <= cell.len && !(value->flags & VALUE_REPLACED))
        value_cache_add_entry(reader->cache,
                              &(struct value_cache_entry){value_cache_make_key(cell_get_text(cell)),
                                                          value->text, reader->factor, value->flags,
                                                          value->reason, (uint8_t)trimmed_offset,
                                                          (uint8_t)value->trimmed.len});
}

[[gnu::noinline]] static void read_cached_cell(struct value_reader *reader, struct cell cell,
                                               const struct value_context *context,
                                               struct value *value)
{
    const struct value_cache_entry *cached =
        value_cache_find_entry(reader->cache, value_cache_make_key(cell_get_text(cell)));
    if (!cached) {
        read_and_cache_cell(reader, cell, context, value);
        return;
    }
    value->reason = cached->reason;
    value->flags = cached->flags;
    value->text = cached->text;
    value->trimmed = (struct str){cell.ptr + cached->trimmed_offset, cached->trimmed_length};
    if (cached->flags & VALUE_FACTOR)
        value->number = *cached->factor;
}

[[gnu::noinline]] static void read_cell_by_type(struct value_reader *reader, struct cell cell,
                                                const struct value_context *context,
                                                struct value *value)
{
    value->reason = parse_text_by_type(reader, cell_get_text(cell), context, value);
}

void value_read(struct value_reader *reader, struct cell cell, const struct value_context *context,
                struct value *value)
{
    static const struct value_context empty_context = {};
    enum parse_route route = get_route(reader, cell);
    if (!context)
        context = &empty_context;
    init_value(reader, cell, value);
    if (route == ROUTE_NONE) {
        value->reason = REASON_NONE;
        value->flags = VALUE_NEEDS_NO_QUOTING;
        value->text.len = cell.len;
    } else if (route == ROUTE_TYPE) {
        read_cell_by_type(reader, cell, context, value);
    } else if (reader->cache && cell.len && cell.len <= VALUE_CACHE_KEY_MAX && !context->waived) {
        read_cached_cell(reader, cell, context, value);
    } else {
        read_uncached_cell(reader, cell, context, value);
    }
}

[[gnu::always_inline]] static inline bool is_unchanged_cell(void *reader, struct cell cell,
                                                            struct decimal *, size_t)
{
    return get_route(reader, cell) == ROUTE_NONE;
}

[[gnu::always_inline]] static inline bool is_unchanged_cached_cell(void *cache, struct cell cell,
                                                                   struct decimal *, size_t)
{
    const struct value_cache_entry *cached =
        cell.len <= VALUE_CACHE_KEY_MAX
            ? value_cache_find_entry(cache, value_cache_make_key(cell_get_text(cell)))
            : nullptr;
    return cached && value_is_unchanged(cached->reason, cached->flags);
}

static void validate_generic_batch(struct value_reader *reader, struct value_batch *batch)
{
    if (reader->cache)
        validate_batch_with_predicate(reader->cache, batch, is_unchanged_cached_cell);
    else
        validate_batch_with_predicate(reader, batch, is_unchanged_cell);
}

static bool has_ascii_uppercase(struct str text)
{
    scan_lanes found = {};
    for (size_t offset = 0; offset < text.len; offset += SCAN_LANES)
        found |= scan_match_range(scan_load_text(text, offset), 'A', 'Z');
    return scan_get_mask(found);
}

bool value_is_text_preserved(const struct value_reader *reader, struct cell cell)
{
    enum parse_route route = get_route(reader, cell);
    if (route != ROUTE_TYPE)
        return route == ROUTE_NONE;
    enum value_type type = reader->spec->type;
    return type == TYPE_TEXT || (type == TYPE_ID && cell.ptr[0] != '=') ||
           (type == TYPE_EMAIL && !has_ascii_uppercase(cell_get_text(cell)));
}
