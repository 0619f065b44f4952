#include "pass/pass.h"

#include "balance/balance.h"
#include "dedupe/possible_duplicates.h"
#include "engine/output/csv_files.h"
#include "engine/stats/finalize_stats.h"
#include "engine/stats/unmatched_rows.h"
#include "pass/block_worker.h"
#include "pass/checks/question_holds.h"
#include "pass/checks/unread_sheets.h"

struct pass {
    const struct pass_sink *sink;
    struct pass_subset *subset; /* null for a pass over all records */
    struct plan plan;
    struct block_scan scan;
    struct duplicates duplicates;
    struct block_worker workers[PIPELINE_THREADS_MAX];
    struct block_output outputs[PIPELINE_SLOTS_MAX];
    struct csv_files csv_files;
    struct file_checker *file_checker;
    bool checks_balances; /* true if the main scan checks the balances */
    struct segment_set balance_segments;
    struct reject_log *reject_log;
    struct question_holds *question_holds;
    struct unmatched_rows *unmatched_rows; /* null if no lookup reports them */
};

/* Passes `row` to `pass->question_holds`, `pass->unmatched_rows` and the sink's `observe`
 * callback. */
static void observe_row(void *context, size_t worker, const struct row_schema *schema,
                        const struct row *row)
{
    struct pass *pass = context;
    question_holds_count_row(pass->question_holds, worker, row);
    if (pass->unmatched_rows)
        unmatched_rows_add_row(pass->unmatched_rows, row);
    if (pass->sink->observe)
        pass->sink->observe(pass->sink->context, worker, schema, row);
}

static bool clean_block(void *context, size_t worker, size_t slot, const struct block *block,
                        struct record_reader *reader, struct error *error)
{
    struct pass *pass = context;
    return block_worker_process_block(&pass->workers[worker], block, reader, &pass->outputs[slot],
                                      error);
}

static bool merge_block_results(void *context, size_t slot, struct error *error)
{
    struct pass *pass = context;
    const struct file_check_block *file_checks = &pass->outputs[slot].file_checks;
    struct pass_subset *subset = pass->subset;
    if (subset) {
        subset->checks_hash = file_check_block_hash(file_checks, &pass->plan, subset->hashes_sums,
                                                    subset->checks_hash);
        subset->balance_hash =
            balance_block_hash(&pass->outputs[slot].balance, subset->balance_hash);
    } else {
        file_checker_process_block(pass->file_checker, file_checks);
    }
    if (pass->reject_log)
        reject_log_append_block(pass->reject_log, &pass->outputs[slot].reject_log);
    return !pass->checks_balances ||
           segment_set_check_block(&pass->balance_segments, &pass->plan.sources[0],
                                   &pass->outputs[slot].balance, error);
}

static bool hash_lines(void *context, size_t slot, struct error *)
{
    struct pass *pass = context;
    csv_files_hash_lines(&pass->csv_files, pass->outputs[slot].lines);
    return true;
}

static bool write_lines(void *context, size_t slot, struct error *error)
{
    struct pass *pass = context;
    return csv_files_write_lines(&pass->csv_files, pass->outputs[slot].lines, error);
}

static bool clean_rows(struct pass *pass, struct pass_stats *stats, struct error *error)
{
    const char *directory = pass->sink->directory;
    const struct block_scan_task task = {
        .stage = "Cleaning",
        .file_count = pass->plan.job->input_count,
        .context = pass,
        .process = clean_block,
        .ordered_stages = {merge_block_results, directory ? hash_lines : nullptr,
                           directory ? write_lines : nullptr},
    };
    pass->file_checker = file_checker_new(&pass->plan, stats);
    if (pass->sink->reject_log)
        pass->reject_log = reject_log_new(&pass->plan);
    if (!directory)
        return block_scan_run(&pass->scan, &task, error);
    return csv_files_open(&pass->csv_files, &pass->plan, directory, error) &&
           block_scan_run(&pass->scan, &task, error) &&
           csv_files_finish(&pass->csv_files, stats, error);
}

static bool match_unreadable_keys(struct pass *pass, struct error *error)
{
    struct unreadable_keys *keys = pass->workers[0].unreadable_keys;
    for (size_t i = 1; keys && i < pass->scan.thread_count; i++)
        unreadable_keys_merge(keys, pass->workers[i].unreadable_keys);
    return !keys || unreadable_keys_match_deliveries(keys, &pass->plan, &pass->scan, error);
}

static bool finalize_pass(struct pass *pass, struct pass_stats *stats, struct error *error)
{
    struct thread_counters *counters = pass->workers[0].counters;
    for (size_t i = 1; i < pass->scan.thread_count; i++)
        thread_counters_merge(counters, pass->workers[i].counters);
    if (!thread_counters_sum_files(counters, error))
        return false;
    pass_stats_finalize(counters, &pass->scan, stats);
    file_checker_finish(pass->file_checker);
    if (pass->checks_balances)
        balance_finish_main_scan(&pass->balance_segments, pass->plan.job, stats);
    if (!unread_sheets_add_holds(pass->workers[0].cleaner, stats, error))
        return false;
    holds_check_limits(stats, pass->plan.job);
    question_holds_finish(pass->question_holds, stats);
    return !pass->unmatched_rows ||
           unmatched_rows_finish(pass->unmatched_rows, pass->sink->directory, stats, error);
}

static void pass_free(struct pass *pass)
{
    for (size_t i = 0; i < PIPELINE_THREADS_MAX; i++)
        block_worker_free(&pass->workers[i]);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++)
        block_output_free(&pass->outputs[i]);
    reject_log_free(pass->reject_log);
    file_checker_free(pass->file_checker);
    segment_set_free(&pass->balance_segments);
    question_holds_free(pass->question_holds);
    unmatched_rows_free(pass->unmatched_rows);
    csv_files_free(&pass->csv_files);
    duplicates_free(&pass->duplicates);
    block_scan_free(&pass->scan);
    plan_free(&pass->plan);
}

/* Runs `job` like pass_run, or on `subset` if that is not null. If `*checks_balances` is true, the
 * main scan checks the balances. If that scan finds concatenated statements, whose overlaps are
 * already written as clean rows, removes the output and sets `*checks_balances` to false. */
static bool run_single_pass(const struct job *job, struct pass_subset *subset,
                            const struct pass_sink *sink, bool *checks_balances,
                            struct pass_stats *stats, struct error *error)
{
    struct pass pass = {.sink = sink,
                        .subset = subset,
                        .checks_balances = *checks_balances,
                        .question_holds = question_holds_new(job->rules),
                        .unmatched_rows = unmatched_rows_new(job->rules)};
    struct pass_sink worker_sink = *sink;
    if (sink->begin)
        sink->begin(sink->context);
    if (pass.unmatched_rows || question_holds_requires_row_scan(pass.question_holds)) {
        worker_sink.observe = observe_row;
        worker_sink.observe_batch = nullptr;
        worker_sink.context = &pass;
    }
    struct cleaner *cleaners[PIPELINE_THREADS_MAX];
    *stats = (struct pass_stats){};
    bool collects_balances = subset ? job->rules->balance.is_enabled : pass.checks_balances;
    const struct plan_hints hints = {.fields = subset ? subset->field_names : nullptr};
    bool ok = plan_build(&pass.plan, job, subset ? &hints : nullptr, &pass.scan, error);
    if (ok && subset) {
        block_scan_select_records(&pass.scan, subset->records.items, subset->records.count,
                                  subset->line_offsets);
        pass.scan.published_blocks = subset->published_blocks;
    }
    for (size_t i = 0; ok && i < pass.scan.thread_count; i++) {
        pass.workers[i] = (struct block_worker){.plan = &pass.plan,
                                                .sink = &worker_sink,
                                                .duplicates = &pass.duplicates,
                                                .bases = pass.scan.bases,
                                                .collects_balances = collects_balances,
                                                .thread_index = i};
        block_worker_init(&pass.workers[i]);
        cleaners[i] = pass.workers[i].cleaner;
    }
    ok = ok &&
         dedupe_find_duplicates(&pass.plan, &pass.scan, cleaners, stats, &pass.duplicates, error) &&
         (collects_balances ||
          balance_compare_files(&pass.plan, &pass.scan, stats, &pass.duplicates, error)) &&
         possible_duplicates_find(&pass.scan, cleaners[0], sink->linkage_cache, &pass.duplicates,
                                  error) &&
         clean_rows(&pass, stats, error) && finalize_pass(&pass, stats, error) &&
         match_unreadable_keys(&pass, error);
    if (ok && pass.balance_segments.has_concatenation) {
        *checks_balances = false;
        ok = csv_files_remove(&pass.csv_files, error);
    } else if (ok && sink->reject_log) {
        *sink->reject_log = pass.reject_log;
        pass.reject_log = nullptr;
    }
    pass_free(&pass);
    return ok;
}

bool pass_run(const struct job *job, const struct pass_sink *sink, struct pass_stats *stats,
              struct error *error)
{
    /* Without `sink->begin`, a repeated pass would give each row to `sink->observe` twice. */
    bool checks_balances = balance_supports_main_scan(job) && (!sink->observe || sink->begin);
    if (checks_balances) {
        bool ok = run_single_pass(job, nullptr, sink, &checks_balances, stats, error);
        if (!ok || checks_balances)
            return ok;
        pass_stats_free(stats);
    }
    return run_single_pass(job, nullptr, sink, &checks_balances, stats, error);
}

bool pass_run_subset(const struct job *job, struct pass_subset *subset,
                     const struct pass_sink *sink, struct pass_stats *stats, struct error *error)
{
    struct job serial_job = *job;
    serial_job.threads = 1; /* a block of one record is faster than a handover between threads */
    subset->checks_hash = subset->balance_hash = 0;
    bool ok = run_single_pass(&serial_job, subset, sink, &(bool){false}, stats, error);
    LIST_EACH(hold, stats->holds)
        if (hold->kind != HOLD_LIMIT)
            subset->checks_hash = str_hash_with_seed(subset->checks_hash, str_from_cstr(hold->key));
    return ok;
}
