#include "query/keepers/candidates.h"

#include <stdlib.h>

static bool read_duplicate_keys(struct candidate_collector *collector, struct index *index,
                                enum reason reason, struct error *error)
{
    struct group_query query = {.level = LEVEL_VALUE, .fate = FATE_COUNT, .reason = reason};
    struct group_list list = {};
    struct arena arena = {};
    struct group group;
    bool ok = index_list_groups(index, &query, &list, error);
    for (size_t i = 0; ok && i < list.count; i++) {
        arena_reset(&arena);
        ok = index_read_group(index, group_list_get_id(&list, i), &arena, &group, error);
        if (ok)
            dict_add_key(&collector->keys, group.value);
    }
    free(list.ids);
    arena_free(&arena);
    return ok;
}

/* Returns false if `row` is excluded under every rule, because of another delivery or a
 * decision. */
static bool is_eligible_keeper(const struct row *row)
{
    for (size_t i = 0; i < row->problem_count; i++)
        if (row->problems[i].other_description)
            return false;
    return keeper_is_eligible(row);
}

static void append_candidate(struct candidate_collector *collector, size_t key,
                             const struct keeper_candidate *candidate)
{
    struct candidate_chain *chain = &collector->chains[key];
    size_t index = collector->candidates.count;
    *LIST_ADD(collector->candidates) = *candidate;
    if (!chain->count++) {
        *chain =
            (struct candidate_chain){.first = index, .last = index, .count = 1, .identical = true};
        *LIST_ADD(collector->key_order) = key;
        return;
    }
    struct keeper_candidate *last = &collector->candidates.items[chain->last];
    chain->identical &= last->identity == candidate->identity;
    last->next = chain->last = index;
}

static void count_source_values(struct candidate_collector *collector, const struct row *row)
{
    collector->eligible_count++;
    for (size_t field = 0; field < collector->rules->columns.count; field++) {
        struct source_values *source = &collector->source_values[field];
        struct str text = row->outputs[collector->rules->columns.items[field].output];
        if (source->is_possible && text.len)
            source->is_possible = dict_add_key(&source->values, text) < SOURCE_VALUES_MAX;
    }
}

static struct field_summary *summarize_fields(struct candidate_collector *collector,
                                              const struct row_schema *schema,
                                              const struct row *row)
{
    struct field_summary *fields =
        arena_calloc(&collector->arena, schema->field_count, sizeof *fields);
    for (size_t i = 0; i < schema->output_count; i++) {
        const struct output_column *output = &schema->outputs[i];
        if (output->kind > OUTPUT_RAW)
            continue;
        struct field_summary *field = &fields[output->owner];
        field->hash = (uint32_t)str_hash_with_seed(field->hash, row->outputs[i]);
        field->role = merge_get_cell_role(schema, row, output->owner);
        if (row->outputs[i].len && output->kind != OUTPUT_RAW)
            field->filled_count++;
        if (output->kind == OUTPUT_VALUE)
            field->value_index = (uint8_t)dict_find_key(
                &collector->source_values[output->owner].values, row->outputs[i]);
    }
    return fields;
}

static struct priority_rank *compute_ranks(struct candidate_collector *collector,
                                           const struct row_schema *schema, const struct row *row)
{
    const struct dedupe_rule *dedupe = &collector->rules->dedupe;
    struct priority_rank *ranks =
        arena_calloc(&collector->arena, dedupe->priority_count + 1, sizeof *ranks);
    for (size_t i = 0; i < dedupe->priority_count; i++)
        ranks[i + 1] =
            keeper_make_priority_rank(collector->rules, &dedupe->priorities[i], schema, row);
    return ranks;
}

static void collect_row(void *context, size_t, const struct row_schema *schema,
                        const struct row *row)
{
    struct candidate_collector *collector = context;
    if (!is_eligible_keeper(row))
        return;
    count_source_values(collector, row);
    size_t key = dict_find_key(&collector->keys, row->key);
    if (key == DICT_ABSENT)
        return;
    struct amount stake = *row_get_clean_stake(schema, row);
    append_candidate(collector, key,
                     &(struct keeper_candidate){
                         .stake = stake.present ? stake.number : (struct decimal){},
                         .currency = (uint32_t)dict_add_key(
                             &collector->currencies, stake.present ? stake.currency : STR("")),
                         .identity = keeper_hash_identity(schema, row),
                         .preferred = row->preferred,
                         .location = row->location,
                         .filled_count = keeper_make_sort_key(schema, row, NONE).nonempty_count,
                         .next = NONE,
                         .clean = row->fate == FATE_CLEAN,
                         .ranks = compute_ranks(collector, schema, row),
                         .fields = summarize_fields(collector, schema, row)});
    collector->chains[key].clean_count += row->fate == FATE_CLEAN;
    for (size_t i = 0; i < collector->output_count; i++) {
        struct sort_column *sort_column = &collector->sort_columns[i];
        if (!sort_column->used)
            continue;
        struct keeper_sort_key sort_key = keeper_make_sort_key(schema, row, i);
        *LIST_ADD(sort_column->numbers) = sort_key.by_number;
        *LIST_ADD(sort_column->present) = sort_key.has_by;
        *LIST_ADD(sort_column->currencies) = sort_key.by_currency;
    }
}

bool candidates_collect_rows(struct candidate_collector *collector, struct run *run,
                             const struct progress *progress, struct error *error)
{
    if (!read_duplicate_keys(collector, run->index, REASON_DUPLICATE, error) ||
        !read_duplicate_keys(collector, run->index, REASON_DUPLICATE_CONFLICT, error))
        return false;
    collector->chains = mem_calloc(collector->keys.keys.count, sizeof *collector->chains);
    struct rules unmerged_rules = *run->rules;
    unmerged_rules.dedupe.merge = false;
    struct job job = run->job;
    job.rules = &unmerged_rules;
    struct pass_sink sink = {.observe = collect_row, .context = collector};
    struct pass_stats stats = {};
    job.threads = 1;
    job.progress = *progress;
    bool ok = !collector->keys.keys.count || pass_run(&job, &sink, &stats, error);
    pass_stats_free(&stats);
    return ok;
}

void candidates_free_collector(struct candidate_collector *collector)
{
    for (size_t i = 0; i < collector->output_count; i++) {
        free(collector->sort_columns[i].numbers.items);
        free(collector->sort_columns[i].present.items);
        free(collector->sort_columns[i].currencies.items);
    }
    for (size_t field = 0; field < collector->schema->field_count; field++)
        dict_free(&collector->source_values[field].values);
    arena_free(&collector->arena);
    free(collector->sort_columns);
    free(collector->chains);
    free(collector->key_order.items);
    free(collector->candidates.items);
    dict_free(&collector->keys);
    dict_free(&collector->currencies);
}
