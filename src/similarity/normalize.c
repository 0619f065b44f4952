#include "similarity/normalize.h"

#include <utf8proc.h>

#include "base/mem.h"
#include "base/unicode.h"

enum {
    DECOMPOSITION_MAX = 18,
    /* combining marks of other scripts are vowels or change the letter */
    ACCENTS_FIRST = 0x300,
    ACCENTS_LAST = 0x36F,
};

/* Replacements for letters without a Unicode decomposition, and for typographic punctuation. */
static const struct {
    int32_t character;
    const char *replacement;
} ascii_replacements[] = {
    {0xE6, "ae"}, {0xF0, "d"},  {0xF8, "o"},   {0xFE, "th"},  {0x111, "d"},  {0x127, "h"},
    {0x131, "i"}, {0x142, "l"}, {0x153, "oe"}, {0x2018, "'"}, {0x2019, "'"}, {0x2212, "-"},
};

static void append_character(struct tokenized_text *tokens, int32_t character)
{
    if (tokens->folded_len < TOKENIZED_CHARACTERS_MAX)
        tokens->folded[tokens->folded_len++] = character;
    else
        tokens->is_truncated = true;
}

static void append_unaccented_character(struct tokenized_text *tokens, int32_t code_point)
{
    for (size_t i = 0; i < COUNT_OF(ascii_replacements); i++) {
        if (ascii_replacements[i].character != code_point)
            continue;
        for (const char *replacement = ascii_replacements[i].replacement; *replacement;
             replacement++)
            append_character(tokens, *replacement);
        return;
    }
    if (code_point < ACCENTS_FIRST || code_point > ACCENTS_LAST)
        append_character(tokens, code_point);
}

static void append_decomposed_character(struct tokenized_text *tokens, int32_t character)
{
    utf8proc_int32_t parts[DECOMPOSITION_MAX];
    utf8proc_ssize_t count = utf8proc_decompose_char(
        character < 0 ? UNICODE_REPLACEMENT : character, parts, DECOMPOSITION_MAX,
        UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE, nullptr);
    for (utf8proc_ssize_t i = 0; i < count && i < DECOMPOSITION_MAX; i++)
        append_unaccented_character(tokens, parts[i]);
}

/* Returns `text`, which follows an ampersand, without the "amp;" prefixes from repeated HTML
 * escaping. */
static struct str skip_entities(struct str text)
{
    while (text.len >= strlen("amp;") &&
           str_equal_caseless(str_slice(text, 0, strlen("amp;")), STR("amp;")))
        text = str_slice(text, strlen("amp;"), text.len);
    return text;
}

/* Rewrites a `tokens->folded` of the form "t and m" as "t&m". */
static void abbreviate_conjunction(struct tokenized_text *tokens)
{
    int32_t *folded = tokens->folded;
    size_t len = strlen("T and M");
    if (tokens->folded_len == len && folded[1] == ' ' && folded[len - 2] == ' ' &&
        letters_match_any_word((struct letter_span){folded + 2, strlen("and")}, "and ")) {
        folded[1] = '&';
        folded[2] = folded[len - 1];
        tokens->folded_len = strlen("T&M");
    }
}

/* Appends the leading ASCII characters of `text` that fit and precede any ampersand, and returns
 * the rest of `text`. */
static struct str append_ascii_prefix(struct tokenized_text *tokens, struct str text)
{
    int32_t *folded = tokens->folded + tokens->folded_len;
    size_t capacity = min_size(text.len, TOKENIZED_CHARACTERS_MAX - tokens->folded_len);
    size_t len = 0;
    for (; len < capacity && !(text.ptr[len] & 0x80) && text.ptr[len] != '&'; len++)
        folded[len] = text.ptr[len] + ((unsigned)(text.ptr[len] - 'A') < 26) * ('a' - 'A');
    tokens->folded_len += len;
    return str_slice(text, len, text.len);
}

void normalize_fold_text(struct tokenized_text *tokens)
{
    tokens->folded_len = 0;
    tokens->is_truncated = false;
    for (struct str rest = append_ascii_prefix(tokens, tokens->text);
         rest.len && !tokens->is_truncated; rest = append_ascii_prefix(tokens, rest)) {
        int32_t character = unicode_decode_character(&rest);
        append_decomposed_character(tokens, character);
        if (character == '&')
            rest = skip_entities(rest);
    }
    abbreviate_conjunction(tokens);
}

/* `character` must be folded. Has no branches, which would be mispredicted in codes. */
static bool is_ascii_word_character(int32_t character)
{
    constexpr uint64_t DIGITS_AND_SYMBOLS =
        0x3FFULL << '0' | 1ULL << '$' | 1ULL << '%' | 1ULL << '<' | 1ULL << '>';
    return ((uint32_t)(character - 'a') < 26) |
           ((character < 64) & (DIGITS_AND_SYMBOLS >> (character & 63)));
}

/* Returns true if `character` is a letter, digit or meaningful symbol, so that $5 differs from
 * 5%. */
static bool is_word_character(int32_t character)
{
    if (character < 0x80)
        return is_ascii_word_character(character);
    utf8proc_category_t category = utf8proc_category(character);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO) ||
           (category >= UTF8PROC_CATEGORY_SM && category <= UTF8PROC_CATEGORY_SO);
}

/* Returns true if the punctuation at `index` is part of a word that has `len` letters so far, as
 * in 1.5, -5, C++ and AA-. */
static bool is_significant_punctuation(const struct tokenized_text *tokens, size_t index,
                                       size_t len)
{
    int32_t punctuation = tokens->folded[index];
    int32_t next = index + 1 < tokens->folded_len ? tokens->folded[index + 1] : ' ';
    int32_t previous = index ? tokens->folded[index - 1] : ' ';
    if (punctuation == ' ')
        return false;
    if (letter_is_digit(next))
        return letter_is_digit(previous) ||
               (previous == ' ' && (punctuation == '-' || punctuation == '.'));
    if (punctuation == '-')
        return len && (len <= CODE_LENGTH_MAX || letter_is_digit(previous)) &&
               index + 1 == tokens->folded_len;
    return (punctuation == '+' || punctuation == '#') && len && !is_word_character(next);
}

static struct word_token *start_word(struct tokenized_text *tokens, int32_t first, bool bracketed)
{
    /* Keep a space between numbers, so that "1 23" differs from "12 3". `letters` has capacity for
     * the space, because the separator in the input was not copied. */
    if (letter_is_digit(first) && tokens->letter_count &&
        letter_is_digit(tokens->letters[tokens->letter_count - 1]))
        tokens->letters[tokens->letter_count++] = ' ';
    struct word_token *word = &tokens->words[tokens->word_count++];
    *word = (struct word_token){.start = (uint8_t)tokens->letter_count, .bracketed = bracketed};
    return word;
}

/* Appends to `word` the character at `index` of `tokens->folded`, and the ASCII word characters
 * that follow. Returns the number of characters. */
static size_t extend_word(struct tokenized_text *tokens, struct word_token *word, size_t index)
{
    const int32_t *folded = tokens->folded + index;
    int32_t *letters = tokens->letters + tokens->letter_count;
    size_t len = 0;
    bool has_digit = word->has_digit;
    do {
        letters[len] = folded[len];
        has_digit |= letter_is_digit(folded[len]);
        len++;
    } while (index + len < tokens->folded_len && is_ascii_word_character(folded[len]));
    tokens->letter_count += len;
    word->len += (uint8_t)len;
    word->has_digit = has_digit;
    return len;
}

void normalize_split_words(struct tokenized_text *tokens)
{
    tokens->letter_count = 0;
    tokens->word_count = 0;
    struct word_token *word = nullptr;
    bool bracketed = false;
    for (size_t index = 0; index < tokens->folded_len;) {
        int32_t character = tokens->folded[index];
        if (!is_word_character(character) &&
            !is_significant_punctuation(tokens, index, word ? word->len : 0)) {
            bracketed = character == '(' || (bracketed && character != ')');
            word = character == '\'' ? word : nullptr;
            index++;
            continue;
        }
        if (!word && tokens->word_count == TOKENIZED_WORDS_MAX) {
            tokens->is_truncated = true;
            return;
        }
        if (!word)
            word = start_word(tokens, character, bracketed);
        index += extend_word(tokens, word, index);
    }
}
