#include "ops/clean.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/timestamp.h"
#include "export/reference.h"
#include "ops/run_builder/run_transaction.h"
#include "state/overdue.h"
#include "state/run.h"
#include "store/journal/checkpoint.h"
#include "store/journal/journal_write.h"
#include "store/workspace/input_copy.h"
#include "store/workspace/paths.h"

static bool compile_rules(struct run_transaction *transaction, const char *rules_path,
                          struct error *error)
{
    if (bundle_read(&transaction->bundle, rules_path, error))
        transaction->rules = rules_compile(&transaction->bundle, error);
    return transaction->rules != nullptr;
}

/* Recompiles `transaction->rules` if the files at `rules_path` differ from `transaction->bundle`. A
 * concurrent replay, or the recovery of a crashed replay, can modify the files. */
static bool refresh_rules(struct run_transaction *transaction, const char *rules_path,
                          struct error *error)
{
    struct bundle current = {};
    bool ok = bundle_read(&current, rules_path, error);
    bool is_unchanged = ok && bundle_has_same_content(&current, &transaction->bundle);
    bundle_free(&current);
    if (!ok || is_unchanged)
        return ok;
    rules_free(transaction->rules);
    transaction->rules = nullptr;
    bundle_free(&transaction->bundle);
    transaction->bundle = (struct bundle){};
    return compile_rules(transaction, rules_path, error);
}

static bool copy_inputs(struct run_transaction *transaction, const struct input_list *list,
                        struct job *job, struct error *error)
{
    size_t count = list->files.count;
    struct copied_file *files = arena_calloc(&transaction->arena, count, sizeof *files);
    for (size_t i = 0; i < count; i++) {
        files[i].from = list->files.items[i].path;
        files[i].to = arena_format_text(&transaction->arena, "%s/input-%zu",
                                        commit_get_scratch_directory(transaction->commit), i);
    }
    if (!input_copy_files(files, count, &transaction->progress, error))
        return false;
    struct job_input *inputs = arena_calloc(&transaction->arena, count, sizeof *inputs);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = run_job_make_input(transaction->workspace, list->files.items[i].name,
                                       files[i].sha256, &transaction->arena);
        inputs[i].path = files[i].to;
        commit_stage_existing_file(
            transaction->commit, files[i].to,
            arena_format_text(&transaction->arena, "inputs/%s", files[i].sha256));
    }
    job->inputs = inputs;
    job->input_count = count;
    return true;
}

/* Fails if an input of `job` is an export of this workspace, to avoid counting rows twice. */
static bool check_not_own_export(const struct run_transaction *transaction, const struct job *job,
                                 struct error *error)
{
    for (size_t i = 0; transaction->history.run_count && i < job->input_count; i++) {
        struct export_reference reference;
        if (export_reference_read_file(job->inputs[i].path, &reference) &&
            export_reference_find_run(&reference, &transaction->history))
            return error_set(error, STATUS_REFUSED,
                             "%s is an export of this workspace (run %" PRIu64 "), not a new "
                             "delivery: its rows would be counted twice. To read the corrections "
                             "in an exported workbook, use rowcall import.",
                             job->inputs[i].name, reference.run);
    }
    return true;
}

/* Sets `*needs_repair` if a stored input of `job` is corrupt or the rules file has moved. A
 * repeated clean creates no run, but repairs the input and the stored path. */
static bool check_workspace_needs_repair(struct run_transaction *transaction, const struct job *job,
                                         bool *needs_repair, struct error *error)
{
    struct workspace *workspace = transaction->workspace;
    struct copied_file *files = arena_calloc(&transaction->arena, job->input_count, sizeof *files);
    for (size_t i = 0; i < job->input_count; i++)
        files[i].from =
            run_job_make_input(workspace, "", job->inputs[i].sha256, &transaction->arena).path;
    const char *stored_path =
        journal_get_rules_path(workspace->journal, &transaction->arena, error);
    char *requested_path =
        stored_path && input_hash_files(files, job->input_count, error)
            ? paths_make_relative_path(workspace->path, transaction->bundle.files.items[0].path,
                                       error)
            : nullptr;
    if (!requested_path)
        return false;
    *needs_repair = strcmp(stored_path, requested_path) != 0;
    for (size_t i = 0; i < job->input_count; i++)
        *needs_repair |= strcmp(files[i].sha256, job->inputs[i].sha256) != 0;
    free(requested_path);
    return true;
}

static bool clean_delivery(struct run_transaction *transaction, struct run_builder *builder,
                           struct clean_result *result, struct error *error)
{
    builder->delivery = run_transaction_find_or_add_delivery(transaction, &builder->job);
    if (!journal_read_decisions(transaction->workspace->journal, &transaction->arena,
                                &transaction->decisions, error) ||
        !run_builder_prepare_job(transaction, builder, error))
        return false;
    const struct journal_run *last_run = builder->delivery->last;
    result->pending_count = pending_count_decisions(&transaction->decisions);
    result->is_repeat = last_run && strcmp(last_run->config_hash, builder->config_hash) == 0;
    if (result->is_repeat) {
        bool needs_repair = false;
        result->run = last_run->number;
        result->report = run_load_report(transaction->workspace, last_run, error);
        return result->report &&
               check_workspace_needs_repair(transaction, &builder->job, &needs_repair, error) &&
               (!needs_repair || transaction->dry_run ||
                run_transaction_commit(transaction, error));
    }
    if (!run_builder_stage_run(transaction, builder, error) ||
        (!transaction->dry_run && !run_transaction_commit(transaction, error)))
        return false;
    builder->report->metadata.previews_clean = transaction->dry_run;
    result->run = builder->record->number;
    result->report = builder->report;
    builder->report = nullptr;
    return true;
}

/* Returns clean_result.overdue_message for the committed `transaction`. */
static char *describe_overdue_feed(struct run_transaction *transaction)
{
    const struct history *history = &transaction->history;
    if (history->delivery_count > transaction->stored_delivery_count)
        return nullptr;
    const char *interval =
        overdue_read_interval(transaction->workspace, history, &transaction->arena);
    return mem_strdup(overdue_describe_delay(history, interval, &transaction->arena));
}

/* Opens the workspace at `path` without locking. If it does not exist, creates a temporary
 * workspace in `*temp_directory`, which the caller removes. */
static struct workspace *open_dry_run_workspace(const char *path, const struct progress *progress,
                                                char **temp_directory, struct error *error)
{
    struct arena arena = {};
    struct workspace *workspace = nullptr;
    if (file_exists(arena_format_text(&arena, "%s/receipts", path)))
        workspace = workspace_open(path, error);
    else if ((*temp_directory = file_make_temp_directory(error)))
        workspace = workspace_create(
            arena_format_text(&arena, "%s/%s", *temp_directory, path_basename(path)), progress,
            error);
    arena_free(&arena);
    return workspace;
}

bool clean_process_request(const struct clean_request *request, struct clean_result *result,
                           struct error *error)
{
    *result = (struct clean_result){};
    struct run_transaction transaction = {
        .key_path = request->key_path, .dry_run = request->dry_run, .progress = request->progress};
    struct run_builder builder = {.expected_totals = request->expected_totals,
                                  .origin = request->origin ? request->origin : "",
                                  .start_time = timestamp_get_monotonic_seconds()};
    char *temp_directory = nullptr;
    result->workspace = workspace_find(request->workspace, request->rules_path, error);
    if (result->workspace && compile_rules(&transaction, request->rules_path, error))
        transaction.workspace =
            request->dry_run ? open_dry_run_workspace(result->workspace, &request->progress,
                                                      &temp_directory, error)
                             : workspace_create(result->workspace, &request->progress, error);
    bool ok = transaction.workspace && run_transaction_begin(&transaction, error) &&
              (transaction.workspace->is_new ||
               refresh_rules(&transaction, request->rules_path, error)) &&
              copy_inputs(&transaction, request->inputs, &builder.job, error) &&
              check_not_own_export(&transaction, &builder.job, error) &&
              clean_delivery(&transaction, &builder, result, error);
    if (ok) {
        result->status = report_get_exit_status(result->report, request->strict);
        result->overdue_message = describe_overdue_feed(&transaction);
        if (result->overdue_message && request->strict && result->status == STATUS_OK)
            result->status = STATUS_ATTENTION;
        result->is_default =
            request->dry_run || run_transaction_is_default_run(&transaction, result->run);
    }
    run_builder_free(&builder);
    run_transaction_free(&transaction);
    workspace_close(transaction.workspace);
    struct error ignored;
    if (temp_directory && ok)
        result->report->metadata.directory =
            arena_format_text(&result->report->arena, "%s/runs/%s", result->workspace,
                              path_basename(result->report->metadata.directory));
    if (temp_directory)
        file_remove_tree(temp_directory, &ignored);
    free(temp_directory);
    return ok;
}

static bool save_rejected_delivery(struct workspace *workspace,
                                   const struct journal_delivery *delivery, const char *message,
                                   struct error *error)
{
    if (!workspace_create_directories(workspace, error) ||
        !checkpoint_check_journal(workspace, error) ||
        !journal_begin_write(workspace->journal, error))
        return false;
    struct arena arena = {};
    struct buf name = {};
    journal_describe_delivery(&name, delivery);
    journal_add_rejected_delivery(workspace->journal, buf_get_cstr(&name), message,
                                  workspace_get_account_name(&arena));
    bool ok = journal_end_write(workspace->journal, true, error);
    workspace->is_new &= !ok;
    buf_free(&name);
    arena_free(&arena);
    return ok;
}

bool clean_log_rejected_delivery(const struct clean_request *request, struct text_list operands,
                                 const char *message, struct error *error)
{
    const struct input_list *inputs = request->inputs;
    struct journal_delivery delivery = {
        .first_name = inputs ? inputs->files.items[0].name : operands.items[0],
        .file_count = inputs ? inputs->files.count : operands.count};
    char *path = workspace_find(request->workspace, request->rules_path, error);
    bool is_skipped = path && !inputs && !file_exists(path);
    struct workspace *workspace =
        path && !is_skipped ? workspace_create(path, &request->progress, error) : nullptr;
    bool ok =
        is_skipped || (workspace && save_rejected_delivery(workspace, &delivery, message, error));
    workspace_close(workspace);
    free(path);
    return ok;
}

void clean_result_free(struct clean_result *result)
{
    free(result->workspace);
    free(result->overdue_message);
    report_free(result->report);
    *result = (struct clean_result){};
}
