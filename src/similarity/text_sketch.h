/* text_sketch.h - a fixed-size summary of a tokenized text. Comparing two sketches rejects most
 * dissimilar texts at a small fraction of the cost of similarity_compute. */
#ifndef ROWCALL_SIMILARITY_TEXT_SKETCH_H
#define ROWCALL_SIMILARITY_TEXT_SKETCH_H

#include "similarity/tokenized_text.h"

constexpr unsigned SKETCH_DISTANCE_INFINITE = UINT32_MAX;

/* Every member describes the significant words only. */
struct text_sketch {
    uint64_t word_bits;      /* a Bloom filter of the words */
    uint64_t bigram_bits[2]; /* a Bloom filter of the pairs of adjacent letters */
    uint32_t letter_bits;
    uint16_t code_hash;    /* odd, or 0 if the text names no country or currency */
    uint16_t acronym_hash; /* of the only word, or else of the word that the initials form */
    uint16_t initials_hash;
    uint16_t digits_hash;
    uint8_t letter_count;
    uint8_t digit_count;
    uint8_t bigram_count; /* of the bits in `bigram_bits` */
    bool is_single_word;
};

struct text_sketch text_sketch_create(const struct tokenized_text *tokens);
/* Sets `distances[i]` to an estimate of how much the texts of `query` and `sketches[indexes[i]]`
 * differ, for ranking. It is SKETCH_DISTANCE_INFINITE unless they may differ in only one of these
 * ways: typos, abbreviations, extra words, an acronym, or another built-in name. */
void text_sketch_estimate_distances(struct text_sketch query, const struct text_sketch *sketches,
                                    const uint32_t *indexes, size_t count, unsigned *distances);

#endif
