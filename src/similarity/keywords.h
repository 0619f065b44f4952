/* keywords.h - the words and names that have a meaning in fuzzy matching. Thread-safe. */
#ifndef ROWCALL_SIMILARITY_KEYWORDS_H
#define ROWCALL_SIMILARITY_KEYWORDS_H

#include "base/str.h"

enum keyword_flag {
    KEYWORD_STOP_WORD = 1 << 0,
    KEYWORD_ORDER_SENSITIVE = 1 << 1, /* makes the word order of a text significant */
    KEYWORD_NEGATION = 1 << 2,
    KEYWORD_NAME_MODIFIER = 1 << 3, /* forms a distinct name when prefixed, as in New Jersey */
    KEYWORD_EXCLUSION = 1 << 4,
    KEYWORD_LEGAL_FORM_PREFIX = 1 << 5, /* begins a legal form of several words */
};

/* All members are 0 for an ordinary word. */
struct keyword {
    uint8_t flags;      /* keyword_flag bits */
    uint8_t legal_form; /* index of the legal form that the word spells, plus 1 */
};

/* Returns the properties of the word whose letters_compute_hash is `hash`. */
struct keyword keywords_find_word(uint64_t hash);
/* Returns a hash of the code of the country or currency named `folded`, or 0 if there is none. */
uint64_t keywords_find_code_hash(struct str folded);

#endif
