#include "ops/prune.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/shell.h"
#include "state/across.h"
#include "state/next_step.h"
#include "state/run.h"
#include "state/status.h"
#include "store/journal/journal_targets.h"
#include "store/journal/journal_write.h"
#include "store/receipt/signing.h"
#include "store/workspace/commit.h"

struct prune_context {
    struct workspace *workspace;
    struct prune_result *result;
    struct workspace_status status;
    struct arena *arena;
    bool *is_kept; /* indexed by delivery number */
    LIST(const char *) runs;
    LIST(const char *) inputs;
};

/* Sets `prune->is_kept` for the newest `keep_count` deliveries and for each delivery that is open
 * or has pending decisions. Returns the number of the oldest open or pending delivery, or of the
 * newest delivery if there is none. */
static size_t retain_open_and_recent_deliveries(struct prune_context *prune, size_t keep_count)
{
    const struct workspace_status *status = &prune->status;
    size_t count = status->deliveries.count;
    size_t oldest = count;
    for (size_t i = 0; i < status->decisions.count; i++) {
        const struct journal_decision *decision = &status->decisions.items[i];
        bool is_pending =
            decision->state == DECISION_PENDING || decision->state == DECISION_UNDOING;
        if (is_pending && decision->kind != DECISION_UNDO &&
            !decision_edits_rules(decision->kind) && decision->delivery <= (int64_t)count)
            prune->is_kept[decision->delivery] = true;
    }
    for (size_t i = 0; i < count; i++) {
        bool *is_kept = &prune->is_kept[i + 1];
        bool is_new = count - i <= keep_count;
        *is_kept |= delivery_state_is_open(status->deliveries.items[i].state);
        prune->result->kept_open_count += *is_kept && !is_new;
        if (*is_kept && i + 1 < oldest)
            oldest = i + 1;
        *is_kept |= is_new;
    }
    return oldest;
}

/* Sets `*window_size` to the maximum of dedupe.across in the newest run's rules and in the current
 * rules. A missing current rules file is ignored. */
static bool find_across_window_size(struct prune_context *prune, size_t *window_size,
                                    struct error *error)
{
    struct run *run = run_open(prune->workspace, 0, error);
    if (!run)
        return false;
    *window_size = rules_get_lookback_count(run->rules);
    run_close(run);
    char *path = workspace_get_rules_path(prune->workspace, error);
    struct bundle bundle = {};
    bool ok = path != nullptr;
    if (ok && file_exists(path)) {
        struct rules *rules =
            bundle_read(&bundle, path, error) ? rules_compile(&bundle, error) : nullptr;
        ok = rules != nullptr;
        if (ok && rules_get_lookback_count(rules) > *window_size)
            *window_size = rules_get_lookback_count(rules);
        if (ok)
            rules_free(rules);
    }
    bundle_free(&bundle);
    free(path);
    return ok;
}

static void retain_delivery_for_dedupe(struct prune_context *prune, int64_t delivery)
{
    prune->result->kept_for_across_count +=
        !prune->is_kept[delivery] && !prune->status.history.deliveries[delivery - 1].pruned;
    prune->is_kept[delivery] = true;
}

/* Sets `prune->is_kept` for each delivery that a dedupe.across of `window_size` compares with
 * delivery `oldest` or a later delivery. Pruning such a delivery would let a later run publish
 * duplicate keys. */
static bool retain_compared_deliveries(struct prune_context *prune, size_t oldest,
                                       size_t window_size, struct error *error)
{
    const struct history *history = &prune->status.history;
    struct across_range range = {(int64_t)oldest, (int64_t)history->delivery_count, window_size};
    struct id_list runs;
    if (!across_select_runs(prune->workspace, history, range, nullptr, prune->arena, &runs, error))
        return false;
    for (size_t i = 0; i < runs.count; i++)
        retain_delivery_for_dedupe(prune, history->runs[runs.items[i] - 1].delivery);
    /* Dismissed deliveries in the window are also retained, because each report lists matched
     * deliveries. */
    for (int64_t delivery = across_find_window_start(history, range);
         window_size && delivery <= range.last_delivery; delivery++)
        retain_delivery_for_dedupe(prune, delivery);
    return true;
}

/* Fills `prune->runs` and `prune->inputs` with the entries to remove. Kept deliveries are processed
 * first, so that an input shared with a kept delivery is not listed. */
static bool list_files_to_remove(struct prune_context *prune, struct error *error)
{
    const struct history *history = &prune->status.history;
    struct dict seen = {};
    bool ok = true;
    for (int is_kept = 1; is_kept >= 0; is_kept--)
        for (size_t i = 0; ok && i < history->delivery_count; i++) {
            const struct journal_delivery *delivery = &history->deliveries[i];
            struct run_sources sources;
            if (delivery->pruned || prune->is_kept[delivery->number] != is_kept)
                continue;
            if (!is_kept)
                *LIST_ADD(prune->result->deliveries) = delivery->number;
            ok = journal_read_run_sources(prune->workspace->journal, delivery->last->number,
                                          prune->arena, &sources, error);
            for (size_t j = 0; ok && j < sources.input_count; j++) {
                size_t known_count = seen.keys.count;
                if (dict_add_key(&seen, str_from_cstr(sources.inputs[j].sha256)) == known_count &&
                    !is_kept)
                    *LIST_ADD(prune->inputs) = sources.inputs[j].sha256;
            }
        }
    dict_free(&seen);
    for (size_t i = 0; i < history->run_count; i++)
        if (!history->runs[i].pruned && !prune->is_kept[history->runs[i].delivery])
            *LIST_ADD(prune->runs) = path_basename(history->runs[i].directory);
    prune->result->run_count = prune->runs.count;
    prune->result->input_count = prune->inputs.count;
    return ok;
}

/* Fails if a delivery in `prune->result` has a published run that is not loaded into every
 * registered target. */
static bool check_deliveries_loaded(struct prune_context *prune, struct error *error)
{
    journal_target_list targets;
    if (!journal_read_targets(prune->workspace->journal, prune->arena, &targets, error))
        return false;
    LIST_EACH(target, targets)
        LIST_EACH(number, prune->result->deliveries) {
            const struct journal_delivery *delivery =
                &prune->status.history.deliveries[*number - 1];
            if (journal_target_has_delivery(target, delivery))
                continue;
            struct buf command = {};
            buf_add_cstr(&command, "rowcall load");
            shell_append_argument(&command, str_from_cstr(target->label));
            buf_add_cstr(&command, " --table");
            shell_append_argument(&command, str_from_cstr(target->table));
            next_step_add_workspace_option(&command, prune->workspace->path);
            return error_set(error, STATUS_USAGE,
                             "Nothing was pruned, because run %" PRId64 " has not been loaded into "
                             "a known target. Load it with this command, or add --forget if the "
                             "target is no longer used:\n  %s",
                             delivery->current->number, arena_consume_buf(prune->arena, &command));
        }
    return true;
}

static void retain_closed_deliveries(struct prune_context *prune)
{
    LIST_EACH(entry, prune->status.deliveries) {
        const struct journal_delivery *delivery = entry->delivery;
        if (!delivery->closed || delivery->pruned || prune->is_kept[delivery->number])
            continue;
        prune->is_kept[delivery->number] = true;
        prune->result->kept_closed_count++;
    }
}

static bool build_prune_plan(struct prune_context *prune, const struct prune_request *request,
                             struct error *error)
{
    size_t window_size = 0;
    if (!status_read(prune->workspace, &prune->status, error) ||
        !find_across_window_size(prune, &window_size, error))
        return false;
    prune->is_kept = arena_calloc(prune->arena, prune->status.deliveries.count + 1, sizeof(bool));
    size_t oldest_open = retain_open_and_recent_deliveries(prune, request->keep_count);
    if (!retain_compared_deliveries(prune, oldest_open, window_size, error))
        return false;
    if (!request->includes_closed)
        retain_closed_deliveries(prune);
    return list_files_to_remove(prune, error) && check_deliveries_loaded(prune, error);
}

/* Sets the pruned flag in `journal` for each delivery selected in `context`, a prune_context. Fails
 * if a selected delivery has a new decision; decisions are saved without the workspace lock. */
static bool record_pruned_deliveries(void *context, struct journal *journal, struct error *error)
{
    const struct prune_context *prune = context;
    struct decision_list current;
    if (!journal_read_decisions(journal, prune->arena, &current, error))
        return false;
    for (size_t i = prune->status.decisions.count; i < current.count; i++)
        if (!prune->is_kept[current.items[i].delivery])
            return error_set(error, STATUS_FAILED,
                             "%s has just made a decision on an old delivery, so nothing was"
                             " pruned. Try again.",
                             current.items[i].user);
    for (size_t i = 0; i < prune->result->deliveries.count; i++)
        journal_set_delivery_pruned(journal, prune->result->deliveries.items[i]);
    return true;
}

static bool commit_prune_removals(struct prune_context *prune, struct commit *commit,
                                  const struct signer *signer, struct error *error)
{
    for (size_t i = 0; i < prune->runs.count; i++)
        commit_stage_removal(commit,
                             arena_format_text(prune->arena, "runs/%s", prune->runs.items[i]));
    for (size_t i = 0; i < prune->inputs.count; i++)
        commit_stage_removal(commit,
                             arena_format_text(prune->arena, "inputs/%s", prune->inputs.items[i]));
    /* The cache contains decoded copies of the removed inputs. */
    commit_stage_removal(commit, "cache");
    cJSON *body =
        receipt_build_prune_body((struct text_list){prune->runs.items, prune->runs.count},
                                 (struct text_list){prune->inputs.items, prune->inputs.count});
    bool ok = commit_add_receipt(commit, body, signer, error) &&
              commit_finish(commit, record_pruned_deliveries, prune, error);
    cJSON_Delete(body);
    return ok;
}

bool prune_workspace(struct workspace *workspace, const struct prune_request *request,
                     struct prune_result *result, struct error *error)
{
    *result = (struct prune_result){};
    struct prune_context prune = {.workspace = workspace, .result = result};
    prune.arena = &prune.status.arena;
    struct signer *signer = nullptr;
    struct commit *commit = nullptr;
    bool ok = signing_open_signer(workspace, request->key_path, request->dry_run, &signer, error);
    if (ok && !request->dry_run) {
        commit = commit_begin(workspace, &request->progress, error);
        ok = commit != nullptr;
    }
    ok = ok && build_prune_plan(&prune, request, error) &&
         (!commit || !result->deliveries.count ||
          commit_prune_removals(&prune, commit, signer, error));
    commit_free(commit);
    signer_close(signer);
    free(prune.runs.items);
    free(prune.inputs.items);
    status_free(&prune.status);
    return ok;
}
