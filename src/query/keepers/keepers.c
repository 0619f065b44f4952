#include "query/keepers/keepers.h"

#include <stdlib.h>

#include "query/keepers/candidates.h"
#include "state/groups.h"

enum {
    SOURCE_COLUMNS_MAX = 2
};

/* Returns the number of candidates whose value of `field` differs from that of their `next`
 * candidate. */
static size_t count_source_differences(const struct candidate_collector *collector, size_t field)
{
    size_t count = 0;
    LIST_EACH(candidate, collector->candidates)
        count += candidate->next != NONE &&
                 candidate->fields[field].value_index !=
                     collector->candidates.items[candidate->next].fields[field].value_index;
    return count;
}

/* Adds to `keepers->sources` up to SOURCE_COLUMNS_MAX low-cardinality columns, selecting those that
 * differ most often between rows with the same key. */
static void select_source_columns(struct candidate_collector *collector,
                                  struct keeper_comparison *keepers)
{
    const struct rules *rules = collector->rules;
    size_t *counts = arena_calloc(&collector->arena, rules->columns.count + 1, sizeof *counts);
    for (size_t field = 0; field < rules->columns.count; field++) {
        const struct source_values *source = &collector->source_values[field];
        if (source->is_possible && source->values.keys.count > 1 &&
            source->values.keys.count < collector->eligible_count)
            counts[field] = count_source_differences(collector, field);
    }
    while (keepers->sources.count < SOURCE_COLUMNS_MAX) {
        size_t best = 0;
        for (size_t field = 1; field < rules->columns.count; field++)
            best = counts[field] > counts[best] ? field : best;
        if (!counts[best])
            return;
        counts[best] = 0;
        const struct dict *values = &collector->source_values[best].values;
        const char **texts = arena_calloc(&keepers->arena, values->keys.count, sizeof *texts);
        for (size_t i = 0; i < values->keys.count; i++)
            texts[i] = arena_copy_str(&keepers->arena, values->keys.items[i]).ptr;
        size_t output = rules->columns.items[best].output;
        *ARENA_LIST_ADD(&keepers->arena, keepers->sources) =
            (struct source_column){output,
                                   arena_strdup(&keepers->arena, rules->outputs.items[output].name),
                                   {texts, values->keys.count}};
    }
}

static void add_duplicate_group(const struct candidate_collector *collector,
                                struct keeper_comparison *keepers, size_t key, struct buf *scratch)
{
    const struct candidate_chain *chain = &collector->chains[key];
    struct delivery_row *rows = arena_calloc(&keepers->arena, chain->count, sizeof *rows);
    struct duplicate_group group = {
        .rows = rows, .kept_index = NONE, .identical = chain->identical};
    for (size_t index = chain->first; index != NONE;
         index = collector->candidates.items[index].next) {
        if (collector->candidates.items[index].clean)
            group.kept_index = group.count;
        rows[group.count++] =
            (struct delivery_row){collector->delivery, collector->candidates.items[index].location};
    }
    scratch->len = 0;
    groups_add_key(scratch, collector->keys.keys.items[key]);
    group.key = arena_copy_str(&keepers->arena, buf_get_str(scratch));
    *LIST_ADD(keepers->groups) = group;
    keepers->row_count += group.count;
    keepers->identical_keys += group.identical;
    keepers->differing_keys += !group.identical;
}

static void add_duplicate_groups(const struct candidate_collector *collector,
                                 struct keeper_comparison *keepers, const struct rules *rules)
{
    struct buf scratch = {};
    for (size_t i = 0; i < rules->dedupe.key_count; i++)
        buf_printf(&scratch, "%s%s", i ? ", " : "",
                   rules->outputs.items[rules->dedupe.key[i]].name);
    keepers->key = arena_copy_str(&keepers->arena, buf_get_str(&scratch)).ptr;
    for (int identical = 0; identical < 2; identical++) {
        for (size_t i = 0; i < collector->key_order.count; i++) {
            size_t key = collector->key_order.items[i];
            if (collector->chains[key].count > 1 && collector->chains[key].identical == identical)
                add_duplicate_group(collector, keepers, key, &scratch);
        }
    }
    buf_free(&scratch);
}

bool keepers_compare_rules(struct run *run, const struct progress *progress,
                           struct keeper_comparison *keepers, struct error *error)
{
    *keepers = (struct keeper_comparison){};
    if (!run->rules->dedupe.key_count)
        return error_set(
            error, STATUS_USAGE,
            "The rules have no dedupe key, so repeats stay. To name one: rowcall decide "
            "set dedupe.key COLUMN, and then rowcall replay.");
    struct run_rows *rows = run_get_rows(run, error);
    if (!rows)
        return false;
    const struct row_schema *schema = run_rows_get_schema(rows);
    struct candidate_collector collector = {.rules = run->rules,
                                            .schema = schema,
                                            .delivery = run->delivery->number,
                                            .output_count = schema->output_count};
    collector.sort_columns = mem_calloc(schema->output_count, sizeof *collector.sort_columns);
    collector.source_values =
        arena_calloc(&collector.arena, schema->field_count, sizeof *collector.source_values);
    for (size_t field = 0; field < run->rules->columns.count; field++) {
        const struct value_spec *spec = &run->rules->columns.items[field].spec;
        collector.source_values[field].is_possible =
            (spec->type == TYPE_TEXT || spec->type == TYPE_CATEGORY) && !spec->gives_factor;
    }
    keepers_list_rules(run->rules, &keepers->arena, &keepers->rules);
    LIST_EACH(rule, keepers->rules)
        if (rule->by)
            collector.sort_columns[find_sort_output(schema, rule)].used = true;
    bool ok = candidates_collect_rows(&collector, run, progress, error);
    if (ok) {
        select_source_columns(&collector, keepers);
        LIST_EACH(source, keepers->sources)
            keepers_list_source_rules(run->rules, source, &keepers->arena, &keepers->rules);
        keepers_list_variant_rules(run->rules, &keepers->arena, &keepers->rules);
        candidates_evaluate_rules(&collector, &keepers->rules);
        add_duplicate_groups(&collector, keepers, run->rules);
    }
    candidates_free_collector(&collector);
    return ok;
}

void keepers_free(struct keeper_comparison *keepers)
{
    for (size_t i = 0; i < keepers->rules.count; i++) {
        currency_sums_free(&keepers->rules.items[i].gross);
        currency_sums_free(&keepers->rules.items[i].net);
    }
    free(keepers->rules.items);
    free(keepers->groups.items);
    arena_free(&keepers->arena);
    *keepers = (struct keeper_comparison){};
}
