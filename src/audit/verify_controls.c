/* verify_controls.c - validates the receipts against the closed periods and the policy. */
#include "audit/verify_internal.h"

#include <inttypes.h>

#include "decide/controls.h"

/* The controls in effect at one position in the chain. */
struct control_checker {
    struct verification *verification;
    struct controls stored;
    size_t event_count; /* number of control receipts so far */
    bool has_policy;
    uint64_t closed_through;
    const cJSON **unmeasured_runs; /* by run number: a rerun that no effect receipt lists yet */
    uint64_t counts[CONTROL_KIND_COUNT];
};

static bool report_changed_controls(const struct control_checker *checker, uint64_t receipt,
                                    struct error *error)
{
    return error_set(error, STATUS_FAILED,
                     "%s/review.db has been changed: its policies, approvals and closed periods"
                     " do not match receipt %" PRIu64 "." RECOVER_ADVICE,
                     checker->verification->chain.workspace->path, receipt);
}

static bool check_stored_event(struct control_checker *checker, const cJSON *body,
                               struct error *error)
{
    const struct control_event_list *events = &checker->stored.events;
    const struct control_event *event =
        checker->event_count < events->count ? &events->items[checker->event_count++] : nullptr;
    cJSON *stored = event ? cJSON_Parse(event->body) : nullptr;
    bool is_equal = event && (uint64_t)event->receipt == json_get_count(body, "receipt") &&
                    cJSON_Compare(stored, body, true);
    cJSON_Delete(stored);
    return is_equal || report_changed_controls(checker, json_get_count(body, "receipt"), error);
}

/* Checks the decisions that the receipt `body` approved or rejected, which may be pending. */
static bool check_reviewed_decisions(struct control_checker *checker, const cJSON *body,
                                     struct error *error)
{
    JSON_EACH(item, json_get_member(body, "reviewed")) {
        char sha256[SHA256_HEX_SIZE];
        if (!journal_hash_decision(checker->verification->chain.workspace->journal,
                                   (int64_t)json_get_count(item, "id"), sha256, error))
            return false;
        if (strcmp(sha256, json_get_text(item, "sha256")) != 0)
            return report_changed_controls(checker, json_get_count(body, "receipt"), error);
    }
    return true;
}

static bool check_run_receipt(struct control_checker *checker, const cJSON *body,
                              struct error *error)
{
    uint64_t delivery = json_get_count(body, "delivery");
    if (delivery <= checker->closed_through)
        return error_set(error, STATUS_FAILED,
                         "A closed period has changed: %s made run %" PRIu64 " of delivery %" PRIu64
                         " while that delivery was closed (%s). Ask for the reason, and compare the"
                         " totals with the receipt of the closing.",
                         json_get_text(body, "user"), json_get_count(body, "run"), delivery,
                         receipt_chain_get_path(&checker->verification->chain, body));
    if (checker->has_policy && json_get_count(body, "supersedes"))
        checker->unmeasured_runs[json_get_count(body, "run")] = body;
    return true;
}

static bool check_receipt(struct control_checker *checker, const cJSON *body, struct error *error)
{
    if (receipt_has_kind(body, "run"))
        return check_run_receipt(checker, body, error);
    enum control_kind kind = control_kind_find(json_get_text(body, "kind"));
    if (kind == CONTROL_KIND_COUNT)
        return true;
    checker->counts[kind]++;
    if (kind == CONTROL_POLICY)
        checker->has_policy = *json_get_text(body, "approve_above");
    if (kind == CONTROL_CLOSE || kind == CONTROL_REOPEN)
        checker->closed_through = json_get_count(body, "closed_through");
    JSON_EACH(run, json_get_member(body, "runs"))
        if (json_to_count(run) <= checker->verification->runs.count)
            checker->unmeasured_runs[json_to_count(run)] = nullptr;
    return check_reviewed_decisions(checker, body, error);
}

/* Checks that the dismissed state of each closed delivery in the receipt `body` is unchanged. A
 * dismissal changes the open rows without a run. Skips and updates `is_checked`, which is indexed
 * by delivery number. */
static bool check_closed_dismissals(const struct control_checker *checker, const cJSON *body,
                                    bool *is_checked, struct error *error)
{
    const struct history *history = &checker->verification->history;
    JSON_EACH(entry, json_get_member(body, "deliveries")) {
        uint64_t number = json_get_count(entry, "delivery");
        if (!number || number > checker->closed_through || number > history->delivery_count ||
            is_checked[number])
            continue;
        is_checked[number] = true;
        const struct journal_delivery *delivery = &history->deliveries[number - 1];
        if (delivery->dismissed != cJSON_IsTrue(json_get_member(entry, "dismissed")))
            return error_set(error, STATUS_FAILED,
                             "A closed period has changed: delivery %" PRIu64 " was %s after"
                             " receipt %" PRIu64 " closed it. rowcall log shows by whom.",
                             number, delivery->dismissed ? "set aside" : "restored",
                             json_get_count(body, "receipt"));
    }
    return true;
}

bool verify_control_events(struct verification *verification, struct error *error)
{
    struct receipt_chain *chain = &verification->chain;
    struct control_checker checker = {.verification = verification};
    if (!controls_read(chain->workspace, &chain->arena, &checker.stored, error))
        return false;
    LIST_EACH(body, chain->bodies)
        if (control_kind_find(json_get_text(*body, "kind")) < CONTROL_KIND_COUNT &&
            !check_stored_event(&checker, *body, error))
            return false;
    return checker.event_count == checker.stored.events.count ||
           report_changed_controls(
               &checker, (uint64_t)checker.stored.events.items[checker.event_count].receipt, error);
}

bool verify_controls(struct verification *verification, struct error *error)
{
    struct receipt_chain *chain = &verification->chain;
    struct control_checker checker = {
        .verification = verification,
        .unmeasured_runs =
            arena_calloc(&chain->arena, verification->runs.count + 1, sizeof(const cJSON *))};
    LIST_EACH(body, chain->bodies)
        if (!check_receipt(&checker, *body, error))
            return false;
    bool *is_checked =
        arena_calloc(&chain->arena, verification->history.delivery_count + 1, sizeof *is_checked);
    for (size_t i = chain->bodies.count; i-- > 0;)
        if (!check_closed_dismissals(&checker, chain->bodies.items[i], is_checked, error))
            return false;
    for (size_t number = 1; number <= verification->runs.count; number++) {
        const cJSON *body = checker.unmeasured_runs[number];
        if (body)
            return error_set(error, STATUS_FAILED,
                             "%s made run %zu without the check of the approval policy (%s). Ask"
                             " for the reason; rowcall diff shows what the run changed.",
                             json_get_text(body, "user"), number,
                             receipt_chain_get_path(chain, body));
    }
    json_add_count(verification->result, "closed_through", checker.closed_through);
    json_add_count(verification->result, "reopenings", checker.counts[CONTROL_REOPEN]);
    json_add_count(verification->result, "approvals", checker.counts[CONTROL_APPROVE]);
    return true;
}
