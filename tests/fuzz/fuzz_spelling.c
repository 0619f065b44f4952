/* Each input line is a spelling. The first line is the query for a fuzzy match against the other
 * lines, and all lines are clustered. */
#include <stdlib.h>

#include "base/dict.h"
#include "fuzz/fuzz.h"
#include "similarity/spelling.h"

static void check_suggestions(const struct spelling_count *values, size_t count)
{
    struct fuzzy_matcher *matcher = fuzzy_matcher_new();
    struct spelling_match matches[3];
    for (size_t i = 1; i < count; i++)
        fuzzy_matcher_add_spelling(matcher, values[i].text, values[i].text, values[i].rows);
    size_t found =
        fuzzy_matcher_suggest_targets(matcher, values[0].text, matches, COUNT_OF(matches));
    for (size_t i = 0; i < found; i++)
        if (matches[i].score < 1 || matches[i].score > (i ? matches[i - 1].score : 100))
            abort();
    fuzzy_matcher_complete_prefix(matcher, values[0].text, matches, COUNT_OF(matches));
    fuzzy_matcher_free(matcher);
}

static void check_clusters(const struct spelling_count *values, size_t count)
{
    struct cluster_list clusters;
    bool *seen = mem_calloc(count, sizeof *seen);
    clusters_find(&clusters, values, count);
    for (size_t i = 0; i < clusters.list.count; i++) {
        const struct value_cluster *found = &clusters.list.items[i];
        for (size_t j = 0; j < found->count; j++) {
            const struct cluster_member *member = &found->members[j];
            if (found->count < 2 || seen[member->value_index] || !member->explanation ||
                (!j && member->is_ambiguous))
                abort();
            seen[member->value_index] = true;
        }
    }
    clusters_free(&clusters);
    free(seen);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct dict lines = {};
    for (size_t start = 0, index = 0; index < size; index++) {
        if (data[index] != '\n')
            continue;
        dict_add_key(&lines, (struct str){(const char *)data + start, index - start});
        start = index + 1;
    }
    size_t count = lines.keys.count;
    struct spelling_count *values = mem_calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (struct spelling_count){lines.keys.items[i], i * i};
    if (count)
        check_suggestions(values, count);
    check_clusters(values, count);
    free(values);
    dict_free(&lines);
    return 0;
}
