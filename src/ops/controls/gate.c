#include "ops/controls/gate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ops/controls/policy.h"
#include "ops/run_builder/run_transaction.h"
#include "state/next_step.h"
#include "store/journal/journal_write.h"
#include "store/workspace/paths.h"

static bool is_clean_transaction(const struct run_transaction *transaction)
{
    return !transaction->unedited_bundle.files.count;
}

const struct bundle *gate_get_base_rules(const struct run_transaction *transaction)
{
    return is_clean_transaction(transaction) ? &transaction->bundle : &transaction->unedited_bundle;
}

/* Returns whether the checksum of `bundle` equals `gate->controls.rules_sha256`, which covers the
 * rules at policy creation plus later decisions and approved reruns. */
static bool is_trusted_bundle(const struct gate *gate, const struct bundle *bundle)
{
    char sha256[SHA256_HEX_SIZE];
    controls_hash_rules(bundle, sha256);
    return strcmp(sha256, gate->controls.rules_sha256) == 0;
}

/* Adds the difference between `new_job` and the current run of `delivery` to `gate->effect`; see
 * effect_add_rerun. Sets `gate->replaced_rules` if the rules were edited manually. */
static bool measure_delivery(struct run_transaction *transaction, struct gate *gate,
                             const struct journal_delivery *delivery, const struct job *new_job,
                             bool is_held, struct error *error)
{
    struct run *old_run = run_open_for_rows(transaction->workspace, &transaction->history,
                                            delivery->current->number, error);
    if (!old_run)
        return false;
    const struct bundle *rules = gate_get_base_rules(transaction);
    if (new_job && !gate->replaced_rules.files.count &&
        !is_trusted_bundle(&transaction->gate, rules) &&
        !bundle_has_same_content(rules, &old_run->bundle))
        bundle_clone(&gate->replaced_rules, &old_run->bundle);
    struct job old_job = old_run->job;
    old_job.scratch_directory = commit_get_scratch_directory(transaction->commit);
    old_job.progress = transaction->progress;
    job_redirect_caches(&old_job, commit_make_cache_prefix(transaction->commit), &old_run->arena);
    bool ok = effect_add_rerun(&gate->effect, old_run, &old_job, new_job, is_held, error);
    run_close(old_run);
    return ok;
}

bool gate_check_job_has_effect(struct run_transaction *transaction,
                               const struct run_builder *builder, bool *has_effect,
                               struct error *error)
{
    struct gate gate = {};
    bool ok = measure_delivery(transaction, &gate, builder->delivery, &builder->job,
                               builder->delivery->current->held, error);
    *has_effect = *gate.effect.sha256;
    gate_free(&gate);
    return ok;
}

bool gate_measure_run(struct run_transaction *transaction, const struct run_builder *builder,
                      struct error *error)
{
    const struct journal_run *old_run = builder->delivery->current;
    if (!transaction->gate.controls.has_policy || !old_run)
        return true;
    transaction->gate.changes_stake |=
        strcmp(old_run->stake_column, builder->record->stake_column) != 0;
    return measure_delivery(transaction, &transaction->gate, builder->delivery, &builder->job,
                            builder->record->held, error);
}

static const struct journal_decision *
get_applied_decision(const struct run_transaction *transaction, size_t index)
{
    return &transaction->decisions.items[transaction->applied.items[index] - 1];
}

/* Adds the open rows of each delivery that `transaction` dismisses to the effect. */
static bool measure_dismissals(struct run_transaction *transaction, struct error *error)
{
    struct history stored;
    if (!journal_read_history(transaction->workspace->journal, &transaction->arena, &stored, error))
        return false;
    for (size_t i = 0; i < transaction->applied.count; i++) {
        const struct journal_decision *decision = get_applied_decision(transaction, i);
        if (!decision_dismisses_delivery(decision))
            continue;
        const struct journal_delivery *delivery = &stored.deliveries[decision->delivery - 1];
        if (delivery->current->held &&
            !measure_delivery(transaction, &transaction->gate, delivery, nullptr, true, error))
            return false;
    }
    return true;
}

static void sum_unapproved_amounts(struct gate *gate, const char *user)
{
    LIST_EACH(event, gate->controls.events) {
        if (event->kind != CONTROL_EFFECT || strcmp(event->user, user) != 0)
            continue;
        if (event->is_approved)
            currency_sums_free(&gate->earlier_amounts);
        for (size_t i = 0; !event->is_approved && i < event->amounts.count; i += 2) {
            struct decimal amount = {};
            decimal_parse(str_from_cstr(event->amounts.items[i + 1]), &amount);
            currency_sums_add_amount(&gate->earlier_amounts, str_from_cstr(event->amounts.items[i]),
                                     amount);
        }
    }
}

/* Returns a message for the first currency in which `gate->effect` plus `gate->earlier_amounts`
 * exceeds the threshold, or null. */
static const char *describe_exceeded_threshold(const struct gate *gate, struct arena *arena)
{
    LIST_EACH(amount, gate->effect.amounts.list) {
        struct str currency = str_from_cstr(amount->currency);
        const struct decimal *earlier_sum =
            currency_amount_list_find(&gate->earlier_amounts.list, currency);
        struct decimal earlier = earlier_sum ? *earlier_sum : (struct decimal){};
        if (!decimal_is_less(gate->controls.threshold, decimal_add(amount->sum, earlier)))
            continue;
        struct buf text = {};
        buf_add_cstr(&text, "it moves ");
        decimal_print_money(&text, currency, amount->sum);
        if (earlier.units) {
            buf_add_cstr(&text, " after ");
            decimal_print_money(&text, currency, earlier);
            buf_add_cstr(&text, " without approval");
        }
        buf_printf(&text, ", and the threshold is %s",
                   policy_format_threshold(&gate->controls, arena));
        return arena_consume_buf(arena, &text);
    }
    return nullptr;
}

static const char *find_approval_cause(struct run_transaction *transaction)
{
    const struct gate *gate = &transaction->gate;
    if (gate->replaced_rules.files.count)
        return "the rules were edited by hand";
    for (size_t i = 0; i < transaction->applied.count; i++) {
        enum decision_kind kind = get_applied_decision(transaction, i)->kind;
        if (decision_get_kind_info(kind)->needs_approval)
            return arena_format_text(&transaction->arena, "it includes a %s decision",
                                     decision_get_kind_name(kind));
    }
    if (gate->changes_stake)
        return "it changes the stake column, by which amounts are measured";
    const char *excess = describe_exceeded_threshold(gate, &transaction->arena);
    return excess || !gate->effect.unknown_count ? excess : "it moves an unknown amount";
}

static void hash_effect(struct run_transaction *transaction)
{
    struct gate *gate = &transaction->gate;
    char rules_sha256[SHA256_HEX_SIZE] = "";
    if (gate->replaced_rules.files.count)
        controls_hash_rules(gate_get_base_rules(transaction), rules_sha256);
    digest_hash_bytes(str_from_cstr(arena_format_text(&transaction->arena, "%s %s",
                                                      gate->effect.sha256, rules_sha256)),
                      gate->effect_sha256);
}

/* Sets `waiting`, `approvals` and `has_lapsed` of `transaction->gate`. */
static void match_approvals(struct run_transaction *transaction)
{
    struct gate *gate = &transaction->gate;
    struct arena *arena = &transaction->arena;
    enum subject_state {
        NOT_SUBJECT,
        UNAPPROVED,
        LAPSED,
        APPROVED
    } *states = arena_calloc(arena, transaction->decisions.count + 1, sizeof *states);
    LIST_EACH(id, gate->subjects)
        states[*id] = UNAPPROVED;
    int64_t *approvals = arena_calloc(arena, gate->controls.events.count, sizeof *approvals);
    gate->approvals.items = approvals;
    LIST_EACH(event, gate->controls.events) {
        if (event->kind != CONTROL_APPROVE || strcmp(event->user, transaction->user) == 0)
            continue;
        bool is_current = strcmp(event->effect_sha256, gate->effect_sha256) == 0;
        bool is_used = false;
        LIST_EACH(id, event->decisions) {
            if ((size_t)*id > transaction->decisions.count || states[*id] == NOT_SUBJECT ||
                states[*id] == APPROVED)
                continue;
            states[*id] = is_current ? APPROVED : LAPSED;
            is_used = is_current;
        }
        if (is_used)
            approvals[gate->approvals.count++] = event->receipt;
    }
    int64_t *waiting = arena_calloc(arena, gate->subjects.count, sizeof *waiting);
    gate->waiting.items = waiting;
    LIST_EACH(id, gate->subjects) {
        if (states[*id] != APPROVED)
            waiting[gate->waiting.count++] = *id;
        gate->has_lapsed |= states[*id] == LAPSED;
    }
}

bool gate_assess_transaction(struct run_transaction *transaction, struct error *error)
{
    struct gate *gate = &transaction->gate;
    if (!gate->controls.has_policy)
        return true;
    if (!measure_dismissals(transaction, error))
        return false;
    sum_unapproved_amounts(gate, transaction->user);
    hash_effect(transaction);
    gate->cause = find_approval_cause(transaction);
    gate->request =
        controls_find_request(&transaction->decisions, DECISION_RERUN, transaction->user);
    gate->subjects = transaction->applied.count || !gate->request
                         ? transaction->applied
                         : (struct id_list){&gate->request->id, 1};
    match_approvals(transaction);
    return true;
}

int64_t gate_get_decision_delivery(const struct run_transaction *transaction, size_t index)
{
    const struct journal_decision *subject =
        run_transaction_get_target_decision(transaction, index);
    if (subject->kind == DECISION_DISMISS ||
        (size_t)subject->delivery > transaction->stored_delivery_count)
        return 0;
    const struct journal_delivery *delivery =
        &transaction->history.deliveries[subject->delivery - 1];
    bool uses_newest = decision_edits_rules(subject->kind) &&
                       (delivery->closed || delivery->pruned ||
                        subject != get_applied_decision(transaction, index));
    return uses_newest ? (int64_t)transaction->stored_delivery_count : subject->delivery;
}

static bool is_rerun_staged(const struct run_transaction *transaction, int64_t delivery)
{
    const struct journal_run *run = transaction->history.deliveries[delivery - 1].last;
    return run->staged_directory && run->supersedes;
}

/* Returns whether `transaction` reruns exactly the deliveries of the default plan. */
static bool matches_default_plan(struct run_transaction *transaction)
{
    size_t count = transaction->stored_delivery_count;
    bool *is_planned = arena_calloc(&transaction->arena, count + 1, sizeof *is_planned);
    for (size_t i = 0; i < transaction->applied.count; i++)
        is_planned[gate_get_decision_delivery(transaction, i)] = true;
    for (size_t number = 1; number <= count; number++)
        if (is_planned[number] != is_rerun_staged(transaction, (int64_t)number))
            return false;
    return true;
}

struct rerun_plan gate_parse_plan(const struct workspace *workspace,
                                  const struct journal_decision *request, struct arena *arena)
{
    cJSON *json = request ? cJSON_Parse(request->value) : nullptr;
    const cJSON *deliveries = json_get_member(json, "deliveries");
    const cJSON *totals = json_get_member(json, "expect");
    int64_t *numbers = arena_calloc(arena, (size_t)cJSON_GetArraySize(deliveries), sizeof *numbers);
    const char **texts = arena_calloc(arena, (size_t)cJSON_GetArraySize(totals), sizeof *texts);
    struct rerun_plan plan = {
        .deliveries.items = numbers, .is_clean = totals, .expected_totals.items = texts};
    JSON_EACH(number, deliveries)
        numbers[plan.deliveries.count++] = (int64_t)json_to_count(number);
    JSON_EACH(total, totals)
        texts[plan.expected_totals.count++] = arena_strdup(arena, cJSON_GetStringValue(total));
    if (json_get_member(json, "rules"))
        plan.rules_path =
            arena_format_text(arena, "%s/%s", workspace->path, json_get_text(json, "rules"));
    cJSON_Delete(json);
    return plan;
}

/* Saves the plan of `transaction` as a request. `rules_path` is null for the workspace's rules. */
static bool save_rerun_request(struct run_transaction *transaction, const char *rules_path,
                               struct error *error)
{
    struct arena *arena = &transaction->arena;
    cJSON *plan = cJSON_CreateObject();
    cJSON *numbers = cJSON_AddArrayToObject(plan, "deliveries");
    const struct journal_delivery *first = nullptr;
    for (size_t i = 0; i < transaction->stored_delivery_count; i++) {
        if (!is_rerun_staged(transaction, (int64_t)i + 1))
            continue;
        cJSON_AddItemToArray(numbers, cJSON_CreateNumber((double)(i + 1)));
        first = first ? first : &transaction->history.deliveries[i];
    }
    if (rules_path)
        json_add_cstr(plan, "rules", rules_path);
    if (first && is_clean_transaction(transaction))
        json_add_list(plan, "expect", first->last->expected_totals);
    struct buf text = {};
    if (first)
        buf_printf(&text, "Rerun delivery %" PRId64 " (%s)", first->number, first->first_name);
    else
        buf_add_cstr(&text, "Replay without a rerun");
    if (cJSON_GetArraySize(numbers) > 1)
        buf_printf(&text, " and %d more", cJSON_GetArraySize(numbers) - 1);
    struct journal_decision *request = arena_calloc(arena, 1, sizeof *request);
    *request = (struct journal_decision){.kind = DECISION_RERUN,
                                         .description = arena_consume_buf(arena, &text),
                                         .value = json_print(arena, plan)};
    cJSON_Delete(plan);
    if (!transaction->applied.count)
        transaction->gate.waiting = (struct id_list){&request->id, 1};
    return controls_save_request(transaction->workspace, request, arena, error);
}

/* Saves a request unless an approver can derive the plan of `transaction` from its decisions. */
static bool request_approval(struct run_transaction *transaction, struct error *error)
{
    struct workspace *workspace = transaction->workspace;
    const char *stored = journal_get_rules_path(workspace->journal, &transaction->arena, error);
    char *path = stored ? paths_make_relative_path(workspace->path,
                                                   transaction->bundle.files.items[0].path, error)
                        : nullptr;
    if (!path)
        return false;
    bool has_other_rules = strcmp(path, stored) != 0;
    bool ok = (transaction->applied.count && !transaction->gate.request && !has_other_rules &&
               matches_default_plan(transaction)) ||
              save_rerun_request(transaction, has_other_rules ? path : nullptr, error);
    free(path);
    return ok;
}

static bool report_missing_approval(const struct run_transaction *transaction, struct error *error)
{
    enum {
        LISTED_IDS_MAX = 20
    };
    const struct gate *gate = &transaction->gate;
    struct buf command = {};
    for (size_t i = 0; gate->waiting.count <= LISTED_IDS_MAX && i < gate->waiting.count; i++)
        buf_printf(&command, " %" PRId64, gate->waiting.items[i]);
    next_step_add_workspace_option(&command, transaction->workspace->path);
    /* For a clean, STATUS_ATTENTION would mean that the run is published. */
    error_write(error, is_clean_transaction(transaction) ? STATUS_USAGE : STATUS_ATTENTION,
                "Nothing was changed. This needs approval, because %s.%s Ask another account to run"
                " rowcall approve%s, then repeat this command.",
                gate->cause,
                gate->has_lapsed ? " The earlier approval has lapsed: the effect has changed." : "",
                buf_get_cstr(&command));
    buf_free(&command);
    return false;
}

/* Returns whether `transaction` fulfills the open rerun request in `transaction->gate.request`. */
static bool fulfills_request(struct run_transaction *transaction)
{
    const struct gate *gate = &transaction->gate;
    struct rerun_plan plan =
        gate_parse_plan(transaction->workspace, gate->request, &transaction->arena);
    bool is_complete = true;
    LIST_EACH(number, plan.deliveries)
        is_complete &= *number >= 1 && (size_t)*number <= transaction->stored_delivery_count &&
                       is_rerun_staged(transaction, *number);
    return gate->request && (is_complete || gate->cause);
}

static bool stage_effect_receipt(struct run_transaction *transaction, struct error *error)
{
    struct gate *gate = &transaction->gate;
    struct buf summary = {};
    buf_add_cstr(&summary, gate->cause ? "With approval: " : "Within the threshold: ");
    effect_describe(&summary, &gate->effect);
    cJSON *body = gate->receipt =
        controls_create_receipt(CONTROL_EFFECT, buf_get_cstr(&summary), nullptr);
    buf_free(&summary);
    cJSON *runs = cJSON_AddArrayToObject(body, "runs");
    for (size_t i = transaction->stored_run_count; i < transaction->history.run_count; i++)
        cJSON_AddItemToArray(runs, cJSON_CreateNumber((double)(i + 1)));
    cJSON_AddItemToObject(
        body, "amounts",
        currency_sums_build_json(gate->effect.amounts.list.items, gate->effect.amounts.list.count));
    json_add_count(body, "unknown_amounts", gate->effect.unknown_count);
    json_add_cstr(body, "effect_sha256", gate->effect_sha256);
    cJSON *approvals = cJSON_AddArrayToObject(body, "approvals");
    for (size_t i = 0; gate->cause && i < gate->approvals.count; i++)
        cJSON_AddItemToArray(approvals, cJSON_CreateNumber((double)gate->approvals.items[i]));
    char rules_sha256[SHA256_HEX_SIZE] = "";
    if (gate->replaced_rules.files.count ||
        is_trusted_bundle(gate, gate_get_base_rules(transaction)))
        controls_hash_rules(&transaction->bundle, rules_sha256);
    json_add_cstr(body, "rules_sha256", rules_sha256);
    if (!fulfills_request(transaction))
        gate->request = nullptr;
    return (!gate->request ||
            controls_add_decisions(transaction->workspace, body, "decisions",
                                   (struct id_list){&gate->request->id, 1}, error)) &&
           commit_add_receipt(transaction->commit, body, transaction->signer, error);
}

bool gate_enforce_policy(struct run_transaction *transaction, struct error *error)
{
    bool has_rerun = false;
    for (size_t i = transaction->stored_run_count; i < transaction->history.run_count; i++)
        has_rerun |= transaction->history.runs[i].supersedes != 0;
    if (!transaction->gate.controls.has_policy || (!has_rerun && !transaction->applied.count))
        return true;
    if (!gate_assess_transaction(transaction, error))
        return false;
    if (gate_is_blocking(&transaction->gate))
        return request_approval(transaction, error) && report_missing_approval(transaction, error);
    return stage_effect_receipt(transaction, error);
}

void gate_record_effect(struct run_transaction *transaction, struct journal *journal)
{
    const struct gate *gate = &transaction->gate;
    if (gate->receipt)
        journal_add_control_event(journal, gate->receipt);
    if (gate->receipt && gate->request)
        journal_set_decision_applied(journal, gate->request);
}

void gate_free(struct gate *gate)
{
    effect_free(&gate->effect);
    bundle_free(&gate->replaced_rules);
    currency_sums_free(&gate->earlier_amounts);
    cJSON_Delete(gate->receipt);
}
