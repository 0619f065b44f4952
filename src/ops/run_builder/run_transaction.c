#include "ops/run_builder/run_transaction.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "base/file.h"
#include "ops/run_builder/comparison_filter.h"
#include "rules/examples.h"
#include "state/across.h"
#include "state/run_index.h"
#include "store/journal/journal_write.h"
#include "store/receipt/signing.h"
#include "store/workspace/paths.h"

/* Copies `stored` to `transaction->history`, with capacity for one new delivery and one new run per
 * delivery, so that pointers into both arrays remain valid. */
static void copy_history(struct run_transaction *transaction, const struct history *stored)
{
    struct history *history = &transaction->history;
    size_t delivery_capacity = stored->delivery_count + 1;
    history->runs = arena_calloc(&transaction->arena, stored->run_count + delivery_capacity,
                                 sizeof *history->runs);
    transaction->across_cache =
        arena_calloc(&transaction->arena, stored->run_count + delivery_capacity,
                     sizeof *transaction->across_cache);
    history->deliveries =
        arena_calloc(&transaction->arena, delivery_capacity, sizeof *history->deliveries);
    transaction->stored_run_count = history->run_count = stored->run_count;
    transaction->stored_delivery_count = history->delivery_count = stored->delivery_count;
    memcpy(history->runs, stored->runs, stored->run_count * sizeof *stored->runs);
    memcpy(history->deliveries, stored->deliveries,
           stored->delivery_count * sizeof *stored->deliveries);
}

bool run_transaction_begin(struct run_transaction *transaction, struct error *error)
{
    struct workspace *workspace = transaction->workspace;
    if (!signing_open_signer(workspace, transaction->key_path, transaction->dry_run,
                             &transaction->signer, error))
        return false;
    transaction->commit = transaction->dry_run
                              ? commit_begin_dry_run(workspace, error)
                              : commit_begin(workspace, &transaction->progress, error);
    struct history stored;
    if (!transaction->commit ||
        !journal_read_history(workspace->journal, &transaction->arena, &stored, error) ||
        !controls_read(workspace, &transaction->arena, &transaction->gate.controls, error) ||
        !workspace_wait_for_commit(workspace, error))
        return false;
    for (size_t i = 0; i < stored.delivery_count; i++)
        run_index_restore(workspace, stored.deliveries[i].current);
    copy_history(transaction, &stored);
    if (!transaction->user)
        transaction->user = workspace_get_account_name(&transaction->arena);
    transaction->timestamp = time(nullptr);
    return true;
}

void run_transaction_free(struct run_transaction *transaction)
{
    comparison_filter_free(transaction->comparison_filter);
    commit_free(transaction->commit);
    signer_close(transaction->signer);
    rules_free(transaction->rules);
    bundle_free(&transaction->bundle);
    bundle_free(&transaction->unedited_bundle);
    gate_free(&transaction->gate);
    free(transaction->sources.items);
    arena_free(&transaction->arena);
}

/* Returns a hash of the sorted input checksums of `job`. File names and file order do not affect
 * the hash; a repeated file does. */
static const char *compute_delivery_key(const struct job *job, struct arena *arena)
{
    if (job->input_count == 1)
        return job->inputs[0].sha256;
    const char **checksums = arena_calloc(arena, job->input_count, sizeof *checksums);
    for (size_t i = 0; i < job->input_count; i++)
        checksums[i] = job->inputs[i].sha256;
    text_list_sort(checksums, job->input_count);
    struct digest *digest = digest_start();
    for (size_t i = 0; i < job->input_count; i++)
        digest_add_bytes(digest, str_from_cstr(checksums[i]));
    char *key = arena_alloc_bytes(arena, SHA256_HEX_SIZE);
    digest_finish(digest, key);
    return key;
}

struct journal_delivery *run_transaction_find_or_add_delivery(struct run_transaction *transaction,
                                                              const struct job *job)
{
    struct history *history = &transaction->history;
    const char *key = compute_delivery_key(job, &transaction->arena);
    for (size_t i = 0; i < history->delivery_count; i++)
        if (!history->deliveries[i].pruned && strcmp(history->deliveries[i].key, key) == 0)
            return &history->deliveries[i];
    struct journal_delivery *delivery = &history->deliveries[history->delivery_count++];
    *delivery = (struct journal_delivery){.number = (int64_t)history->delivery_count,
                                          .key = key,
                                          .first_name = job->inputs[0].name,
                                          .file_count = job->input_count,
                                          .timestamp = transaction->timestamp};
    return delivery;
}

bool run_transaction_is_default_run(const struct run_transaction *transaction, int64_t run)
{
    return transaction->history.deliveries[transaction->history.delivery_count - 1]
               .current->number == run;
}

/* Returns the checksum of the file `path` in `transaction->unedited_bundle`. If that lacks
 * `path`, returns the checksum of the file on disk, or "" if the file is missing. */
static const char *get_original_checksum(struct run_transaction *transaction, const char *path,
                                         struct error *error)
{
    const struct bundle *unedited = &transaction->unedited_bundle;
    char *sha256 = arena_calloc(&transaction->arena, SHA256_HEX_SIZE, 1);
    for (size_t i = 0; i < unedited->files.count && !*sha256; i++)
        if (strcmp(unedited->files.items[i].path, path) == 0)
            digest_hash_bytes(buf_get_str(&unedited->files.items[i].bytes), sha256);
    return *sha256 || !file_exists(path) || digest_hash_file(path, sha256, error) ? sha256
                                                                                  : nullptr;
}

bool run_transaction_apply_decisions(struct run_transaction *transaction, const char *rules_path,
                                     struct error *error)
{
    struct bundle *bundle = &transaction->bundle;
    if (!pending_read_decisions_and_rules(transaction->workspace, rules_path, bundle,
                                          &transaction->arena, &transaction->decisions, error))
        return false;
    bundle_clone(&transaction->unedited_bundle, bundle);
    bool ok = pending_apply_decisions(&transaction->decisions, transaction->user, bundle,
                                      &transaction->arena, &transaction->applied, error);
    transaction->original_checksums = arena_calloc(&transaction->arena, bundle->files.count,
                                                   sizeof *transaction->original_checksums);
    for (size_t i = 0; ok && i < bundle->files.count; i++)
        if (bundle->files.items[i].edited) {
            transaction->original_checksums[i] =
                get_original_checksum(transaction, bundle->files.items[i].path, error);
            ok = transaction->original_checksums[i] != nullptr;
        }
    transaction->rules = ok ? rules_compile(bundle, error) : nullptr;
    if (ok && !transaction->rules && transaction->applied.count)
        error_prefix(error, "With your pending decisions, which rowcall undo can cancel");
    return transaction->rules &&
           examples_check_edits(transaction->rules, bundle, &transaction->unedited_bundle, error);
}

const struct journal_decision *
run_transaction_get_target_decision(const struct run_transaction *transaction, size_t index)
{
    const struct journal_decision *decision =
        &transaction->decisions.items[transaction->applied.items[index] - 1];
    return decision->kind == DECISION_UNDO ? &transaction->decisions.items[decision->target - 1]
                                           : decision;
}

const char *run_transaction_get_clean_path(struct run_transaction *transaction,
                                           const struct journal_run *run)
{
    return run_job_get_clean_path(transaction->workspace, run, &transaction->arena);
}

const struct receipt_decision *run_transaction_hash_decisions(struct run_transaction *transaction,
                                                              struct id_list ids,
                                                              struct error *error)
{
    struct receipt_decision *decisions =
        arena_calloc(&transaction->arena, ids.count, sizeof *decisions);
    for (size_t i = 0; i < ids.count; i++) {
        decisions[i].id = ids.items[i];
        if (!journal_hash_decision(transaction->workspace->journal, ids.items[i],
                                   decisions[i].sha256, error))
            return nullptr;
    }
    return decisions;
}

/* Returns the ids in `transaction->applied` that are not recorded in any run of `transaction`, such
 * as dismissals and decisions without effect. */
static struct id_list list_decisions_without_run(struct run_transaction *transaction)
{
    bool *listed =
        arena_calloc(&transaction->arena, transaction->decisions.count + 1, sizeof *listed);
    for (size_t i = 0; i < transaction->sources.count; i++)
        for (size_t j = 0; j < transaction->sources.items[i].decisions.count; j++)
            listed[transaction->sources.items[i].decisions.items[j]] = true;
    int64_t *ids = arena_calloc(&transaction->arena, transaction->applied.count, sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; i < transaction->applied.count; i++)
        if (!listed[transaction->applied.items[i]])
            ids[count++] = transaction->applied.items[i];
    return (struct id_list){ids, count};
}

static bool add_decisions_receipt(struct run_transaction *transaction, struct error *error)
{
    struct id_list ids = list_decisions_without_run(transaction);
    if (!ids.count)
        return true;
    const struct receipt_decision *decisions =
        run_transaction_hash_decisions(transaction, ids, error);
    cJSON *body = decisions ? receipt_build_decisions_body(decisions, ids.count) : nullptr;
    bool ok = body && commit_add_receipt(transaction->commit, body, transaction->signer, error);
    cJSON_Delete(body);
    return ok;
}

/* Stages the edited files of `transaction->bundle`. Tables are staged first, because the edited
 * rules may refer to a new table. */
static bool stage_edited_files(struct run_transaction *transaction, struct error *error)
{
    for (size_t i = transaction->bundle.files.count; i-- > 0;) {
        const struct bundle_file *file = &transaction->bundle.files.items[i];
        if (!file->edited)
            continue;
        const char *staged = commit_stage_external_file(transaction->commit, file->path,
                                                        transaction->original_checksums[i], error);
        if (!staged || !file_save(staged, buf_get_str(&file->bytes), error))
            return false;
    }
    return true;
}

/* Sets each decision in `transaction->applied` to applied in `journal`. Fails if such a decision
 * was undone while the runs were built; an undo does not acquire the workspace lock. */
static bool record_decisions(struct run_transaction *transaction, struct journal *journal,
                             struct error *error)
{
    struct decision_list current;
    if (transaction->applied.count &&
        !journal_read_decisions(journal, &transaction->arena, &current, error))
        return false;
    for (size_t i = 0; i < transaction->applied.count; i++) {
        int64_t id = transaction->applied.items[i];
        if (current.items[id - 1].state != DECISION_PENDING)
            return error_set(error, STATUS_FAILED,
                             "Decision %" PRId64
                             " was undone just now, so nothing was changed. Replay again.",
                             id);
        journal_set_decision_applied(journal, &transaction->decisions.items[id - 1]);
    }
    return true;
}

static bool record_transaction(void *context, struct journal *journal, struct error *error)
{
    struct run_transaction *transaction = context;
    const struct history *history = &transaction->history;
    char *rules_path = paths_make_relative_path(transaction->workspace->path,
                                                transaction->bundle.files.items[0].path, error);
    if (!rules_path)
        return false;
    journal_set_rules_path(journal, rules_path);
    free(rules_path);
    for (size_t i = transaction->stored_delivery_count; i < history->delivery_count; i++)
        journal_add_delivery(journal, &history->deliveries[i]);
    for (size_t i = 0; i < transaction->sources.count; i++)
        journal_add_run(journal, &history->runs[transaction->stored_run_count + i],
                        &transaction->sources.items[i]);
    gate_record_effect(transaction, journal);
    return record_decisions(transaction, journal, error);
}

bool run_transaction_commit(struct run_transaction *transaction, struct error *error)
{
    return gate_enforce_policy(transaction, error) && stage_edited_files(transaction, error) &&
           add_decisions_receipt(transaction, error) &&
           progress_report(&transaction->progress, "Saving", 1, error) &&
           commit_finish(transaction->commit, record_transaction, transaction, error);
}
