/* edit_distance.h - detects typos, corruption, abbreviations and plurals between two letter
 * sequences. */
#ifndef ROWCALL_SIMILARITY_EDIT_DISTANCE_H
#define ROWCALL_SIMILARITY_EDIT_DISTANCE_H

#include "similarity/tokenized_text.h"

/* Returns the edit distance between `a` and `b`, or 0 if the distance exceeds the length-dependent
 * typo limit. Also returns 0 for a changed digit or an antonym prefix such as "un" or "non". */
size_t edit_distance_count_typos(struct letter_span a, struct letter_span b);

/* Returns true if `actual`, a typo of `expected`, could also be a different word, as "mixed" for
 * "fixed". */
bool edit_distance_is_ambiguous_typo(struct letter_span actual, struct letter_span expected);

/* Returns the number of positions at which `actual` differs from `expected`, if every difference is
 * the same character substitution. Otherwise returns 0. */
size_t edit_distance_count_substitutions(struct letter_span actual, struct letter_span expected);

/* Returns the number of characters in short corrupt spans of the long text `actual`, or 0 if that
 * number exceeds a quarter of `expected.len`. */
size_t edit_distance_count_corrupted_letters(struct letter_span actual,
                                             struct letter_span expected);

/* Returns true if `abbreviation` is a prefix of `word`, optionally followed by later consonants of
 * `word`. */
bool edit_distance_is_abbreviation(struct letter_span abbreviation, struct letter_span word);
/* Returns true if one of `a` and `b` is the English plural of the other. */
bool edit_distance_is_plural(struct letter_span a, struct letter_span b);

#endif
