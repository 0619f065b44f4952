/* fuzzy_matcher.c - suggestions and completion from a set of spellings with known targets. */
#include <stdlib.h>

#include "base/dict.h"
#include "base/unicode.h"
#include "similarity/candidate_search.h"
#include "similarity/normalize.h"
#include "similarity/spelling.h"

enum {
    SCORE_MIN = 40,
    SCORE_SPREAD = 20, /* matches this far below the best score are omitted */
    TIES_MAX = 3,      /* with more tied short-typo matches, none is suggested */
};

/* The score of a completion, by how the typed prefix matches a spelling. */
enum completion_score {
    COMPLETION_NONE = 0,
    COMPLETION_ANY = 1,
    COMPLETION_WORD = 60,
    COMPLETION_SPELLING = 75,
    COMPLETION_TARGET = 90,
    COMPLETION_EXACT_BONUS = 10, /* added if the whole spelling matches */
};

struct fuzzy_matcher {
    struct dict targets;
    LIST(uint64_t) rows;           /* row count, by target index */
    LIST(struct str) spellings;    /* includes each target */
    LIST(uint32_t) target_indexes; /* by spelling index */
    struct arena arena;
    /* `search` and `normalized_spellings` are null until first use. */
    struct candidate_search *search;
    struct str *normalized_spellings; /* by spelling index */
};

struct fuzzy_matcher *fuzzy_matcher_new(void)
{
    return mem_calloc(1, sizeof(struct fuzzy_matcher));
}

static void add_spelling(struct fuzzy_matcher *matcher, struct str spelling, size_t target)
{
    *LIST_ADD(matcher->spellings) = spelling;
    *LIST_ADD(matcher->target_indexes) = (uint32_t)target;
}

void fuzzy_matcher_add_spelling(struct fuzzy_matcher *matcher, struct str spelling,
                                struct str target, uint64_t rows)
{
    size_t index = dict_add_key(&matcher->targets, target);
    if (index == matcher->rows.count) {
        *LIST_ADD(matcher->rows) = 0;
        add_spelling(matcher, matcher->targets.keys.items[index], index);
    }
    matcher->rows.items[index] += rows;
    if (!str_equal_caseless(spelling, target))
        add_spelling(matcher, arena_copy_str(&matcher->arena, spelling), index);
}

void fuzzy_matcher_free(struct fuzzy_matcher *matcher)
{
    if (!matcher)
        return;
    candidate_search_free(matcher->search);
    dict_free(&matcher->targets);
    free(matcher->rows.items);
    free(matcher->spellings.items);
    free(matcher->target_indexes.items);
    free(matcher->normalized_spellings);
    arena_free(&matcher->arena);
    free(matcher);
}

bool fuzzy_matcher_has_target(const struct fuzzy_matcher *matcher, struct str target)
{
    return dict_find_key(&matcher->targets, target) != DICT_ABSENT;
}

/* The best matches so far, at most one per target. */
struct match_ranking {
    const struct fuzzy_matcher *matcher;
    struct spelling_match *matches;
    size_t capacity;
    size_t count;
    uint64_t last_rows; /* row count of the last match's target */
};

static uint64_t get_target_row_count(const struct fuzzy_matcher *matcher, struct str target)
{
    return matcher->rows.items[dict_find_key(&matcher->targets, target)];
}

/* Removes the match for `target` from `ranking` if the match's score is below `score`. Returns
 * false if the match's score is at least `score`. */
static bool remove_lower_scoring_match(struct match_ranking *ranking, struct str target, int score)
{
    for (size_t i = 0; i < ranking->count; i++) {
        if (ranking->matches[i].target.ptr != target.ptr)
            continue;
        if (ranking->matches[i].score >= score)
            return false;
        memmove(&ranking->matches[i], &ranking->matches[i + 1],
                (--ranking->count - i) * sizeof *ranking->matches);
        break;
    }
    return true;
}

/* Inserts a match for `spelling` into `ranking`, ordered by score, then row count, then
 * insertion order. */
static void insert_ranked_match(struct match_ranking *ranking, size_t spelling, int score,
                                const char *explanation)
{
    const struct fuzzy_matcher *matcher = ranking->matcher;
    struct spelling_match *matches = ranking->matches;
    struct str target = matcher->targets.keys.items[matcher->target_indexes.items[spelling]];
    uint64_t rows = matcher->rows.items[matcher->target_indexes.items[spelling]];
    if (ranking->count == ranking->capacity &&
        (!ranking->capacity || score < matches[ranking->count - 1].score ||
         (score == matches[ranking->count - 1].score && rows <= ranking->last_rows)))
        return;
    if (!remove_lower_scoring_match(ranking, target, score))
        return;
    size_t index = ranking->count < ranking->capacity ? ranking->count++ : ranking->count - 1;
    for (; index && (matches[index - 1].score < score ||
                     (matches[index - 1].score == score &&
                      get_target_row_count(matcher, matches[index - 1].target) < rows));
         index--)
        matches[index] = matches[index - 1];
    matches[index] =
        (struct spelling_match){target, matcher->spellings.items[spelling], score, explanation};
    ranking->last_rows = get_target_row_count(matcher, matches[ranking->count - 1].target);
}

size_t fuzzy_matcher_suggest_targets(struct fuzzy_matcher *matcher, struct str value,
                                     struct spelling_match *matches, size_t capacity)
{
    size_t spelling_count = matcher->spellings.count;
    if (!matcher->search)
        matcher->search = candidate_search_new(matcher->spellings.items, spelling_count,
                                               matcher->rows.count, SEARCH_THOROUGH);
    struct candidate_match found[CANDIDATE_MATCHES_MAX];
    size_t count = candidate_search_find_matches(matcher->search, value, spelling_count, found);
    struct similarity best = {};
    for (size_t i = 0; i < count; i++)
        best = found[i].similarity.score > best.score ? found[i].similarity : best;
    struct match_ranking ranking = {.matcher = matcher, .matches = matches, .capacity = capacity};
    size_t ties = 0;
    for (size_t i = 0; i < count; i++) {
        struct similarity similarity = found[i].similarity;
        ties += similarity.score == best.score;
        if (similarity.score >= SCORE_MIN && similarity.score + SCORE_SPREAD > best.score)
            insert_ranked_match(&ranking, found[i].index, similarity.score,
                                similarity_get_label(similarity.difference));
    }
    bool is_ambiguous = best.difference == DIFFERS_BY_SHORT_TYPO && value.len <= CODE_LENGTH_MAX;
    return is_ambiguous && ties > TIES_MAX ? 0 : ranking.count;
}

/* Writes the normalized words of `text` to `out`, each preceded by a space, as in " cote divoire".
 * Returns the contents of `out`. */
static struct str normalize_words(struct str text, struct buf *out)
{
    struct tokenized_text tokens;
    tokens.text = text;
    normalize_fold_text(&tokens);
    normalize_split_words(&tokens);
    out->len = 0;
    for (size_t i = 0; i < tokens.word_count; i++) {
        struct letter_span word = tokenized_text_get_word(&tokens, i);
        buf_add_char(out, ' ');
        for (size_t j = 0; j < word.len; j++)
            unicode_add_character(out, word.ptr[j]);
    }
    return buf_get_str(out);
}

static enum completion_score score_completion(const struct fuzzy_matcher *matcher, size_t spelling,
                                              struct str prefix, struct str normalized_prefix)
{
    struct str target = matcher->targets.keys.items[matcher->target_indexes.items[spelling]];
    bool is_target = matcher->spellings.items[spelling].ptr == target.ptr;
    if (!normalized_prefix.len)
        return is_target && str_starts_with(target, prefix) ? COMPLETION_ANY : COMPLETION_NONE;
    struct str normalized_spelling = matcher->normalized_spellings[spelling];
    const char *found = memmem(normalized_spelling.ptr, normalized_spelling.len,
                               normalized_prefix.ptr, normalized_prefix.len);
    if (found != normalized_spelling.ptr)
        return found ? COMPLETION_WORD : COMPLETION_NONE;
    return (is_target ? COMPLETION_TARGET : COMPLETION_SPELLING) +
           (normalized_spelling.len == normalized_prefix.len ? COMPLETION_EXACT_BONUS : 0);
}

static void normalize_all_spellings(struct fuzzy_matcher *matcher, struct buf *scratch)
{
    matcher->normalized_spellings =
        mem_calloc(matcher->spellings.count, sizeof *matcher->normalized_spellings);
    for (size_t i = 0; i < matcher->spellings.count; i++)
        matcher->normalized_spellings[i] =
            arena_copy_str(&matcher->arena, normalize_words(matcher->spellings.items[i], scratch));
}

size_t fuzzy_matcher_complete_prefix(struct fuzzy_matcher *matcher, struct str prefix,
                                     struct spelling_match *matches, size_t capacity)
{
    struct buf scratch = {};
    if (prefix.len && !matcher->normalized_spellings)
        normalize_all_spellings(matcher, &scratch);
    struct str normalized_prefix = normalize_words(prefix, &scratch);
    struct match_ranking ranking = {.matcher = matcher, .matches = matches, .capacity = capacity};
    for (size_t i = 0; i < matcher->spellings.count; i++) {
        enum completion_score score = score_completion(matcher, i, prefix, normalized_prefix);
        if (score != COMPLETION_NONE)
            insert_ranked_match(&ranking, i, (int)score,
                                score == COMPLETION_WORD ? "has this word" : "");
    }
    buf_free(&scratch);
    return ranking.count;
}
