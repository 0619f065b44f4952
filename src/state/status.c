#include "state/status.h"

#include <stdlib.h>
#include <time.h>

#include "base/calendar.h"
#include "base/timestamp.h"
#include "state/pending.h"
#include "store/journal/journal_write.h"

const char *delivery_state_get_name(enum delivery_state state)
{
    static const char *const names[] = {
        [DELIVERY_DONE] = "done",
        [DELIVERY_OPEN] = "open",
        [DELIVERY_RERUN_HELD] = "rerun held",
        [DELIVERY_HELD] = "held",
        [DELIVERY_SET_ASIDE] = "set aside",
        [DELIVERY_PRUNED] = "pruned",
    };
    return names[state];
}

bool status_get_delivery_state(struct workspace *workspace, const struct journal_delivery *delivery,
                               enum delivery_state *state, struct error *error)
{
    const struct journal_run *run = delivery->current;
    bool replaced = false;
    if (run->held &&
        !journal_are_inputs_published(workspace->journal, run->number, &replaced, error))
        return false;
    if (delivery->pruned)
        *state = DELIVERY_PRUNED;
    else if (run->held)
        *state = replaced || delivery->dismissed ? DELIVERY_SET_ASIDE : DELIVERY_HELD;
    else if (delivery->last->held)
        *state = DELIVERY_RERUN_HELD;
    else
        *state = run->rows[FATE_QUARANTINED] ? DELIVERY_OPEN : DELIVERY_DONE;
    return true;
}

/* Fills `status->totals` from the delivery's current run, whose totals are already sorted by
 * currency. */
static void compute_delivery_totals(struct delivery_status *status)
{
    const struct journal_run *run = status->delivery->current;
    struct status_totals *totals = &status->totals;
    if (run->held && status->state != DELIVERY_HELD)
        return;
    totals->open_rows = run->rows[FATE_QUARANTINED];
    *(run->held ? &totals->open_rows : &totals->clean_rows) += run->rows[FATE_CLEAN];
    totals->unreadable_count = delivery_state_is_open(status->state) ? run->unreadable_count : 0;
    for (size_t i = 0; i < run->total_count; i++) {
        const struct decimal *sums = run->totals[i].by_fate;
        struct status_amount amount = {run->totals[i].currency, sums[FATE_CLEAN],
                                       sums[FATE_QUARANTINED]};
        if (run->held) {
            amount.open = decimal_add(amount.open, amount.clean);
            amount.clean.units = 0;
        }
        *LIST_ADD(totals->amounts) = amount;
    }
}

static void add_totals(struct status_totals *sum, struct dict *currencies,
                       const struct status_totals *totals)
{
    sum->clean_rows += totals->clean_rows;
    sum->open_rows += totals->open_rows;
    sum->unreadable_count += totals->unreadable_count;
    for (size_t i = 0; i < totals->amounts.count; i++) {
        const struct status_amount *amount = &totals->amounts.items[i];
        size_t index = dict_add_key(currencies, str_from_cstr(amount->currency));
        if (index < sum->amounts.count) {
            struct status_amount *total = &sum->amounts.items[index];
            total->clean = decimal_add(total->clean, amount->clean);
            total->open = decimal_add(total->open, amount->open);
        } else {
            *LIST_ADD(sum->amounts) = *amount;
        }
    }
}

static int compare_amounts(const void *left, const void *right)
{
    return strcmp(((const struct status_amount *)left)->currency,
                  ((const struct status_amount *)right)->currency);
}

void status_sum_totals(struct status_totals *sum, const struct delivery_status *deliveries,
                       size_t count)
{
    struct dict currencies = {};
    for (size_t i = 0; i < count; i++)
        add_totals(sum, &currencies, &deliveries[i].totals);
    dict_free(&currencies);
    if (sum->amounts.count)
        qsort(sum->amounts.items, sum->amounts.count, sizeof *sum->amounts.items, compare_amounts);
}

void status_add_totals_json(cJSON *object, const struct status_totals *totals)
{
    cJSON *rows = cJSON_AddObjectToObject(object, "rows");
    json_add_count(rows, "clean", totals->clean_rows);
    json_add_count(rows, "open", totals->open_rows);
    cJSON *sums = cJSON_AddObjectToObject(object, "totals");
    for (size_t i = 0; i < totals->amounts.count; i++) {
        const struct status_amount *amount = &totals->amounts.items[i];
        cJSON *total = cJSON_AddObjectToObject(sums, amount->currency);
        json_add_amount(total, "clean", amount->clean);
        json_add_amount(total, "open", amount->open);
    }
    json_add_count(object, "unreadable", totals->unreadable_count);
}

const char *delivery_status_get_label(const struct delivery_status *status)
{
    if (!status->delivery->closed || status->state == DELIVERY_PRUNED)
        return delivery_state_get_name(status->state);
    return delivery_state_is_open(status->state) ? "carried" : "closed";
}

bool status_read(struct workspace *workspace, struct workspace_status *status, struct error *error)
{
    *status = (struct workspace_status){};
    if (!journal_read_history(workspace->journal, &status->arena, &status->history, error) ||
        !journal_read_decisions(workspace->journal, &status->arena, &status->decisions, error) ||
        !journal_read_control_events(workspace->journal, &status->arena, &status->controls,
                                     error) ||
        !journal_read_targets(workspace->journal, &status->arena, &status->targets, error) ||
        !journal_read_rejected_deliveries(workspace->journal, &status->arena, &status->refusals,
                                          error))
        return false;
    status->pending_count = pending_count_decisions(&status->decisions);
    int64_t current = time(nullptr);
    bool ok = true;
    for (size_t i = 0; ok && i < status->history.delivery_count; i++) {
        const struct journal_delivery *delivery = &status->history.deliveries[i];
        struct delivery_status *entry = LIST_ADD(status->deliveries);
        *entry = (struct delivery_status){.delivery = delivery,
                                          .age_days = current > delivery->timestamp
                                                          ? (current - delivery->timestamp) /
                                                                SECONDS_PER_DAY
                                                          : 0};
        ok = status_get_delivery_state(workspace, delivery, &entry->state, error);
        compute_delivery_totals(entry);
        status->open_delivery_count += delivery_state_is_open(entry->state);
    }
    status_sum_totals(&status->sum, status->deliveries.items, status->deliveries.count);
    return ok;
}

void status_free(struct workspace_status *status)
{
    for (size_t i = 0; i < status->deliveries.count; i++)
        free(status->deliveries.items[i].totals.amounts.items);
    free(status->deliveries.items);
    free(status->sum.amounts.items);
    arena_free(&status->arena);
    *status = (struct workspace_status){};
}

const struct log_entry *status_build_log(struct workspace_status *status, size_t *count)
{
    const struct history *history = &status->history;
    const struct decision_list *decisions = &status->decisions;
    *count =
        history->run_count + decisions->count + status->refusals.count + status->controls.count;
    struct log_entry *entries = arena_calloc(&status->arena, *count, sizeof *entries);
    size_t run_index = 0;
    size_t decision_index = 0;
    size_t refusal_index = 0;
    size_t control_index = 0;
    for (struct log_entry *entry = entries; entry < entries + *count; entry++) {
        const struct journal_refusal *refusal = refusal_index < status->refusals.count
                                                    ? &status->refusals.items[refusal_index]
                                                    : nullptr;
        const struct control_event *control = control_index < status->controls.count
                                                  ? &status->controls.items[control_index]
                                                  : nullptr;
        /* An exhausted list does not delay other entries, which may have been read later. */
        int64_t runs_done = run_index < history->run_count ? (int64_t)run_index : INT64_MAX;
        int64_t decisions_done =
            decision_index < decisions->count ? (int64_t)decision_index : INT64_MAX;
        if (control && runs_done >= control->after_run && decisions_done >= control->after_decision)
            entry->control = &status->controls.items[control_index++];
        else if (refusal && runs_done >= refusal->after_run &&
                 decisions_done >= refusal->after_decision)
            entry->refusal = &status->refusals.items[refusal_index++];
        else if (decisions_done == INT64_MAX ||
                 runs_done < decisions->items[decision_index].after_run)
            entry->run = &history->runs[run_index++];
        else
            entry->decision = &decisions->items[decision_index++];
    }
    return entries;
}

static void add_decision_arguments(cJSON *object, const struct journal_decision *decision)
{
    enum decision_kind kind = decision->kind;
    if (*decision->column)
        json_add_cstr(object, decision_sets_key(kind) ? "key" : "column", decision->column);
    if (decision_edits_mapping(kind) || kind == DECISION_DROP_ALWAYS || kind == DECISION_EXAMPLE)
        json_add_list(object, "values", decision->values);
    if (kind == DECISION_MAP || kind == DECISION_EXAMPLE || kind == DECISION_SET ||
        kind == DECISION_FIX)
        json_add_cstr(object, "value", decision->value);
    if (decision->match != MATCH_EXACT)
        json_add_cstr(object, "match", match_kind_get_name(decision->match));
    if (decision->source)
        json_add_cstr(object, "source", decision->source);
    if (*decision->factor)
        json_add_cstr(object, "factor", decision->factor);
    if (decision_covers_rows(kind))
        json_add_count(object, "rows", decision->row_count);
    if (decision->target)
        json_add_id(object, kind == DECISION_UNDO ? "undoes" : "redoes", decision->target);
}

cJSON *status_serialize_decision(const struct journal_decision *decision)
{
    cJSON *object = cJSON_CreateObject();
    json_add_id(object, "id", decision->id);
    json_add_cstr(object, "kind", decision_get_kind_name(decision->kind));
    json_add_cstr(object, "state", decision_get_state_name(decision->state));
    json_add_cstr(object, "user", decision->user);
    json_add_cstr(object, "time", timestamp_format(decision->timestamp, TIMESTAMP_ISO).text);
    json_add_cstr(object, "what", decision->description);
    json_add_cstr(object, "note", decision->note);
    json_add_id(object, "run", decision->run);
    json_add_id(object, "applied_in", decision->applied_run);
    json_add_id(object, "undone_by", decision->undone_by);
    add_decision_arguments(object, decision);
    return object;
}
