#include "similarity/token_alignment.h"

#include "similarity/edit_distance.h"

/* The fraction of a word's weight that each kind of inexact match contributes. */
constexpr float PLURAL_MATCH = 0.97F;
constexpr float ABBREVIATION_MATCH = 0.8F;
constexpr float INITIALS_MATCH = 0.78F;
/* Minimum paired fraction of a text's weight. CONTAINED_RATIO_MIN applies if either text is
 * completely paired, and OVERLAP_RATIO_MIN otherwise. */
constexpr float CONTAINED_RATIO_MIN = 0.2F;
constexpr float OVERLAP_RATIO_MIN = 0.6F;

/* An unpaired word of the value lowers the score more than an unpaired word of the known text. */
constexpr float VALUE_WEIGHT = 0.6F;

constexpr float COMPLETE_SCORE = 92;
constexpr float PARTIAL_SCORE = 78;

struct alignment_operand {
    const struct tokenized_text *tokens;
    size_t count; /* number of words that are aligned */
    float match_scores[TOKENIZED_WORDS_MAX];
};

struct token_alignment {
    struct alignment_operand value;
    struct alignment_operand known;
    enum difference_kind max_difference;
    size_t anchor_count; /* equal or nearly equal pairs of words longer than a code */
    size_t exact_count;
    struct corpus_traits corpus;
};

/* Returns the number of words in `tokens` before the first KEYWORD_EXCLUSION after index 0, or
 * `tokens->word_count`. */
static size_t count_included_words(const struct tokenized_text *tokens)
{
    for (size_t i = 1; i < tokens->word_count; i++)
        if (tokens->words[i].keyword.flags & KEYWORD_EXCLUSION)
            return i;
    return tokens->word_count;
}

static void record_difference(struct token_alignment *alignment, enum difference_kind difference)
{
    if (difference > alignment->max_difference)
        alignment->max_difference = difference;
}

/* Returns the score, from 0 to 1, of word `i` of the value against word `j` of the known text
 * under `match_kind`. */
static float score_word_pair(const struct token_alignment *alignment, size_t i, size_t j,
                             enum difference_kind match_kind)
{
    const struct word_token *value_word = &alignment->value.tokens->words[i];
    const struct word_token *known_word = &alignment->known.tokens->words[j];
    if (match_kind == DIFFERS_NONE)
        return value_word->hash == known_word->hash ? 1 : 0;
    struct letter_span a = tokenized_text_get_word(alignment->value.tokens, i);
    struct letter_span b = tokenized_text_get_word(alignment->known.tokens, j);
    struct letter_span shorter = a.len < b.len ? a : b;
    struct letter_span longer = a.len < b.len ? b : a;
    bool is_single_word = alignment->value.count == 1 || alignment->known.count == 1;
    if (is_single_word && alignment->corpus.is_dense && b.len <= CODE_LENGTH_MAX)
        return 0;
    if (match_kind == DIFFERS_IN_PLURAL)
        return edit_distance_is_plural(a, b) ? PLURAL_MATCH : 0;
    if (match_kind == DIFFERS_BY_TYPO) {
        size_t typo_count = edit_distance_count_typos(a, b);
        return typo_count ? 1 - (float)typo_count / (float)(longer.len + 2) : 0;
    }
    bool can_abbreviate = !value_word->has_digit && !known_word->has_digit &&
                          (!is_single_word || shorter.len >= CODE_LENGTH_MAX);
    return can_abbreviate && edit_distance_is_abbreviation(shorter, longer) ? ABBREVIATION_MATCH
                                                                            : 0;
}

static void pair_word(struct token_alignment *alignment, size_t i, enum difference_kind match_kind)
{
    float best = 0;
    size_t best_index = 0;
    for (size_t j = 0; j < alignment->known.count && best < 1; j++) {
        float score =
            alignment->known.match_scores[j] > 0 ? 0 : score_word_pair(alignment, i, j, match_kind);
        if (score > best) {
            best = score;
            best_index = j;
        }
    }
    if (best <= 0)
        return;
    alignment->value.match_scores[i] = alignment->known.match_scores[best_index] = best;
    struct letter_span known_word = tokenized_text_get_word(alignment->known.tokens, best_index);
    bool is_ambiguous = match_kind == DIFFERS_BY_TYPO &&
                        edit_distance_is_ambiguous_typo(
                            tokenized_text_get_word(alignment->value.tokens, i), known_word);
    record_difference(alignment, is_ambiguous ? DIFFERS_BY_SHORT_TYPO : match_kind);
    alignment->exact_count += match_kind <= DIFFERS_IN_PLURAL;
    alignment->anchor_count +=
        !is_ambiguous && match_kind <= DIFFERS_BY_TYPO && known_word.len > CODE_LENGTH_MAX;
}

static void pair_words(struct token_alignment *alignment, enum difference_kind match_kind)
{
    for (size_t i = 0; i < alignment->value.count; i++)
        if (alignment->value.match_scores[i] <= 0)
            pair_word(alignment, i, match_kind);
}

static bool are_words_unpaired(const struct alignment_operand *operand, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        if (i >= operand->count || operand->match_scores[i] > 0)
            return false;
    return count > 0;
}

/* Pairs each word of `abbreviated` with consecutive words of `full` that have matching initials. */
static void pair_initials(struct token_alignment *alignment, struct alignment_operand *abbreviated,
                          struct alignment_operand *full)
{
    for (size_t i = 0; i < abbreviated->count; i++) {
        struct letter_span initials = tokenized_text_get_word(abbreviated->tokens, i);
        if (alignment->corpus.is_dense && abbreviated->count == 1 &&
            initials.len < CODE_LENGTH_MAX + (size_t)alignment->corpus.has_codes)
            continue;
        for (size_t j = 0; j < full->count && abbreviated->match_scores[i] <= 0; j++) {
            size_t count = tokenized_text_match_initials(full->tokens, j, initials);
            if (!are_words_unpaired(full, j, count))
                continue;
            abbreviated->match_scores[i] = INITIALS_MATCH;
            while (count)
                full->match_scores[j + --count] = INITIALS_MATCH;
            record_difference(alignment, DIFFERS_BY_INITIALS);
        }
    }
}

struct word_coverage {
    float ratio;       /* paired fraction of the weight, scaled by match score */
    bool is_complete;  /* every word is paired */
    bool has_negation; /* a word such as "not" is unpaired */
    bool has_modifier; /* a word such as "new" is unpaired */
    bool has_number;   /* a number is unpaired */
};

static struct word_coverage compute_coverage(const struct alignment_operand *operand)
{
    struct word_coverage coverage = {.is_complete = true};
    float total = 0;
    for (size_t i = 0; i < operand->count; i++) {
        const struct word_token *word = &operand->tokens->words[i];
        total += word->weight;
        coverage.ratio += word->weight * operand->match_scores[i];
        if (operand->match_scores[i] > 0)
            continue;
        coverage.is_complete = false;
        coverage.has_number |= word->has_digit;
        coverage.has_modifier |=
            i + 1 < operand->count && word->keyword.flags & KEYWORD_NAME_MODIFIER;
        coverage.has_negation |= word->keyword.flags & KEYWORD_NEGATION;
    }
    coverage.ratio /= total;
    return coverage;
}

static struct similarity score_partial_match(const struct token_alignment *alignment,
                                             struct word_coverage value, struct word_coverage known)
{
    struct similarity none = {};
    /* In a dense corpus, require a matching word longer than CODE_LENGTH_MAX. */
    bool anchored =
        alignment->anchor_count || (alignment->exact_count && !alignment->corpus.is_dense);
    if (!anchored || value.has_modifier || value.has_negation || known.has_negation ||
        (value.has_number && known.has_number))
        return none;
    float min_ratio =
        value.is_complete || known.is_complete ? CONTAINED_RATIO_MIN : OVERLAP_RATIO_MIN;
    if (value.ratio < min_ratio || known.ratio < min_ratio ||
        (!value.is_complete && !known.is_complete && alignment->exact_count < 2))
        return none;
    /* A name precedes its qualifiers, so an unpaired first word lowers the score. */
    float first_word_factor = alignment->value.match_scores[0] > 0 ? 1 : 0.95F;
    float ratio = VALUE_WEIGHT * value.ratio + (1 - VALUE_WEIGHT) * known.ratio;
    struct similarity similarity = {(int)(PARTIAL_SCORE * first_word_factor * ratio),
                                    DIFFERS_BY_OTHER_WORDS};
    if (value.is_complete || known.is_complete)
        similarity.difference = known.is_complete ? DIFFERS_BY_EXTRA_WORDS : DIFFERS_BY_FEWER_WORDS;
    return similarity;
}

static void init_operand(struct alignment_operand *operand, const struct tokenized_text *tokens)
{
    operand->tokens = tokens;
    operand->count = count_included_words(tokens);
    for (size_t i = 0; i < operand->count; i++)
        operand->match_scores[i] = 0;
}

struct similarity token_alignment_score_words(const struct tokenized_text *value,
                                              const struct tokenized_text *known,
                                              struct corpus_traits corpus)
{
    struct token_alignment alignment = {.corpus = corpus};
    init_operand(&alignment.value, value);
    init_operand(&alignment.known, known);
    pair_words(&alignment, DIFFERS_NONE);
    pair_words(&alignment, DIFFERS_IN_PLURAL);
    pair_initials(&alignment, &alignment.value, &alignment.known);
    pair_initials(&alignment, &alignment.known, &alignment.value);
    pair_words(&alignment, DIFFERS_BY_TYPO);
    pair_words(&alignment, DIFFERS_BY_ABBREVIATION);
    struct word_coverage value_coverage = compute_coverage(&alignment.value);
    struct word_coverage known_coverage = compute_coverage(&alignment.known);
    if (!value_coverage.is_complete || !known_coverage.is_complete ||
        alignment.value.count < value->word_count || alignment.known.count < known->word_count)
        return score_partial_match(&alignment, value_coverage, known_coverage);
    /* All words are equal but the signatures differ, so the word order is significant. */
    if (alignment.max_difference == DIFFERS_NONE)
        return (struct similarity){};
    return (struct similarity){
        (int)(COMPLETE_SCORE * (value_coverage.ratio + known_coverage.ratio) / 2),
        alignment.max_difference};
}
