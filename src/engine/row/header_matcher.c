#include "engine/row/header_matcher.h"

#include <stdlib.h>

#include "engine/block_scan.h"
#include "value/trim.h"

static struct str make_name_key(struct str text, struct header_matcher_scratch *scratch)
{
    scratch->key.len = 0;
    source_append_name_key(&scratch->key, trim_text(text, &scratch->trimmed));
    return buf_get_str(&scratch->key);
}

#define TEN_VALUES_FROM(n) \
    (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7, (n) + 8, (n) + 9
#define LETTER_CLASSES TEN_VALUES_FROM(1), TEN_VALUES_FROM(11), 21, 22, 23, 24, 25, 26

/* Returns the class of `c`: a distinct nonzero value for each digit and each case-folded letter.
 * Returns 0 for any other byte, which normalization may remove. */
static inline unsigned get_character_class(char c)
{
    static const uint8_t classes[256] = {
        ['0'] = TEN_VALUES_FROM(27), ['A'] = LETTER_CLASSES, ['a'] = LETTER_CLASSES};
    return classes[(unsigned char)c];
}

/* Adds `text` as a spelling of the name id `name`, or as a new name if `name` is NONE. Returns the
 * name id, or NONE if `text` normalizes to an empty key. */
static size_t add_key(struct header_matcher *matcher, struct str text, size_t name,
                      struct header_matcher_scratch *scratch)
{
    struct str key = make_name_key(text, scratch);
    if (!key.len)
        return NONE;
    size_t index = dict_add_key(&matcher->keys, key);
    if (index == matcher->name_of_key.count)
        *LIST_ADD(matcher->name_of_key) = name == NONE ? index : name;
    matcher->boundary_classes[get_character_class(key.ptr[0])] |=
        bitset_make_single_bit(get_character_class(key.ptr[key.len - 1]));
    return matcher->name_of_key.items[index];
}

bool header_matcher_init(struct header_matcher *matcher, const struct source *source,
                         const struct rules *rules, struct record_reader *reader,
                         struct error *error)
{
    struct record record;
    if (!source->header_line || source->json_keys)
        return true;
    if (!record_reader_seek(reader, source, source->first, 0, error) ||
        !record_reader_skip_to_line(reader, source->header_line, error) ||
        !block_scan_read_record(reader, &record, error))
        return false;
    struct header_matcher_scratch scratch = {};
    for (size_t i = 0; i < source->width; i++) {
        struct str text = i < record.count ? cell_get_text(record.cells[i]) : STR("");
        size_t name = add_key(matcher, text, NONE, &scratch);
        *LIST_ADD(matcher->names) = name;
    }
    for (size_t i = 0; i < rules->columns.count; i++) {
        const struct column_rule *column = &rules->columns.items[i];
        if (column->source || source->positions[i] == NONE)
            continue;
        size_t name = matcher->names.items[source->positions[i]];
        if (name == NONE)
            continue;
        *LIST_ADD(matcher->required_names) = name;
        add_key(matcher, str_from_cstr(column->name), name, &scratch);
        for (size_t alias = 0; alias < column->aliases.count; alias++)
            add_key(matcher, str_from_cstr(column->aliases.items[alias]), name, &scratch);
    }
    matcher->min_name_count = matcher->required_names.count ? matcher->required_names.count : 1;
    header_matcher_scratch_free(&scratch);
    return true;
}

void header_matcher_free(struct header_matcher *matcher)
{
    dict_free(&matcher->keys);
    free(matcher->name_of_key.items);
    free(matcher->names.items);
    free(matcher->required_names.items);
}

void header_matcher_scratch_free(struct header_matcher_scratch *scratch)
{
    buf_free(&scratch->trimmed);
    buf_free(&scratch->key);
    buf_free(&scratch->seen);
    free(scratch->splitter.cells.items);
}

static inline bool may_match_header_name(const struct header_matcher *matcher, struct cell cell)
{
    if (!cell.len)
        return false;
    unsigned first = get_character_class(cell.ptr[0]);
    unsigned last = get_character_class(cell.ptr[cell.len - 1]);
    return (matcher->boundary_classes[first] >> last & 1) | !first | !last;
}

bool header_matcher_may_match_record(const struct header_matcher *matcher,
                                     const struct record *record)
{
    if (!matcher->keys.keys.count || record->count < matcher->min_name_count)
        return false;
    size_t mismatch_budget = record->count - matcher->min_name_count;
    for (size_t i = 0; i < record->count; i++)
        if (!may_match_header_name(matcher, record->cells[i]) && !mismatch_budget--)
            return false;
    return true;
}

static enum header_match compare_with_header(const struct header_matcher *matcher,
                                             const struct record *record,
                                             struct header_matcher_scratch *scratch)
{
    char *seen =
        memset(buf_reserve(&scratch->seen, matcher->keys.keys.count), 0, matcher->keys.keys.count);
    size_t mismatch_budget = record->count - matcher->min_name_count;
    size_t match_count = 0;
    bool same = true;
    bool moved = false;
    for (size_t i = 0; i < record->count; i++) {
        struct str key = make_name_key(cell_get_text(record->cells[i]), scratch);
        size_t index = dict_find_key(&matcher->keys, key);
        size_t name = index == DICT_ABSENT ? NONE : matcher->name_of_key.items[index];
        size_t header_name = i < matcher->names.count ? matcher->names.items[i] : NONE;
        same &= name == header_name && (name != NONE || !key.len);
        moved |= name != NONE && name != header_name;
        if (name == NONE && !mismatch_budget--)
            return HEADER_MATCH_NONE;
        if (name != NONE && !seen[name]) {
            seen[name] = 1;
            match_count++;
        }
    }
    for (size_t i = record->count; i < matcher->names.count; i++)
        same &= matcher->names.items[i] == NONE;
    if (same)
        return HEADER_MATCH_SAME;
    for (size_t i = 0; i < matcher->required_names.count; i++)
        if (!seen[matcher->required_names.items[i]])
            return HEADER_MATCH_NONE;
    /* A single cell that equals a column name is data. */
    if (match_count < 2)
        return HEADER_MATCH_NONE;
    return moved ? HEADER_MATCH_OTHER_LAYOUT : HEADER_MATCH_SAME;
}

enum header_match header_matcher_match_record(const struct header_matcher *matcher,
                                              const struct record *record,
                                              struct header_matcher_scratch *scratch)
{
    return header_matcher_may_match_record(matcher, record)
               ? compare_with_header(matcher, record, scratch)
               : HEADER_MATCH_NONE;
}

bool header_matcher_has_other_delimiter(const struct header_matcher *matcher,
                                        const struct record *record,
                                        struct header_matcher_scratch *scratch)
{
    for (const char *delimiter = SOURCE_DELIMITERS; *delimiter; delimiter++) {
        split_record_ignoring_quotes(&scratch->splitter, record->raw, *delimiter);
        struct record other = {.cells = scratch->splitter.cells.items,
                               .count = scratch->splitter.cells.count};
        if (!record->fault &&
            header_matcher_match_record(matcher, &other, scratch) != HEADER_MATCH_NONE)
            return true;
    }
    return false;
}

bool header_matcher_has_shared_name(const struct header_matcher *matcher,
                                    const struct record *record,
                                    struct header_matcher_scratch *scratch)
{
    size_t moved_count = 0;
    for (size_t i = 0; i < record->count; i++) {
        if (!may_match_header_name(matcher, record->cells[i]))
            continue;
        size_t key =
            dict_find_key(&matcher->keys, make_name_key(cell_get_text(record->cells[i]), scratch));
        if (key == DICT_ABSENT)
            continue;
        if ((i < matcher->names.count &&
             matcher->names.items[i] == matcher->name_of_key.items[key]) ||
            ++moved_count > 1)
            return true;
    }
    return false;
}
