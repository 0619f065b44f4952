/* clusters.c - attaches each equivalence class to a similar, more frequent class, its
 * representative. An attached class is never a representative, so transitive similarity cannot
 * join dissimilar values. */
#include <stdlib.h>

#include "similarity/candidate_search.h"
#include "similarity/equivalence_classes.h"

enum {
    CONFIDENT_SCORE = 70,
    AMBIGUOUS_SCORE = 55,
    FREQUENCY_RATIO = 4, /* minimum ratio of the correct spelling's rows to a typo's */
    /* only the most frequent classes are indexed as representatives */
    REPRESENTATIVES_MAX = 50000,
    /* classes that get SEARCH_THOROUGH if there are more than REPRESENTATIVES_MAX */
    THOROUGH_CLASSES_MAX = 5000,
    TEXT_PREFETCH_DISTANCE = 2,
};

struct cluster_link {
    bool is_attached;
    bool is_ambiguous;
    enum difference_kind difference;
    /* class index of a representative's first attached class, or of the next sibling; 0 for none */
    uint32_t next;
};

struct cluster_builder {
    const struct spelling_count *values;
    struct equivalence_classes classes;
    struct cluster_link *links; /* by class index */
    struct cluster_member *next_member;
    struct tokenized_text target;
    struct tokenized_text other;
};

static bool is_confident_match(const struct equivalence_class *representative,
                               const struct equivalence_class *value_class,
                               struct similarity similarity)
{
    uint64_t min_ratio = value_class->rows > 1 && similarity.difference >= DIFFERS_IN_PLURAL
                             ? 2 * FREQUENCY_RATIO
                             : FREQUENCY_RATIO;
    return similarity.score >= CONFIDENT_SCORE && similarity.difference <= DIFFERS_BY_TYPO &&
           similarity.difference != DIFFERS_IN_NAME &&
           value_class->rows * min_ratio <= representative->rows;
}

static void attach_class_to_best_match(struct cluster_builder *builder, size_t index,
                                       const struct candidate_match *matches, size_t count)
{
    const struct candidate_match *best = nullptr;
    for (const struct candidate_match *match = matches; match < matches + count; match++)
        if (!builder->links[match->index].is_attached &&
            match->similarity.score >= AMBIGUOUS_SCORE &&
            match->similarity.difference < DIFFERS_BY_OTHER_WORDS &&
            (!best ||
             equivalence_classes_compare_rank((uint64_t)match->similarity.score, match->index,
                                              (uint64_t)best->similarity.score, best->index) < 0))
            best = match;
    if (!best)
        return;
    const struct equivalence_class *value_class = &builder->classes.list.items[index];
    const struct equivalence_class *representative = &builder->classes.list.items[best->index];
    bool is_confident = is_confident_match(representative, value_class, best->similarity);
    /* An ambiguous match attaches neither a class with several values nor another mailbox. */
    if (!is_confident &&
        (value_class->count > 1 || best->similarity.difference == DIFFERS_IN_MAILBOX))
        return;
    /* For a match of DIFFERS_BY_EXTRA_WORDS or weaker, attach a class of at least FREQUENCY_RATIO
     * rows only if `representative` has FREQUENCY_RATIO squared times as many rows. */
    if (!is_confident && value_class->rows >= FREQUENCY_RATIO &&
        best->similarity.difference >= DIFFERS_BY_EXTRA_WORDS &&
        value_class->rows * FREQUENCY_RATIO * FREQUENCY_RATIO > representative->rows)
        return;
    struct cluster_link *head = &builder->links[best->index];
    builder->links[index] =
        (struct cluster_link){true, !is_confident, best->similarity.difference, head->next};
    head->next = (uint32_t)index;
}

/* Returns the most frequent multi-word spelling in `value_class`, or the most frequent spelling if
 * all are single words. A search by initials alone would find no match. */
static struct str get_search_text(const struct cluster_builder *builder,
                                  const struct equivalence_class *value_class)
{
    for (size_t i = 0; i < value_class->count; i++) {
        struct str text = builder->values[value_class->values[i]].text;
        if (text.len && memchr(text.ptr, ' ', text.len))
            return text;
    }
    return builder->values[value_class->values[0]].text;
}

/* Returns the number of leading classes with at least FREQUENCY_RATIO times the row count of class
 * `index`. The result is between `min_count` and REPRESENTATIVES_MAX. */
static size_t count_frequent_classes(const struct cluster_builder *builder, size_t index,
                                     size_t min_count)
{
    const struct equivalence_class *classes = builder->classes.list.items;
    size_t count = min_count;
    while (count < REPRESENTATIVES_MAX &&
           classes[count].rows >= classes[index].rows * FREQUENCY_RATIO)
        count++;
    return count;
}

/* Compares each class from `first` to before `end` with earlier classes among the first
 * `indexed_count`. A class that is not itself indexed is compared only with frequent classes. */
static void link_class_range(struct cluster_builder *builder, size_t first, size_t end,
                             size_t indexed_count, enum search_mode mode)
{
    if (!indexed_count)
        return;
    const struct equivalence_class *classes = builder->classes.list.items;
    struct str *texts = mem_calloc(indexed_count, sizeof *texts);
    /* An attached class is never a representative, so it gets no keys. */
    for (size_t i = 0; i < indexed_count; i++)
        texts[i] = builder->links[i].is_attached ? STR("") : get_search_text(builder, &classes[i]);
    struct candidate_search *search =
        candidate_search_new(texts, indexed_count, builder->classes.list.count, mode);
    struct candidate_match matches[CANDIDATE_MATCHES_MAX];
    for (size_t i = first, limit = 0; i < end; i++) {
        if (i + TEXT_PREFETCH_DISTANCE < end)
            __builtin_prefetch(
                builder->values[classes[i + TEXT_PREFETCH_DISTANCE].values[0]].text.ptr);
        limit = i < indexed_count ? i : count_frequent_classes(builder, i, limit);
        struct str text = get_search_text(builder, &classes[i]);
        attach_class_to_best_match(builder, i, matches,
                                   candidate_search_find_matches(search, text, limit, matches));
    }
    candidate_search_free(search);
    free(texts);
}

static void link_classes(struct cluster_builder *builder)
{
    size_t count = builder->classes.list.count;
    if (count <= REPRESENTATIVES_MAX) {
        link_class_range(builder, 0, count, count, SEARCH_THOROUGH);
        return;
    }
    link_class_range(builder, 0, THOROUGH_CLASSES_MAX, THOROUGH_CLASSES_MAX, SEARCH_THOROUGH);
    link_class_range(builder, THOROUGH_CLASSES_MAX, REPRESENTATIVES_MAX, REPRESENTATIVES_MAX,
                     SEARCH_FAST);
    link_class_range(builder, REPRESENTATIVES_MAX, count,
                     count_frequent_classes(builder, count - 1, 0), SEARCH_FAST);
}

/* Qualifiers that distinguish texts with the same words: Acme Inc and Acme GmbH, or Shop (1) and
 * Shop (2). */
struct cluster_qualifiers {
    uint64_t legal_form; /* the first nonzero tokenized_text.legal_form, or 0 */
    uint64_t tag;
    bool tags_differ;
};

static void record_qualifiers(struct cluster_qualifiers *qualifiers,
                              const struct tokenized_text *tokens)
{
    qualifiers->tags_differ |=
        qualifiers->tag && tokens->tag_hash && qualifiers->tag != tokens->tag_hash;
    qualifiers->tag = qualifiers->tag ? qualifiers->tag : tokens->tag_hash;
    qualifiers->legal_form = qualifiers->legal_form ? qualifiers->legal_form : tokens->legal_form;
}

static void add_class_members(struct cluster_builder *builder, size_t index)
{
    const struct equivalence_class *value_class = &builder->classes.list.items[index];
    const struct cluster_link *link = &builder->links[index];
    for (size_t i = 0; i < value_class->count; i++)
        *builder->next_member++ = (struct cluster_member){
            value_class->values[i], link->is_ambiguous,
            link->is_attached ? similarity_get_label(link->difference) : nullptr,
            link->is_attached && link->difference >= DIFFERS_IN_PLURAL};
}

static void classify_member(struct cluster_builder *builder, struct cluster_member *member,
                            const struct cluster_qualifiers *qualifiers)
{
    const struct tokenized_text *other = &builder->other;
    tokenized_text_parse(&builder->other, builder->values[member->value_index].text);
    if (other->legal_form && other->legal_form != qualifiers->legal_form) {
        *member = (struct cluster_member){member->value_index, true, "another legal form", false};
    } else if (qualifiers->tags_differ && other->tag_hash != builder->target.tag_hash) {
        *member = (struct cluster_member){member->value_index, true,
                                          similarity_get_label(DIFFERS_IN_TAG), false};
    } else if (!member->explanation) {
        member->explanation =
            similarity_get_label(similarity_classify_difference(other, &builder->target));
    }
}

static int compare_members(const void *left, const void *right, void *context)
{
    const struct spelling_count *values = ((const struct cluster_builder *)context)->values;
    const struct cluster_member *a = left;
    const struct cluster_member *b = right;
    if (a->is_ambiguous != b->is_ambiguous)
        return a->is_ambiguous ? 1 : -1;
    return equivalence_classes_compare_rank(values[a->value_index].rows, a->value_index,
                                            values[b->value_index].rows, b->value_index);
}

static struct value_cluster build_cluster(struct cluster_builder *builder, size_t representative)
{
    struct cluster_member *members = builder->next_member;
    add_class_members(builder, representative);
    for (size_t index = builder->links[representative].next; index;
         index = builder->links[index].next)
        add_class_members(builder, index);
    struct value_cluster cluster = {members, (size_t)(builder->next_member - members), 0};
    struct cluster_qualifiers qualifiers = {};
    for (size_t i = 0; i < cluster.count; i++) {
        tokenized_text_parse(&builder->other, builder->values[members[i].value_index].text);
        if (!members[i].is_ambiguous)
            record_qualifiers(&qualifiers, &builder->other);
    }
    tokenized_text_parse(&builder->target, builder->values[members[0].value_index].text);
    members[0].explanation = "";
    for (size_t i = 0; i < cluster.count; i++) {
        if (i && !members[i].is_ambiguous)
            classify_member(builder, &members[i], &qualifiers);
        cluster.rows += members[i].is_ambiguous ? 0 : builder->values[members[i].value_index].rows;
    }
    qsort_r(members + 1, cluster.count - 1, sizeof *members, compare_members, builder);
    return cluster;
}

static int compare_clusters(const void *left, const void *right)
{
    const struct value_cluster *a = left;
    const struct value_cluster *b = right;
    return equivalence_classes_compare_rank(a->rows, a->members[0].value_index, b->rows,
                                            b->members[0].value_index);
}

void clusters_find(struct cluster_list *clusters, const struct spelling_count *values, size_t count)
{
    *clusters = (struct cluster_list){.members = mem_calloc(count, sizeof *clusters->members)};
    struct cluster_builder builder = {.values = values, .next_member = clusters->members};
    equivalence_classes_build(&builder.classes, values, count);
    builder.links = mem_calloc(builder.classes.list.count, sizeof *builder.links);
    link_classes(&builder);
    for (size_t i = 0; i < builder.classes.list.count; i++)
        if (!builder.links[i].is_attached &&
            (builder.links[i].next || builder.classes.list.items[i].count > 1))
            *LIST_ADD(clusters->list) = build_cluster(&builder, i);
    if (clusters->list.count)
        qsort(clusters->list.items, clusters->list.count, sizeof(struct value_cluster),
              compare_clusters);
    equivalence_classes_free(&builder.classes);
    free(builder.links);
}

void clusters_free(struct cluster_list *clusters)
{
    free(clusters->list.items);
    free(clusters->members);
    *clusters = (struct cluster_list){};
}
