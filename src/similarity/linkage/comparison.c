#include "similarity/linkage/comparison.h"

#include <stdlib.h>

#include "base/bitset.h"
#include "similarity/edit_distance.h"
#include "similarity/token_alignment.h"

enum {
    CLOSE_DAYS_MAX = 21, /* without a window */
    TYPO_LENGTH_MIN = 3,
    LETTERS_PER_EDIT = 4, /* beyond the first edit */
    EDITS_MAX = 3,
    BIGRAMS_PER_TYPO = 3, /* a transposition changes three bigrams */
    CONTAINED_LENGTH_MIN = 4,
    PARTIAL_SCORE_MIN = 35,
    UNPAIRED_WEIGHT_RATIO = 4,
};

/* Returns the edit distance of `a` and `b`, or a number above `limit`. */
static size_t count_edits(struct letter_span a, struct letter_span b, size_t limit)
{
    if (a.len > b.len + limit || b.len > a.len + limit)
        return limit + 1;
    for (; a.len && b.len && a.ptr[0] == b.ptr[0]; a.len--, b.len--) {
        a.ptr++;
        b.ptr++;
    }
    for (; a.len && b.len && a.ptr[a.len - 1] == b.ptr[b.len - 1]; a.len--)
        b.len--;
    if (a.len <= 1 && b.len <= 1)
        return a.len || b.len;
    return limit == 1 && (a.len != 2 || b.len != 2) ? limit + 1
                                                    : string_distance_compute(a, b, limit, false);
}

static bool is_prefix_or_suffix(struct letter_span part, struct letter_span text)
{
    return letters_equal(part, letters_slice(text, 0, part.len)) ||
           letters_equal(part, letters_slice(text, text.len - part.len, text.len));
}

/* Returns true if more than 1 / UNPAIRED_WEIGHT_RATIO of the token weight of `text` has no possible
 * match in `other`. Sets `*has_number` if an unmatched token has a digit. An inexact match requires
 * the same first or last letter. */
static bool has_unpaired_tokens(const struct tokenized_text *text,
                                const struct tokenized_text *other, bool *has_number)
{
    float total_weight = 0;
    float unpaired_weight = 0;
    for (size_t i = 0; i < text->word_count; i++) {
        const struct word_token *word = &text->words[i];
        struct letter_span a = tokenized_text_get_word(text, i);
        bool may_pair = false;
        for (size_t j = 0; j < other->word_count && !may_pair; j++) {
            struct letter_span b = tokenized_text_get_word(other, j);
            may_pair = word->has_digit
                           ? word->hash == other->words[j].hash
                           : a.ptr[0] == b.ptr[0] || (a.ptr[a.len - 1] == b.ptr[b.len - 1] &&
                                                      a.len <= b.len + 1 && b.len <= a.len + 1);
        }
        total_weight += word->weight;
        unpaired_weight += may_pair ? 0 : word->weight;
        *has_number |= word->has_digit && !may_pair;
    }
    return unpaired_weight * UNPAIRED_WEIGHT_RATIO > total_weight;
}

static enum agreement_level compare_term_tokens(const struct field *field, uint32_t a, uint32_t b)
{
    struct tokenized_text left;
    struct tokenized_text right;
    field_load_tokens(field, a, &left);
    field_load_tokens(field, b, &right);
    /* Avoid the alignment, which is slow, if it would fail. */
    bool left_has_number = false;
    bool right_has_number = false;
    bool is_left_unpaired = has_unpaired_tokens(&left, &right, &left_has_number);
    bool is_right_unpaired = has_unpaired_tokens(&right, &left, &right_has_number);
    if ((is_left_unpaired && is_right_unpaired) || (left_has_number && right_has_number))
        return LEVEL_DIFFERENT;
    struct similarity similarity =
        token_alignment_score_words(&left, &right, (struct corpus_traits){});
    if (similarity.score && similarity.difference <= DIFFERS_BY_INITIALS)
        return LEVEL_SIMILAR;
    uint64_t hash_difference = 0;
    for (size_t i = 0; i < left.word_count && left.word_count == right.word_count; i++)
        hash_difference += left.words[i].hash - right.words[i].hash;
    if (left.word_count == right.word_count && !hash_difference)
        return LEVEL_SIMILAR; /* the same words in another order */
    return similarity.score >= PARTIAL_SCORE_MIN ? LEVEL_PARTIAL : LEVEL_DIFFERENT;
}

enum bigram_overlap {
    OVERLAP_NONE,
    OVERLAP_TYPO, /* too small for any similarity but one typo */
    OVERLAP_LARGE,
};

static enum bigram_overlap compare_bigrams(const struct field *field, uint32_t a, uint32_t b)
{
    uint32_t left_count = bitset_popcount(field->terms[a].bigrams);
    uint32_t right_count = bitset_popcount(field->terms[b].bigrams);
    uint32_t shared_count = bitset_popcount(field->terms[a].bigrams & field->terms[b].bigrams);
    uint32_t min_count = left_count < right_count ? left_count : right_count;
    uint32_t max_count = left_count + right_count - min_count;
    /* Unrelated terms share a fraction `max_count` / 64 of their bits. Require about half of the
     * remaining bits to be shared too. */
    if (shared_count * 128 >= min_count * (56 + max_count))
        return OVERLAP_LARGE;
    return shared_count + BIGRAMS_PER_TYPO < max_count ? OVERLAP_NONE : OVERLAP_TYPO;
}

/* Compares the spelling of the unequal terms `a` and `b` of `field`. */
static enum agreement_level compare_spelling(const struct field *field, uint32_t a, uint32_t b)
{
    enum bigram_overlap overlap = compare_bigrams(field, a, b);
    if (overlap == OVERLAP_NONE)
        return LEVEL_DIFFERENT;
    bool is_related = overlap == OVERLAP_LARGE;
    struct tokenized_text left;
    struct tokenized_text right;
    field_load_letters(field, a, &left);
    field_load_letters(field, b, &right);
    struct letter_span shorter = {left.letters, left.letter_count};
    struct letter_span longer = {right.letters, right.letter_count};
    if (shorter.len > longer.len) {
        longer = shorter;
        shorter = (struct letter_span){right.letters, right.letter_count};
    }
    size_t limit = 1;
    if (is_related && field->kind != FIELD_DATE && longer.len >= LETTERS_PER_EDIT + 2)
        limit = field->kind == FIELD_TEXT && longer.len >= (size_t)LETTERS_PER_EDIT * EDITS_MAX
                    ? EDITS_MAX
                    : 2;
    size_t edit_count = count_edits(shorter, longer, limit);
    if (edit_count <= limit && longer.len >= TYPO_LENGTH_MIN)
        return edit_count == 1 ? LEVEL_TYPO : LEVEL_SIMILAR;
    if (!is_related || field->kind == FIELD_DATE)
        return LEVEL_DIFFERENT;
    if (field->kind == FIELD_CODE)
        return shorter.len >= CONTAINED_LENGTH_MIN && is_prefix_or_suffix(shorter, longer)
                   ? LEVEL_SIMILAR
                   : LEVEL_DIFFERENT;
    /* A misspelled legal form is not removed, and so extends the name. */
    if (shorter.len > CONTAINED_LENGTH_MIN && longer.len <= shorter.len + EDITS_MAX &&
        letters_equal(shorter, letters_slice(longer, 0, shorter.len)))
        return LEVEL_SIMILAR;
    if (strchr(field_get_text(field, a), ' ') || strchr(field_get_text(field, b), ' '))
        return compare_term_tokens(field, a, b);
    if (edit_distance_is_abbreviation(shorter, longer))
        return shorter.len > 1 ? LEVEL_SIMILAR : LEVEL_PARTIAL;
    return shorter.len >= TYPO_LENGTH_MIN &&
                   letters_equal(letters_slice(shorter, 0, TYPO_LENGTH_MIN),
                                 letters_slice(longer, 0, TYPO_LENGTH_MIN))
               ? LEVEL_PARTIAL
               : LEVEL_DIFFERENT;
}

static enum agreement_level compare_dates(const struct record_set *set, size_t index, uint32_t a,
                                          uint32_t b)
{
    const struct field *field = &set->fields[index];
    int64_t max_days = field->role == LINKAGE_WINDOW ? set->window_days : CLOSE_DAYS_MAX;
    if (index != set->date_field && compare_spelling(field, a, b) == LEVEL_TYPO)
        return LEVEL_TYPO;
    return field->days[a] != DAY_UNKNOWN &&
                   llabs((int64_t)field->days[a] - field->days[b]) <= max_days
               ? LEVEL_SIMILAR
               : LEVEL_DIFFERENT;
}

enum agreement_level comparison_compare_terms(const struct record_set *set, size_t field,
                                              uint32_t a, uint32_t b)
{
    enum field_kind kind = set->fields[field].kind;
    if (a == TERM_MISSING || b == TERM_MISSING)
        return LEVEL_MISSING;
    if (a == b)
        return LEVEL_EQUAL;
    if (set->fields[field].role == LINKAGE_EXACT || kind == FIELD_NUMBER || kind == FIELD_MONEY)
        return LEVEL_DIFFERENT;
    if (kind == FIELD_DATE)
        return compare_dates(set, field, a, b);
    return compare_spelling(&set->fields[field], a < b ? a : b, a < b ? b : a);
}

bool comparison_may_agree(const struct record_set *set, size_t field, uint32_t a, uint32_t b)
{
    if (set->fields[field].kind == FIELD_TEXT || set->fields[field].kind == FIELD_CODE)
        return compare_bigrams(&set->fields[field], a, b) != OVERLAP_NONE;
    return comparison_compare_terms(set, field, a, b) != LEVEL_DIFFERENT;
}

/* Returns true if `a` of `field` and `b` of the next field have the same text. */
static bool is_equal_to_next_field(const struct field *field, uint32_t a, uint32_t b)
{
    uint64_t left = field[0].terms[a].bigrams;
    uint64_t right = field[1].terms[b].bigrams;
    return left && right && ((left & right) == left || (left & right) == right) &&
           !strcmp(field_get_text(&field[0], a), field_get_text(&field[1], b));
}

/* Sets LEVEL_SWAPPED in `levels` where the terms `a` and `b` of two records are transposed between
 * `field` and the next field. `a`, `b` and `levels` start at the index of `field`. */
static void detect_swap(const struct field *field, const uint32_t *a, const uint32_t *b,
                        enum agreement_level *levels)
{
    if (levels[0] >= LEVEL_SWAPPED || levels[1] >= LEVEL_SWAPPED || field[0].kind != FIELD_TEXT ||
        field[1].kind != FIELD_TEXT || !field_is_compared(&field[0]) ||
        !field_is_compared(&field[1]))
        return;
    size_t swap_count = is_equal_to_next_field(field, a[0], b[1]);
    swap_count += is_equal_to_next_field(field, b[0], a[1]);
    if (!swap_count)
        return;
    bool has_other_term = levels[0] != LEVEL_MISSING && levels[1] != LEVEL_MISSING;
    levels[0] = LEVEL_SWAPPED;
    levels[1] = swap_count == 2 ? LEVEL_SWAPPED : has_other_term ? levels[1] : LEVEL_MISSING;
}

struct record_pair comparison_compare_records(const struct record_set *set, uint32_t first,
                                              uint32_t second)
{
    const uint32_t *a = record_set_get_terms(set, first);
    const uint32_t *b = record_set_get_terms(set, second);
    enum agreement_level levels[LINKAGE_COLUMNS_MAX];
    struct record_pair pair = {.first = first, .second = second};
    for (size_t i = 0; i < set->field_count; i++) {
        levels[i] = comparison_compare_terms(set, i, a[i], b[i]);
        if (i)
            detect_swap(&set->fields[i - 1], &a[i - 1], &b[i - 1], &levels[i - 1]);
    }
    for (size_t i = 0; i < set->field_count; i++)
        pair.levels |= (uint64_t)levels[i] << i * LEVEL_BITS;
    return pair;
}

bool comparison_is_in_scope(const struct record_set *set, uint32_t first, uint32_t second)
{
    if (set->partitions[first] != set->partitions[second] ||
        set->partitions[first] == PARTITION_NONE)
        return false;
    return set->window_days == UINT32_MAX ||
           (uint32_t)abs(record_set_get_day(set, first) - record_set_get_day(set, second)) <=
               set->window_days;
}
