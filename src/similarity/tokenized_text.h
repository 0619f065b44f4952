/* tokenized_text.h - a text split into words, with case, accents and punctuation normalized. */
#ifndef ROWCALL_SIMILARITY_TOKENIZED_TEXT_H
#define ROWCALL_SIMILARITY_TOKENIZED_TEXT_H

#include "base/str.h"
#include "base/string_distance.h"
#include "similarity/keywords.h"

enum {
    TOKENIZED_CHARACTERS_MAX = 255, /* longer text is matched exactly */
    TOKENIZED_WORDS_MAX = 48,
    /* Maximum length of a word that may be a code, in which every letter is significant. */
    CODE_LENGTH_MAX = 3,
};

struct word_token {
    uint8_t start; /* offset in the `letters` of its tokenized_text */
    uint8_t len;
    bool has_digit;
    bool bracketed;
    struct keyword keyword;
    float weight; /* importance in scoring; set by candidate_search */
    uint64_t hash;
};

struct tokenized_text {
    struct str text;                          /* borrowed */
    int32_t folded[TOKENIZED_CHARACTERS_MAX]; /* in lower case and without accents */
    size_t folded_len;
    int32_t letters[TOKENIZED_CHARACTERS_MAX]; /* `folded` without spaces and punctuation */
    size_t letter_count;
    bool is_truncated;
    size_t mailbox_len; /* characters before the @ of an email address; 0 for any other text */

    /* The significant words, without repeats, stop words, legal forms, bracketed numbers, or an
     * acronym that appears with its expansion. */
    struct word_token words[TOKENIZED_WORDS_MAX];
    size_t word_count;

    /* Feature hashes. A hash is 0 if the feature is absent. */
    uint64_t letters_hash;  /* of the letters */
    uint64_t signature;     /* of the words, independent of order */
    uint64_t ordered_hash;  /* of the words, in order */
    uint64_t initials_hash; /* of the initials, hashed like a word */
    uint64_t acronym_hash;  /* of an acronym that appears with its expansion */
    uint64_t legal_form;    /* index of the legal form, plus 1 */
    uint64_t tag_hash;      /* of the bracketed number */
    uint64_t mailbox_hash;  /* of the part of an email address before the @, with punctuation */
    uint64_t code_hash;     /* of the country or currency code that the text names */
};

/* Tokenizes `text` into `tokens`, which borrows `text`. */
void tokenized_text_parse(struct tokenized_text *tokens, struct str text);

static inline struct letter_span tokenized_text_get_word(const struct tokenized_text *tokens,
                                                         size_t index)
{
    return (struct letter_span){tokens->letters + tokens->words[index].start,
                                tokens->words[index].len};
}

static inline struct letter_span letters_slice(struct letter_span letters, size_t start, size_t end)
{
    return (struct letter_span){letters.ptr + start, end - start};
}

static inline bool letter_is_digit(int32_t letter)
{
    return letter >= '0' && letter <= '9';
}

/* Returns a hash of `letters` that is never 0. */
uint64_t letters_compute_hash(struct letter_span letters);
bool letters_equal(struct letter_span a, struct letter_span b);
/* Returns true if `letters` equals one of the ASCII words in `list`. Each word in `list` ends
 * with a space. */
bool letters_match_any_word(struct letter_span letters, const char *list);

/* Returns `initials.len` if the words of `tokens` from index `first` begin with the letters of
 * `initials`, otherwise 0. */
size_t tokenized_text_match_initials(const struct tokenized_text *tokens, size_t first,
                                     struct letter_span initials);

#endif
