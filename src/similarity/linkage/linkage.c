#include "similarity/linkage/linkage.h"

#include <math.h>
#include <stdlib.h>

#include "similarity/linkage/blocking.h"
#include "similarity/linkage/clustering.h"
#include "similarity/linkage/evidence.h"

enum {
    TRAINING_PAIRS_MAX = 30000
};

typedef LIST(struct linkage_edge) linkage_edge_list;

/* The part of a search that does not depend on the constraints of its table. */
struct linkage_search {
    struct record_set set;
    struct linkage_model model;
    linkage_edge_list edges;
    /* The following members are set only in a cache. */
    uint64_t table_hash;
    struct linkage_table table; /* owns the columns that `set` refers to */
    struct arena column_names;
};

/* Trains `model` on evenly spaced entries of `candidates`. */
static void train_model(struct linkage_model *model, const struct candidate_table *candidates)
{
    size_t count = candidates->entry_count;
    size_t used_count = 0;
    for (size_t i = 0; i < count; i++)
        used_count += candidates->entries[i].weight > 0;
    size_t step = used_count / TRAINING_PAIRS_MAX + 1;
    LIST(struct record_pair) pairs = {};
    for (size_t i = 0, position = 0; i < count; i++)
        if (candidates->entries[i].weight > 0 && position++ % step == 0)
            *LIST_ADD(pairs) = candidate_table_get_pair(candidates, i);
    model_train(model, pairs.items, pairs.count, 1 / (double)step);
    free(pairs.items);
}

/* Trains `model`, and appends to `edges` each pair with at least LISTED_PROBABILITY_MIN. */
static bool find_edges(struct linkage_model *model, const struct progress *progress,
                       linkage_edge_list *edges, struct error *error)
{
    struct candidate_table candidates;
    candidate_table_init(&candidates, model);
    bool ok = blocking_find_candidates(&candidates, progress, error);
    if (ok)
        train_model(model, &candidates);
    for (size_t i = 0; ok && i < candidates.entry_count; i++) {
        if (candidates.entries[i].weight <= 0)
            continue;
        struct record_pair pair = candidate_table_get_pair(&candidates, i);
        double odds = model_compute_odds(model, &pair);
        if (convert_odds_to_probability(odds) >= LISTED_PROBABILITY_MIN)
            *LIST_ADD(*edges) = (struct linkage_edge){pair.first, pair.second, (float)log2(odds)};
    }
    candidate_table_free(&candidates);
    return ok;
}

static void add_result_descriptions(const struct record_set *set, struct linkage_result *result)
{
    const char **names = arena_calloc(&result->arena, set->field_count, sizeof *names);
    result->compared_columns.items = names;
    for (const struct field *field = set->fields; field < set->fields + set->field_count; field++)
        if (field_is_compared(field))
            names[result->compared_columns.count++] =
                arena_strdup(&result->arena, field->column->name);
    struct buf text = {};
    LIST_EACH(group, result->groups) {
        text.len = 0;
        evidence_describe_group(&text, set, group);
        group->evidence = arena_copy_str(&result->arena, buf_get_str(&text)).ptr;
    }
    buf_free(&text);
}

static void free_search(struct linkage_search *search)
{
    if (!search)
        return;
    record_set_free(&search->set);
    free(search->edges.items);
    linkage_table_free(&search->table);
    arena_free(&search->column_names);
    free(search);
}

/* Returns the matching pairs of `table`, or null if `progress` cancels. */
static struct linkage_search *search_table(struct linkage_table *table,
                                           const struct progress *progress, struct error *error)
{
    struct linkage_search *search = mem_calloc(1, sizeof *search);
    bool ok = record_set_init(&search->set, table, progress, error);
    if (ok && search->set.record_count > 1 && search->set.field_count) {
        model_init(&search->model, &search->set);
        ok = find_edges(&search->model, progress, &search->edges, error);
    }
    if (ok)
        return search;
    free_search(search);
    return nullptr;
}

/* Returns a hash of `table` without its constraints. */
static uint64_t hash_table_cells(const struct linkage_table *table)
{
    uint64_t hash = table->window_days;
    LIST_EACH(column, table->columns) {
        const size_t properties[] = {column->role, column->type, column->is_stake};
        hash = str_hash_with_seed(hash, STR_BYTES(properties));
        hash = str_hash_with_seed(hash, str_from_cstr(column->name));
        hash = str_hash_with_seed(hash, (struct str){(const char *)column->cells.items,
                                                     column->cells.count * sizeof(uint32_t)});
        LIST_EACH(text, column->texts.keys)
            hash = str_hash_with_seed(hash, *text);
    }
    return hash;
}

static struct linkage_search *find_cached_search(const struct linkage_cache *cache,
                                                 uint64_t table_hash)
{
    for (size_t i = 0; i < cache->searches.count; i++)
        if (cache->searches.items[i]->table_hash == table_hash)
            return cache->searches.items[i];
    return nullptr;
}

/* Moves `search`, and the columns of its `table`, to `cache`. */
static void cache_search(struct linkage_cache *cache, struct linkage_search *search,
                         struct linkage_table *table, uint64_t table_hash)
{
    search->table_hash = table_hash;
    LIST_EACH(column, table->columns)
        column->name = arena_strdup(&search->column_names, column->name);
    search->table.columns = table->columns;
    table->columns = (typeof(table->columns)){};
    *LIST_ADD(cache->searches) = search;
}

bool linkage_find_groups(struct linkage_table *table, struct linkage_cache *cache,
                         const struct progress *progress, struct linkage_result *result,
                         struct error *error)
{
    *result = (struct linkage_result){};
    uint64_t table_hash = cache ? hash_table_cells(table) : 0;
    struct linkage_search *cached = cache ? find_cached_search(cache, table_hash) : nullptr;
    struct linkage_search *search = cached ? cached : search_table(table, progress, error);
    bool ok = search && clustering_add_groups(&search->model, table, search->edges.items,
                                              search->edges.count, progress, result, error);
    if (ok)
        add_result_descriptions(&search->set, result);
    if (ok && !cached && cache && !cache->is_read_only)
        cache_search(cache, search, table, table_hash);
    else if (!cached)
        free_search(search);
    return ok;
}

void linkage_cache_free(struct linkage_cache *cache)
{
    LIST_EACH(search, cache->searches)
        free_search(*search);
    free((void *)cache->searches.items);
    *cache = (struct linkage_cache){};
}

void linkage_table_free(struct linkage_table *table)
{
    LIST_EACH(column, table->columns) {
        dict_free(&column->texts);
        free(column->cells.items);
    }
    free(table->columns.items);
    free(table->constraints.items);
    *table = (struct linkage_table){};
}

void linkage_result_free(struct linkage_result *result)
{
    free(result->groups.items);
    arena_free(&result->arena);
    *result = (struct linkage_result){};
}
