/* The keys of a text are its words, the set of its words, each such set without one word, and its
 * n-grams. Two texts that differ in one word share a set, however common their words are. */
#include "similarity/sketch_index.h"

#include <stdlib.h>

enum {
    SKETCH_NGRAM_SIZE = 4,
    SKETCH_NGRAM_STRIDE = 2, /* a query looks up only some of its n-grams, which overlap */
    /* A key is not selective if it is in more than SKETCH_LIST_LENGTH_MAX texts, or in more than
     * one text in SKETCH_LIST_DIVISOR. Only the first texts of its posting list are read. */
    SKETCH_LIST_LENGTH_MAX = 256,
    SKETCH_LIST_DIVISOR = 4,
    SKETCH_LONG_LIST_READS = 4,
    SKETCH_WORD_KEYS_MAX = 2 * TOKENIZED_WORDS_MAX + 3,
    SKETCH_QUERY_LISTS_MAX = SKETCH_WORD_KEYS_MAX + TOKENIZED_CHARACTERS_MAX + TOKENIZED_WORDS_MAX,
};

/* By ascending length: the shortest lists are the most selective. */
struct sketch_query_lists {
    struct posting_list items[SKETCH_QUERY_LISTS_MAX];
    size_t count;
};

/* Writes the keys of `tokens` other than n-grams to `keys`, and returns their number. The first
 * `tokens->word_count` keys are those of the words. */
static size_t hash_word_sets(const struct tokenized_text *tokens, uint64_t *keys)
{
    size_t count = 0;
    uint64_t sum = 0;
    for (; count < tokens->word_count; count++)
        sum += keys[count] = tokens->words[count].hash;
    if (tokens->word_count > 1)
        keys[count++] = sum;
    for (size_t i = 0; tokens->word_count > 2 && i < tokens->word_count; i++)
        keys[count++] = sum - keys[i];
    if (tokens->initials_hash)
        keys[count++] = tokens->initials_hash;
    if (tokens->code_hash)
        keys[count++] = tokens->code_hash;
    return count;
}

/* Returns the key of the n-gram of `tokens` that ends before letter `end`, which may exceed
 * `tokens->letter_count` by 1. The text is padded with zeros. */
static uint64_t hash_padded_ngram(const struct tokenized_text *tokens, size_t end)
{
    uint64_t window = 0;
    for (size_t i = end - SKETCH_NGRAM_SIZE; i != end; i++)
        window = window << 16 | (i < tokens->letter_count ? (uint16_t)tokens->letters[i] : 0);
    return (window ^ window >> 29) * 0x9E3779B97F4A7C15U;
}

void sketch_index_add_text(struct sketch_index *index, const struct tokenized_text *tokens)
{
    uint64_t keys[SKETCH_WORD_KEYS_MAX];
    for (size_t i = hash_word_sets(tokens, keys); i--;)
        postings_add_key(&index->postings, keys[i]);
    for (size_t end = 2; end <= tokens->letter_count + 1; end++)
        postings_add_key(&index->postings, hash_padded_ngram(tokens, end));
    postings_end_item(&index->postings);
    *LIST_ADD(index->sketches) = text_sketch_create(tokens);
}

void sketch_index_build(struct sketch_index *index)
{
    postings_build_index(&index->postings);
}

/* Adds the posting list of `key` to `lists`. Returns false if no text has `key`. */
static bool add_query_list(const struct sketch_index *index, uint64_t key,
                           struct sketch_query_lists *lists)
{
    struct posting_list list = postings_find_list(&index->postings, key);
    if (!list.count || !memchr(list.tags, list.tag, list.count))
        return false;
    size_t position = lists->count++;
    for (; position && lists->items[position - 1].count > list.count; position--)
        lists->items[position] = lists->items[position - 1];
    lists->items[position] = list;
    return true;
}

static void add_ngram_lists(const struct sketch_index *index, const struct tokenized_text *query,
                            const struct word_token *word, struct sketch_query_lists *lists)
{
    uint64_t keys[TOKENIZED_CHARACTERS_MAX];
    size_t key_count = 0;
    for (size_t end = word->start + word->len + 1U; end >= word->start + 2U;
         end -= SKETCH_NGRAM_STRIDE)
        keys[key_count++] = hash_padded_ngram(query, end);
    postings_prefetch_lists(&index->postings, keys, key_count);
    for (size_t i = 0; i < key_count; i++)
        add_query_list(index, keys[i], lists);
}

static void collect_query_lists(const struct sketch_index *index,
                                const struct tokenized_text *query,
                                struct sketch_query_lists *lists)
{
    uint64_t keys[SKETCH_WORD_KEYS_MAX];
    size_t key_count = hash_word_sets(query, keys);
    postings_prefetch_lists(&index->postings, keys, key_count);
    lists->count = 0;
    for (size_t i = 0; i < key_count; i++) {
        bool is_indexed = add_query_list(index, keys[i], lists);
        /* A word that no text contains may be a typo, which only its n-grams can find. */
        if (i < query->word_count && (!is_indexed || query->word_count == 1))
            add_ngram_lists(index, query, &query->words[i], lists);
    }
}

static bool has_sketch_candidate(const struct sketch_candidate *candidates, size_t count,
                                 uint32_t text_index)
{
    for (size_t i = 0; i < count; i++)
        if (candidates[i].index == text_index)
            return true;
    return false;
}

size_t sketch_index_find_candidates(const struct sketch_index *index,
                                    const struct tokenized_text *query, size_t index_limit,
                                    struct sketch_candidate candidates[SKETCH_CANDIDATES_MAX])
{
    struct sketch_query_lists lists;
    collect_query_lists(index, query, &lists);
    size_t max_length =
        min_size(SKETCH_LIST_LENGTH_MAX,
                 SKETCH_LONG_LIST_READS + index->sketches.count / SKETCH_LIST_DIVISOR);
    uint32_t texts[SKETCH_CANDIDATES_MAX];
    size_t text_count = 0;
    for (const struct posting_list *list = lists.items; list < lists.items + lists.count; list++) {
        size_t count = list->count > max_length ? SKETCH_LONG_LIST_READS : list->count;
        for (size_t i = 0;
             text_count < COUNT_OF(texts) && i < count && list->items[i] < index_limit; i++) {
            texts[text_count] = list->items[i];
            __builtin_prefetch(&index->sketches.items[list->items[i]]);
            text_count += list->tags[i] == list->tag;
        }
    }
    if (!text_count)
        return 0;
    unsigned distances[SKETCH_CANDIDATES_MAX];
    text_sketch_estimate_distances(text_sketch_create(query), index->sketches.items, texts,
                                   text_count, distances);
    size_t count = 0;
    for (size_t i = 0; i < text_count; i++)
        if (distances[i] != SKETCH_DISTANCE_INFINITE &&
            !has_sketch_candidate(candidates, count, texts[i]))
            candidates[count++] = (struct sketch_candidate){texts[i], distances[i]};
    return count;
}

void sketch_index_free(struct sketch_index *index)
{
    postings_free(&index->postings);
    free(index->sketches.items);
}
