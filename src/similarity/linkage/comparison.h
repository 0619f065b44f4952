/* comparison.h - classifies the agreement of two records in each field. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_COMPARISON_H
#define ROWCALL_SIMILARITY_LINKAGE_COMPARISON_H

#include "similarity/linkage/record_set.h"

/* After LEVEL_MISSING, ordered from the weakest agreement to the strongest. */
enum agreement_level {
    LEVEL_MISSING, /* either term is missing */
    LEVEL_DIFFERENT,
    LEVEL_PARTIAL, /* some words, a prefix or an initial are shared */
    LEVEL_SWAPPED, /* the term is in the adjacent field */
    LEVEL_SIMILAR, /* several typos, an abbreviation, or a close date */
    LEVEL_TYPO,
    LEVEL_EQUAL,
    LEVEL_COUNT,
};

enum {
    LEVEL_BITS = 3
};
static_assert(LEVEL_COUNT <= 1 << LEVEL_BITS && LINKAGE_COLUMNS_MAX * LEVEL_BITS <= 64);

struct record_pair {
    uint32_t first, second;
    uint64_t levels; /* LEVEL_BITS for each field */
};

static inline enum agreement_level record_pair_get_level(const struct record_pair *pair,
                                                         size_t field)
{
    return pair->levels >> field * LEVEL_BITS & ((1 << LEVEL_BITS) - 1);
}

/* Compares the terms `a` and `b` of the field with index `field`. Never returns LEVEL_SWAPPED. */
enum agreement_level comparison_compare_terms(const struct record_set *set, size_t field,
                                              uint32_t a, uint32_t b);
/* Returns false if the unequal, present terms `a` and `b` are certainly LEVEL_DIFFERENT. Faster
 * than comparison_compare_terms. */
bool comparison_may_agree(const struct record_set *set, size_t field, uint32_t a, uint32_t b);
struct record_pair comparison_compare_records(const struct record_set *set, uint32_t first,
                                              uint32_t second);

/* Returns true if `first` and `second` have equal exact fields and are within the date window. */
bool comparison_is_in_scope(const struct record_set *set, uint32_t first, uint32_t second);

#endif
