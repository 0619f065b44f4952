#include "similarity/linkage/candidates.h"

#include <math.h>
#include <stdlib.h>

#include "base/pipeline.h"
#include "similarity/linkage/recurrence.h"

enum {
    QUEUE_CAPACITY = 32768,
    PAIRS_PER_TASK = 1024,
    /* Pairs whose data is prefetched together. Cache misses dominate the time of a large table. */
    PAIRS_PER_BATCH = 16,
};

static const double CANDIDATE_ODDS_MIN = 0.01;

struct queued_pair {
    struct record_pair pair;
    float weight; /* as in struct linkage_candidate */
};

void candidate_table_init(struct candidate_table *table, const struct linkage_model *model)
{
    size_t count = (size_t)model->set->record_count * CANDIDATES_PER_RECORD;
    *table = (struct candidate_table){.model = model,
                                      .entries = mem_calloc(count, sizeof *table->entries),
                                      .entry_count = count,
                                      .queue = mem_calloc(QUEUE_CAPACITY, sizeof *table->queue)};
    mem_advise_huge_pages(table->entries, count * sizeof *table->entries);
}

void candidate_table_free(struct candidate_table *table)
{
    free(table->entries);
    free(table->queue);
}

bool candidate_table_add_pair(struct candidate_table *table, uint32_t a, uint32_t b)
{
    table->queue[table->queued_count++] =
        (struct queued_pair){.pair = {.first = a < b ? a : b, .second = a < b ? b : a}};
    return table->queued_count == QUEUE_CAPACITY;
}

static struct linkage_candidate *get_entries(const struct candidate_table *table, uint32_t record)
{
    return &table->entries[(size_t)record * CANDIDATES_PER_RECORD];
}

/* Returns the entry that `pair` would replace, or null if `pair` has an entry. */
static struct linkage_candidate *find_min_weight_entry(const struct candidate_table *table,
                                                       const struct record_pair *pair)
{
    struct linkage_candidate *entries = get_entries(table, pair->second);
    struct linkage_candidate *weakest = entries;
    for (size_t i = 0; i < CANDIDATES_PER_RECORD; i++) {
        if (entries[i].weight > 0 && entries[i].record == pair->first)
            return nullptr;
        if (entries[i].weight < weakest->weight)
            weakest = &entries[i];
    }
    return weakest;
}

/* Prefetches the terms of `pair` or, with `includes_text`, the text of its unequal terms. */
static void prefetch_terms(const struct record_set *set, const struct record_pair *pair,
                           bool includes_text)
{
    const uint32_t *a = record_set_get_terms(set, pair->first);
    const uint32_t *b = record_set_get_terms(set, pair->second);
    for (size_t i = 0; i < set->field_count; i++) {
        if (!includes_text) {
            __builtin_prefetch(&set->fields[i].terms[a[i]]);
            __builtin_prefetch(&set->fields[i].terms[b[i]]);
        } else if (a[i] != b[i]) {
            __builtin_prefetch(field_get_text(&set->fields[i], a[i]));
            __builtin_prefetch(field_get_text(&set->fields[i], b[i]));
        }
    }
}

/* Sets the levels and weight of those of the `count` `items` that can be candidates. */
static void compare_batch(const struct candidate_table *table, struct queued_pair *items,
                          size_t count)
{
    const struct record_set *set = table->model->set;
    struct queued_pair *selected[PAIRS_PER_BATCH];
    size_t selected_count = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(record_set_get_terms(set, items[i].pair.first));
        __builtin_prefetch(record_set_get_terms(set, items[i].pair.second));
    }
    for (size_t i = 0; i < count; i++)
        prefetch_terms(set, &items[i].pair, false);
    for (struct queued_pair *item = items; item < items + count; item++) {
        if (model_estimate_max_odds(table->model, item->pair.first, item->pair.second) <
            CANDIDATE_ODDS_MIN)
            continue;
        selected[selected_count++] = item;
        __builtin_prefetch(get_entries(table, item->pair.second));
        __builtin_prefetch(get_entries(table, item->pair.second + 1) - 1);
        prefetch_terms(set, &item->pair, true);
    }
    for (size_t i = 0; i < selected_count; i++) {
        struct record_pair *pair = &selected[i]->pair;
        if (!comparison_is_in_scope(set, pair->first, pair->second) ||
            !find_min_weight_entry(table, pair))
            continue;
        *pair = comparison_compare_records(set, pair->first, pair->second);
        double odds = model_compute_odds(table->model, pair);
        if (odds > CANDIDATE_ODDS_MIN && !recurrence_is_series(set, pair))
            selected[i]->weight = (float)log2(odds / CANDIDATE_ODDS_MIN);
    }
}

static bool run_comparison_task(void *context, size_t, size_t task, struct error *)
{
    const struct candidate_table *table = context;
    size_t end = min_size(table->queued_count, (task + 1) * PAIRS_PER_TASK);
    for (size_t start = task * PAIRS_PER_TASK; start < end; start += PAIRS_PER_BATCH)
        compare_batch(table, &table->queue[start], min_size(end - start, PAIRS_PER_BATCH));
    return true;
}

void candidate_table_flush(struct candidate_table *table)
{
    struct error error;
    pipeline_for_each((table->queued_count + PAIRS_PER_TASK - 1) / PAIRS_PER_TASK,
                      pipeline_count_cpus(), run_comparison_task, table, &error);
    for (const struct queued_pair *item = table->queue; item < table->queue + table->queued_count;
         item++) {
        struct linkage_candidate *entry =
            item->weight > 0 ? find_min_weight_entry(table, &item->pair) : nullptr;
        if (entry && item->weight > entry->weight)
            *entry = (struct linkage_candidate){item->pair.levels, item->pair.first, item->weight};
    }
    table->queued_count = 0;
}
