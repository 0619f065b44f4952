/* normalize.h - the first two steps of tokenization: character folding and word splitting. */
#ifndef ROWCALL_SIMILARITY_NORMALIZE_H
#define ROWCALL_SIMILARITY_NORMALIZE_H

#include "similarity/tokenized_text.h"

/* Fills `tokens->folded` with `tokens->text` in lower case and without accents. */
void normalize_fold_text(struct tokenized_text *tokens);
/* Fills `tokens->letters` and `tokens->words` from `tokens->folded`. Keeps every word, and computes
 * no hashes. */
void normalize_split_words(struct tokenized_text *tokens);

#endif
