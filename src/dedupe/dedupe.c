#include "dedupe/dedupe.h"

#include "dedupe/candidate_collector.h"

static void resolve_partition(void *context, size_t worker, struct str candidates)
{
    struct duplicate_resolver *resolvers = context;
    duplicate_resolver_process_candidates(&resolvers[worker], candidates);
}

static void set_matched_delivery_flags(const struct job *job,
                                       const struct duplicate_resolver *resolver)
{
    for (size_t i = 0; job->matched_deliveries && i < resolver->matched_sources.keys.count; i++) {
        uint32_t file;
        memcpy(&file, resolver->matched_sources.keys.items[i].ptr, sizeof file);
        job->matched_deliveries[job_get_earlier_delivery(job, file)->delivery] = true;
    }
}

static void collect_fills(struct cell_fill_list *fills, const struct duplicate_resolver *resolver)
{
    LIST_EACH(fill, resolver->fills.list)
        cell_fill_list_add(fills, *fill);
}

static bool find_key_duplicates(const struct plan *plan, struct block_scan *scan,
                                struct cleaner **cleaners, const struct applied_answers *answers,
                                struct pass_stats *stats, struct duplicates *duplicates,
                                struct error *error)
{
    if (!plan->rules->dedupe.key_count ||
        (plan->rules->dedupe.scope == DEDUPE_BETWEEN_FILES && plan->source_count == 1))
        return true;
    struct published_rows published;
    struct hash_partitions partitions;
    struct duplicate_resolver resolvers[PIPELINE_THREADS_MAX] = {};
    for (size_t i = 0; i < scan->thread_count; i++)
        resolvers[i].dedupe = &plan->rules->dedupe;
    published_rows_init(&published, plan, stats);
    hash_partitions_init(&partitions, plan->job, scan->thread_count);
    bool ok =
        candidate_collector_run(&published, answers, scan, cleaners, stats, &partitions, error) &&
        hash_partitions_drain(&partitions, resolve_partition, resolvers, error) &&
        duplicates_add_results(duplicates, &published, resolvers, scan->thread_count, error);
    for (size_t i = 0; i < scan->thread_count; i++) {
        set_matched_delivery_flags(plan->job, &resolvers[i]);
        collect_fills(&stats->fills, &resolvers[i]);
        duplicate_resolver_free(&resolvers[i]);
    }
    hash_partitions_free(&partitions);
    published_rows_free(&published);
    return ok;
}

bool dedupe_find_duplicates(const struct plan *plan, struct block_scan *scan,
                            struct cleaner **cleaners, struct pass_stats *stats,
                            struct duplicates *duplicates, struct error *error)
{
    struct applied_answers answers = {};
    bool ok = answers_apply(scan, cleaners[0], &answers, error);
    collect_fills(&stats->fills, &answers.resolver);
    ok = ok && find_key_duplicates(plan, scan, cleaners, &answers, stats, duplicates, error);
    if (ok)
        duplicates_add_decided_rows(duplicates, plan->job, &answers);
    applied_answers_free(&answers);
    cell_fill_list_sort(&stats->fills);
    for (size_t i = 0; i < scan->thread_count; i++) {
        cleaners[i]->fills = stats->fills.list.items;
        cleaners[i]->fill_count = stats->fills.list.count;
    }
    return ok;
}

/* Adds a REASON_POSSIBLE_DUPLICATE problem to `cleaner->row`. The problem's `value` is the location
 * `duplicate->other`, so that the index has one group for each group of similar rows. */
static void add_possible_duplicate(struct cleaner *cleaner, const struct duplicate *duplicate)
{
    const struct job *job = cleaner->plan->job;
    struct row_problem *problem = cleaner_add_problem(
        cleaner, REASON_POSSIBLE_DUPLICATE, duplicate->is_warning ? FATE_WARNED : FATE_QUARANTINED);
    bool has_several_files = job->input_count > 1;
    problem->column = duplicate->rule_name;
    problem->value = str_from_cstr(
        arena_format_text(&cleaner->arena, "%s%sline %u",
                          has_several_files ? job->inputs[duplicate->other.file].name : "",
                          has_several_files ? " " : "", duplicate->other.line));
    problem->other = duplicate->other;
    problem->other_description = duplicate->other_description;
}

/* Returns the nonempty cells of `cleaner->row`, joined like a key, in `cleaner->arena`. */
static struct str join_row_cells(struct cleaner *cleaner)
{
    const struct row_schema *schema = &cleaner->plan->schema;
    struct buf text = {};
    for (size_t i = 0; i < schema->output_count; i++)
        if (cleaner->row.outputs[i].len && !keeper_is_location_output(schema, i))
            key_append_cell(&text, text.len, cleaner->row.outputs[i]);
    return str_from_cstr(arena_consume_buf(&cleaner->arena, &text));
}

void dedupe_reject_row(struct cleaner *cleaner, const struct duplicate *duplicate)
{
    if (duplicate->reason == REASON_POSSIBLE_DUPLICATE) {
        add_possible_duplicate(cleaner, duplicate);
        return;
    }
    /* Equal rows without a key may be distinct payments, so they are never dropped by rule. */
    enum fate fate = duplicate->reason == REASON_DUPLICATE && cleaner->row.has_key
                         ? cleaner->plan->rules->dedupe.losers
                     : duplicate->reason == REASON_ALREADY_DELIVERED ? FATE_DROPPED
                                                                     : FATE_QUARANTINED;
    bool is_final = duplicate->reason == REASON_OVERLAP || duplicate->is_decided;
    struct row_problem *problem =
        is_final ? cleaner_replace_reasons(cleaner, duplicate->reason, FATE_DROPPED)
                 : cleaner_add_problem(cleaner, duplicate->reason, fate);
    if (!is_final)
        problem->value = cleaner->row.has_key ? cleaner->row.key : join_row_cells(cleaner);
    problem->other = duplicate->other;
    problem->other_description = duplicate->other_description;
}
