/* sketch_index.h - finds the texts that differ from a query in one way, such as a typo or an extra
 * word, in about a microsecond. An inverted index of selective keys proposes texts, and their
 * sketches filter them. */
#ifndef ROWCALL_SIMILARITY_SKETCH_INDEX_H
#define ROWCALL_SIMILARITY_SKETCH_INDEX_H

#include "similarity/postings.h"
#include "similarity/text_sketch.h"

enum {
    SKETCH_CANDIDATES_MAX = 64 /* also the maximum number of sketches compared in a search */
};

/* A zeroed index is empty. Add every text, and call sketch_index_build before any search. */
struct sketch_index {
    struct postings postings;
    LIST(struct text_sketch) sketches; /* by text index */
};

struct sketch_candidate {
    uint32_t index;
    unsigned distance; /* from text_sketch_estimate_distances */
};

void sketch_index_add_text(struct sketch_index *index, const struct tokenized_text *tokens);
void sketch_index_build(struct sketch_index *index);
/* Fills `candidates` with distinct texts that may be similar to `query` and whose index is below
 * `index_limit`. Returns the number of candidates. */
size_t sketch_index_find_candidates(const struct sketch_index *index,
                                    const struct tokenized_text *query, size_t index_limit,
                                    struct sketch_candidate candidates[SKETCH_CANDIDATES_MAX]);
void sketch_index_free(struct sketch_index *index);

#endif
