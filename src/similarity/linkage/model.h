/* model.h - the Fellegi-Sunter model: the probability that two records match, given their levels of
 * agreement.
 *
 * The odds are the prior odds times m / u for each field, where m is the probability of the field's
 * level among matches, and u among other pairs. For equal terms, u is the term's frequency. Fields
 * are not assumed to be independent: an equal postal code increases u for an equal city. */
#ifndef ROWCALL_SIMILARITY_LINKAGE_MODEL_H
#define ROWCALL_SIMILARITY_LINKAGE_MODEL_H

#include "similarity/linkage/comparison.h"

/* The minimum probability of a group that is listed, and of one that is confident. */
constexpr double LISTED_PROBABILITY_MIN = 0.3;
constexpr double CONFIDENT_PROBABILITY_MIN = 0.7;

struct level_probabilities {
    float values[LINKAGE_COLUMNS_MAX][LEVEL_COUNT]; /* by field, then by level */
};

struct linkage_model {
    const struct record_set *set;
    double matches_per_record;
    struct level_probabilities m, u;
    /* The increase of u among pairs that agree in a field: by that field, and then by whether its
     * terms are equal. */
    struct level_probabilities dependence[LINKAGE_COLUMNS_MAX][2];
};

/* Estimates u from random pairs of `set`, and gives the other parameters permissive values. */
void model_init(struct linkage_model *model, const struct record_set *set);
/* Estimates the other parameters from the `count` `pairs`, which are a fraction `sample_ratio` of
 * the candidate pairs. */
void model_train(struct linkage_model *model, const struct record_pair *pairs, size_t count,
                 double sample_ratio);

/* Returns the odds that `pair` is a match. A nearly equal pair has odds of at least 1 / 2, so that
 * it is listed. */
double model_compute_odds(const struct linkage_model *model, const struct record_pair *pair);

/* Returns an optimistic estimate of the odds of `first` and `second` under an untrained `model`,
 * without comparing spellings. */
double model_estimate_max_odds(const struct linkage_model *model, uint32_t first, uint32_t second);

static inline double convert_odds_to_probability(double odds)
{
    return odds / (1 + odds);
}

#endif
