#include "similarity/linkage/clustering.h"

#include <math.h>
#include <stdlib.h>

#include "similarity/linkage/recurrence.h"

enum {
    SAMPLED_MEMBERS_MAX = 4,  /* of each cluster, for the average linkage */
    PROGRESS_INTERVAL = 4096, /* edges */
};

constexpr uint32_t INDEX_NONE = UINT32_MAX;

/* A union-find node for each record. The root of a cluster is its first record. */
struct cluster_node {
    uint32_t parent;
    uint32_t next;       /* the members of a cluster form a circular list */
    uint32_t constraint; /* of a root: an index into `next_constraints`, or INDEX_NONE */
    float probability;   /* of a root: the minimum edge probability of the current stage */
};

struct clusterer {
    const struct linkage_model *model;
    const struct linkage_table *table;
    uint32_t *next_constraints; /* the constraints of a cluster form a list */
    struct cluster_node *nodes;
    bool *is_listed; /* by record: it can be a member of a group of the current stage */
    const struct progress *progress;
};

static uint32_t find_root(const struct clusterer *clusterer, uint32_t record)
{
    struct cluster_node *nodes = clusterer->nodes;
    while (nodes[record].parent != record)
        record = nodes[record].parent = nodes[nodes[record].parent].parent;
    return record;
}

static bool are_clusters_separated(const struct clusterer *clusterer, uint32_t a, uint32_t b)
{
    const struct linkage_table *table = clusterer->table;
    const uint32_t *next = clusterer->next_constraints;
    for (uint32_t i = clusterer->nodes[a].constraint; i != INDEX_NONE; i = next[i])
        for (uint32_t j = clusterer->nodes[b].constraint; j != INDEX_NONE; j = next[j])
            if (table->are_separated(table->context, table->constraints.items[i].label,
                                     table->constraints.items[j].label))
                return true;
    return false;
}

/* Returns the mean match probability between sampled members of the clusters `a` and `b`, which
 * `edge` connects. Returns 0 if two members are instalments of a series. */
static double compute_average_linkage(const struct clusterer *clusterer, uint32_t a, uint32_t b,
                                      const struct linkage_edge *edge)
{
    const struct record_set *set = clusterer->model->set;
    double total = convert_odds_to_probability(exp2((double)edge->weight));
    size_t count = 1;
    for (uint32_t i = 0, left = a; i < SAMPLED_MEMBERS_MAX && (!i || left != a);
         i++, left = clusterer->nodes[left].next) {
        for (uint32_t j = 0, right = b; j < SAMPLED_MEMBERS_MAX && (!j || right != b);
             j++, right = clusterer->nodes[right].next) {
            if ((left == edge->first && right == edge->second) ||
                (left == edge->second && right == edge->first))
                continue;
            struct record_pair pair = comparison_compare_records(set, left, right);
            if (recurrence_is_series(set, &pair))
                return 0;
            if (!comparison_is_in_scope(set, left, right))
                continue;
            total += convert_odds_to_probability(model_compute_odds(clusterer->model, &pair));
            count++;
        }
    }
    return total / (double)count;
}

/* Merges the cluster with root `b` into the cluster with the lower root `a`. */
static void merge_clusters(const struct clusterer *clusterer, uint32_t a, uint32_t b,
                           float probability)
{
    struct cluster_node *root = &clusterer->nodes[a];
    struct cluster_node *child = &clusterer->nodes[b];
    uint32_t next = root->next;
    root->next = child->next;
    child->next = next;
    child->parent = a;
    root->probability = fminf(probability, fminf(root->probability, child->probability));
    while (child->constraint != INDEX_NONE) {
        uint32_t constraint = child->constraint;
        child->constraint = clusterer->next_constraints[constraint];
        clusterer->next_constraints[constraint] = root->constraint;
        root->constraint = constraint;
    }
}

/* Merges the clusters that the `count` sorted `edges` connect. A merge requires an edge probability
 * of at least `min_probability` and an average linkage of at least `min_probability` / 2, so that
 * one ambiguous record cannot connect two entities. */
static bool merge_edges(const struct clusterer *clusterer, const struct linkage_edge *edges,
                        size_t count, double min_probability, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        double probability = convert_odds_to_probability(exp2((double)edges[i].weight));
        if (probability < min_probability)
            break;
        if (i % PROGRESS_INTERVAL == 0 && !progress_report(clusterer->progress, "Grouping rows",
                                                           (double)i / (double)count, error))
            return false;
        uint32_t a = find_root(clusterer, edges[i].first);
        uint32_t b = find_root(clusterer, edges[i].second);
        if (a == b || are_clusters_separated(clusterer, a, b))
            continue;
        double average = compute_average_linkage(clusterer, a, b, &edges[i]);
        if (average >= min_probability / 2)
            merge_clusters(clusterer, a < b ? a : b, a < b ? b : a,
                           (float)(min_probability < CONFIDENT_PROBABILITY_MIN
                                       ? fmin(probability, average)
                                       : probability));
    }
    return true;
}

static int compare_records(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Adds a group to `result` for each cluster with several listed members. Afterwards, only roots are
 * listed. */
static void add_groups(const struct clusterer *clusterer, bool is_confident,
                       struct linkage_result *result)
{
    LIST(uint32_t) members = {};
    for (uint32_t root = 0; root < clusterer->model->set->record_count; root++) {
        struct cluster_node *node = &clusterer->nodes[root];
        if (node->parent != root)
            continue;
        members.count = 0;
        *LIST_ADD(members) = root;
        for (uint32_t member = node->next; member != root; member = clusterer->nodes[member].next) {
            if (clusterer->is_listed[member])
                *LIST_ADD(members) = member;
            clusterer->is_listed[member] = false;
        }
        if (members.count < 2)
            continue;
        uint32_t *records = arena_calloc(&result->arena, members.count, sizeof *records);
        memcpy(records, members.items, members.count * sizeof *records);
        qsort(records, members.count, sizeof *records, compare_records);
        *LIST_ADD(result->groups) = (struct linkage_group){.records = records,
                                                           .record_count = members.count,
                                                           .probability = node->probability,
                                                           .is_confident = is_confident};
        node->probability = 1;
    }
    free(members.items);
}

/* Orders edges by descending weight, and then by the distance between their records. */
static int compare_edges(const void *left, const void *right)
{
    const struct linkage_edge *a = left;
    const struct linkage_edge *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    uint32_t left_distance = a->second - a->first;
    uint32_t right_distance = b->second - b->first;
    return left_distance != right_distance ? compare_records(&left_distance, &right_distance)
                                           : compare_records(&a->first, &b->first);
}

bool clustering_add_groups(const struct linkage_model *model, const struct linkage_table *table,
                           struct linkage_edge *edges, size_t count,
                           const struct progress *progress, struct linkage_result *result,
                           struct error *error)
{
    if (!count)
        return true;
    uint32_t record_count = model->set->record_count;
    struct clusterer clusterer = {
        .model = model,
        .table = table,
        .next_constraints = mem_calloc(table->constraints.count, sizeof(uint32_t)),
        .nodes = mem_calloc(record_count, sizeof *clusterer.nodes),
        .is_listed = mem_calloc(record_count, sizeof *clusterer.is_listed),
        .progress = progress,
    };
    for (uint32_t record = 0; record < record_count; record++) {
        clusterer.nodes[record] = (struct cluster_node){record, record, INDEX_NONE, 1};
        clusterer.is_listed[record] = true;
    }
    for (uint32_t i = 0; i < table->constraints.count; i++) {
        struct cluster_node *node = &clusterer.nodes[table->constraints.items[i].record];
        clusterer.next_constraints[i] = node->constraint;
        node->constraint = i;
    }
    qsort(edges, count, sizeof *edges, compare_edges);
    bool ok = merge_edges(&clusterer, edges, count, CONFIDENT_PROBABILITY_MIN, error);
    add_groups(&clusterer, true, result);
    ok = ok && merge_edges(&clusterer, edges, count, LISTED_PROBABILITY_MIN, error);
    add_groups(&clusterer, false, result);
    free(clusterer.next_constraints);
    free(clusterer.nodes);
    free(clusterer.is_listed);
    return ok;
}
