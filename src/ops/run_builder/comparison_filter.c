#include "ops/run_builder/comparison_filter.h"

#include <stdlib.h>

#include "balance/balance.h"
#include "pass/key_overlap.h"
#include "state/across.h"

/* Approximate cost of adding a delivery to the filter, in scans of a comparison run. */
enum {
    SCANS_PER_INDEXED_DELIVERY = 8
};

/* The balance segments of a run or a rerun, read on first use. */
struct cached_extents {
    bool is_loaded;
    bool is_unknown; /* the delivery is pruned, or could not be read */
    segment_extent_list list;
};

struct comparison_filter {
    struct key_overlap *overlap; /* null without dedupe.across */
    /* These members are indexed by delivery number. */
    bool *has_job;        /* `overlap` has the rows of the delivery's rerun */
    bool *has_stored_run; /* `overlap` has the rows of the delivery's current stored run */
    struct cached_extents *job_extents;
    struct cached_extents *stored_extents; /* indexed by run number */
};

/* Opens the stored `run` in `opened` as the only comparison run of `builder`. Sets `*earlier` to
 * it, or to null if a pass would not read it. */
static bool open_stored_run(struct run_transaction *transaction, const struct run_builder *builder,
                            const struct journal_run *run, struct comparison_run_list *opened,
                            struct arena *arena, const struct earlier_delivery **earlier,
                            struct error *error)
{
    struct job job = {.rules = transaction->rules};
    struct comparison_request request = run_builder_make_comparison_request(
        transaction, builder, (struct id_list){&run->number, 1});
    request.superseded = nullptr;
    bool ok = run_job_set_comparison_runs(&job, opened, &request, arena, error);
    *earlier = job.delivered_count ? job.delivered : nullptr;
    return ok;
}

/* Adds to `transaction->comparison_filter` each row that a comparison with the stored `run` can
 * read. Returns false on failure. */
static bool add_stored_run(struct run_transaction *transaction, const struct run_builder *builder,
                           const struct journal_run *run, struct error *error)
{
    struct key_overlap *overlap = transaction->comparison_filter->overlap;
    struct arena arena = {};
    struct comparison_run_list opened = {};
    const struct earlier_delivery *earlier;
    bool ok = open_stored_run(transaction, builder, run, &opened, &arena, &earlier, error);
    if (ok && earlier && earlier->clean_path)
        ok = key_overlap_add_clean_file(overlap, run->delivery, earlier->clean_path, error);
    /* In these cases, dedupe.c also cleans rows of the run's input again. */
    if (ok && earlier &&
        (earlier->key_changed || earlier->drop_count || earlier->job->decision_count)) {
        struct job job = *earlier->job;
        job.scratch_directory = builder->job.scratch_directory;
        job.progress = transaction->progress;
        job_redirect_caches(&job, arena_format_text(&arena, "%s/reread-", job.scratch_directory),
                            &arena);
        ok = !earlier->sheet_changed && key_overlap_add_job(overlap, run->delivery, &job, error);
    }
    run_job_close_comparison_runs(&opened);
    arena_free(&arena);
    return ok;
}

/* Fills the key overlap of `transaction->comparison_filter` for the `count` `builders`, and for the
 * runs set in `is_compared`. */
static bool build_key_overlap(struct run_transaction *transaction,
                              const struct run_builder *builders, size_t count,
                              const bool *is_compared, struct error *error)
{
    const struct history *history = &transaction->history;
    struct comparison_filter *filter = transaction->comparison_filter;
    filter->overlap = key_overlap_new(transaction->rules, builders->job.scratch_directory,
                                      history->delivery_count);
    filter->has_job = mem_calloc(history->delivery_count + 1, sizeof(bool));
    filter->has_stored_run = mem_calloc(history->delivery_count + 1, sizeof(bool));
    /* A delivery that cannot be added is not filtered, and its pass reports the cause. */
    struct error ignored;
    for (size_t i = 0; i < count; i++) {
        int64_t delivery = builders[i].delivery->number;
        filter->has_job[delivery] =
            key_overlap_add_job(filter->overlap, delivery, &builders[i].job, &ignored);
    }
    for (size_t i = 0; i < history->run_count; i++) {
        const struct journal_run *run = &history->runs[i];
        if (!is_compared[i] || run->pruned)
            continue;
        if (!progress_report(&transaction->progress, "Comparing with other deliveries",
                             (double)i / (double)history->run_count, error))
            return false;
        filter->has_stored_run[run->delivery] =
            add_stored_run(transaction, builders, run, &ignored);
    }
    return key_overlap_finish(filter->overlap, error);
}

bool comparison_filter_build(struct run_transaction *transaction,
                             const struct run_builder *builders, size_t count, struct error *error)
{
    const struct history *history = &transaction->history;
    bool *is_compared = arena_calloc(&transaction->arena, history->run_count, sizeof *is_compared);
    size_t scan_count = 0;
    size_t indexed_count = count;
    for (size_t i = 0; i < count; i++)
        LIST_EACH(number, builders[i].unaltered_runs) {
            scan_count++;
            indexed_count += !is_compared[*number - 1];
            is_compared[*number - 1] = true;
        }
    if (scan_count <= SCANS_PER_INDEXED_DELIVERY * indexed_count)
        return true;
    struct comparison_filter *filter = transaction->comparison_filter =
        mem_calloc(1, sizeof *filter);
    filter->job_extents = mem_calloc(history->delivery_count + 1, sizeof *filter->job_extents);
    filter->stored_extents = mem_calloc(history->run_count + 1, sizeof *filter->stored_extents);
    return !transaction->rules->dedupe.across ||
           build_key_overlap(transaction, builders, count, is_compared, error);
}

void comparison_filter_free(struct comparison_filter *filter)
{
    if (!filter)
        return;
    key_overlap_free(filter->overlap);
    free(filter->job_extents);
    free(filter->stored_extents);
    free(filter->has_job);
    free(filter->has_stored_run);
    free(filter);
}

bool comparison_filter_may_match(const struct comparison_filter *filter, int64_t delivery,
                                 const struct journal_run *run)
{
    if (!filter || !filter->overlap)
        return !filter;
    return !filter->has_job[delivery] ||
           !(run->staged_directory ? filter->has_job : filter->has_stored_run)[run->delivery] ||
           key_overlap_has_pair(filter->overlap, delivery, run->delivery);
}

/* Reads the extents of `inputs_job` into `extents`. A pass reports the cause of a failure. */
static void read_extents(struct run_transaction *transaction, const struct run_builder *builder,
                         const struct job *inputs_job, struct cached_extents *extents)
{
    struct error ignored;
    extents->is_unknown = !balance_read_extents(&builder->job, inputs_job, &transaction->arena,
                                                &extents->list, &ignored);
    extents->is_loaded = true;
}

static const struct cached_extents *get_run_extents(struct run_transaction *transaction,
                                                    const struct run_builder *builder,
                                                    const struct journal_run *run)
{
    static const struct cached_extents no_extents = {.is_loaded = true};
    const struct comparison_filter *filter = transaction->comparison_filter;
    if (run->held && !run->pruned)
        return &no_extents;
    if (run->staged_directory)
        return &filter->job_extents[run->delivery];
    struct cached_extents *extents = &filter->stored_extents[run->number];
    if (extents->is_loaded)
        return extents;
    *extents = (struct cached_extents){.is_loaded = true, .is_unknown = true};
    struct arena arena = {};
    struct comparison_run_list opened = {};
    const struct earlier_delivery *earlier;
    struct error ignored;
    if (open_stored_run(transaction, builder, run, &opened, &arena, &earlier, &ignored) &&
        earlier && !earlier->sheet_changed)
        read_extents(transaction, builder, earlier->job, extents);
    run_job_close_comparison_runs(&opened);
    arena_free(&arena);
    return extents;
}

const bool *comparison_filter_select_statements(struct run_transaction *transaction,
                                                struct run_builder *builder, struct id_list runs)
{
    const struct comparison_filter *filter = transaction->comparison_filter;
    bool *is_needed = arena_calloc(&builder->arena, runs.count, sizeof *is_needed);
    if (!filter || !transaction->rules->balance.across)
        return is_needed;
    struct cached_extents *own = &filter->job_extents[builder->delivery->number];
    if (!own->is_loaded)
        read_extents(transaction, builder, &builder->job, own);
    segment_extent_list *others = arena_calloc(&builder->arena, runs.count, sizeof *others);
    bool follows_unknown = false;
    for (size_t i = 0; i < runs.count; i++) {
        const struct journal_run *run = &transaction->history.runs[runs.items[i] - 1];
        const struct cached_extents *extents = get_run_extents(transaction, builder, run);
        others[i] = extents->list;
        /* An unreadable delivery causes a hold unless a published delivery follows it. */
        is_needed[i] = own->is_unknown || extents->is_unknown || follows_unknown;
        follows_unknown = extents->is_unknown || (follows_unknown && run->held);
    }
    extents_select_deliveries(&own->list, others, runs.count, is_needed);
    return is_needed;
}

bool comparison_filter_apply(struct run_transaction *transaction, struct run_builder *builder,
                             struct id_list *runs, struct error *error)
{
    const struct comparison_filter *filter = transaction->comparison_filter;
    if (!filter)
        return true;
    ARENA_LIST(int64_t) kept_runs = {};
    const bool *is_statement_needed =
        comparison_filter_select_statements(transaction, builder, *runs);
    struct dict headers = {};
    bool ok = true;
    for (size_t i = 0; ok && i < runs->count; i++) {
        const struct journal_run *run = &transaction->history.runs[runs->items[i] - 1];
        const struct across_run_info *info =
            across_get_run_info(transaction->workspace, &transaction->history, run,
                                transaction->across_cache, &transaction->arena, error);
        ok = info != nullptr;
        /* Rows are compared in the columns common to all runs, so keep one run for each distinct
         * header. */
        size_t header_count = headers.keys.count;
        bool has_new_header = ok && !run->held &&
                              dict_add_key(&headers, STR_BYTES(info->header_hash)) == header_count;
        if (has_new_header || is_statement_needed[i] ||
            comparison_filter_may_match(filter, builder->delivery->number, run))
            *ARENA_LIST_ADD(&builder->arena, kept_runs) = run->number;
    }
    dict_free(&headers);
    *runs = (struct id_list){kept_runs.items, kept_runs.count};
    return ok;
}
