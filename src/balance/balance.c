#include "balance/balance.h"

#include <stdlib.h>

#include "balance/overlaps.h"
#include "balance/results.h"
#include "dedupe/reread.h"

/* State of one scan over the job's inputs or over another delivery's inputs. */
struct entry_scan {
    struct segment_set *set;
    const struct plan *plan;
    const struct duplicates *duplicates;
    bool collects_shared_rows; /* true in the second scan */
    struct cleaner *cleaners[PIPELINE_THREADS_MAX];
    struct balance_block blocks[PIPELINE_SLOTS_MAX];
};

static bool read_block(void *context, size_t worker, size_t slot, const struct block *block,
                       struct record_reader *reader, struct error *error)
{
    struct entry_scan *scan = context;
    struct cleaner *cleaner = scan->cleaners[worker];
    const struct duplicate *duplicate = duplicates_find_lower_bound(
        scan->duplicates, (struct row_location){block->file, block->start.line});
    const struct duplicate *duplicates_end = duplicates_find_lower_bound(
        scan->duplicates, (struct row_location){block->file, block->end.line});
    balance_block_reset(&scan->blocks[slot], block->file);
    while (block_has_more_records(block, reader)) {
        if (!cleaner_process_next_record(cleaner, block->file, reader, nullptr, error))
            return false;
        if (cleaner->is_header)
            continue;
        if (duplicate != duplicates_end && cleaner->row.location.line >= duplicate->location.line)
            dedupe_reject_row(cleaner, duplicate++);
        balance_block_add_row(&scan->blocks[slot], cleaner);
    }
    return true;
}

static bool consume_block(void *context, size_t slot, struct error *error)
{
    struct entry_scan *scan = context;
    const struct balance_block *block = &scan->blocks[slot];
    if (!scan->collects_shared_rows)
        return segment_set_check_block(scan->set, &scan->plan->sources[block->file], block, error);
    segment_set_collect_shared_rows(scan->set, block);
    return true;
}

static bool scan_entries(struct entry_scan *scan, struct block_scan *block_scan,
                         struct error *error)
{
    const struct block_scan_task task = {.stage = "Checking balances",
                                         .file_count = scan->plan->job->input_count,
                                         .context = scan,
                                         .process = read_block,
                                         .ordered_stages = {consume_block}};
    for (size_t i = 0; i < block_scan->thread_count; i++)
        scan->cleaners[i] = cleaner_new(scan->plan);
    bool ok = block_scan_run(block_scan, &task, error);
    segment_set_close_file(scan->set);
    for (size_t i = 0; i < block_scan->thread_count; i++)
        cleaner_free(scan->cleaners[i]);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++)
        balance_block_free(&scan->blocks[i]);
    return ok;
}

/* Runs `scan` over the inputs of `rereader`, without duplicates, and closes `rereader`. */
static bool scan_other_delivery(struct rereader *rereader, struct entry_scan scan,
                                struct error *error)
{
    scan.plan = rereader_get_plan(rereader);
    scan.duplicates = &(struct duplicates){};
    bool ok = scan_entries(&scan, rereader_get_scan(rereader), error);
    rereader_close(rereader);
    return ok;
}

struct comparison_context {
    const struct plan *plan;
    struct block_scan *scan;
    struct pass_stats *stats;
    struct duplicates *duplicates;
    struct segment_set set;
};

/* Returns true if `delivery` is not newer than the delivery of `job`, and no published delivery
 * lies between the two. */
static bool is_previous_delivery(const struct job *job, const struct earlier_delivery *delivery)
{
    for (size_t i = 0; i < job->delivered_count; i++)
        if (job->delivered[i].clean_path && !job->delivered[i].is_newer &&
            job->delivered[i].delivery > delivery->delivery)
            return false;
    return !delivery->is_newer;
}

/* Scans `delivery` under the job's rules, or the job's inputs if `delivery` is null. */
static bool scan_delivery(struct comparison_context *context,
                          const struct earlier_delivery *delivery, bool collects_shared_rows,
                          struct error *error)
{
    const struct job *job = context->plan->job;
    struct entry_scan scan = {&context->set, context->plan, context->duplicates,
                              .collects_shared_rows = collects_shared_rows};
    struct rereader *rereader = nullptr;
    context->set.delivery = delivery;
    if (!delivery)
        return scan_entries(&scan, context->scan, error);
    if (!delivery->sheet_changed &&
        !rereader_open(&rereader, job, delivery->job, job->rules, error))
        return false;
    if (!rereader) {
        if (is_previous_delivery(job, delivery))
            balance_results_add_unreadable_delivery(context->stats, delivery->delivery);
        return true;
    }
    return scan_other_delivery(rereader, scan, error);
}

/* The segments of one chain that occurs in the job's inputs. */
struct chain_segments {
    LIST(struct balance_segment *) all; /* the first `timeline_count` segments form the timeline */
    size_t timeline_count;
    bool is_in_job;
    bool lacks_balance; /* a segment of `all` has no balance */
};

/* Returns the greatest `last_day` of the segments of `chain` from other deliveries that end before
 * the job's first day, or 0. A segment that ends before the returned day cannot affect the job. */
static uint32_t find_cutoff_day(const struct chain_segments *chain)
{
    uint32_t first_day = UINT32_MAX;
    uint32_t horizon = 0;
    /* The job's own segments come first. */
    for (size_t i = 0; i < chain->all.count; i++) {
        const struct balance_segment *segment = chain->all.items[i];
        const struct segment_summary *summary = &segment->summary;
        if (summary->has_balance && !segment->delivery && summary->first_day < first_day)
            first_day = summary->first_day;
        if (summary->has_balance && segment->delivery && summary->last_day < first_day &&
            summary->last_day > horizon)
            horizon = summary->last_day;
    }
    return horizon;
}

static struct segment_span get_timeline(const struct chain_segments *chain)
{
    return (struct segment_span){chain->all.items, chain->timeline_count};
}

/* Returns the segments of `set` grouped by chain, with each timeline sorted. The job's chains come
 * first, because the job's inputs are scanned first. */
static struct chain_segments *group_segments_by_chain(const struct segment_set *set)
{
    struct chain_segments *chains = mem_calloc(set->chain_keys.keys.count + 1, sizeof *chains);
    for (size_t i = 0; i < set->segments.count; i++) {
        struct balance_segment *segment = &set->segments.items[i];
        chains[segment->chain].is_in_job |= !segment->delivery;
        if (chains[segment->chain].is_in_job)
            *LIST_ADD(chains[segment->chain].all) = segment;
    }
    for (struct chain_segments *chain = chains; chain->is_in_job; chain++) {
        uint32_t horizon = find_cutoff_day(chain);
        for (size_t i = 0; i < chain->all.count; i++) {
            struct balance_segment *segment = chain->all.items[i];
            chain->lacks_balance |= !segment->summary.has_balance;
            if (!segment->summary.has_balance || segment->summary.last_day < horizon)
                continue;
            chain->all.items[i] = chain->all.items[chain->timeline_count];
            chain->all.items[chain->timeline_count++] = segment;
        }
        timeline_sort_segments(get_timeline(chain));
    }
    return chains;
}

/* Adds the results of `chains` to `stats`, and frees `chains`. */
static void add_chain_results(struct chain_segments *chains, const struct segment_set *set,
                              const struct job *job, struct pass_stats *stats)
{
    for (size_t i = 0; chains[i].is_in_job; i++) {
        balance_results_add_chain(stats, job, set->chain_keys.keys.items[i],
                                  (struct segment_span){chains[i].all.items, chains[i].all.count});
        free((void *)chains[i].all.items);
    }
    balance_results_finish(stats);
    free(chains);
}

static bool has_shared_days(const struct segment_set *set, const struct earlier_delivery *delivery)
{
    for (size_t i = 0; i < set->segments.count; i++) {
        const struct balance_segment *segment = &set->segments.items[i];
        if (segment->delivery == delivery &&
            (segment_shares_day(segment, segment->summary.first_day) ||
             segment_shares_day(segment, segment->summary.last_day)))
            return true;
    }
    return false;
}

static bool scan_deliveries(struct comparison_context *context, bool collects_shared_rows,
                            struct error *error)
{
    const struct job *job = context->plan->job;
    for (size_t i = 0; i <= job->delivered_count; i++) {
        const struct earlier_delivery *delivery = i ? &job->delivered[i - 1] : nullptr;
        bool is_needed = collects_shared_rows
                             ? has_shared_days(&context->set, delivery)
                             : !delivery || (delivery->clean_path && job->rules->balance.across);
        if (is_needed && !scan_delivery(context, delivery, collects_shared_rows, error))
            return false;
    }
    return true;
}

bool balance_read_extents(const struct job *job, const struct job *inputs_job, struct arena *arena,
                          segment_extent_list *extents, struct error *error)
{
    struct rereader *rereader = nullptr;
    if (!rereader_open(&rereader, job, inputs_job, job->rules, error) || !rereader)
        return false;
    struct segment_set set = {};
    bool ok = scan_other_delivery(rereader, (struct entry_scan){.set = &set}, error);
    LIST_EACH(segment, set.segments) {
        const struct segment_summary *summary = &segment->summary;
        *ARENA_LIST_ADD(arena, *extents) = (struct segment_extent){
            arena_copy_str(arena, set.chain_keys.keys.items[segment->chain]), summary->first_day,
            summary->last_day, summary->has_balance, summary->has_row_balances};
    }
    segment_set_free(&set);
    return ok;
}

bool balance_supports_main_scan(const struct job *job)
{
    return job->rules->balance.is_enabled && job->input_count == 1 &&
           !(job->delivered_count && job->rules->balance.across);
}

void balance_finish_main_scan(struct segment_set *set, const struct job *job,
                              struct pass_stats *stats)
{
    segment_set_close_file(set);
    add_chain_results(group_segments_by_chain(set), set, job, stats);
}

bool balance_compare_files(const struct plan *plan, struct block_scan *scan,
                           struct pass_stats *stats, struct duplicates *duplicates,
                           struct error *error)
{
    if (!plan->rules->balance.is_enabled)
        return true;
    struct comparison_context context = {plan, scan, stats, duplicates, {}};
    overlap_list overlaps = {};
    bool ok = scan_deliveries(&context, false, error);
    struct chain_segments *chains = group_segments_by_chain(&context.set);
    ok = ok && scan_deliveries(&context, true, error);
    for (const struct chain_segments *chain = chains; ok && chain->is_in_job; chain++)
        ok = overlaps_find(plan->job, get_timeline(chain),
                           timeline_link_segments(get_timeline(chain)), !chain->lacks_balance,
                           &overlaps, &duplicates->arena, error);
    stats->has_overlap = overlaps.count;
    overlaps_merge_into_duplicates(&overlaps, duplicates);
    add_chain_results(chains, &context.set, plan->job, stats);
    segment_set_free(&context.set);
    return ok;
}
