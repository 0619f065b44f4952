/* cluster.c - clusters similar values of a column, based on the raw and cleaned texts. */
#include <stdlib.h>

#include "query/values/typo_evidence.h"

/* Moves the first valid, unambiguous member to `members[0]`, the cluster's mapping target. */
static void move_valid_member_to_front(const struct column_values *values,
                                       struct cluster_member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (members[i].is_ambiguous || values_get_entry(values, members[i].value_index).reason)
            continue;
        size_t valid_index = members[i].value_index;
        members[i].value_index = members[0].value_index;
        members[0].value_index = valid_index;
        return;
    }
}

static int compare_members_by_ambiguity(const void *left, const void *right)
{
    const struct cluster_member *a = left;
    const struct cluster_member *b = right;
    if (a->is_ambiguous != b->is_ambiguous)
        return a->is_ambiguous - b->is_ambiguous;
    return (a->value_index > b->value_index) - (a->value_index < b->value_index);
}

/* Removes the `members` of `cluster` whose cleaned text equals the target's cleaned text. In a
 * category column, sets `is_ambiguous` on the other valid members, which are distinct
 * categories. */
static void refine_cluster(const struct column_values *values, struct value_cluster *cluster,
                           struct cluster_member *members)
{
    move_valid_member_to_front(values, members, cluster->count);
    struct column_value target = values_get_entry(values, members[0].value_index);
    size_t kept_count = 1;
    cluster->rows = target.rows;
    for (size_t i = 1; i < cluster->count; i++) {
        struct column_value value = values_get_entry(values, members[i].value_index);
        if (!value.reason && str_equal(value.cleaned, target.cleaned))
            continue;
        members[i].is_ambiguous |= values->type == TYPE_CATEGORY && !value.reason;
        cluster->rows += members[i].is_ambiguous ? 0 : value.rows;
        members[kept_count++] = members[i];
    }
    cluster->count = kept_count;
    qsort(members + 1, kept_count - 1, sizeof *members, compare_members_by_ambiguity);
}

bool values_find_clusters(struct run *run, const struct progress *progress,
                          struct column_values *values, struct error *error)
{
    struct cluster_list *clusters = &values->clusters;
    clusters_free(clusters);
    *clusters = (struct cluster_list){};
    if (type_is_number(values->type) || type_is_date(values->type))
        return true;
    clusters_find(clusters, values->spellings, values->count);
    if (!typo_evidence_check_clusters(run, progress, values, error))
        return false;
    size_t kept_count = 0;
    for (size_t i = 0; i < clusters->list.count; i++) {
        struct value_cluster cluster = clusters->list.items[i];
        refine_cluster(values, &cluster, clusters->members + (cluster.members - clusters->members));
        if (cluster.count > 1)
            clusters->list.items[kept_count++] = cluster;
    }
    clusters->list.count = kept_count;
    return true;
}

struct str values_get_cluster_target(const struct column_values *values,
                                     const struct value_cluster *cluster)
{
    struct column_value target = values_get_entry(values, cluster->members[0].value_index);
    return target.cleaned.len ? target.cleaned : target.text;
}

static struct value_cluster find_containing_cluster(const struct column_values *values,
                                                    const struct cluster_member *member)
{
    for (size_t i = 0; i < values->clusters.list.count; i++) {
        const struct value_cluster *cluster = &values->clusters.list.items[i];
        for (size_t k = 0; k < cluster->count && !cluster->members[k].is_ambiguous; k++)
            if (cluster->members[k].value_index == member->value_index)
                return *cluster;
    }
    return (struct value_cluster){member, 1, values->spellings[member->value_index].rows};
}

struct cluster_list values_extend_cluster(const struct column_values *values, size_t index)
{
    struct value_cluster original =
        find_containing_cluster(values, &(struct cluster_member){index, false, "", false});
    struct cluster_list result = {};
    struct value_cluster *extended = LIST_ADD(result.list);
    *extended = original;
    result.members =
        abbreviations_extend_cluster(&original, values->spellings, values->count, &extended->count);
    extended->members = result.members;
    refine_cluster(values, extended, result.members);
    return result;
}
