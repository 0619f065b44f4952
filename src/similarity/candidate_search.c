#include "similarity/candidate_search.h"

#include <math.h>
#include <stdlib.h>

#include "similarity/postings.h"
#include "similarity/sketch_index.h"

enum {
    NGRAM_SIZE = 4,
    /* maximum letters in a short text, in which one typo can change every full-size n-gram */
    SHORT_NGRAM_TEXT_MAX = 6,
    NGRAMS_MAX = 40,
    KEYS_MAX = NGRAMS_MAX + TOKENIZED_WORDS_MAX + 8,
    CACHE_SLOTS = 512,
    EXHAUSTIVE_SEARCH_MAX = CANDIDATE_MATCHES_MAX,
    DENSE_TARGETS_MIN = 40, /* minimum target count for corpus_traits.is_dense */
    CODED_PERCENT = 60,
    /* Limits per search: posting list entries read, and candidates compared. */
    POSTINGS_READ_MAX = 512,
    SMALL_INDEX_CANDIDATES = CANDIDATE_MATCHES_MAX,
    LARGE_INDEX_CANDIDATES = 4,
    LARGE_INDEX_MIN = 5000,
    /* Score weights, relative to a weight of 1 for an n-gram. */
    WORD_WEIGHT = 3,
    RARE_WORD_WEIGHT = 10,
    RARE_WORD_COUNT_MAX = 8, /* texts containing the word, plus 1 per RARE_WORD_DIVISOR texts */
    RARE_WORD_DIVISOR = 1000,
    FULL_TEXT_WEIGHT = 64,
    FULL_WEIGHT_LENGTH = 4, /* minimum letters for a word's full weight */
};

struct token_cache_entry {
    size_t index_plus_one; /* 0 for an empty slot */
    struct tokenized_text tokens;
};

struct candidate_search {
    const struct str *texts;
    size_t count;
    enum search_mode mode;
    struct corpus_traits corpus;
    struct postings word_index; /* also holds the hashes of complete texts */
    struct postings ngram_index;
    struct sketch_index sketch_index; /* replaces `ngram_index` for SEARCH_FAST */
    uint16_t *scores;                 /* by text index; all 0 between searches */
    LIST(uint32_t) scored_indexes;
    struct token_cache_entry *cache;
    struct tokenized_text query;
};

struct weighted_postings {
    struct posting_list list;
    uint16_t weight;
};

struct query_terms {
    struct weighted_postings items[KEYS_MAX];
    size_t count;
};

/* The best candidates, by descending rank. */
struct candidate_ranking {
    size_t count;
    size_t capacity;
    uint32_t indexes[CANDIDATE_MATCHES_MAX];
    int64_t ranks[CANDIDATE_MATCHES_MAX];
};

/* Writes the hashes of the `size`-letter n-grams of `tokens`, including boundary n-grams, to
 * `keys`. Returns the number of hashes. */
static size_t hash_ngrams(const struct tokenized_text *tokens, size_t size, uint64_t *keys)
{
    size_t count = 0;
    uint64_t window = 1;
    for (size_t i = 0; i <= tokens->letter_count && count < NGRAMS_MAX; i++) {
        window = window << 16 | (i < tokens->letter_count ? (uint16_t)tokens->letters[i] : 1);
        if (i + 2 >= size)
            keys[count++] =
                ((window << 16 * (NGRAM_SIZE - size) >> 16 * (NGRAM_SIZE - size)) + size) *
                0x9E3779B97F4A7C15U;
    }
    return count;
}

/* Writes the n-gram hashes of `tokens` to `keys`, and returns the number of hashes. Adds shorter
 * n-grams if the letter count is at most SHORT_NGRAM_TEXT_MAX + `length_tolerance`. */
static size_t hash_all_ngrams(const struct candidate_search *search,
                              const struct tokenized_text *tokens, size_t length_tolerance,
                              uint64_t *keys)
{
    /* Shorter n-grams tolerate more typos, but are not selective enough in a large index. */
    size_t size = search->count < LARGE_INDEX_MIN ? NGRAM_SIZE - 1 : NGRAM_SIZE;
    size_t count = hash_ngrams(tokens, size, keys);
    if (tokens->letter_count <= SHORT_NGRAM_TEXT_MAX + length_tolerance)
        count += hash_ngrams(tokens, size - 1, keys + count);
    return count;
}

static size_t get_full_text_keys(const struct tokenized_text *tokens, uint64_t *keys)
{
    const uint64_t hashes[] = {~tokens->letters_hash, tokens->signature, tokens->code_hash};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(hashes); i++)
        if (hashes[i])
            keys[count++] = hashes[i];
    return count;
}

static void index_text(struct candidate_search *search, const struct tokenized_text *tokens)
{
    for (size_t i = 0; i < tokens->word_count; i++)
        postings_add_key(&search->word_index, tokens->words[i].hash);
    if (search->mode == SEARCH_FAST) {
        postings_end_item(&search->word_index);
        sketch_index_add_text(&search->sketch_index, tokens);
        return;
    }
    uint64_t keys[KEYS_MAX];
    for (size_t i = get_full_text_keys(tokens, keys); i--;)
        postings_add_key(&search->word_index, keys[i]);
    if (tokens->initials_hash)
        postings_add_key(&search->word_index, -tokens->initials_hash);
    postings_end_item(&search->word_index);
    for (size_t i = hash_all_ngrams(search, tokens, 0, keys); i--;)
        postings_add_key(&search->ngram_index, keys[i]);
    postings_end_item(&search->ngram_index);
}

struct candidate_search *candidate_search_new(const struct str *texts, size_t count,
                                              size_t target_count, enum search_mode mode)
{
    struct candidate_search *search = mem_calloc(1, sizeof *search);
    search->texts = texts;
    search->count = count;
    search->mode = mode;
    size_t code_count = 0;
    search->scores = mem_calloc(count, sizeof *search->scores);
    search->cache = mem_calloc(count < CACHE_SLOTS ? count : CACHE_SLOTS, sizeof *search->cache);
    for (size_t i = 0; i < count; i++) {
        tokenized_text_parse(&search->query, texts[i]);
        index_text(search, &search->query);
        code_count += search->query.code_hash != 0;
    }
    search->corpus = (struct corpus_traits){target_count >= DENSE_TARGETS_MIN,
                                            code_count * 100 > count * CODED_PERCENT};
    postings_build_index(&search->word_index);
    if (mode == SEARCH_FAST)
        sketch_index_build(&search->sketch_index);
    else
        postings_build_index(&search->ngram_index);
    return search;
}

void candidate_search_free(struct candidate_search *search)
{
    if (!search)
        return;
    postings_free(&search->word_index);
    postings_free(&search->ngram_index);
    free(search->scores);
    sketch_index_free(&search->sketch_index);
    free(search->scored_indexes.items);
    free(search->cache);
    free(search);
}

/* Weights each word of `tokens` by inverse document frequency and length. */
static void set_word_weights(const struct candidate_search *search, struct tokenized_text *tokens)
{
    for (struct word_token *word = tokens->words; word < tokens->words + tokens->word_count;
         word++) {
        size_t document_count = postings_find_list(&search->word_index, word->hash).count;
        float rarity =
            logf(1 + (float)(search->count + 1) / (float)(document_count ? document_count : 2));
        size_t len = word->len < FULL_WEIGHT_LENGTH ? word->len : FULL_WEIGHT_LENGTH;
        word->weight = rarity * (float)(len + FULL_WEIGHT_LENGTH);
    }
}

static const struct tokenized_text *get_cached_tokens(struct candidate_search *search, size_t index)
{
    struct token_cache_entry *entry = &search->cache[index % CACHE_SLOTS];
    if (entry->index_plus_one != index + 1) {
        tokenized_text_parse(&entry->tokens, search->texts[index]);
        set_word_weights(search, &entry->tokens);
    }
    entry->index_plus_one = index + 1;
    return &entry->tokens;
}

/* Inserts `list` into `terms`, which is sorted by list length: the shortest lists are the most
 * selective. */
static void add_postings(struct query_terms *terms, struct posting_list list, uint16_t weight)
{
    if (!list.count)
        return;
    size_t position = terms->count++;
    for (; position && terms->items[position - 1].list.count > list.count; position--)
        terms->items[position] = terms->items[position - 1];
    terms->items[position] = (struct weighted_postings){list, weight};
}

static void collect_query_terms(const struct candidate_search *search, struct query_terms *terms)
{
    const struct tokenized_text *value = &search->query;
    uint64_t keys[KEYS_MAX];
    terms->count = 0;
    for (size_t i = get_full_text_keys(value, keys); i--;)
        add_postings(terms, postings_find_list(&search->word_index, keys[i]), FULL_TEXT_WEIGHT);
    if (value->initials_hash)
        add_postings(terms, postings_find_list(&search->word_index, value->initials_hash),
                     WORD_WEIGHT);
    if (value->word_count == 1)
        add_postings(terms, postings_find_list(&search->word_index, -value->words[0].hash),
                     WORD_WEIGHT);
    for (size_t i = 0; i < value->word_count; i++) {
        struct posting_list list = postings_find_list(&search->word_index, value->words[i].hash);
        add_postings(terms, list,
                     list.count <= RARE_WORD_COUNT_MAX + search->count / RARE_WORD_DIVISOR
                         ? RARE_WORD_WEIGHT
                         : WORD_WEIGHT);
    }
    for (size_t i = hash_all_ngrams(search, value, 1, keys); i--;)
        add_postings(terms, postings_find_list(&search->ngram_index, keys[i]), 1);
}

static void accumulate_scores(struct candidate_search *search, size_t index_limit)
{
    struct query_terms terms;
    collect_query_terms(search, &terms);
    size_t remaining_reads = POSTINGS_READ_MAX;
    for (const struct weighted_postings *term = terms.items; term < terms.items + terms.count;
         term++) {
        for (size_t i = 0;
             remaining_reads && i < term->list.count && term->list.items[i] < index_limit; i++) {
            uint32_t index = term->list.items[i];
            remaining_reads--;
            if (term->list.tags[i] != term->list.tag)
                continue;
            if (!search->scores[index])
                *LIST_ADD(search->scored_indexes) = index;
            search->scores[index] += term->weight;
        }
    }
}

/* Inserts text `index` into `ranking`, unless it is full of texts of at least `rank`. */
static void rank_candidate(struct candidate_ranking *ranking, uint32_t index, int64_t rank)
{
    if (ranking->count == ranking->capacity && rank <= ranking->ranks[ranking->count - 1])
        return;
    size_t position = ranking->count < ranking->capacity ? ranking->count++ : ranking->count - 1;
    for (; position && ranking->ranks[position - 1] < rank; position--) {
        ranking->ranks[position] = ranking->ranks[position - 1];
        ranking->indexes[position] = ranking->indexes[position - 1];
    }
    ranking->ranks[position] = rank;
    ranking->indexes[position] = index;
}

/* Adds the scored texts to `ranking`, preferring a length close to the query's, and resets
 * `search->scores`. */
static void rank_by_score(struct candidate_search *search, struct candidate_ranking *ranking)
{
    LIST_EACH(index, search->scored_indexes) {
        int64_t length_difference =
            llabs((int64_t)search->texts[*index].len - (int64_t)search->query.text.len);
        rank_candidate(ranking, *index,
                       (int64_t)search->scores[*index] * NGRAM_SIZE * 2 - length_difference);
        search->scores[*index] = 0;
    }
    search->scored_indexes.count = 0;
}

static void rank_by_sketch(const struct candidate_search *search, size_t index_limit,
                           struct candidate_ranking *ranking)
{
    struct sketch_candidate candidates[SKETCH_CANDIDATES_MAX];
    size_t count = sketch_index_find_candidates(&search->sketch_index, &search->query, index_limit,
                                                candidates);
    for (size_t i = 0; i < count; i++)
        rank_candidate(ranking, candidates[i].index, -(int64_t)candidates[i].distance);
}

/* Fills `matches` with the texts of `ranking` that are similar to the query, and returns their
 * number. */
static size_t compare_candidates(struct candidate_search *search,
                                 const struct candidate_ranking *ranking,
                                 struct candidate_match *matches)
{
    if (ranking->count)
        set_word_weights(search, &search->query);
    size_t match_count = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        size_t index = ranking->indexes[i];
        struct similarity similarity =
            similarity_compute(&search->query, get_cached_tokens(search, index), search->corpus);
        if (similarity.score > 0)
            matches[match_count++] = (struct candidate_match){index, similarity};
    }
    return match_count;
}

size_t candidate_search_find_matches(struct candidate_search *search, struct str value,
                                     size_t index_limit,
                                     struct candidate_match matches[CANDIDATE_MATCHES_MAX])
{
    tokenized_text_parse(&search->query, value);
    struct candidate_ranking ranking = {.capacity = search->count < LARGE_INDEX_MIN
                                                        ? SMALL_INDEX_CANDIDATES
                                                        : LARGE_INDEX_CANDIDATES};
    if (search->mode == SEARCH_FAST) {
        rank_by_sketch(search, index_limit, &ranking);
    } else if (index_limit <= EXHAUSTIVE_SEARCH_MAX) {
        for (; ranking.count < index_limit; ranking.count++)
            ranking.indexes[ranking.count] = (uint32_t)ranking.count;
    } else {
        accumulate_scores(search, index_limit);
        rank_by_score(search, &ranking);
    }
    return compare_candidates(search, &ranking, matches);
}
