/* typo_evidence.c - uses other columns to confirm a typo: "Portlnad" with state OR is a typo of
 * Portland, but "Cortland" with state NY is not.
 *
 * Rows are sampled as cell hashes. A column is comparable if most of its values recur within the
 * target's rows. A comparable column is distinctive if most other rows have different values. The
 * rows of a typo must match the target's values in the distinctive columns. */
#include "query/values/typo_evidence.h"

#include <stdlib.h>

#include "similarity/similarity.h"

enum {
    SAMPLE_ROWS_MAX = 256,
    SAMPLE_FIELDS_MAX = 64,
    EMPTY_HASH = 0,
    /* Minimum ratio of target rows to typo rows, if there is no distinctive column. */
    UNSUPPORTED_ROW_RATIO_MIN = 20,
    RARE_ROWS_MAX = 2,
};

/* Minimum fraction of the target's cells that repeat, in a comparable column. */
static const double REPEAT_RATIO_MIN = 0.8;
/* Maximum fraction of other rows' cells that match, in a distinctive column. */
static const double OVERLAP_RATIO_MAX = 0.5;
static const double AGREEMENT_RATIO_MIN = 0.8;
/* Minimum fraction of rare spellings that are similar to a more frequent spelling. Used by
 * has_fixed_vocabulary. */
static const double SIMILAR_RATIO_MIN = 0.8;

/* A reservoir sample of rows. Each row is `field_count` hashes followed by its cluster index. */
struct row_sample {
    LIST(uint32_t) hashes;
    uint64_t seen_count;
};

struct sample_target {
    uint32_t cluster_index;
    /* Index in `clusters.members`: the member itself for a typo, otherwise the cluster's first
     * member. */
    uint32_t member_index;
};

struct typo_checker {
    const struct column_values *values;
    size_t field_count;
    struct dict texts; /* the unambiguous members of the clusters that have a typo */
    LIST(struct sample_target) targets; /* indexed like `texts` */
    struct row_sample *samples;         /* indexed like `clusters.members` */
    struct row_sample all_rows;
    bool has_fixed_vocabulary;
};

/* The values that a target's rows have in one column. */
struct field_profile {
    uint32_t hashes[SAMPLE_ROWS_MAX]; /* cell hashes, in ascending order */
    size_t count;
    bool is_comparable;
    bool is_distinctive;
};

struct column_agreement {
    size_t cell_count;
    size_t match_count;
};

static size_t get_row_count(const struct row_sample *sample)
{
    return sample->seen_count < SAMPLE_ROWS_MAX ? sample->seen_count : SAMPLE_ROWS_MAX;
}

static const uint32_t *get_row(const struct typo_checker *checker, const struct row_sample *sample,
                               size_t index)
{
    return sample->hashes.items + index * (checker->field_count + 1);
}

static void sample_row(const struct typo_checker *checker, struct row_sample *sample,
                       const struct row *row, uint32_t cluster_index)
{
    size_t stride = checker->field_count + 1;
    uint64_t slot = sample->seen_count++;
    if (slot < SAMPLE_ROWS_MAX)
        for (size_t i = 0; i < stride; i++)
            *LIST_ADD(sample->hashes) = EMPTY_HASH;
    else
        slot = str_hash_with_seed(0, STR_BYTES(slot)) % sample->seen_count;
    if (slot >= SAMPLE_ROWS_MAX)
        return;
    uint32_t *hashes = sample->hashes.items + slot * stride;
    for (size_t field = 0; field < checker->field_count; field++) {
        const struct value *value = &row->values[field];
        bool is_usable = field != checker->values->field && !(value->flags & VALUE_EMPTY);
        struct str text = value->reason ? value->trimmed : value->text;
        hashes[field] = is_usable ? (uint32_t)str_hash_with_seed(0, text) | 1 : EMPTY_HASH;
    }
    hashes[checker->field_count] = cluster_index;
}

static void observe_row(void *context, size_t, const struct row_schema *schema,
                        const struct row *row)
{
    struct typo_checker *checker = context;
    if (!row->has_values)
        return;
    checker->field_count =
        schema->field_count < SAMPLE_FIELDS_MAX ? schema->field_count : SAMPLE_FIELDS_MAX;
    size_t index = dict_find_key(&checker->texts, values_get_row_text(checker->values, row));
    uint32_t cluster_index = UINT32_MAX;
    if (index != DICT_ABSENT) {
        struct sample_target target = checker->targets.items[index];
        cluster_index = target.cluster_index;
        sample_row(checker, &checker->samples[target.member_index], row, cluster_index);
    }
    sample_row(checker, &checker->all_rows, row, cluster_index);
}

static int compare_hashes(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void count_cell_match(struct column_agreement *agreement,
                             const struct field_profile *profile, uint32_t hash)
{
    if (hash == EMPTY_HASH)
        return;
    agreement->cell_count++;
    agreement->match_count +=
        bsearch(&hash, profile->hashes, profile->count, sizeof hash, compare_hashes) != nullptr;
}

static void build_profile(const struct typo_checker *checker, const struct row_sample *target_rows,
                          size_t cluster_index, size_t field, struct field_profile *profile)
{
    uint32_t *hashes = profile->hashes;
    size_t count = 0;
    for (size_t i = 0; i < get_row_count(target_rows); i++) {
        hashes[count] = get_row(checker, target_rows, i)[field];
        count += hashes[count] != EMPTY_HASH;
    }
    qsort(hashes, count, sizeof *hashes, compare_hashes);
    size_t repeat_count = 0;
    for (size_t i = 0; i < count; i++)
        repeat_count +=
            (i && hashes[i] == hashes[i - 1]) || (i + 1 < count && hashes[i] == hashes[i + 1]);
    profile->count = count;
    profile->is_comparable = count && (double)repeat_count >= REPEAT_RATIO_MIN * (double)count;
    struct column_agreement other_rows = {};
    for (size_t i = 0; profile->is_comparable && i < get_row_count(&checker->all_rows); i++) {
        const uint32_t *row = get_row(checker, &checker->all_rows, i);
        if (row[checker->field_count] != cluster_index)
            count_cell_match(&other_rows, profile, row[field]);
    }
    profile->is_distinctive =
        other_rows.cell_count &&
        (double)other_rows.match_count <= OVERLAP_RATIO_MAX * (double)other_rows.cell_count;
}

static bool is_below_agreement_threshold(struct column_agreement agreement)
{
    return (double)agreement.match_count < AGREEMENT_RATIO_MIN * (double)agreement.cell_count;
}

/* Returns the reason that `member` is ambiguous, or null if it is a confirmed typo of `target`. */
static const char *find_ambiguity_reason(const struct typo_checker *checker,
                                         const struct field_profile *profiles,
                                         const struct row_sample *rows, struct column_value member,
                                         struct column_value target)
{
    struct column_agreement distinctive = {};
    struct column_agreement comparable = {};
    for (size_t i = 0; i < get_row_count(rows); i++)
        for (size_t field = 0; field < checker->field_count; field++)
            if (profiles[field].is_comparable)
                count_cell_match(profiles[field].is_distinctive ? &distinctive : &comparable,
                                 &profiles[field], get_row(checker, rows, i)[field]);
    if (is_below_agreement_threshold(distinctive) || is_below_agreement_threshold(comparable))
        return "other columns differ";
    bool is_invalid = member.reason && !target.reason;
    bool is_outlier = comparable.cell_count && checker->has_fixed_vocabulary &&
                      member.rows * UNSUPPORTED_ROW_RATIO_MIN <= target.rows;
    return distinctive.cell_count || is_invalid || is_outlier
               ? nullptr
               : similarity_get_label(DIFFERS_BY_SHORT_TYPO);
}

static bool is_unambiguous_typo(const struct cluster_member *member)
{
    return member->is_typo && !member->is_ambiguous;
}

static bool has_unambiguous_typo(const struct value_cluster *cluster)
{
    for (size_t i = 0; i < cluster->count; i++)
        if (is_unambiguous_typo(&cluster->members[i]))
            return true;
    return false;
}

static void check_cluster(const struct typo_checker *checker, struct cluster_list *clusters,
                          size_t cluster_index, struct field_profile *profiles)
{
    const struct value_cluster *cluster = &clusters->list.items[cluster_index];
    size_t first = (size_t)(cluster->members - clusters->members);
    struct column_value target = values_get_entry(checker->values, cluster->members[0].value_index);
    for (size_t field = 0; field < checker->field_count; field++)
        build_profile(checker, &checker->samples[first], cluster_index, field, &profiles[field]);
    for (size_t i = first; i < first + cluster->count; i++) {
        struct cluster_member *member = &clusters->members[i];
        if (!is_unambiguous_typo(member))
            continue;
        const char *ambiguity_reason =
            find_ambiguity_reason(checker, profiles, &checker->samples[i],
                                  values_get_entry(checker->values, member->value_index), target);
        member->is_ambiguous = ambiguity_reason != nullptr;
        member->explanation = ambiguity_reason ? ambiguity_reason : member->explanation;
    }
}

/* Returns true if at least SIMILAR_RATIO_MIN of the rare spellings in `values` are similar to a
 * more frequent spelling. This is typical of a status column, but not of cities or surnames. */
static bool has_fixed_vocabulary(const struct column_values *values)
{
    size_t rare_count = 0;
    size_t similar_count = 0;
    for (size_t i = 0; i < values->count; i++)
        rare_count += values->spellings[i].rows <= RARE_ROWS_MAX;
    for (size_t i = 0; i < values->clusters.list.count; i++) {
        const struct value_cluster *cluster = &values->clusters.list.items[i];
        for (size_t k = 1; k < cluster->count; k++)
            similar_count +=
                values->spellings[cluster->members[k].value_index].rows <= RARE_ROWS_MAX;
    }
    return (double)similar_count >= SIMILAR_RATIO_MIN * (double)rare_count;
}

static void index_members(struct typo_checker *checker, const struct cluster_list *clusters)
{
    for (size_t i = 0; i < clusters->list.count; i++) {
        const struct value_cluster *cluster = &clusters->list.items[i];
        size_t first = (size_t)(cluster->members - clusters->members);
        size_t count = has_unambiguous_typo(cluster) ? cluster->count : 0;
        for (size_t k = 0; k < count && !cluster->members[k].is_ambiguous; k++) {
            dict_add_key(&checker->texts,
                         checker->values->spellings[cluster->members[k].value_index].text);
            *LIST_ADD(checker->targets) = (struct sample_target){
                (uint32_t)i, (uint32_t)(first + (cluster->members[k].is_typo ? k : 0))};
        }
    }
}

bool typo_evidence_check_clusters(struct run *run, const struct progress *progress,
                                  struct column_values *values, struct error *error)
{
    struct typo_checker checker = {.values = values,
                                   .has_fixed_vocabulary = has_fixed_vocabulary(values)};
    struct cluster_list *clusters = &values->clusters;
    index_members(&checker, clusters);
    if (!checker.targets.count)
        return true;
    checker.samples = mem_calloc(values->count, sizeof *checker.samples);
    bool ok = values_observe_rows(
        run, progress, &(struct pass_sink){.observe = observe_row, .context = &checker}, error);
    struct field_profile *profiles = mem_calloc(SAMPLE_FIELDS_MAX, sizeof *profiles);
    for (size_t i = 0; ok && i < clusters->list.count; i++)
        if (has_unambiguous_typo(&clusters->list.items[i]))
            check_cluster(&checker, clusters, i, profiles);
    free(profiles);
    for (size_t i = 0; i < values->count; i++)
        free(checker.samples[i].hashes.items);
    free(checker.samples);
    free(checker.all_rows.hashes.items);
    free(checker.targets.items);
    dict_free(&checker.texts);
    return ok;
}
