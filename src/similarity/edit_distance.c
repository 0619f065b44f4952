#include "similarity/edit_distance.h"

#include "base/bitset.h"
#include "base/mem.h"

#define ANTONYM_PREFIXES "un in im ir il non dis de re pre ex anti mis sub fe "

enum {
    TYPOS_MAX = 3,
    SHORT_WORD_MAX = 4,
    TWO_TYPOS_LENGTH = 7, /* minimum letters for a limit of two typos */
    THREE_TYPOS_LENGTH = 12,
    CORRUPT_SPAN_MAX = 8, /* characters, summed over both texts */
};

/* Returns true if `letter` is an ASCII digit or symbol, which changes the meaning of adjacent
 * characters. */
static bool is_digit_or_symbol(int32_t letter)
{
    return letter < 0x80 && !ascii_is_letter((char)letter);
}

static bool has_prefix(struct letter_span text, struct letter_span prefix)
{
    return prefix.len <= text.len && letters_equal(letters_slice(text, 0, prefix.len), prefix);
}

static size_t count_common_suffix(struct letter_span a, struct letter_span b)
{
    size_t suffix_length = 0;
    while (suffix_length < min_size(a.len, b.len) &&
           a.ptr[a.len - 1 - suffix_length] == b.ptr[b.len - 1 - suffix_length])
        suffix_length++;
    return suffix_length;
}

/* Returns true if `a` and `b` differ by antonym prefixes, as "unpaid" and "paid", or "increase"
 * and "decrease". */
static bool are_antonyms(struct letter_span a, struct letter_span b)
{
    size_t suffix_length = count_common_suffix(a, b);
    for (size_t stem = suffix_length; stem > CODE_LENGTH_MAX && stem + 2 > suffix_length; stem--)
        if ((a.len == stem ||
             letters_match_any_word(letters_slice(a, 0, a.len - stem), ANTONYM_PREFIXES)) &&
            (b.len == stem ||
             letters_match_any_word(letters_slice(b, 0, b.len - stem), ANTONYM_PREFIXES)))
            return true;
    return false;
}

/* Returns one bit for each of `letters`, modulo 64. */
static uint64_t compute_letter_mask(struct letter_span letters)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < letters.len; i++)
        mask |= bitset_make_single_bit((uint32_t)letters.ptr[i] % 64);
    return mask;
}

/* Returns true if `a` or `b` has more than `limit` letters that the other lacks. Each such letter
 * requires an edit. */
static bool exceeds_unshared_letter_limit(struct letter_span a, struct letter_span b, size_t limit)
{
    uint64_t mask_a = compute_letter_mask(a);
    uint64_t mask_b = compute_letter_mask(b);
    return bitset_popcount(mask_a & ~mask_b) > limit || bitset_popcount(mask_b & ~mask_a) > limit;
}

size_t edit_distance_count_typos(struct letter_span a, struct letter_span b)
{
    size_t shorter = min_size(a.len, b.len);
    size_t longer = a.len + b.len - shorter;
    if (!shorter)
        return 0;
    /* Allow fewer typos if the first letters differ, which is rare in a typo, and more if the
     * first and last letters both match. */
    size_t effective_length =
        a.ptr[0] != b.ptr[0] ? shorter - 1 : longer + (a.ptr[a.len - 1] == b.ptr[b.len - 1]);
    size_t limit = effective_length >= THREE_TYPOS_LENGTH ? TYPOS_MAX
                   : effective_length >= TWO_TYPOS_LENGTH ? 2
                                                          : 1;
    if (longer - shorter > limit || exceeds_unshared_letter_limit(a, b, limit) ||
        (shorter == 1 && (longer > 1 || letter_is_digit(a.ptr[0]) == letter_is_digit(b.ptr[0]))))
        return 0;
    size_t count = string_distance_compute(a, b, limit, true);
    return count <= limit && !are_antonyms(a, b) ? count : 0;
}

bool edit_distance_is_ambiguous_typo(struct letter_span actual, struct letter_span expected)
{
    return expected.len <= SHORT_WORD_MAX ||
           (expected.len <= TWO_TYPOS_LENGTH && actual.ptr[0] != expected.ptr[0]);
}

size_t edit_distance_count_substitutions(struct letter_span actual, struct letter_span expected)
{
    size_t count = 0;
    size_t first = 0;
    for (size_t i = 0; actual.len == expected.len && i < actual.len; i++) {
        if (actual.ptr[i] == expected.ptr[i])
            continue;
        first = count++ ? first : i;
        /* A decoder emits the same replacement character for every character that it cannot
         * decode. */
        bool is_replacement = actual.ptr[i] == '?' || actual.ptr[i] == 0xFFFD;
        if (actual.ptr[i] != actual.ptr[first] ||
            (!is_replacement && expected.ptr[i] != expected.ptr[first]) ||
            (is_digit_or_symbol(actual.ptr[i]) && is_digit_or_symbol(expected.ptr[i]) &&
             !is_replacement))
            return 0;
    }
    return count * 3 < actual.len * 2 ? count : 0;
}

static bool has_digit(struct letter_span letters)
{
    for (size_t i = 0; i < letters.len; i++)
        if (letter_is_digit(letters.ptr[i]))
            return true;
    return false;
}

/* Removes the shortest prefixes from `*a` and `*b` after which the next two letters match, and
 * returns the longer prefix length. Returns 0 if no match is within CORRUPT_SPAN_MAX, or if
 * `has_digits` is true and a prefix contains a digit. */
static size_t skip_corrupt_span(struct letter_span *a, struct letter_span *b, bool has_digits)
{
    for (size_t total_skipped = 1; total_skipped <= CORRUPT_SPAN_MAX; total_skipped++) {
        for (size_t i = total_skipped > b->len ? total_skipped - b->len : 0;
             i <= min_size(total_skipped, a->len); i++) {
            struct letter_span rest_a = letters_slice(*a, i, a->len);
            struct letter_span rest_b = letters_slice(*b, total_skipped - i, b->len);
            if (!letters_equal(letters_slice(rest_a, 0, min_size(rest_a.len, 2)),
                               letters_slice(rest_b, 0, min_size(rest_b.len, 2))))
                continue;
            if (has_digits && (has_digit(letters_slice(*a, 0, i)) ||
                               has_digit(letters_slice(*b, 0, total_skipped - i))))
                return 0;
            *a = rest_a;
            *b = rest_b;
            return total_skipped - min_size(i, total_skipped - i);
        }
    }
    return 0;
}

size_t edit_distance_count_corrupted_letters(struct letter_span actual, struct letter_span expected)
{
    size_t limit = expected.len / 4;
    bool has_digits = has_digit(expected);
    size_t count = 0;
    while (actual.len || expected.len) {
        if (actual.len && expected.len && actual.ptr[0] == expected.ptr[0]) {
            actual = letters_slice(actual, 1, actual.len);
            expected = letters_slice(expected, 1, expected.len);
            continue;
        }
        size_t skipped_count = skip_corrupt_span(&actual, &expected, has_digits);
        count += skipped_count;
        if (!skipped_count || count > limit)
            return 0;
    }
    return count;
}

static bool is_vowel(int32_t letter)
{
    return letter == 'a' || letter == 'e' || letter == 'i' || letter == 'o' || letter == 'u';
}

bool edit_distance_is_abbreviation(struct letter_span abbreviation, struct letter_span word)
{
    if (abbreviation.len >= word.len || abbreviation.ptr[0] != word.ptr[0])
        return false;
    if (has_prefix(word, abbreviation))
        return true;
    size_t prefix_length = 1;
    while (abbreviation.ptr[prefix_length] == word.ptr[prefix_length])
        prefix_length++;
    size_t matched_count = prefix_length;
    for (size_t i = prefix_length; i < word.len && matched_count < abbreviation.len; i++)
        matched_count += word.ptr[i] == abbreviation.ptr[matched_count] && !is_vowel(word.ptr[i]);
    return matched_count == abbreviation.len ||
           (matched_count + 1 == abbreviation.len && matched_count >= CODE_LENGTH_MAX &&
            abbreviation.ptr[matched_count] == 's');
}

bool edit_distance_is_plural(struct letter_span a, struct letter_span b)
{
    struct letter_span singular = a.len < b.len ? a : b;
    struct letter_span plural = a.len < b.len ? b : a;
    if (singular.len < CODE_LENGTH_MAX || plural.len == singular.len ||
        plural.ptr[plural.len - 1] != 's')
        return false;
    size_t stem =
        singular.len - (singular.ptr[singular.len - 1] == 'y' && plural.len > singular.len + 1);
    return has_prefix(plural, letters_slice(singular, 0, stem)) &&
           letters_match_any_word(letters_slice(plural, stem, plural.len),
                                  stem < singular.len ? "ies " : "s es ");
}
