/* token_alignment.h - pairs the words of two tokenized texts. */
#ifndef ROWCALL_SIMILARITY_TOKEN_ALIGNMENT_H
#define ROWCALL_SIMILARITY_TOKEN_ALIGNMENT_H

#include "similarity/similarity.h"

/* Like similarity_compute, but uses only the words of `value` and `known` and their weights. */
struct similarity token_alignment_score_words(const struct tokenized_text *value,
                                              const struct tokenized_text *known,
                                              struct corpus_traits corpus);

#endif
