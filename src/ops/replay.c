#include "ops/replay.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "ops/run_builder/comparison_filter.h"
#include "ops/run_builder/rerun_filter.h"
#include "state/status.h"
#include "store/journal/journal_write.h"

/* Sets the entries of `selected`, indexed by delivery number, for the deliveries to rerun. */
static bool select_deliveries(struct run_transaction *transaction, bool all, bool *selected,
                              struct replay_result *result, struct error *error)
{
    for (size_t i = 0; i < transaction->applied.count; i++) {
        const struct journal_decision *subject =
            run_transaction_get_target_decision(transaction, i);
        /* A dry run does not hold the lock, so a decision's delivery may be newer than the
         * loaded history. */
        if (subject->delivery > (int64_t)transaction->stored_delivery_count)
            return error_set(error, STATUS_FAILED, "A delivery came in just now. Try again.");
        if (decision_dismisses_delivery(subject))
            transaction->history.deliveries[subject->delivery - 1].dismissed =
                pending_is_decision_active(subject);
        else if (!decision_edits_rules(subject->kind) && subject->kind != DECISION_DISMISS)
            selected[subject->delivery] = true;
        /* Another delivery may also have published an input file to which `subject` applies. */
        if (decision_covers_rows(subject->kind) &&
            !journal_select_publishing_deliveries(transaction->workspace->journal, subject->id,
                                                  transaction->history.delivery_count, selected,
                                                  error))
            return false;
    }
    for (size_t i = 0; all && i < transaction->stored_delivery_count; i++) {
        enum delivery_state state = DELIVERY_DONE;
        if (!status_get_delivery_state(transaction->workspace, &transaction->history.deliveries[i],
                                       &state, error))
            return false;
        if (transaction->history.deliveries[i].closed)
            result->closed_count += delivery_state_is_open(state);
        else
            selected[i + 1] |= delivery_state_is_open(state);
    }
    return true;
}

static bool load_last_reports(struct run_transaction *transaction,
                              const struct journal_delivery *delivery, struct rerun_result *rerun,
                              struct error *error)
{
    rerun->previous_report = run_load_report(transaction->workspace, delivery->current, error);
    rerun->report = rerun->previous_report
                        ? run_load_report(transaction->workspace, delivery->last, error)
                        : nullptr;
    return rerun->report != nullptr;
}

/* The deliveries that a replay reruns. */
struct rerun_selection {
    bool *selected;        /* indexed by delivery number */
    int64_t main_delivery; /* 0 in a simulation */
    bool all;
    const struct text_list *expected_totals; /* if not null, replaces those of the last run */
};

/* Succeeds if the closed delivery of `builder` needs no rerun despite changed rules or
 * decisions. */
static bool check_closed_delivery(struct run_transaction *transaction,
                                  const struct rerun_selection *selection,
                                  struct run_builder *builder, struct error *error)
{
    if (selection->all && !transaction->applied.count)
        return true;
    /* A decision in another delivery may refer to a row of this delivery without changing it. */
    bool has_effect = true;
    if (builder->delivery->number != selection->main_delivery &&
        !(run_builder_complete_job(transaction, builder, error) &&
          gate_check_job_has_effect(transaction, builder, &has_effect, error)))
        return false;
    if (!has_effect)
        return true;
    controls_check_delivery_open(builder->delivery, error);
    return transaction->applied.count &&
           error_prefix(error, "With your pending decisions, which rowcall undo can cancel");
}

/* Initializes and prepares `builder` to rerun `delivery`, and reads the `sources` of its last run.
 * The caller frees `builder` after success and after failure. */
static bool prepare_rerun(struct run_transaction *transaction,
                          const struct rerun_selection *selection,
                          struct journal_delivery *delivery, struct run_builder *builder,
                          struct run_sources *sources, struct error *error)
{
    const struct journal_run *last_run = delivery->last;
    *builder = (struct run_builder){.delivery = delivery,
                                    .expected_totals = selection->expected_totals
                                                           ? *selection->expected_totals
                                                           : last_run->expected_totals,
                                    .origin = last_run->origin,
                                    .check_inputs = true,
                                    .start_time = timestamp_get_monotonic_seconds()};
    if (!journal_read_run_sources(transaction->workspace->journal, last_run->number,
                                  &transaction->arena, sources, error))
        return false;
    run_job_set_inputs(&builder->job, transaction->workspace, sources, &transaction->arena);
    return run_builder_prepare_job(transaction, builder, error);
}

/* Builds `transaction->comparison_filter` for the deliveries in `selection`, at most once per
 * transaction. */
static bool build_comparison_filter(struct run_transaction *transaction,
                                    const struct rerun_selection *selection, struct error *error)
{
    if (transaction->is_comparison_filter_final || !rules_get_lookback_count(transaction->rules))
        return true;
    transaction->is_comparison_filter_final = true;
    LIST(struct run_builder) builders = {};
    bool ok = true;
    for (size_t i = 0; ok && i < transaction->stored_delivery_count; i++) {
        struct journal_delivery *delivery = &transaction->history.deliveries[i];
        struct run_sources sources;
        if (selection->selected[delivery->number] && !delivery->pruned && !delivery->closed)
            ok = prepare_rerun(transaction, selection, delivery, LIST_ADD(builders), &sources,
                               error);
    }
    ok = ok && comparison_filter_build(transaction, builders.items, builders.count, error);
    LIST_EACH(builder, builders)
        run_builder_free(builder);
    free(builders.items);
    return ok;
}

static bool rerun_delivery(struct run_transaction *transaction,
                           const struct rerun_selection *selection,
                           struct journal_delivery *delivery, struct rerun_result *rerun,
                           struct error *error)
{
    const struct journal_run *last_run = delivery->last;
    struct run_builder builder;
    struct run_sources sources;
    bool ok = prepare_rerun(transaction, selection, delivery, &builder, &sources, error);
    bool has_same_config = ok && strcmp(builder.config_hash, last_run->config_hash) == 0;
    if (ok && (has_same_config || delivery->closed))
        ok = load_last_reports(transaction, delivery, rerun, error);
    /* A different rowcall version may produce different output for the same `config_hash`. */
    builder.discards_repeat =
        ok && has_same_config &&
        (delivery->closed || strcmp(rerun->report->version, PACKAGE_VERSION) == 0);
    bool may_change = true;
    if (builder.discards_repeat)
        ok = rerun_filter_check_outdated(transaction, &builder, sources.across, &may_change, error);
    if (ok && may_change && !delivery->closed)
        ok = build_comparison_filter(transaction, selection, error) &&
             (!builder.discards_repeat ||
              rerun_filter_check_comparisons(transaction, &builder, sources.across, &may_change,
                                             error));
    if (ok && may_change)
        ok = delivery->closed ? check_closed_delivery(transaction, selection, &builder, error)
                              : run_builder_stage_run(transaction, &builder, error);
    rerun->is_closed = delivery->closed;
    rerun->unchanged = delivery->last == last_run;
    if (!rerun->unchanged) {
        report_free(rerun->previous_report);
        report_free(rerun->report);
        rerun->previous_report = builder.previous_report;
        rerun->report = builder.report;
        builder.previous_report = builder.report = nullptr;
    }
    rerun->run = delivery->last->number;
    rerun->held = delivery->last->held;
    rerun->is_default = run_transaction_is_default_run(transaction, rerun->run);
    run_builder_free(&builder);
    return ok;
}

static bool rerun_selected_deliveries(struct run_transaction *transaction,
                                      const struct rerun_selection *selection,
                                      struct replay_result *result, struct error *error)
{
    for (size_t i = 0; i < transaction->stored_delivery_count; i++) {
        struct journal_delivery *delivery = &transaction->history.deliveries[i];
        if (!selection->selected[delivery->number] || delivery->pruned)
            continue;
        struct rerun_result *rerun = LIST_ADD(result->reruns);
        *rerun = (struct rerun_result){.delivery = delivery->number};
        if (!rerun_delivery(transaction, selection, delivery, rerun, error))
            return false;
        /* A dismissed or closed delivery is expected to remain held. */
        if (rerun->held && !delivery->dismissed && !delivery->closed)
            result->status = STATUS_REFUSED;
    }
    return true;
}

/* Fails if the applied decision at `index` moves a key between deliveries, and some but not all of
 * the affected reruns are held. Otherwise the key would be published twice or never. */
static bool check_moved_rows(struct run_transaction *transaction, size_t index,
                             const struct replay_result *result, struct error *error)
{
    const struct journal_decision *subject =
        run_transaction_get_target_decision(transaction, index);
    if (subject->kind != DECISION_PREFER &&
        (subject->kind != DECISION_DISTINCT || pending_is_decision_active(subject)))
        return true;
    size_t delivery_count = transaction->history.delivery_count;
    bool *is_affected = arena_calloc(&transaction->arena, delivery_count + 1, sizeof *is_affected);
    is_affected[subject->delivery] = true;
    if (!journal_select_publishing_deliveries(transaction->workspace->journal, subject->id,
                                              delivery_count, is_affected, error))
        return false;
    const struct rerun_result *held = nullptr;
    const struct rerun_result *published = nullptr;
    LIST_EACH(rerun, result->reruns)
        if (is_affected[rerun->delivery])
            *(rerun->held ? &held : &published) = rerun;
    if (!held || !published)
        return true;
    int64_t id = transaction->applied.items[index];
    return error_set(error, STATUS_REFUSED,
                     "Nothing was replayed. Decision %" PRId64 " changes deliveries %" PRId64
                     " and %" PRId64 " together, but delivery %" PRId64 " would be held: %s"
                     " Resolve that hold in the same replay, or run rowcall undo %" PRId64
                     " and decide again once the delivery is published.",
                     id, published->delivery, held->delivery, held->delivery,
                     held->report->holds.count ? held->report->holds.items[0].message : "", id);
}

static void record_applied_decisions(struct run_transaction *transaction, int64_t main_delivery,
                                     struct replay_result *result)
{
    for (size_t i = 0; i < transaction->applied.count; i++) {
        const struct journal_decision *subject =
            run_transaction_get_target_decision(transaction, i);
        int64_t delivery = decision_edits_rules(subject->kind) ? main_delivery : subject->delivery;
        transaction->decisions.items[transaction->applied.items[i] - 1].applied_run =
            transaction->history.deliveries[delivery - 1].last->number;
    }
    for (size_t i = 0; i < transaction->bundle.files.count; i++)
        if (transaction->bundle.files.items[i].edited)
            *LIST_ADD(result->edited_paths) = mem_strdup(transaction->bundle.files.items[i].path);
    for (size_t i = 0; i < result->reruns.count; i++)
        if (result->reruns.items[i].delivery == main_delivery)
            result->main_rerun = &result->reruns.items[i];
    result->applied_count = transaction->applied.count;
    result->other_pending_count = pending_count_decisions(&transaction->decisions);
}

static struct rerun_selection create_selection(struct run_transaction *transaction)
{
    return (struct rerun_selection){.selected = arena_calloc(&transaction->arena,
                                                             transaction->stored_delivery_count + 1,
                                                             sizeof(bool))};
}

/* Stages the reruns of `selection` and of the deliveries that the applied decisions select. */
static bool stage_reruns(struct run_transaction *transaction,
                         const struct rerun_selection *selection, struct replay_result *result,
                         struct error *error)
{
    if (!select_deliveries(transaction, selection->all, selection->selected, result, error) ||
        !rerun_selected_deliveries(transaction, selection, result, error))
        return false;
    for (size_t i = 0; i < transaction->applied.count; i++)
        if (!check_moved_rows(transaction, i, result, error))
            return false;
    return true;
}

static bool execute_replay(struct run_transaction *transaction,
                           const struct replay_request *request, struct replay_result *result,
                           struct error *error)
{
    const struct history *history = &transaction->history;
    const struct journal_run *main_run = run_find_record(history, request->run, error);
    if (!main_run || !run_transaction_apply_decisions(transaction, request->rules_path, error))
        return false;
    struct rerun_selection selection = create_selection(transaction);
    selection.all = request->all;
    selection.main_delivery = request->all && history->deliveries[main_run->delivery - 1].closed
                                  ? (int64_t)history->delivery_count
                                  : main_run->delivery;
    selection.selected[selection.main_delivery] = true;
    if (!stage_reruns(transaction, &selection, result, error))
        return false;
    record_applied_decisions(transaction, selection.main_delivery, result);
    if (!transaction->applied.count && !transaction->sources.count && !request->rules_path)
        return true;
    if (!request->dry_run)
        return run_transaction_commit(transaction, error);
    if (!gate_assess_transaction(transaction, error))
        return false;
    if (gate_is_blocking(&transaction->gate))
        result->approval_cause = mem_strdup(transaction->gate.cause);
    return true;
}

static bool load_plan_rules(struct run_transaction *transaction, const struct rerun_plan *plan,
                            struct error *error)
{
    if (!plan->is_clean)
        return run_transaction_apply_decisions(transaction, plan->rules_path, error);
    if (pending_read_decisions_and_rules(transaction->workspace, plan->rules_path,
                                         &transaction->bundle, &transaction->arena,
                                         &transaction->decisions, error))
        transaction->rules = rules_compile(&transaction->bundle, error);
    return transaction->rules != nullptr;
}

bool replay_simulate_plan(struct run_transaction *transaction, const struct rerun_plan *plan,
                          struct error *error)
{
    if (!run_transaction_begin(transaction, error) || !load_plan_rules(transaction, plan, error))
        return false;
    struct rerun_selection selection = create_selection(transaction);
    selection.expected_totals = plan->is_clean ? &plan->expected_totals : nullptr;
    LIST_EACH(number, plan->deliveries)
        if (*number >= 1 && (size_t)*number <= transaction->stored_delivery_count)
            selection.selected[*number] = !transaction->history.deliveries[*number - 1].closed;
    for (size_t i = 0; !plan->deliveries.count && i < transaction->applied.count; i++)
        selection.selected[gate_get_decision_delivery(transaction, i)] = true;
    struct replay_result result = {};
    bool ok = stage_reruns(transaction, &selection, &result, error) &&
              gate_assess_transaction(transaction, error);
    replay_result_free(&result);
    return ok;
}

bool replay_run(struct workspace *workspace, const struct replay_request *request,
                struct replay_result *result, struct error *error)
{
    *result = (struct replay_result){};
    struct run_transaction transaction = {.workspace = workspace,
                                          .key_path = request->key_path,
                                          .dry_run = request->dry_run,
                                          .progress = request->progress};
    bool ok = run_transaction_begin(&transaction, error) &&
              execute_replay(&transaction, request, result, error);
    run_transaction_free(&transaction);
    return ok;
}

void replay_result_free(struct replay_result *result)
{
    for (size_t i = 0; i < result->reruns.count; i++) {
        report_free(result->reruns.items[i].previous_report);
        report_free(result->reruns.items[i].report);
    }
    for (size_t i = 0; i < result->edited_paths.count; i++)
        free(result->edited_paths.items[i]);
    free(result->reruns.items);
    free(result->approval_cause);
    free(result->edited_paths.items);
    *result = (struct replay_result){};
}
