#include <stdlib.h>

#include "decide/decide_internal.h"
#include "rules/edit/edit.h"
#include "state/across.h"
#include "state/pending.h"

static bool apply_extra_edit(struct preview *preview, struct journal_decision record,
                             const char **canonical_key, struct arena *arena, struct error *error)
{
    if (decision_sets_key(record.kind)) {
        char *key = edit_get_canonical_key(&preview->bundle, record.column, error);
        if (!key)
            return false;
        *canonical_key = arena_strdup(arena, key);
        free(key);
    }
    return pending_edit_rules(&record, &preview->bundle, &preview->arena, error);
}

static void add_extra_rows(struct preview *preview, const struct resolved_decision *extra,
                           int64_t id)
{
    const char *value = arena_strdup(&preview->arena, extra->record.value);
    const char *previous_column = nullptr;
    const char *column = "";
    for (size_t i = 0; i < extra->rows.count; i++) {
        struct row_decision row = extra->rows.items[i];
        if (row.column != previous_column)
            column = arena_strdup(&preview->arena, previous_column = row.column);
        row.id = id;
        row.column = column;
        row.value = value;
        if (row.action == ROW_REPLACE || extra->record.kind == DECISION_REPAIR) {
            row.value = arena_strdup(&preview->arena, row.result);
            row.result = nullptr;
        }
        *LIST_ADD(preview->row_decisions) = row;
    }
    preview->other_withdrawn_count += extra->withdrawn_stakes.count;
    LIST_EACH(stake, extra->withdrawn_stakes)
        if (stake->currency)
            *ARENA_LIST_ADD(&preview->arena, preview->other_withdrawn_stakes) =
                (struct currency_amount){arena_strdup(&preview->arena, stake->currency),
                                         stake->sum};
    preview->job.decisions = preview->row_decisions.items;
    preview->job.decision_count = preview->row_decisions.count;
}

static void add_extra_answers(struct preview *preview, const struct resolved_decision *extra,
                              int64_t id)
{
    struct job *job = &preview->job;
    size_t own_end = job->answer_count + extra->rows.count;
    size_t count = own_end + extra->other_rows.count;
    struct row_decision *answers = arena_calloc(&preview->arena, count, sizeof *answers);
    for (size_t i = 0; i < job->answer_count; i++)
        answers[i] = job->answers[i];
    for (size_t i = job->answer_count; i < count; i++) {
        const struct row_decision *row = i < own_end ? &extra->rows.items[i - job->answer_count]
                                                     : &extra->other_rows.items[i - own_end];
        answers[i] = (struct row_decision){.id = id,
                                           .action = row->action,
                                           .fingerprint = row->fingerprint,
                                           .column = arena_strdup(&preview->arena, row->column)};
    }
    job->answers = answers;
    job->answer_count = count;
}

static void add_accepted_holds(struct preview *preview, struct text_list keys)
{
    struct text_list *accepted = &preview->accepted_holds;
    const char **items = arena_calloc(&preview->arena, accepted->count + keys.count, sizeof *items);
    for (size_t i = 0; i < accepted->count; i++)
        items[i] = accepted->items[i];
    for (size_t i = 0; i < keys.count; i++)
        items[accepted->count + i] = arena_strdup(&preview->arena, keys.items[i]);
    *accepted = (struct text_list){items, accepted->count + keys.count};
}

static uint64_t hash_bundle_files(const struct bundle *bundle)
{
    uint64_t hash = 0;
    LIST_EACH(file, bundle->files)
        hash = str_hash_with_seed(hash, buf_get_str(&file->bytes));
    return hash;
}

/* Adds `bytes` to `preview->workspace_hash`. */
static void hash_workspace_bytes(struct preview *preview, struct str bytes)
{
    preview->workspace_hash = str_hash_with_seed(preview->workspace_hash, bytes);
}

/* Removes the runs with a missing or changed clean.csv from `request->runs`, as a replay does. Sets
 * `preview->altered_hold_key` if any run is removed. */
static bool remove_altered_runs(struct preview *preview, struct comparison_request *request,
                                struct error *error)
{
    struct id_list altered;
    if (!across_remove_altered_runs(request->workspace, request->history, nullptr, &request->runs,
                                    &altered, &preview->arena, error))
        return false;
    struct buf checksums = {};
    for (size_t i = 0; i < altered.count; i++)
        buf_add_cstr(&checksums, request->history->runs[altered.items[i] - 1].clean_sha256);
    hash_workspace_bytes(preview, buf_get_str(&checksums));
    if (altered.count)
        preview->altered_hold_key =
            across_format_hold_key(HOLD_ALTERED, buf_get_str(&checksums), &preview->arena);
    buf_free(&checksums);
    return true;
}

static bool build_job(struct preview *preview, const struct run *run,
                      const struct decision_list *list, struct error *error)
{
    struct workspace *workspace = run->workspace;
    struct job *job = &preview->job;
    struct arena *arena = &preview->arena;
    int64_t delivery = run->delivery->number;
    struct history history;
    struct active_decisions active;
    job->rules = preview->rules;
    run_job_set_inputs(job, workspace, &run->sources, arena);
    if (!journal_read_history(workspace->journal, arena, &history, error) ||
        !workspace_wait_for_commit(workspace, error) ||
        !run_job_set_expectations(job, history.deliveries[delivery - 1].last->expected_totals,
                                  arena, error) ||
        !pending_find_active_decisions(workspace, list, delivery, job, &preview->row_decisions,
                                       arena, &active, error))
        return false;
    preview->accepted_holds = active.accepted_holds;
    for (size_t i = 0; i < list->count; i++)
        hash_workspace_bytes(preview, STR_BYTES(list->items[i].state));
    for (size_t i = 0; i < history.run_count; i++)
        hash_workspace_bytes(preview, STR_BYTES(history.runs[i].pruned));
    struct comparison_request request = {.workspace = workspace,
                                         .history = &history,
                                         .bundle = &preview->bundle,
                                         .decisions = pending_list_drop_decisions(list, arena),
                                         .superseded = history.deliveries[delivery - 1].current};
    struct across_range range = {delivery, delivery, rules_get_lookback_count(preview->rules)};
    return across_select_runs(workspace, &history, range, nullptr, arena, &request.runs, error) &&
           remove_altered_runs(preview, &request, error) &&
           run_job_set_comparison_runs(job, &preview->comparison_runs, &request, arena, error);
}

static bool init_preview(struct preview *preview, struct run *run, struct resolved_decision *extra,
                         size_t extra_count, struct arena *arena, struct error *error)
{
    struct decision_list list;
    if (!pending_read_decisions_and_rules(run->workspace, nullptr, &preview->bundle,
                                          &preview->arena, &list, error) ||
        !pending_apply_decisions(&list, workspace_get_account_name(&preview->arena),
                                 &preview->bundle, &preview->arena, nullptr, error))
        return false;
    preview->workspace_hash = hash_bundle_files(&preview->bundle);
    for (size_t i = 0; i < extra_count; i++)
        if (decision_edits_rules(extra[i].record.kind) &&
            !apply_extra_edit(preview, extra[i].record, &extra[i].record.column, arena, error))
            return false;
    preview->rules_hash = hash_bundle_files(&preview->bundle);
    preview->rules = rules_compile(&preview->bundle, error);
    if (!preview->rules || !build_job(preview, run, &list, error))
        return false;
    for (size_t i = 0; i < extra_count; i++) {
        add_extra_rows(preview, &extra[i], (int64_t)(list.count + i) + 1);
        if (decision_is_answer(extra[i].record.kind))
            add_extra_answers(preview, &extra[i], (int64_t)(list.count + i) + 1);
        if (extra[i].record.kind == DECISION_PUBLISH)
            add_accepted_holds(preview, extra[i].record.values);
    }
    return true;
}

struct preview *preview_build(struct run *run, struct resolved_decision *extra, size_t extra_count,
                              struct arena *arena, struct error *error)
{
    struct preview *preview = mem_calloc(1, sizeof *preview);
    if (init_preview(preview, run, extra, extra_count, arena, error))
        return preview;
    preview_close(preview);
    return nullptr;
}

struct preview *preview_open(struct run *run, const struct decision *extra, size_t extra_count,
                             struct error *error)
{
    struct arena arena = {};
    struct resolved_decision *resolved =
        decide_resolve_decisions(run, extra, extra_count, &arena, error);
    struct preview *preview =
        resolved ? preview_build(run, resolved, extra_count, &arena, error) : nullptr;
    decide_free_resolved_decisions(resolved, extra_count);
    arena_free(&arena);
    return preview;
}

bool preview_releases_hold(const struct preview *preview, const struct hold *hold)
{
    return text_list_contains(preview->accepted_holds, hold->key);
}

void preview_close(struct preview *preview)
{
    if (!preview)
        return;
    run_job_close_comparison_runs(&preview->comparison_runs);
    rules_free(preview->rules);
    bundle_free(&preview->bundle);
    free(preview->row_decisions.items);
    arena_free(&preview->arena);
    free(preview);
}
