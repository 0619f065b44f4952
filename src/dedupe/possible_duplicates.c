#include "dedupe/possible_duplicates.h"

#include <stdlib.h>

#include "base/sort.h"
#include "dedupe/similar_rows.h"

struct rule_search {
    struct cleaner *cleaner;
    const struct duplicates *duplicates;
    struct similar_rows rows;
};

typedef LIST(struct duplicate) duplicate_list;

static bool has_duplicate_entry(const struct duplicates *duplicates, struct row_location location)
{
    const struct duplicate *entry = duplicates_find_lower_bound(duplicates, location);
    return duplicates->count && entry < duplicates->items + duplicates->count &&
           row_location_equal(entry->location, location);
}

static bool collect_block(void *context, size_t, size_t, const struct block *block,
                          struct record_reader *reader, struct error *error)
{
    struct rule_search *search = context;
    const struct row *row = &search->cleaner->row;
    while (block_has_more_records(block, reader)) {
        if (!cleaner_process_next_record(search->cleaner, block->file, reader, nullptr, error))
            return false;
        if (!search->cleaner->is_header && row->has_values && row->fate == FATE_CLEAN &&
            !has_duplicate_entry(search->duplicates, row->location))
            similar_rows_add_row(&search->rows, row);
    }
    return true;
}

/* Fills `search->rows` on one thread, because the linkage result depends on the row order. */
static bool collect_rows(struct rule_search *search, struct block_scan *scan, struct error *error)
{
    const struct block_scan_task task = {.stage = "Finding similar rows",
                                         .file_count = scan->job->input_count,
                                         .context = search,
                                         .process = collect_block};
    size_t thread_count = scan->thread_count;
    scan->thread_count = 1;
    bool ok = block_scan_run(scan, &task, error);
    scan->thread_count = thread_count;
    return ok;
}

static void add_entries(const struct rule_search *search, const struct similar_rule *rule,
                        const struct linkage_group *group, duplicate_list *entries,
                        struct arena *arena)
{
    const struct row_location *locations = search->rows.locations.items;
    struct buf description = {};
    for (size_t i = 1; i < group->record_count; i++) {
        struct duplicate entry = {.location = locations[group->records[i]],
                                  .other = locations[group->records[0]],
                                  .reason = REASON_POSSIBLE_DUPLICATE,
                                  .rule_name = rule->name,
                                  .is_warning = rule->on_match == FATE_WARNED};
        description.len = 0;
        row_location_describe(&description, search->cleaner->plan->job, entry.location,
                              entry.other);
        buf_printf(&description, " (%s)", group->evidence);
        entry.other_description = arena_copy_str(arena, buf_get_str(&description)).ptr;
        *LIST_ADD(*entries) = entry;
    }
    buf_free(&description);
}

static bool apply_similar_rule(struct block_scan *scan, struct cleaner *cleaner,
                               struct linkage_cache *cache, const struct similar_rule *rule,
                               struct duplicates *duplicates, duplicate_list *entries,
                               struct error *error)
{
    const struct job *job = scan->job;
    struct rule_search search = {.cleaner = cleaner, .duplicates = duplicates};
    struct linkage_result result = {};
    bool ok = similar_rows_init(&search.rows, rule, job, job, &cleaner->plan->schema, error) &&
              collect_rows(&search, scan, error) &&
              linkage_find_groups(&search.rows.table, cache, &job->progress, &result, error);
    for (size_t i = 0; ok && i < result.groups.count; i++)
        add_entries(&search, rule, &result.groups.items[i], entries, &duplicates->arena);
    linkage_result_free(&result);
    similar_rows_free(&search.rows);
    return ok;
}

static uint64_t get_entry_sort_key(const void *entries, uint32_t index)
{
    return row_location_get_sort_key(((const struct duplicate *)entries)[index].location);
}

/* Merges `entries` into `duplicates`, sorted by location. Keeps one entry per row: the first that
 * is not a warning, or else the first. */
static void merge_entries(struct duplicates *duplicates, duplicate_list *entries)
{
    for (size_t i = 0; i < duplicates->count; i++)
        *LIST_ADD(*entries) = duplicates->items[i];
    uint32_t *order = sort_new_index_array(entries->count);
    sort_by_key(order, entries->count, get_entry_sort_key, entries->items);
    struct duplicate *items = mem_resize(duplicates->items, entries->count, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const struct duplicate *entry = &entries->items[order[i]];
        if (!count || !row_location_equal(entry->location, items[count - 1].location))
            items[count++] = *entry;
        else if (items[count - 1].is_warning && !entry->is_warning)
            items[count - 1] = *entry;
    }
    duplicates->items = items;
    duplicates->count = count;
    free(order);
}

bool possible_duplicates_find(struct block_scan *scan, struct cleaner *cleaner,
                              struct linkage_cache *cache, struct duplicates *duplicates,
                              struct error *error)
{
    duplicate_list entries = {};
    bool ok = true;
    LIST_EACH(rule, scan->job->rules->similar)
        ok = ok && apply_similar_rule(scan, cleaner, cache, rule, duplicates, &entries, error);
    if (ok && entries.count)
        merge_entries(duplicates, &entries);
    free(entries.items);
    return ok;
}
