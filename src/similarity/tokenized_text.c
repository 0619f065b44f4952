#include "similarity/tokenized_text.h"

#include "base/mem.h"
#include "similarity/normalize.h"
#include "value/builtin.h"

enum {
    /* a legal form up to this length may be an ordinary word, so it matches only at the end */
    SHORT_LEGAL_FORM_MAX = 2,
    LEGAL_FORM_WORDS_MAX = 3,
};

static uint64_t mix_hash(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

uint64_t letters_compute_hash(struct letter_span letters)
{
    return str_hash_with_seed(
               0, (struct str){(const char *)letters.ptr, letters.len * sizeof *letters.ptr}) |
           1;
}

bool letters_equal(struct letter_span a, struct letter_span b)
{
    return a.len == b.len && memcmp(a.ptr, b.ptr, a.len * sizeof *a.ptr) == 0;
}

bool letters_match_any_word(struct letter_span letters, const char *list)
{
    while (*list) {
        size_t matched_count = 0;
        while (matched_count < letters.len && list[matched_count] != ' ' &&
               list[matched_count] == letters.ptr[matched_count])
            matched_count++;
        if (matched_count == letters.len && list[matched_count] == ' ')
            return true;
        while (*list++ != ' ')
            continue;
    }
    return false;
}

size_t tokenized_text_match_initials(const struct tokenized_text *tokens, size_t first,
                                     struct letter_span initials)
{
    if (initials.len < 2 || first + initials.len > tokens->word_count)
        return 0;
    for (size_t i = 0; i < initials.len; i++) {
        const struct word_token *word = &tokens->words[first + i];
        if (tokens->letters[word->start] != initials.ptr[i] || word->has_digit)
            return 0;
    }
    return initials.len;
}

static void remove_words(struct tokenized_text *tokens, size_t first, size_t count)
{
    tokens->word_count -= count;
    memmove(&tokens->words[first], &tokens->words[first + count],
            (tokens->word_count - first) * sizeof tokens->words[0]);
}

/* Merges consecutive single letters in `tokens` into one word, as in U.S.A. and T&M. */
static void join_initials(struct tokenized_text *tokens)
{
    bool previous_is_single = false;
    for (size_t i = 0; i < tokens->word_count; i++) {
        const struct word_token *word = &tokens->words[i];
        bool single = word->len == 1 && !word->has_digit && tokens->letters[word->start] < 0x80;
        if (single && previous_is_single) {
            tokens->words[i - 1].len++;
            remove_words(tokens, i--, 1);
        }
        previous_is_single = single;
    }
}

/* Returns the word count of the legal form at word index `first` of `tokens`, or 0. Sets
 * `tokens->legal_form` if unset. */
static size_t find_legal_form(struct tokenized_text *tokens, size_t first)
{
    size_t remaining_count = tokens->word_count - first;
    const struct word_token *word = &tokens->words[first];
    size_t count = word->keyword.flags & KEYWORD_LEGAL_FORM_PREFIX
                       ? min_size(LEGAL_FORM_WORDS_MAX, remaining_count)
                       : 1;
    for (; count; count--) {
        const struct word_token *last = word + count - 1;
        struct letter_span candidate = {tokens->letters + word->start,
                                        (size_t)(last->start + last->len - word->start)};
        struct keyword keyword =
            count > 1 ? keywords_find_word(letters_compute_hash(candidate)) : word->keyword;
        if (keyword.legal_form &&
            (candidate.len > SHORT_LEGAL_FORM_MAX || count == remaining_count)) {
            tokens->legal_form = tokens->legal_form ? tokens->legal_form : keyword.legal_form;
            break;
        }
    }
    return count;
}

static bool is_repeated_word(const struct tokenized_text *tokens, size_t index)
{
    const struct word_token *word = &tokens->words[index];
    for (size_t i = 0; i < index && !word->has_digit; i++)
        if (tokens->words[i].hash == word->hash)
            return true;
    return false;
}

/* Returns the word count of the stop word, bracketed number or legal form at `index` of `tokens`,
 * or 0. */
static size_t count_ignorable_words(struct tokenized_text *tokens, size_t index)
{
    const struct word_token *word = &tokens->words[index];
    if (word->keyword.flags & KEYWORD_STOP_WORD)
        return tokens->word_count > 1;
    if (!index)
        return 0;
    if (word->bracketed && letter_is_digit(tokens->letters[word->start])) {
        tokens->tag_hash =
            tokens->tag_hash == word->hash ? word->hash : tokens->tag_hash + word->hash;
        return 1;
    }
    return find_legal_form(tokens, index);
}

/* Removes from `tokens` a leading or trailing acronym of the other words, as in "FFP: Firm Fixed
 * Price". */
static void remove_redundant_acronym(struct tokenized_text *tokens)
{
    size_t count = tokens->word_count;
    size_t ends[] = {0, count - 1};
    for (size_t i = 0; count > 2 && i < COUNT_OF(ends); i++) {
        if (tokenized_text_match_initials(tokens, !ends[i],
                                          tokenized_text_get_word(tokens, ends[i])) == count - 1) {
            tokens->acronym_hash = tokens->words[ends[i]].hash;
            remove_words(tokens, ends[i], 1);
            return;
        }
    }
}

static void hash_words(struct tokenized_text *tokens)
{
    int32_t initials[TOKENIZED_WORDS_MAX];
    uint64_t numbers_hash = 0;
    bool is_order_sensitive = false;
    for (size_t i = 0; i < tokens->word_count; i++) {
        const struct word_token *word = &tokens->words[i];
        initials[i] = tokens->letters[word->start];
        numbers_hash = word->has_digit ? mix_hash(numbers_hash, word->hash) : numbers_hash;
        is_order_sensitive |= word->keyword.flags & KEYWORD_ORDER_SENSITIVE;
        tokens->signature += word->hash;
        tokens->ordered_hash = mix_hash(tokens->ordered_hash, word->hash);
    }
    tokens->signature =
        mix_hash(is_order_sensitive ? tokens->ordered_hash : tokens->signature, numbers_hash);
    if (tokens->word_count > 1 && !numbers_hash)
        tokens->initials_hash =
            letters_compute_hash((struct letter_span){initials, tokens->word_count});
}

static uint64_t find_builtin_code_hash(const struct tokenized_text *tokens)
{
    char name[sizeof((struct builtin_row *)0)->spelling];
    if (tokens->folded_len > sizeof name || (tokens->word_count && tokens->words[0].has_digit))
        return 0;
    for (size_t i = 0; i < tokens->folded_len; i++)
        name[i] = (char)(tokens->folded[i] < 0x80 ? tokens->folded[i] : '?');
    return keywords_find_code_hash((struct str){name, tokens->folded_len});
}

/* Sets `mailbox_len` and `mailbox_hash` if the first word of `tokens` begins an email address. */
static void find_mailbox(struct tokenized_text *tokens)
{
    if (!tokens->letter_count || !memchr(tokens->text.ptr, '@', tokens->text.len))
        return;
    struct letter_span rest = {tokens->folded, tokens->folded_len};
    while (rest.ptr[0] != tokens->letters[0])
        rest = letters_slice(rest, 1, rest.len);
    for (size_t len = 1; len < rest.len && rest.ptr[len] != ' '; len++) {
        if (rest.ptr[len] == '@') {
            tokens->mailbox_len = len;
            tokens->mailbox_hash = letters_compute_hash(letters_slice(rest, 0, len));
            return;
        }
    }
}

void tokenized_text_parse(struct tokenized_text *tokens, struct str text)
{
    tokens->text = text;
    tokens->signature = tokens->ordered_hash = tokens->initials_hash = 0;
    tokens->acronym_hash = tokens->legal_form = tokens->tag_hash = 0;
    tokens->mailbox_hash = tokens->mailbox_len = 0;
    normalize_fold_text(tokens);
    normalize_split_words(tokens);
    join_initials(tokens);
    for (size_t i = 0; i < tokens->word_count;) {
        tokens->words[i].hash = letters_compute_hash(tokenized_text_get_word(tokens, i));
        tokens->words[i].keyword = keywords_find_word(tokens->words[i].hash);
        size_t ignorable_count = count_ignorable_words(tokens, i);
        if (ignorable_count)
            remove_words(tokens, i, ignorable_count);
        else
            i++;
    }
    remove_redundant_acronym(tokens);
    for (size_t i = tokens->word_count; i--;)
        if (is_repeated_word(tokens, i))
            remove_words(tokens, i, 1);
    hash_words(tokens);
    find_mailbox(tokens);
    tokens->code_hash = find_builtin_code_hash(tokens);
    tokens->letters_hash =
        letters_compute_hash((struct letter_span){tokens->letters, tokens->letter_count});
    if (tokens->is_truncated || !tokens->letter_count)
        tokens->letters_hash = tokens->signature = tokens->ordered_hash = str_hash(text);
}
