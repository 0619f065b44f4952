/* run_builder.c - prepares the job of one run, runs the pass, and stages the files and receipt. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/pipeline.h"
#include "base/timestamp.h"
#include "engine/output/csv_files.h"
#include "engine/stats/reject_log.h"
#include "ops/run_builder/comparison_filter.h"
#include "ops/run_builder/rerun_filter.h"
#include "ops/run_builder/shared_files.h"
#include "ops/run_builder/workspace_holds.h"
#include "report/drift/drift.h"
#include "report/report_builder.h"
#include "report/report_json.h"
#include "state/across.h"
#include "state/run.h"
#include "store/index/index.h"
#include "store/workspace/input_copy.h"

static void compute_config_hash(const struct run_transaction *transaction,
                                struct run_builder *builder)
{
    struct buf text = {};
    bundle_compute_digest(&transaction->bundle, builder->config_hash);
    buf_add_cstr(&text, builder->config_hash);
    for (size_t i = 0; i < builder->active_decisions.ids.count; i++)
        buf_printf(&text, " %" PRId64, builder->active_decisions.ids.items[i]);
    for (size_t i = 0; i < builder->job.expectation_count; i++) {
        buf_printf(&text, " %zu=", builder->job.expectations[i].output);
        decimal_print(&text, builder->job.expectations[i].total);
    }
    for (size_t i = 0; i < builder->altered_runs.count; i++)
        buf_printf(&text, " without %" PRId64, builder->altered_runs.items[i]);
    digest_hash_bytes(buf_get_str(&text), builder->config_hash);
    buf_free(&text);
}

/* Returns the decision ids to record for the run of `builder`: `builder->active_decisions`, the
 * decisions that `transaction` applies to the rules or to `builder->delivery`, and the ids set in
 * `listed`. */
static struct id_list list_decisions(struct run_transaction *transaction,
                                     const struct run_builder *builder, bool *listed)
{
    size_t decision_count = transaction->decisions.count;
    for (size_t i = 0; i < builder->active_decisions.ids.count; i++)
        listed[builder->active_decisions.ids.items[i]] = true;
    for (size_t i = 0; i < transaction->applied.count; i++) {
        const struct journal_decision *subject =
            run_transaction_get_target_decision(transaction, i);
        listed[transaction->applied.items[i]] |=
            decision_edits_rules(subject->kind) || subject->delivery == builder->delivery->number;
    }
    int64_t *ids = arena_calloc(&transaction->arena, decision_count, sizeof *ids);
    size_t count = 0;
    for (size_t id = 1; id <= decision_count; id++)
        if (listed[id])
            ids[count++] = (int64_t)id;
    return (struct id_list){ids, count};
}

bool run_builder_prepare_job(struct run_transaction *transaction, struct run_builder *builder,
                             struct error *error)
{
    struct job *job = &builder->job;
    int64_t delivery = builder->delivery->number;
    job->rules = transaction->rules;
    job->scratch_directory = commit_get_scratch_directory(transaction->commit);
    job->progress = transaction->progress;
    job->matched_deliveries =
        arena_calloc(&transaction->arena, transaction->history.delivery_count + 1, sizeof(bool));
    job_redirect_caches(job, commit_make_cache_prefix(transaction->commit), &transaction->arena);
    if (!run_job_set_expectations(job, builder->expected_totals, &transaction->arena, error) ||
        !pending_find_active_decisions(transaction->workspace, &transaction->decisions, delivery,
                                       job, &builder->row_decisions, &transaction->arena,
                                       &builder->active_decisions, error))
        return false;
    builder->sources = (struct run_sources){
        .inputs = job->inputs,
        .input_count = job->input_count,
    };
    struct across_range range = {delivery, delivery, rules_get_lookback_count(transaction->rules)};
    if (!across_select_runs(transaction->workspace, &transaction->history, range,
                            transaction->across_cache, &transaction->arena,
                            &builder->sources.across, error))
        return false;
    builder->unaltered_runs = builder->sources.across;
    if (!across_remove_altered_runs(transaction->workspace, &transaction->history,
                                    transaction->across_cache, &builder->unaltered_runs,
                                    &builder->altered_runs, &transaction->arena, error))
        return false;
    compute_config_hash(transaction, builder);
    return true;
}

struct comparison_request run_builder_make_comparison_request(struct run_transaction *transaction,
                                                              const struct run_builder *builder,
                                                              struct id_list runs)
{
    return (struct comparison_request){
        .workspace = transaction->workspace,
        .history = &transaction->history,
        .bundle = &transaction->bundle,
        .staged_sources = transaction->sources.items,
        .stored_run_count = transaction->stored_run_count,
        .runs = runs,
        .decisions = pending_list_drop_decisions(&transaction->decisions, &transaction->arena),
        .superseded = builder->delivery->current,
    };
}

bool run_builder_complete_job(struct run_transaction *transaction, struct run_builder *builder,
                              struct error *error)
{
    if (builder->comparison_runs.items)
        return true;
    struct comparison_request request =
        run_builder_make_comparison_request(transaction, builder, builder->unaltered_runs);
    request.used_decisions =
        arena_calloc(&transaction->arena, transaction->decisions.count + 1, sizeof(bool));
    if (!comparison_filter_apply(transaction, builder, &request.runs, error) ||
        !run_job_set_comparison_runs(&builder->job, &builder->comparison_runs, &request,
                                     &builder->arena, error))
        return false;
    builder->sources.decisions = list_decisions(transaction, builder, request.used_decisions);
    return true;
}

static bool check_stored_inputs(struct run_transaction *transaction, const struct job *job,
                                struct error *error)
{
    struct copied_file *files = arena_calloc(&transaction->arena, job->input_count, sizeof *files);
    for (size_t i = 0; i < job->input_count; i++)
        files[i].from = job->inputs[i].path;
    if (!input_hash_files(files, job->input_count, error))
        return false;
    for (size_t i = 0; i < job->input_count; i++)
        if (strcmp(files[i].sha256, job->inputs[i].sha256) != 0)
            return error_set(error, STATUS_FAILED,
                             "%s, the stored copy of %s, is missing or no longer matches its"
                             " checksum. Restore it from a backup, or clean the original again.",
                             files[i].from, job->inputs[i].name);
    return true;
}

static bool init_run_record(struct run_transaction *transaction, struct run_builder *builder,
                            struct error *error)
{
    const struct journal_delivery *delivery = builder->delivery;
    struct arena *arena = &transaction->arena;
    int64_t number = (int64_t)transaction->history.run_count + 1;
    const char *directory =
        arena_format_text(arena, "runs/%04" PRId64 "-%.8s", number, delivery->key);
    builder->record = &transaction->history.runs[number - 1];
    *builder->record = (struct journal_run){
        .number = number,
        .delivery = delivery->number,
        .supersedes = delivery->current ? delivery->current->number : 0,
        .directory = directory,
        .staged_directory = commit_stage_file(transaction->commit, directory),
        .user = transaction->user,
        .timestamp = transaction->timestamp,
        .origin = builder->origin,
        .expected_totals = builder->expected_totals,
        .config_hash = arena_strdup(arena, builder->config_hash),
        .stake_column = "",
    };
    builder->metadata = (struct report_metadata){
        .run = number,
        .supersedes = builder->record->supersedes,
        .delivery = delivery->number,
        .dry_run = transaction->dry_run,
        .directory = arena_format_text(arena, "%s/%s", transaction->workspace->path, directory),
        .time = arena_strdup(arena, timestamp_format(transaction->timestamp, TIMESTAMP_ISO).text),
        .user = transaction->user,
        .origin = builder->origin,
        .rules_name = transaction->bundle.files.items[0].name,
        .accepted_holds = builder->active_decisions.accepted_holds,
    };
    return file_make_directory(builder->record->staged_directory, error);
}

/* The state of two concurrent tasks. SQLite writes the index on one thread, so another hashes the
 * reject files. */
struct file_tasks {
    const char *directory;
    struct pass_stats *stats;
    struct reject_log *reject_log;
    bool is_index_written;
    bool are_rejects_hashed;
    struct error index_error;
    struct error hash_error;
};

static void write_index(void *context)
{
    struct file_tasks *tasks = context;
    char *path = mem_format_text("%s/index.db", tasks->directory);
    tasks->is_index_written =
        index_write(path, tasks->stats, tasks->reject_log, &tasks->index_error);
    free(path);
}

static void hash_rejects(void *context)
{
    struct file_tasks *tasks = context;
    tasks->are_rejects_hashed =
        csv_files_hash_rejects(tasks->directory, tasks->stats, &tasks->hash_error);
}

static bool finish_run_files(const char *directory, struct pass_stats *stats,
                             struct reject_log *reject_log, struct error *error)
{
    struct file_tasks tasks = {.directory = directory, .stats = stats, .reject_log = reject_log};
    pipeline_run_pair(write_index, hash_rejects, &tasks);
    if (tasks.is_index_written && tasks.are_rejects_hashed)
        return true;
    *error = tasks.is_index_written ? tasks.hash_error : tasks.index_error;
    return false;
}

static bool run_pass(struct run_transaction *transaction, struct run_builder *builder,
                     struct error *error)
{
    const char *directory = builder->record->staged_directory;
    struct reject_log *reject_log = nullptr;
    double pass_start = timestamp_get_monotonic_seconds();
    bool ok = pass_run(&builder->job,
                       &(struct pass_sink){.directory = directory, .reject_log = &reject_log},
                       &builder->stats, error);
    double pass_end = timestamp_get_monotonic_seconds();
    ok = ok && finish_run_files(directory, &builder->stats, reject_log, error);
    reject_log_free(reject_log);
    if (!ok)
        return false;
    builder->report = report_build(&builder->stats, transaction->rules, &builder->metadata);
    report_add_duration(builder->report, "read", pass_start - builder->start_time);
    report_add_duration(builder->report, "clean", pass_end - pass_start);
    report_add_duration(builder->report, "index", timestamp_get_monotonic_seconds() - pass_end);
    return true;
}

static bool add_drift_and_truncation_holds(struct run_transaction *transaction,
                                           struct run_builder *builder, struct error *error)
{
    struct report *reports[DRIFT_HISTORY];
    const struct report *earlier_reports[DRIFT_HISTORY];
    size_t count = 0;
    bool ok = true;
    for (int64_t i = builder->delivery->number - 1; ok && count < DRIFT_HISTORY && i-- > 0;) {
        const struct journal_run *run = transaction->history.deliveries[i].current;
        const char *directory =
            run_job_get_directory(transaction->workspace, run, &transaction->arena);
        /* A missing run directory is reported by verify, and must not fail every later run. */
        if (run->held || !file_exists(directory))
            continue;
        earlier_reports[count] = reports[count] = report_load(directory, error);
        ok = reports[count++] != nullptr;
    }
    if (ok) {
        drift_add_findings(builder->report, earlier_reports, count);
        run_builder_add_truncation_holds(transaction, builder, earlier_reports, count);
    }
    while (count)
        report_free(reports[--count]);
    return ok && drift_add_examples(builder->report,
                                    arena_format_text(&transaction->arena, "%s/index.db",
                                                      builder->record->staged_directory),
                                    error);
}

static bool remove_publishable_files(struct run_transaction *transaction,
                                     const struct run_builder *builder, struct error *error)
{
    static const char *const names[] = {"clean.csv", "released.csv", "withdrawn.csv"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!file_remove_tree(arena_format_text(&transaction->arena, "%s/%s",
                                                builder->record->staged_directory, names[i]),
                              error))
            return false;
    return true;
}

static void record_stats(struct journal_run *record, const struct pass_stats *stats,
                         struct arena *arena)
{
    record->clean_sha256 = arena_strdup(arena, stats->file_sha256[FATE_CLEAN]);
    record->rows_in = stats->rows_in;
    memcpy(record->rows, stats->rows, sizeof record->rows);
    for (size_t i = 0; i < stats->numbers.count; i++) {
        const struct number_stats *number = &stats->numbers.items[i];
        if (!number->is_stake)
            continue;
        struct journal_total *totals = arena_calloc(arena, number->totals.count, sizeof *totals);
        for (size_t j = 0; j < number->totals.count; j++) {
            totals[j].currency = arena_strdup(arena, number->totals.items[j].currency);
            memcpy(totals[j].by_fate, number->totals.items[j].by_fate, sizeof totals[j].by_fate);
        }
        record->stake_column = arena_strdup(arena, number->name);
        record->unreadable_count = number->unreadable;
        record->totals = totals;
        record->total_count = number->totals.count;
    }
}

static bool add_receipt(struct run_transaction *transaction, const struct run_builder *builder,
                        struct error *error)
{
    struct id_list ids = builder->sources.decisions;
    const struct receipt_decision *decisions =
        run_transaction_hash_decisions(transaction, ids, error);
    if (!decisions)
        return false;
    cJSON *report_json = report_serialize_json(builder->report);
    cJSON *body = receipt_build_run_body(
        &(struct receipt_run){.report = report_json,
                              .stats = &builder->stats,
                              .staged_directory = builder->record->staged_directory,
                              .name = path_basename(builder->record->directory),
                              .decisions = decisions,
                              .decision_count = ids.count},
        error);
    bool ok = body && commit_add_receipt(transaction->commit, body, transaction->signer, error);
    cJSON_Delete(body);
    cJSON_Delete(report_json);
    return ok;
}

static bool write_run_metadata(struct run_transaction *transaction, struct run_builder *builder,
                               struct error *error)
{
    const char *directory = builder->record->staged_directory;
    report_add_duration(builder->report, "total",
                        timestamp_get_monotonic_seconds() - builder->start_time);
    if (!report_save(builder->report, directory, error))
        return false;
    return transaction->dry_run ||
           ((!builder->record->held || remove_publishable_files(transaction, builder, error)) &&
            bundle_save_copy(&transaction->bundle,
                             arena_format_text(&transaction->arena, "%s/rules", directory),
                             error) &&
            shared_files_link_run(transaction, builder, error) &&
            add_receipt(transaction, builder, error));
}

bool run_builder_stage_run(struct run_transaction *transaction, struct run_builder *builder,
                           struct error *error)
{
    if (!controls_check_delivery_open(builder->delivery, error) ||
        !run_builder_complete_job(transaction, builder, error) ||
        (builder->check_inputs && !check_stored_inputs(transaction, &builder->job, error)) ||
        !init_run_record(transaction, builder, error) || !run_pass(transaction, builder, error) ||
        !add_drift_and_truncation_holds(transaction, builder, error) ||
        !run_builder_add_resend_holds(transaction, builder, error) ||
        !run_builder_compare_superseded_run(transaction, builder, error))
        return false;
    across_add_matched_deliveries(builder->report, builder->previous_report,
                                  builder->job.matched_deliveries,
                                  transaction->history.delivery_count);
    builder->record->held = report_is_held(builder->report);
    bool is_repeat = false;
    if (builder->discards_repeat &&
        !rerun_filter_check_repeat(transaction, builder, &is_repeat, error))
        return false;
    if (is_repeat)
        return commit_discard_last_file(transaction->commit, error);
    record_stats(builder->record, &builder->stats, &transaction->arena);
    if (!gate_measure_run(transaction, builder, error) ||
        !write_run_metadata(transaction, builder, error))
        return false;
    /* A shared clean.csv has the modification time of the earlier run. */
    builder->record->clean_fingerprint = input_get_fingerprint(
        run_transaction_get_clean_path(transaction, builder->record), &transaction->arena);
    transaction->history.run_count++;
    journal_delivery_add_run(builder->delivery, builder->record);
    *LIST_ADD(transaction->sources) = builder->sources;
    return true;
}

void run_builder_free(struct run_builder *builder)
{
    run_job_close_comparison_runs(&builder->comparison_runs);
    pass_stats_free(&builder->stats);
    report_free(builder->report);
    report_free(builder->previous_report);
    free(builder->row_decisions.items);
    arena_free(&builder->arena);
}
