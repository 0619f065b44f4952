/* abbreviations.c - finds values that consist only of another value's words, stems or initials. */
#include <stdlib.h>

#include "similarity/spelling.h"
#include "similarity/tokenized_text.h"

enum {
    STEM_MIN = 3, /* minimum stem length in letters */
};

/* Suffixes that do not change a word's meaning, as in fix and fixed, or price and priced. */
#define INFLECTION_SUFFIXES "s es d ed "

static bool have_same_stem(struct letter_span a, struct letter_span b)
{
    struct letter_span stem = a.len < b.len ? a : b;
    struct letter_span longer = a.len < b.len ? b : a;
    if (!letters_equal(stem, letters_slice(longer, 0, stem.len)))
        return false;
    return stem.len == longer.len ||
           (stem.len >= STEM_MIN &&
            letters_match_any_word(letters_slice(longer, stem.len, longer.len),
                                   INFLECTION_SUFFIXES));
}

static bool contains_word_or_initials(const struct tokenized_text *full, struct letter_span word)
{
    for (size_t i = 0; i < full->word_count; i++)
        if (have_same_stem(word, tokenized_text_get_word(full, i)) ||
            tokenized_text_match_initials(full, i, word))
            return true;
    return false;
}

static bool is_abbreviation(const struct tokenized_text *tokens, const struct tokenized_text *full)
{
    if (!tokens->word_count || tokens->is_truncated ||
        (tokens->tag_hash && tokens->tag_hash != full->tag_hash) ||
        (tokens->legal_form && full->legal_form && tokens->legal_form != full->legal_form))
        return false;
    for (size_t i = 0; i < tokens->word_count; i++)
        if (!contains_word_or_initials(full, tokenized_text_get_word(tokens, i)))
            return false;
    return true;
}

/* Tokenizes the unambiguous member of `cluster` with the most words into `full`. On a tie, uses the
 * most frequent member. */
static void parse_longest_member(const struct value_cluster *cluster,
                                 const struct spelling_count *values, struct tokenized_text *full)
{
    size_t best = 0;
    size_t max_word_count = 0;
    for (size_t i = 0; i < cluster->count && !cluster->members[i].is_ambiguous; i++) {
        tokenized_text_parse(full, values[cluster->members[i].value_index].text);
        if (full->word_count > max_word_count) {
            max_word_count = full->word_count;
            best = i;
        }
    }
    tokenized_text_parse(full, values[cluster->members[best].value_index].text);
}

struct cluster_member *abbreviations_extend_cluster(const struct value_cluster *cluster,
                                                    const struct spelling_count *values,
                                                    size_t count, size_t *member_count)
{
    struct cluster_member *members = mem_calloc(count, sizeof *members);
    /* index in `members` plus 1, by value */
    uint32_t *member_positions = mem_calloc(count, sizeof *member_positions);
    for (*member_count = 0; *member_count < cluster->count; ++*member_count) {
        members[*member_count] = cluster->members[*member_count];
        member_positions[members[*member_count].value_index] = (uint32_t)*member_count + 1;
    }
    struct tokenized_text full;
    struct tokenized_text tokens;
    parse_longest_member(cluster, values, &full);
    for (size_t i = 0; i < count; i++) {
        if (member_positions[i] && !members[member_positions[i] - 1].is_ambiguous)
            continue;
        tokenized_text_parse(&tokens, values[i].text);
        if (is_abbreviation(&tokens, &full))
            members[member_positions[i] ? member_positions[i] - 1 : (*member_count)++] =
                (struct cluster_member){i, false, "a short form", false};
    }
    free(member_positions);
    return members;
}
