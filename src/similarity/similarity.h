/* similarity.h - scores the similarity of two tokenized texts, and classifies their difference. */
#ifndef ROWCALL_SIMILARITY_SIMILARITY_H
#define ROWCALL_SIMILARITY_SIMILARITY_H

#include "similarity/tokenized_text.h"

/* Ordered from the smallest difference to the largest. */
enum difference_kind {
    DIFFERS_NONE,
    DIFFERS_IN_CASE,
    DIFFERS_IN_ACCENTS,
    DIFFERS_IN_PUNCTUATION,
    DIFFERS_IN_STOP_WORDS,
    DIFFERS_IN_ACRONYM,
    DIFFERS_IN_LEGAL_FORM,
    DIFFERS_IN_TAG,
    DIFFERS_IN_ORDER,
    DIFFERS_IN_NAME,
    DIFFERS_IN_PLURAL,
    DIFFERS_IN_MAILBOX, /* by a typo, or else the email address is another person's */
    DIFFERS_BY_TYPO,
    DIFFERS_BY_SHORT_TYPO, /* in a word so short that it may be a different word */
    DIFFERS_BY_ABBREVIATION,
    DIFFERS_BY_INITIALS,
    DIFFERS_BY_EXTRA_WORDS,
    DIFFERS_BY_FEWER_WORDS,
    DIFFERS_BY_OTHER_WORDS,
    DIFFERS_BY_CORRUPTION,
};

struct similarity {
    int score; /* 1 to 100, or 0 if the texts are not similar */
    enum difference_kind difference;
};

/* Properties of the whole set of known spellings. */
struct corpus_traits {
    bool is_dense;  /* the target count is at least DENSE_TARGETS_MIN */
    bool has_codes; /* most spellings are country or currency names or codes */
};

/* Returns the similarity of `value` to the known spelling `known`. */
struct similarity similarity_compute(const struct tokenized_text *value,
                                     const struct tokenized_text *known,
                                     struct corpus_traits corpus);
/* Returns the kind of difference between `a` and `b`, which must be in the same equivalence class
 * (equivalence_classes.h). */
enum difference_kind similarity_classify_difference(const struct tokenized_text *a,
                                                    const struct tokenized_text *b);
/* Returns a short description of `difference` for display. */
const char *similarity_get_label(enum difference_kind difference);

#endif
