#include "similarity/text_sketch.h"

#include <stdlib.h>

#include "base/bitset.h"

enum {
    SKETCH_LENGTH_DIFFERENCE_MAX = 3,
    /* A transposition replaces three bigrams. A longer text may have more typos. */
    SKETCH_MISSING_BIGRAMS_MIN = 3,
    SKETCH_LETTERS_PER_MISSING_BIGRAM = 8,
    /* Added to the length difference, so that these differences rank after typos. */
    SKETCH_ABBREVIATION_DISTANCE = 16,
    SKETCH_EXTRA_WORDS_DISTANCE = 32,
};

static void add_sketch_bigram(struct text_sketch *sketch, int32_t first, int32_t second)
{
    uint32_t bit = ((uint32_t)first * 0x9E3779B1U + (uint32_t)second) * 0x85EBCA6BU >> 25;
    sketch->bigram_bits[bit / 64] |= bitset_make_single_bit(bit % 64);
}

static unsigned count_shared_bigrams(const struct text_sketch *a, const struct text_sketch *b)
{
    return bitset_popcount(a->bigram_bits[0] & b->bigram_bits[0]) +
           bitset_popcount(a->bigram_bits[1] & b->bigram_bits[1]);
}

struct text_sketch text_sketch_create(const struct tokenized_text *tokens)
{
    struct text_sketch sketch = {.code_hash =
                                     (uint16_t)(tokens->code_hash ? tokens->code_hash | 1 : 0),
                                 .is_single_word = tokens->word_count == 1};
    for (size_t i = 0; i < tokens->word_count; i++) {
        uint64_t hash = tokens->words[i].hash;
        sketch.word_bits |= bitset_make_single_bit(hash >> 58) |
                            bitset_make_single_bit(hash >> 52 & 63) |
                            bitset_make_single_bit(hash >> 46 & 63);
        struct letter_span word = tokenized_text_get_word(tokens, i);
        sketch.initials_hash = (uint16_t)(sketch.initials_hash * 37 + word.ptr[0]);
        sketch.letter_count += (uint8_t)word.len;
        for (size_t k = 0; k < word.len; k++) {
            add_sketch_bigram(&sketch, k ? word.ptr[k - 1] : ' ', word.ptr[k]);
            sketch.letter_bits |= 1U << (word.ptr[k] & 31);
        }
        for (size_t k = 0; tokens->words[i].has_digit && k < word.len; k++) {
            if (letter_is_digit(word.ptr[k])) {
                sketch.digits_hash = (uint16_t)(sketch.digits_hash * 37 + word.ptr[k]);
                sketch.digit_count++;
            }
        }
    }
    sketch.acronym_hash =
        (uint16_t)((sketch.is_single_word ? tokens->words[0].hash : tokens->initials_hash) >> 16);
    sketch.bigram_count = (uint8_t)count_shared_bigrams(&sketch, &sketch);
    return sketch;
}

static bool is_either_a_subset(uint64_t a, uint64_t b)
{
    return (a & b) == a || (a & b) == b;
}

static unsigned estimate_sketch_distance(const struct text_sketch *a, const struct text_sketch *b)
{
    unsigned length_difference = (unsigned)abs(a->letter_count - b->letter_count);
    bool has_same_digits = a->digits_hash == b->digits_hash;
    unsigned limit =
        SKETCH_MISSING_BIGRAMS_MIN + a->letter_count / SKETCH_LETTERS_PER_MISSING_BIGRAM;
    unsigned shared_count = count_shared_bigrams(a, b);
    unsigned max_count = a->bigram_count > b->bigram_count ? a->bigram_count : b->bigram_count;
    /* The bigrams are tested first, because that branch is predictable and the length test is not.
     * The only typo that changes a number is a letter in place of a digit. */
    if (max_count - shared_count <= limit &&
        (has_same_digits ? length_difference <= SKETCH_LENGTH_DIFFERENCE_MAX
                         : !length_difference && a->digit_count != b->digit_count))
        return a->bigram_count + b->bigram_count - 2 * shared_count +
               2 * bitset_popcount(a->letter_bits ^ b->letter_bits);
    if ((a->code_hash && a->code_hash == b->code_hash) ||
        (a->acronym_hash == b->acronym_hash && a->is_single_word != b->is_single_word))
        return 0;
    if (a->initials_hash == b->initials_hash && has_same_digits && length_difference &&
        is_either_a_subset(a->letter_bits, b->letter_bits))
        return SKETCH_ABBREVIATION_DISTANCE + length_difference;
    return is_either_a_subset(a->word_bits, b->word_bits)
               ? SKETCH_EXTRA_WORDS_DISTANCE + length_difference
               : SKETCH_DISTANCE_INFINITE;
}

void text_sketch_estimate_distances(struct text_sketch query, const struct text_sketch *sketches,
                                    const uint32_t *indexes, size_t count, unsigned *distances)
{
    for (size_t i = 0; i < count; i++)
        distances[i] = estimate_sketch_distance(&query, &sketches[indexes[i]]);
}
