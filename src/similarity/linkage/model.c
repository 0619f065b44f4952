#include "similarity/linkage/model.h"

#include <math.h>
#include <stdlib.h>

#include "similarity/linkage/recurrence.h"

enum {
    RANDOM_PAIR_COUNT = 20000,
    AGREEING_PAIR_COUNT = 1000, /* for each field and kind of agreement */
    ITERATION_COUNT = 6,
    NAME_FIELDS_MAX = 2,
    NAME_ENTROPY_MIN = 6, /* bits */
    /* The weights of the prior distributions, in pairs or records. Priors dominate in small
     * tables. */
    PRIOR_RANDOM_PAIRS = 100,
    PRIOR_MATCHES = 20,
    PRIOR_AGREEING_PAIRS = 10,
    PRIOR_RECORDS = 20,
};

static const float PRIOR_U[LEVEL_COUNT] = {
    [LEVEL_DIFFERENT] = 0.95F, [LEVEL_PARTIAL] = 0.02F, [LEVEL_SWAPPED] = 0.002F,
    [LEVEL_SIMILAR] = 0.005F,  [LEVEL_TYPO] = 0.003F,   [LEVEL_EQUAL] = 0.02F,
};
static const float PRIOR_M[LEVEL_COUNT] = {
    [LEVEL_DIFFERENT] = 0.04F, [LEVEL_PARTIAL] = 0.04F, [LEVEL_SWAPPED] = 0.01F,
    [LEVEL_SIMILAR] = 0.08F,   [LEVEL_TYPO] = 0.13F,    [LEVEL_EQUAL] = 0.7F,
};
/* For the date of a transaction, which is usually repeated a few days later. */
static const float PRIOR_DATE_M[LEVEL_COUNT] = {
    [LEVEL_DIFFERENT] = 0.1F,
    [LEVEL_SIMILAR] = 0.6F,
    [LEVEL_EQUAL] = 0.3F,
};
/* m of LEVEL_DIFFERENT while candidates are generated. */
static const float INITIAL_DIFFERENT_M = 0.3F;
/* The expected number of other records with a term that only one pair has. */
static const double UNSEEN_RECORD_COUNT = 0.3;
/* Training starts from the pairs that agree in this fraction of their information. */
static const double SEED_AGREEMENT_MIN = 0.75;
/* The prior of m keeps this weight relative to the matches, so that no level becomes impossible. */
static const float PRIOR_MATCH_RATIO = 0.2F;
static const float RARE_FREQUENCY_MAX = 0.01F;
static const float NAME_DIFFERENCE_RATIO_MAX = 0.4F;

struct weighted_pair {
    struct record_pair pair;
    float probability;
    bool is_in_scope;
    bool is_seed;
};

typedef LIST(struct weighted_pair) weighted_pair_list;

struct trainer {
    struct linkage_model *model;
    const struct record_set *set;
    weighted_pair_list candidates;
    /* Random pairs that agree in a field, indexed like `model->dependence`. */
    weighted_pair_list agreeing[LINKAGE_COLUMNS_MAX][2];
    uint64_t random_state;
};

/* Returns a pseudorandom number below `limit`, by SplitMix64. */
static uint32_t generate_random_index(uint64_t *state, uint32_t limit)
{
    uint64_t value = *state += 0x9E3779B97F4A7C15U;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 27) * 0x94D049BB133111EBU;
    return (uint32_t)((value >> 32) * limit >> 32);
}

static void count_levels(struct level_probabilities *counts, const struct record_set *set,
                         const struct record_pair *pair, float weight)
{
    for (size_t i = 0; i < set->field_count; i++)
        counts->values[i][record_pair_get_level(pair, i)] += weight;
}

static float sum_counts(const float *counts)
{
    float total = 0;
    for (size_t level = LEVEL_DIFFERENT; level < LEVEL_COUNT; level++)
        total += counts[level];
    return total;
}

/* Converts the `counts` of one field to probabilities, after adding `prior_count` observations
 * that are distributed as `prior`. */
static void normalize_counts(float *counts, const float *prior, float prior_count)
{
    float total = sum_counts(counts) + prior_count;
    for (size_t level = LEVEL_DIFFERENT; level < LEVEL_COUNT; level++)
        counts[level] = (counts[level] + prior[level] * prior_count) / total;
}

static const float *get_prior_m(const struct record_set *set, size_t field)
{
    return field == set->date_field ? PRIOR_DATE_M : PRIOR_M;
}

void model_init(struct linkage_model *model, const struct record_set *set)
{
    *model = (struct linkage_model){.set = set, .matches_per_record = 1};
    uint64_t state = 0;
    uint32_t count = set->record_count;
    size_t pair_count = min_size(RANDOM_PAIR_COUNT, (size_t)count * (count - 1) / 2);
    for (size_t i = 0; i < pair_count; i++) {
        uint32_t first = generate_random_index(&state, count);
        uint32_t second = generate_random_index(&state, count - 1);
        struct record_pair pair =
            comparison_compare_records(set, first, second + (second >= first));
        count_levels(&model->u, set, &pair, 1);
    }
    for (size_t i = 0; i < set->field_count; i++) {
        normalize_counts(model->u.values[i], PRIOR_U, PRIOR_RANDOM_PAIRS);
        normalize_counts(model->m.values[i], get_prior_m(set, i), PRIOR_MATCHES);
        model->m.values[i][LEVEL_DIFFERENT] = INITIAL_DIFFERENT_M;
    }
}

/* Returns the probability that a record that does not match `pair` has the more frequent of the
 * pair's terms in the field `index`. */
static double get_term_frequency(const struct record_set *set, const struct record_pair *pair,
                                 size_t index)
{
    const struct field *field = &set->fields[index];
    uint32_t a = record_set_get_terms(set, pair->first)[index];
    uint32_t b = record_set_get_terms(set, pair->second)[index];
    uint32_t count = a == TERM_MISSING ? 0 : field->terms[a].record_count;
    if (b != TERM_MISSING && field->terms[b].record_count > count)
        count = field->terms[b].record_count;
    return ((count > 2 ? count - 2 : 0) + UNSEEN_RECORD_COUNT) /
           (double)(field->filled_count + PRIOR_RECORDS);
}

/* Returns true if `pair` must be listed regardless of its odds: more fields agree than are missing,
 * and no field is LEVEL_DIFFERENT or LEVEL_PARTIAL. One field may be inexact if `set` has a
 * `date_field` or `is_user_defined`. Close transaction dates are ignored, and so are optional id
 * fields if `set->is_user_defined`. */
static bool is_nearly_equal(const struct record_set *set, const struct record_pair *pair)
{
    size_t counts[LEVEL_COUNT] = {};
    for (size_t i = 0; i < set->field_count; i++) {
        const struct field *field = &set->fields[i];
        enum agreement_level level = record_pair_get_level(pair, i);
        bool is_ignored =
            (i == set->date_field && level > LEVEL_DIFFERENT) ||
            (set->is_user_defined && field->role == LINKAGE_OPTIONAL && field_may_be_id(field));
        if (is_ignored)
            continue;
        if (level == LEVEL_DIFFERENT || level == LEVEL_PARTIAL)
            return false;
        counts[level]++;
    }
    size_t inexact_count = counts[LEVEL_TYPO] + counts[LEVEL_SIMILAR] + counts[LEVEL_SWAPPED] / 2;
    return inexact_count <= (set->is_user_defined || set->date_field != FIELD_NONE ? 1 : 0) &&
           counts[LEVEL_EQUAL] && counts[LEVEL_EQUAL] + inexact_count > counts[LEVEL_MISSING];
}

/* Returns the factor by which the differing `field` of `pair` multiplies its odds. A field that
 * depends on another differing field, as a city on a street, is expected to differ too. */
static double compute_difference_factor(const struct linkage_model *model,
                                        const struct record_pair *pair, size_t field)
{
    const struct record_set *set = model->set;
    float m = model->m.values[field][LEVEL_DIFFERENT];
    float u = model->u.values[field][LEVEL_DIFFERENT];
    for (size_t i = 0; i < set->field_count; i++) {
        float dependence = model->dependence[i][true].values[field][LEVEL_EQUAL];
        if (dependence > m && record_pair_get_level(pair, i) == LEVEL_DIFFERENT &&
            set->fields[i].entropy > set->fields[field].entropy)
            m = dependence;
    }
    return m < u ? m / u : 1;
}

static double compute_odds(const struct linkage_model *model, const struct record_pair *pair)
{
    const struct record_set *set = model->set;
    struct agreement {
        double u;
        size_t field;
        enum agreement_level level;
    } agreements[LINKAGE_COLUMNS_MAX]; /* by ascending `u` */
    size_t count = 0;
    double odds = model->matches_per_record / (set->record_count + PRIOR_RECORDS);
    for (size_t field = 0; field < set->field_count; field++) {
        enum agreement_level level = record_pair_get_level(pair, field);
        const float *m = model->m.values[field];
        double u = model->u.values[field][level];
        if (level == LEVEL_DIFFERENT)
            odds *= compute_difference_factor(model, pair, field);
        if (level <= LEVEL_DIFFERENT)
            continue;
        /* A misspelled term is no rarer than its correct spelling. */
        double frequency = get_term_frequency(set, pair, field);
        u = level == LEVEL_EQUAL ? frequency : fmax(u, 2 * frequency * m[level] / m[LEVEL_EQUAL]);
        size_t index = count++;
        for (; index && agreements[index - 1].u > u; index--)
            agreements[index] = agreements[index - 1];
        agreements[index] = (struct agreement){u, field, level};
    }
    for (const struct agreement *current = agreements; current < agreements + count; current++) {
        float increase = 0;
        for (const struct agreement *rarer = agreements; rarer < current; rarer++) {
            float value = model->dependence[rarer->field][rarer->level == LEVEL_EQUAL]
                              .values[current->field][current->level];
            increase = value > increase ? value : increase;
        }
        double u = current->u + increase;
        odds *= model->m.values[current->field][current->level] / (u < 1 ? u : 1);
    }
    return odds;
}

double model_compute_odds(const struct linkage_model *model, const struct record_pair *pair)
{
    double odds = compute_odds(model, pair);
    /* Map the odds of a nearly equal pair from [0, 1) to [0.5, 1), preserving their order. */
    return odds < 1 && is_nearly_equal(model->set, pair) ? (1 + odds) / 2 : odds;
}

double model_estimate_max_odds(const struct linkage_model *model, uint32_t first, uint32_t second)
{
    const struct record_set *set = model->set;
    const struct record_pair pair = {.first = first, .second = second};
    const uint32_t *a = record_set_get_terms(set, first);
    const uint32_t *b = record_set_get_terms(set, second);
    double odds = 1.0 / (set->record_count + PRIOR_RECORDS);
    bool may_be_nearly_equal = true;
    for (size_t i = 0; i < set->field_count; i++) {
        const float *m = model->m.values[i];
        const float *u = model->u.values[i];
        if (a[i] == TERM_MISSING || b[i] == TERM_MISSING)
            continue;
        double max_factor = m[LEVEL_EQUAL] / get_term_frequency(set, &pair, i);
        if (a[i] == b[i]) {
            odds *= max_factor;
        } else if (comparison_may_agree(set, i, a[i], b[i])) {
            enum agreement_level level = i == set->date_field ? LEVEL_SIMILAR : LEVEL_TYPO;
            odds *= max_factor < m[level] / u[level] ? max_factor : m[level] / u[level];
        } else {
            odds *= INITIAL_DIFFERENT_M;
            may_be_nearly_equal &= field_may_be_id(&set->fields[i]);
        }
    }
    return may_be_nearly_equal ? INFINITY : odds;
}

/* Returns the fraction of the entropy of the fields present in `pair` in which `pair` agrees. */
static double compute_agreement_ratio(const struct record_set *set, const struct record_pair *pair)
{
    double total = 0;
    double agreeing = 0;
    for (size_t i = 0; i < set->field_count; i++) {
        const struct field *field = &set->fields[i];
        enum agreement_level level = record_pair_get_level(pair, i);
        bool may_be_id = field_may_be_id(field) && set->date_field == FIELD_NONE;
        if (level == LEVEL_MISSING || (may_be_id && level == LEVEL_DIFFERENT))
            continue;
        total += field->entropy;
        agreeing += level > LEVEL_PARTIAL    ? field->entropy
                    : level == LEVEL_PARTIAL ? field->entropy / 2
                                             : 0;
    }
    return total > 0 ? agreeing / total : 1;
}

/* Adds `pair` to `list`, as a seed if its agreement ratio is at least SEED_AGREEMENT_MIN and its
 * odds exceed 1. Instalments of a series are omitted, because they are never candidates. */
static void add_training_pair(const struct trainer *trainer, weighted_pair_list *list,
                              struct record_pair pair)
{
    bool is_in_scope = comparison_is_in_scope(trainer->set, pair.first, pair.second);
    if (trainer->set->partitions[pair.first] == trainer->set->partitions[pair.second] &&
        recurrence_is_series(trainer->set, &pair))
        return;
    bool is_seed = is_in_scope &&
                   compute_agreement_ratio(trainer->set, &pair) >= SEED_AGREEMENT_MIN &&
                   compute_odds(trainer->model, &pair) > 1;
    *LIST_ADD(*list) = (struct weighted_pair){pair, is_seed, is_in_scope, is_seed};
}

static void remove_seeds(weighted_pair_list *pairs, size_t field)
{
    LIST_EACH(item, *pairs) {
        if (record_pair_get_level(&item->pair, field) == LEVEL_DIFFERENT) {
            item->is_seed = false;
            item->probability = 0;
        }
    }
}

/* Removes the seeds that differ in a name field, if their fraction exceeds
 * NAME_DIFFERENCE_RATIO_MAX. Such pairs are related entities, such as the members of a household.
 * The name fields are the first NAME_FIELDS_MAX high-entropy text fields. */
static void remove_related_seeds(struct trainer *trainer)
{
    const struct record_set *set = trainer->set;
    size_t name_count = 0;
    for (size_t field = 0; field < set->field_count && name_count < NAME_FIELDS_MAX; field++) {
        if (set->fields[field].kind != FIELD_TEXT ||
            set->fields[field].entropy < fmin(log2(set->record_count) / 2, NAME_ENTROPY_MIN))
            continue;
        name_count++;
        struct level_probabilities counts = {};
        LIST_EACH(item, trainer->candidates)
            count_levels(&counts, set, &item->pair, item->probability);
        if (counts.values[field][LEVEL_DIFFERENT] <=
            NAME_DIFFERENCE_RATIO_MAX * sum_counts(counts.values[field]))
            continue;
        remove_seeds(&trainer->candidates, field);
        for (size_t i = 0; i < set->field_count * 2; i++)
            remove_seeds(&trainer->agreeing[i / 2][i % 2], field);
    }
}

static bool has_different_field(const struct record_set *set, const struct record_pair *pair)
{
    for (size_t i = 0; i < set->field_count; i++)
        if (record_pair_get_level(pair, i) == LEVEL_DIFFERENT)
            return true;
    return false;
}

/* Returns the records of `set` ordered by their term in `field`, and sets `starts[term]` to the
 * index of the term's first record. The caller frees the result. */
static uint32_t *group_records_by_term(const struct record_set *set, size_t field, uint32_t *starts)
{
    uint32_t *records = mem_calloc(set->record_count, sizeof *records);
    for (uint32_t term = 0, end = 0; term < set->fields[field].term_count; term++)
        starts[term] = end += set->fields[field].terms[term].record_count;
    for (uint32_t record = set->record_count; record--;)
        records[--starts[record_set_get_terms(set, record)[field]]] = record;
    return records;
}

/* Pairs evenly spaced records with a random record that has the same term in the field `index` or,
 * if `is_equal` is false, a similar term that is adjacent in sort order. */
static void sample_agreeing_pairs(struct trainer *trainer, size_t index, bool is_equal,
                                  const uint32_t *records, const uint32_t *starts)
{
    const struct record_set *set = trainer->set;
    const struct field *field = &set->fields[index];
    size_t eligible_count = 0;
    for (size_t term = 1; term < field->term_count; term++)
        if (field->terms[term].record_count > is_equal)
            eligible_count += field->terms[term].record_count;
    size_t step = eligible_count / AGREEING_PAIR_COUNT / (is_equal ? 1 : 2) + 1;
    for (uint32_t term = 1, position = 0; term + !is_equal < field->term_count; term++) {
        uint32_t other = term + !is_equal;
        uint32_t count = field->terms[term].record_count;
        for (uint32_t i = 0; i < count && count > is_equal; i++) {
            if (position++ % step ||
                comparison_compare_terms(set, index, term, other) <= LEVEL_DIFFERENT)
                continue;
            uint32_t offset = generate_random_index(&trainer->random_state,
                                                    field->terms[other].record_count - is_equal);
            offset += is_equal && offset >= i;
            add_training_pair(trainer, &trainer->agreeing[index][is_equal],
                              comparison_compare_records(set, records[starts[term] + i],
                                                         records[starts[other] + offset]));
        }
    }
}

/* Estimates from `pairs`, which agree in one field, how much more often non-matches agree in each
 * other field. The estimate tends to 0 as `pairs` become mostly matches, because the remaining
 * pairs are then probably matches with many errors. Agreement in all fields is never attributed to
 * dependence. */
static void estimate_dependence(const struct linkage_model *model, const weighted_pair_list *pairs,
                                struct level_probabilities *dependence)
{
    struct level_probabilities counts = {};
    float rare_counts[LINKAGE_COLUMNS_MAX] = {};
    float match_count = 0;
    LIST_EACH(item, *pairs) {
        float probability =
            item->is_seed && !has_different_field(model->set, &item->pair) ? 1 : item->probability;
        count_levels(&counts, model->set, &item->pair, 1 - probability);
        match_count += probability;
        for (size_t i = 0; i < model->set->field_count; i++)
            if (record_pair_get_level(&item->pair, i) == LEVEL_EQUAL &&
                get_term_frequency(model->set, &item->pair, i) < RARE_FREQUENCY_MAX)
                rare_counts[i] += 1 - probability;
    }
    for (size_t i = 0; i < model->set->field_count; i++) {
        float total = sum_counts(counts.values[i]);
        for (size_t level = LEVEL_PARTIAL; level < LEVEL_COUNT; level++) {
            float expected = total * model->u.values[i][level];
            float excess = counts.values[i][level] - expected - sqrtf(expected + 1);
            /* Count agreement in rare terms separately, because a frequent term inflates
             * `expected`. */
            if (level == LEVEL_EQUAL)
                excess = fmaxf(excess, rare_counts[i] - total * RARE_FREQUENCY_MAX - 1);
            dependence->values[i][level] =
                fmaxf(excess, 0) / (total + match_count + PRIOR_AGREEING_PAIRS);
        }
    }
}

static void estimate_parameters(struct trainer *trainer, double sample_ratio)
{
    struct linkage_model *model = trainer->model;
    const struct record_set *set = trainer->set;
    double match_count = 0;
    model->m = (struct level_probabilities){};
    /* Exclude non-seed pairs of probability 0.5 or less, whose sum would inflate `match_count`. */
    LIST_EACH(item, trainer->candidates) {
        if (item->is_seed || item->probability > 0.5F) {
            count_levels(&model->m, set, &item->pair, item->probability);
            match_count += item->probability;
        }
    }
    model->matches_per_record = 2 * (match_count / sample_ratio + 1) / set->record_count;
    for (size_t i = 0; i < set->field_count; i++) {
        normalize_counts(model->m.values[i], get_prior_m(set, i),
                         PRIOR_MATCHES + PRIOR_MATCH_RATIO * (float)match_count);
        for (size_t is_equal = 0; is_equal < 2; is_equal++)
            estimate_dependence(model, &trainer->agreeing[i][is_equal],
                                &model->dependence[i][is_equal]);
    }
}

static void update_probabilities(const struct linkage_model *model, weighted_pair_list *pairs)
{
    LIST_EACH(item, *pairs)
        if (item->is_in_scope)
            item->probability =
                (float)convert_odds_to_probability(compute_odds(model, &item->pair));
}

void model_train(struct linkage_model *model, const struct record_pair *pairs, size_t count,
                 double sample_ratio)
{
    const struct record_set *set = model->set;
    struct trainer trainer = {.model = model, .set = set};
    for (size_t i = 0; i < count; i++)
        add_training_pair(&trainer, &trainer.candidates, pairs[i]);
    for (size_t i = 0; i < set->field_count; i++) {
        uint32_t *starts = mem_calloc(set->fields[i].term_count, sizeof *starts);
        uint32_t *records = group_records_by_term(set, i, starts);
        sample_agreeing_pairs(&trainer, i, false, records, starts);
        sample_agreeing_pairs(&trainer, i, true, records, starts);
        free(records);
        free(starts);
    }
    remove_related_seeds(&trainer);
    estimate_parameters(&trainer, sample_ratio);
    for (size_t iteration = 0; iteration < ITERATION_COUNT; iteration++) {
        update_probabilities(model, &trainer.candidates);
        for (size_t i = 0; i < set->field_count * 2; i++)
            update_probabilities(model, &trainer.agreeing[i / 2][i % 2]);
        estimate_parameters(&trainer, sample_ratio);
    }
    free(trainer.candidates.items);
    for (size_t i = 0; i < set->field_count * 2; i++)
        free(trainer.agreeing[i / 2][i % 2].items);
}
