#include "value/mapping.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "value/currency.h"
#include "value/trim.h"

const char *match_kind_get_name(enum match_kind kind)
{
    static const char *const names[MATCH_KIND_COUNT] = {"exact", "prefix", "contains", "regex"};
    return names[kind];
}

enum match_kind match_kind_find(struct str name)
{
    enum match_kind kind = MATCH_EXACT;
    while (name.len && kind < MATCH_KIND_COUNT &&
           !str_equal_caseless(name, str_from_cstr(match_kind_get_name(kind))))
        kind++;
    return kind;
}

/* The key of a pattern row starts with an invalid UTF-8 byte, so that it equals no exact key. Two
 * bytes precede the substring, and the second anchors a prefix. */
static struct str make_pattern_key(const struct mapping_row *row, struct buf *scratch)
{
    scratch->len = 0;
    buf_add_char(scratch, SUBSTRING_ANCHOR);
    buf_add_char(scratch, row->match == MATCH_PREFIX ? SUBSTRING_ANCHOR : (char)row->match);
    if (row->match == MATCH_REGEX)
        buf_add_str(scratch, row->from);
    else
        unicode_add_folded_text(scratch, row->from);
    return buf_get_str(scratch);
}

static struct str make_mapping_key(const struct mapping *mapping, struct str text,
                                   struct buf *scratch)
{
    if (mapping->exact || currency_is_pence(text))
        return text;
    scratch->len = 0;
    unicode_add_folded_text(scratch, text);
    return buf_get_str(scratch);
}

static bool have_same_result(const struct mapping_row *a, const struct mapping_row *b)
{
    return str_equal(a->to, b->to) && a->has_factor == b->has_factor &&
           (!a->has_factor || decimal_compare(a->factor, b->factor) == 0);
}

const struct mapping_row *mapping_add_row(struct mapping *mapping, const struct mapping_row *row)
{
    struct buf scratch = {};
    struct mapping_row copy = *row;
    copy.from = arena_copy_str(&mapping->arena, trim_text(row->from, &scratch));
    size_t target = dict_add_key(&mapping->targets, trim_text(row->to, &scratch));
    copy.to = mapping->targets.keys.items[target];
    size_t number =
        dict_add_key(&mapping->keys, copy.match ? make_pattern_key(&copy, &scratch)
                                                : make_mapping_key(mapping, copy.from, &scratch));
    buf_free(&scratch);
    mapping->has_exact_rows |= copy.match == MATCH_EXACT;
    if (number == mapping->rows.count)
        *LIST_ADD(mapping->rows) = copy;
    return have_same_result(&mapping->rows.items[number], &copy) ? nullptr
                                                                 : &mapping->rows.items[number];
}

const struct mapping_row *mapping_find_row(const struct mapping *mapping, struct str text,
                                           struct buf *scratch)
{
    size_t number = dict_find_key(&mapping->keys, make_mapping_key(mapping, text, scratch));
    return number == DICT_ABSENT ? nullptr : &mapping->rows.items[number];
}

bool mapping_prepare_patterns(struct mapping *mapping, uint32_t *line, struct error *error)
{
    LIST(struct substring) substrings = {};
    bool ok = true;
    for (size_t i = 0; ok && i < mapping->rows.count; i++) {
        struct mapping_row *row = &mapping->rows.items[i];
        struct str key = mapping->keys.keys.items[i];
        *line = row->line;
        if (row->match == MATCH_REGEX) {
            struct pattern *pattern = pattern_compile(
                arena_format_text(&mapping->arena, "(?i)%s", row->from.ptr), false, error);
            *LIST_ADD(mapping->regex_rows) = (struct regex_row){i, pattern};
            ok = pattern;
        } else if (row->match != MATCH_EXACT && row->from.len) {
            *LIST_ADD(substrings) = (struct substring){
                str_slice(key, row->match == MATCH_PREFIX ? 1 : 2, key.len), (uint32_t)i};
        }
    }
    substring_index_build(&mapping->substrings, substrings.items, substrings.count);
    free(substrings.items);
    return ok;
}

enum pattern_result mapping_match_text(const struct mapping *mapping, struct str text,
                                       struct pattern_matcher *matcher, struct buf *scratch,
                                       const struct mapping_row **row)
{
    *row = mapping->has_exact_rows ? mapping_find_row(mapping, text, scratch) : nullptr;
    if (*row || !text.len)
        return *row ? PATTERN_MATCH : PATTERN_MISMATCH;
    size_t first = SUBSTRING_ABSENT;
    if (mapping->substrings.states.count) {
        scratch->len = 0;
        unicode_add_folded_text(scratch, text);
        first = substring_index_find_first_id(&mapping->substrings, buf_get_str(scratch));
    }
    for (size_t i = 0; i < mapping->regex_rows.count && mapping->regex_rows.items[i].index < first;
         i++) {
        const struct regex_row *regex = &mapping->regex_rows.items[i];
        enum pattern_result result = pattern_match(regex->pattern, matcher, text);
        if (result == PATTERN_LIMIT_EXCEEDED)
            return result;
        first = result == PATTERN_MATCH ? regex->index : first;
    }
    *row = first == SUBSTRING_ABSENT ? nullptr : &mapping->rows.items[first];
    return *row ? PATTERN_MATCH : PATTERN_MISMATCH;
}

void mapping_free(struct mapping *mapping)
{
    for (size_t i = 0; i < mapping->regex_rows.count; i++)
        pattern_free(mapping->regex_rows.items[i].pattern);
    free(mapping->regex_rows.items);
    substring_index_free(&mapping->substrings);
    free(mapping->rows.items);
    dict_free(&mapping->keys);
    dict_free(&mapping->targets);
    arena_free(&mapping->arena);
    *mapping = (struct mapping){};
}
