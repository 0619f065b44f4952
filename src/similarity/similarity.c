#include "similarity/similarity.h"

#include "base/unicode.h"
#include "similarity/edit_distance.h"
#include "similarity/token_alignment.h"

enum {
    BEST_SCORE = 100, /* minus the difference_kind value, up to DIFFERS_IN_NAME */
    TYPO_SCORE = 92,
    MAILBOX_SCORE = 72, /* below a typo in the domain of the same mailbox */
    CORRUPTION_SCORE = 65,
    SHORT_TEXT_MAX = 4,
    LONG_TEXT_MIN = 30,
    LETTERS_PER_TYPO = 5,
};

const char *similarity_get_label(enum difference_kind difference)
{
    static const char *const labels[] = {
        [DIFFERS_NONE] = "the same spelling",
        [DIFFERS_IN_CASE] = "letter case",
        [DIFFERS_IN_ACCENTS] = "accents",
        [DIFFERS_IN_PUNCTUATION] = "punctuation or spaces",
        [DIFFERS_IN_STOP_WORDS] = "filler or repeated words",
        [DIFFERS_IN_ACRONYM] = "initials",
        [DIFFERS_IN_LEGAL_FORM] = "a legal suffix",
        [DIFFERS_IN_TAG] = "a number in brackets",
        [DIFFERS_IN_ORDER] = "word order",
        [DIFFERS_IN_NAME] = "another name for it",
        [DIFFERS_IN_PLURAL] = "a plural",
        [DIFFERS_IN_MAILBOX] = "a typo",
        [DIFFERS_BY_TYPO] = "a typo",
        [DIFFERS_BY_SHORT_TYPO] = "perhaps a typo",
        [DIFFERS_BY_ABBREVIATION] = "an abbreviation",
        [DIFFERS_BY_INITIALS] = "initials",
        [DIFFERS_BY_EXTRA_WORDS] = "extra words",
        [DIFFERS_BY_FEWER_WORDS] = "fewer words",
        [DIFFERS_BY_OTHER_WORDS] = "most words in common",
        [DIFFERS_BY_CORRUPTION] = "most letters in common",
    };
    return labels[difference];
}

static struct letter_span get_folded_text(const struct tokenized_text *tokens)
{
    return (struct letter_span){tokens->folded, tokens->folded_len};
}

static struct letter_span get_letters(const struct tokenized_text *tokens)
{
    return (struct letter_span){tokens->letters, tokens->letter_count};
}

static bool is_equal_caseless(struct str a, struct str b)
{
    struct buf folded = {};
    unicode_add_folded_text(&folded, a);
    size_t first_length = folded.len;
    unicode_add_folded_text(&folded, b);
    struct str both = buf_get_str(&folded);
    bool same =
        str_equal(str_slice(both, 0, first_length), str_slice(both, first_length, both.len));
    buf_free(&folded);
    return same;
}

/* Classifies the difference between `a` and `b`, which have the same letters. */
static enum difference_kind classify_formatting_difference(const struct tokenized_text *a,
                                                           const struct tokenized_text *b)
{
    if (str_equal(a->text, b->text))
        return DIFFERS_NONE;
    if (is_equal_caseless(a->text, b->text))
        return DIFFERS_IN_CASE;
    bool accented = !unicode_is_ascii(a->text) || !unicode_is_ascii(b->text);
    return accented && letters_equal(get_folded_text(a), get_folded_text(b))
               ? DIFFERS_IN_ACCENTS
               : DIFFERS_IN_PUNCTUATION;
}

/* Classifies the difference between `a` and `b`, which have the same words. */
static enum difference_kind classify_word_difference(const struct tokenized_text *a,
                                                     const struct tokenized_text *b)
{
    if (a->ordered_hash != b->ordered_hash)
        return DIFFERS_IN_ORDER;
    if (a->tag_hash != b->tag_hash)
        return DIFFERS_IN_TAG;
    if (a->legal_form || b->legal_form)
        return DIFFERS_IN_LEGAL_FORM;
    return a->acronym_hash != b->acronym_hash ? DIFFERS_IN_ACRONYM : DIFFERS_IN_STOP_WORDS;
}

enum difference_kind similarity_classify_difference(const struct tokenized_text *a,
                                                    const struct tokenized_text *b)
{
    if (a->letters_hash == b->letters_hash)
        return classify_formatting_difference(a, b);
    if (a->signature == b->signature)
        return classify_word_difference(a, b);
    if (a->code_hash && a->code_hash == b->code_hash)
        return DIFFERS_IN_NAME;
    return a->word_count == 1 || b->word_count == 1 ? DIFFERS_IN_ACRONYM : DIFFERS_IN_PUNCTUATION;
}

static struct similarity score_equivalent_texts(enum difference_kind difference)
{
    return (struct similarity){BEST_SCORE - (int)difference, difference};
}

/* Scores `actual` as a mistyped `expected`. `half_typo_count` counts each typo as 2. */
static struct similarity score_typos(size_t half_typo_count, struct letter_span actual,
                                     struct letter_span expected)
{
    int score =
        TYPO_SCORE - (int)(TYPO_SCORE * half_typo_count / (2 * expected.len + SHORT_TEXT_MAX));
    return (struct similarity){score, edit_distance_is_ambiguous_typo(actual, expected)
                                          ? DIFFERS_BY_SHORT_TYPO
                                          : DIFFERS_BY_TYPO};
}

/* Returns true if `value` and `known` differ in a word of at most SHORT_TEXT_MAX letters, which is
 * probably a label, as in "Plan A" and "Plan B". */
static bool has_different_short_word(const struct tokenized_text *value,
                                     const struct tokenized_text *known)
{
    for (size_t i = 0; value->word_count == known->word_count && i < value->word_count; i++) {
        const struct word_token *value_word = &value->words[i];
        const struct word_token *known_word = &known->words[i];
        if (value_word->hash != known_word->hash && value_word->len <= SHORT_TEXT_MAX &&
            known_word->len <= SHORT_TEXT_MAX)
            return true;
    }
    return false;
}

/* Scores `value` against `known` for typos that word alignment cannot detect: misplaced spaces, or
 * one repeated substitution. */
static struct similarity score_letter_typos(const struct tokenized_text *value,
                                            const struct tokenized_text *known)
{
    size_t substitution_count =
        edit_distance_count_substitutions(get_folded_text(value), get_folded_text(known));
    if (substitution_count > 1 || (substitution_count && !has_different_short_word(value, known)))
        return score_typos(substitution_count + 1, get_folded_text(value), get_folded_text(known));
    if (value->word_count == known->word_count)
        return (struct similarity){};
    size_t typo_count = edit_distance_count_typos(get_letters(value), get_letters(known));
    if (!typo_count || typo_count > 2 || typo_count * LETTERS_PER_TYPO > known->letter_count)
        return (struct similarity){};
    struct similarity similarity =
        score_typos(2 * typo_count + 1, get_letters(value), get_letters(known));
    /* The extra letters may be a separate short word, so the match is ambiguous. */
    if (typo_count > 1 || value->letter_count != known->letter_count)
        similarity.difference = DIFFERS_BY_SHORT_TYPO;
    return similarity;
}

/* Scores `value` as a corrupted copy of the long text `known`, as from OCR or a wrong encoding. */
static struct similarity score_corruption(const struct tokenized_text *value,
                                          const struct tokenized_text *known)
{
    if (known->letter_count < LONG_TEXT_MIN || value->word_count * 2 > known->word_count)
        return (struct similarity){};
    size_t corrupted_count =
        edit_distance_count_corrupted_letters(get_letters(value), get_letters(known));
    int score = CORRUPTION_SCORE - (int)(CORRUPTION_SCORE * corrupted_count / known->letter_count);
    return (struct similarity){corrupted_count ? score : 0, DIFFERS_BY_CORRUPTION};
}

/* Scores the email addresses `value` and `known`, whose mailboxes differ. Only punctuation or one
 * typo after the first letter may differ, because jsmith and msmith are different people. */
static struct similarity score_mailbox_typo(const struct tokenized_text *value,
                                            const struct tokenized_text *known)
{
    bool is_typo = known->mailbox_len > SHORT_TEXT_MAX && value->letters[0] == known->letters[0] &&
                   !value->is_truncated && !known->is_truncated &&
                   (value->letters_hash == known->letters_hash ||
                    edit_distance_count_typos(get_folded_text(value), get_folded_text(known)) == 1);
    return (struct similarity){is_typo ? MAILBOX_SCORE : 0, DIFFERS_IN_MAILBOX};
}

struct similarity similarity_compute(const struct tokenized_text *value,
                                     const struct tokenized_text *known,
                                     struct corpus_traits corpus)
{
    struct similarity none = {};
    if (value->mailbox_hash && known->mailbox_hash && value->mailbox_hash != known->mailbox_hash)
        return score_mailbox_typo(value, known);
    if (value->letters_hash == known->letters_hash)
        return score_equivalent_texts(classify_formatting_difference(value, known));
    /* Names of different countries or currencies never match: Austria is not a typo of
     * Australia. */
    bool are_full_names =
        value->letter_count > CODE_LENGTH_MAX && known->letter_count > CODE_LENGTH_MAX;
    if (value->code_hash && known->code_hash && (are_full_names || corpus.has_codes))
        return value->code_hash == known->code_hash ? score_equivalent_texts(DIFFERS_IN_NAME)
                                                    : none;
    if (value->tag_hash && known->tag_hash && value->tag_hash != known->tag_hash)
        return none;
    if (value->signature == known->signature)
        return score_equivalent_texts(classify_word_difference(value, known));
    if (value->is_truncated || known->is_truncated || !value->word_count || !known->word_count)
        return none;
    if (known->acronym_hash && value->word_count == 1 &&
        value->words[0].hash == known->acronym_hash)
        return score_equivalent_texts(DIFFERS_IN_ACRONYM);
    struct similarity by_words = token_alignment_score_words(value, known, corpus);
    if (corpus.is_dense && known->letter_count < CODE_LENGTH_MAX)
        return by_words;
    struct similarity by_letters = score_letter_typos(value, known);
    if (!by_letters.score)
        by_letters = score_corruption(value, known);
    return by_letters.score > by_words.score ? by_letters : by_words;
}
