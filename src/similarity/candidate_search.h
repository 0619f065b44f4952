/* candidate_search.h - finds the texts that are similar to a query, in time independent of the text
 * count. An inverted index selects at most CANDIDATE_MATCHES_MAX candidates to compare. */
#ifndef ROWCALL_SIMILARITY_CANDIDATE_SEARCH_H
#define ROWCALL_SIMILARITY_CANDIDATE_SEARCH_H

#include "similarity/similarity.h"

enum {
    CANDIDATE_MATCHES_MAX = 16
};

enum search_mode {
    SEARCH_THOROUGH, /* compares the texts that share the most words and n-grams with the query */
    SEARCH_FAST,     /* compares only texts that differ from it in one way (sketch_index.h) */
};

struct candidate_search;

struct candidate_match {
    size_t index;
    struct similarity similarity;
};

/* Indexes the `count` entries of `texts`, which the result borrows. `target_count` is the number of
 * distinct values that `texts` map to. `mode` applies to every search. The caller frees the result
 * with candidate_search_free. */
struct candidate_search *candidate_search_new(const struct str *texts, size_t count,
                                              size_t target_count, enum search_mode mode);
void candidate_search_free(struct candidate_search *search);

/* Fills `matches`, unordered, with the texts similar to `value` whose index is below
 * `index_limit`. Returns the number of matches. */
size_t candidate_search_find_matches(struct candidate_search *search, struct str value,
                                     size_t index_limit,
                                     struct candidate_match matches[CANDIDATE_MATCHES_MAX]);

#endif
