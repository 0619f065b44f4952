#include "similarity/linkage/evidence.h"

#include <stdlib.h>

#include "similarity/linkage/comparison.h"

enum {
    NEARBY_DIFFERENCE_MAX = 99,
    SUFFIX_DIGITS_MAX = 9,
};

/* Ordered from the strongest agreement to the weakest. */
enum finding {
    FINDING_NONE, /* the field is empty in every record, or is the date of a transaction */
    FINDING_IDENTICAL,
    FINDING_REFORMATTED,
    FINDING_PARTLY_MISSING,
    FINDING_TYPO,
    FINDING_NEARBY_NUMBER,
    FINDING_SIMILAR,
    FINDING_SWAPPED,
    FINDING_PARTIAL,
    FINDING_DIFFERENT,
    FINDING_COUNT,
};

/* The text before and after the names of the fields. */
static const struct {
    const char *prefix, *suffix;
} phrases[FINDING_COUNT] = {
    [FINDING_IDENTICAL] = {"same ", ""},
    [FINDING_REFORMATTED] = {"same ", ", written differently"},
    [FINDING_PARTLY_MISSING] = {"", " empty in a row"},
    [FINDING_TYPO] = {"a typo in ", ""},
    [FINDING_NEARBY_NUMBER] = {"nearby numbers in ", ""},
    [FINDING_SIMILAR] = {"similar ", ""},
    [FINDING_SWAPPED] = {"", " in another column"},
    [FINDING_PARTIAL] = {"partly the same ", ""},
    [FINDING_DIFFERENT] = {"different ", ""},
};

/* Returns true if the codes `a` and `b` differ only in a numeric suffix, by at most
 * NEARBY_DIFFERENCE_MAX, as serial numbers do. */
static bool are_nearby_numbers(const char *a, const char *b)
{
    size_t length = strlen(a);
    if (length != strlen(b))
        return false;
    size_t start = length;
    while (start && length - start < SUFFIX_DIGITS_MAX && ascii_is_digit(a[start - 1]) &&
           ascii_is_digit(b[start - 1]))
        start--;
    return strncmp(a, b, start) == 0 &&
           labs(strtol(a + start, nullptr, 10) - strtol(b + start, nullptr, 10)) <=
               NEARBY_DIFFERENCE_MAX;
}

static enum finding get_finding(const struct record_set *set, const struct record_pair *pair,
                                size_t field)
{
    static const enum finding findings[LEVEL_COUNT] = {
        [LEVEL_MISSING] = FINDING_PARTLY_MISSING, [LEVEL_DIFFERENT] = FINDING_DIFFERENT,
        [LEVEL_PARTIAL] = FINDING_PARTIAL,        [LEVEL_SWAPPED] = FINDING_SWAPPED,
        [LEVEL_SIMILAR] = FINDING_SIMILAR,        [LEVEL_TYPO] = FINDING_TYPO,
        [LEVEL_EQUAL] = FINDING_REFORMATTED,
    };
    const uint32_t *cells = set->fields[field].column->cells.items;
    enum agreement_level level = record_pair_get_level(pair, field);
    if (level == LEVEL_MISSING && record_set_get_terms(set, pair->first)[field] ==
                                      record_set_get_terms(set, pair->second)[field])
        return FINDING_NONE;
    const struct field *codes = &set->fields[field];
    if (codes->kind == FIELD_CODE && (level == LEVEL_TYPO || level == LEVEL_SIMILAR) &&
        are_nearby_numbers(field_get_text(codes, record_set_get_terms(set, pair->first)[field]),
                           field_get_text(codes, record_set_get_terms(set, pair->second)[field])))
        return FINDING_NEARBY_NUMBER;
    return cells[pair->first] == cells[pair->second] ? FINDING_IDENTICAL : findings[level];
}

/* Returns the days between the earliest and the latest known date of `group`. */
static uint64_t compute_day_span(const struct record_set *set, const struct linkage_group *group)
{
    int32_t first = INT32_MAX;
    int32_t last = DAY_UNKNOWN;
    for (size_t i = 0; i < group->record_count; i++) {
        int32_t day = record_set_get_day(set, group->records[i]);
        first = day != DAY_UNKNOWN && day < first ? day : first;
        last = day > last ? day : last;
    }
    return last > first ? (uint64_t)(last - first) : 0;
}

/* Appends a clause that names the fields of `set` whose entry in `findings` is `finding`. */
static void add_clause(struct buf *out, const struct record_set *set, const enum finding *findings,
                       enum finding finding)
{
    size_t count = 0;
    for (size_t i = 0; i < set->field_count; i++)
        count += findings[i] == finding;
    if (!count)
        return;
    buf_add_cstr(out, phrases[finding].prefix);
    for (size_t i = 0, index = 0; i < set->field_count; i++) {
        if (findings[i] != finding)
            continue;
        buf_add_cstr(out, text_list_get_separator(index++, count, " and "));
        buf_add_cstr(out, set->fields[i].column->name);
    }
    buf_add_cstr(out, phrases[finding].suffix);
    buf_add_cstr(out, "; ");
}

/* Appends a clause for the highest-entropy field whose term occurs only in `group`, if any. */
static void add_unique_term_clause(struct buf *out, const struct record_set *set,
                                   const struct linkage_group *group, const enum finding *findings)
{
    const uint32_t *terms = record_set_get_terms(set, group->records[0]);
    const struct field *best = nullptr;
    for (size_t i = 0; i < set->field_count && group->record_count < set->record_count; i++)
        if ((findings[i] == FINDING_IDENTICAL || findings[i] == FINDING_REFORMATTED) &&
            terms[i] != TERM_MISSING &&
            set->fields[i].terms[terms[i]].record_count == group->record_count &&
            (!best || set->fields[i].entropy > best->entropy))
            best = &set->fields[i];
    if (best)
        buf_printf(out, "no other row has this %s; ", best->column->name);
}

void evidence_describe_group(struct buf *out, const struct record_set *set,
                             const struct linkage_group *group)
{
    enum finding findings[LINKAGE_COLUMNS_MAX] = {};
    for (size_t i = 1; i < group->record_count; i++) {
        struct record_pair pair =
            comparison_compare_records(set, group->records[0], group->records[i]);
        for (size_t field = 0; field < set->field_count; field++) {
            enum finding finding = get_finding(set, &pair, field);
            findings[field] = finding > findings[field] ? finding : findings[field];
        }
    }
    uint64_t day_span = set->date_field == FIELD_NONE ? 0 : compute_day_span(set, group);
    if (day_span)
        findings[set->date_field] = FINDING_NONE;
    size_t start = out->len;
    for (enum finding finding = FINDING_IDENTICAL; finding < FINDING_COUNT; finding++)
        add_clause(out, set, findings, finding);
    if (day_span) {
        buf_printf(out, "%s ", set->fields[set->date_field].column->name);
        buf_add_count_and_noun(out, day_span, "day");
        buf_add_cstr(out, " apart; ");
    }
    add_unique_term_clause(out, set, group, findings);
    if (out->len > start)
        out->len -= strlen("; ");
}
