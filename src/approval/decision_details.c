#include "approval/decision_details.h"

#include <stdlib.h>

#include "decide/decide.h"
#include "ops/controls/policy.h"
#include "rules/edit/edit.h"
#include "state/columns.h"

#define NOT_SET "(not set)"

struct details_builder {
    struct decision_reader *reader;
    const struct journal_decision *subject; /* the decision, or the target of an undo */
    struct decision_details *details;
    size_t change_limit;
    bool is_reversed;
};

static bool has_decision(const struct control_event *event, enum control_kind kind, int64_t id)
{
    LIST_EACH(item, event->decisions)
        if (*item == id)
            return event->kind == kind;
    return false;
}

/* Returns whether `controls` has an approved effect event that follows `approval` and has the same
 * effect checksum. */
static bool is_approval_used(const struct controls *controls, const struct control_event *approval)
{
    LIST_EACH(event, controls->events)
        if (event > approval && event->is_approved &&
            strcmp(event->effect_sha256, approval->effect_sha256) == 0)
            return true;
    return false;
}

const struct control_event *decision_find_approval(const struct controls *controls,
                                                   const struct journal_decision *decision)
{
    bool awaits_replay = decision->state == DECISION_PENDING || decision_is_request(decision->kind);
    for (size_t i = controls->events.count; i-- > 0;) {
        const struct control_event *event = &controls->events.items[i];
        if (has_decision(event, CONTROL_APPROVE, decision->id) &&
            (awaits_replay || is_approval_used(controls, event)))
            return event;
    }
    return nullptr;
}

/* Adds a copy of `change`, whose strings may be null, unless `builder->change_limit` is reached. */
static void add_change(struct details_builder *builder, struct decision_change change)
{
    struct decision_details *details = builder->details;
    struct arena *arena = &details->arena;
    if (details->change_count++ >= builder->change_limit)
        return;
    *ARENA_LIST_ADD(arena, details->changes) = (struct decision_change){
        .file = arena_strdup(arena, change.file),
        .line = change.line,
        .row_text = arena_strdup(arena, change.row_text),
        .subject = arena_strdup(arena, change.subject),
        .old_value =
            arena_strdup(arena, builder->is_reversed ? change.new_value : change.old_value),
        .new_value =
            arena_strdup(arena, builder->is_reversed ? change.old_value : change.new_value),
        .amount = arena_strdup(arena, change.amount)};
}

static struct run *open_reviewed_run(struct details_builder *builder, struct error *error)
{
    struct decision_reader *reader = builder->reader;
    if (!reader->run || reader->run->record->number != builder->subject->run) {
        run_close(reader->run);
        reader->run = run_open_for_rows(reader->workspace, nullptr, builder->subject->run, error);
    }
    return reader->run;
}

/* Returns the stake of `row` for display. If `is_counted` is true, also adds the stake to
 * `details`. */
static const char *add_row_amount(struct decision_details *details, const struct row_schema *schema,
                                  const struct row *row, bool is_counted, struct arena *arena)
{
    const struct amount *stake = row_get_stake(schema, row);
    if (stake->unreadable || stake->unit_unknown) {
        details->unknown_count += is_counted;
        return "?";
    }
    if (!stake->present)
        return "";
    if (is_counted)
        currency_sums_add_amount(&details->amounts, stake->currency, stake->number);
    struct buf text = {};
    decimal_print_money(&text, stake->currency, stake->number);
    return arena_consume_buf(arena, &text);
}

/* Adds the change that `decision` makes in `run`. `is_new_row` is false if an earlier row decision
 * has the same location. */
static bool add_row_change(struct details_builder *builder, struct run *run,
                           const struct row_decision *decision, bool is_new_row,
                           struct arena *arena, struct error *error)
{
    const struct row_schema *schema = run_rows_get_schema(run->rows);
    const struct row *row = run_rows_read(run->rows, decision->location, error);
    if (!row)
        return false;
    struct decision_change change = {
        .file = run->job.inputs[decision->location.file].name,
        .line = decision->location.line,
        .row_text = arena_copy_str(arena, row->record->raw).ptr,
        .subject =
            decision->action == ROW_FIX || decision->action == ROW_WAIVE ? decision->column : "",
        .old_value = decision->action == ROW_WAIVE ? reason_get_info(decision->reason)->label
                                                   : fate_get_name(row->fate),
        .new_value = decision->action == ROW_DROP ? fate_get_name(FATE_DROPPED)
                     : decision->action == ROW_WAIVE
                         ? "waived"
                         : decision_get_kind_name(builder->subject->kind)};
    if (decision->action == ROW_FIX) {
        size_t field = columns_find_field(run->rules, schema, decision->column);
        bool is_cell = field != NONE && row->has_values;
        change.old_value =
            is_cell ? arena_copy_str(arena, cell_get_text(row->cells[field])).ptr : change.row_text;
        change.new_value = decision->value;
        row = run_rows_try_fix(run->rows, decision->location, field, decision->value, error);
        if (!row)
            return false;
    }
    change.amount = add_row_amount(builder->details, schema, row, is_new_row, arena);
    add_change(builder, change);
    return true;
}

static bool add_row_changes(struct details_builder *builder, struct error *error)
{
    struct run *run = open_reviewed_run(builder, error);
    row_decision_list rows = {};
    struct arena scratch = {};
    bool ok =
        run && run_get_rows(run, error) &&
        decide_list_row_decisions(run, builder->subject, &builder->details->arena, &rows, error);
    struct dict locations = {};
    for (size_t i = 0; ok && i < rows.count; i++) {
        size_t known_count = locations.keys.count;
        bool is_new_row =
            dict_add_key(&locations, STR_BYTES(rows.items[i].location)) == known_count;
        arena_reset(&scratch);
        ok = add_row_change(builder, run, &rows.items[i], is_new_row, &scratch, error);
    }
    dict_free(&locations);
    arena_free(&scratch);
    free(rows.items);
    return ok;
}

/* Adds a change for each value of a decision that sets no key. `undo_record` may be null. */
static void add_value_changes(struct details_builder *builder, const cJSON *undo_record)
{
    const struct journal_decision *decision = builder->subject;
    struct arena *arena = &builder->details->arena;
    const char *target =
        decision->kind == DECISION_DROP_ALWAYS ? "(row dropped)"
        : decision->kind == DECISION_UNMAP     ? "(not mapped)"
        : *decision->factor ? arena_format_text(arena, "%s × %s", decision->value, decision->factor)
                            : decision->value;
    LIST_EACH(value, decision->values) {
        const char *old_value = *value;
        JSON_EACH(row, json_get_member(undo_record, "rows"))
            if (str_equal_caseless(str_from_cstr(json_get_text(row, "from")),
                                   str_from_cstr(*value)))
                old_value =
                    arena_format_text(arena, "%s, mapped to %s", *value, json_get_text(row, "to"));
        add_change(builder, (struct decision_change){.subject = decision->column,
                                                     .old_value = old_value,
                                                     .new_value = target});
    }
}

static bool add_rule_changes(struct details_builder *builder, bool is_pruned, struct error *error)
{
    const struct journal_decision *decision = builder->subject;
    char *computed = nullptr;
    /* An unapplied decision has no undo record, so compute one from the rules of its run. */
    if (!*decision->replaced_json && decision_sets_key(decision->kind) && !is_pruned) {
        struct run *run = open_reviewed_run(builder, error);
        if (!run)
            return false;
        struct error ignored;
        computed = edit_create_key_undo_record(&run->bundle, decision->column, &ignored);
    }
    cJSON *undo_record = cJSON_Parse(computed ? computed : decision->replaced_json);
    const cJSON *value = json_get_member(undo_record, "value");
    if (decision_sets_key(decision->kind))
        add_change(builder,
                   (struct decision_change){
                       .subject = decision->column,
                       .old_value = !value ? NOT_SET
                                    : cJSON_IsString(value)
                                        ? value->valuestring
                                        : json_print(&builder->details->arena, value),
                       .new_value = decision->kind == DECISION_SET ? decision->value : NOT_SET});
    else
        add_value_changes(builder, undo_record);
    cJSON_Delete(undo_record);
    free(computed);
    return true;
}

static void add_policy_change(struct details_builder *builder)
{
    const struct journal_decision *decision = builder->subject;
    const struct control_event *approval = builder->details->approval;
    const char *old_value = POLICY_OFF;
    LIST_EACH(event, builder->reader->controls->events)
        if (event->kind == CONTROL_POLICY && (!approval || event < approval))
            old_value = *event->threshold ? event->threshold : POLICY_OFF;
    add_change(builder, (struct decision_change){.subject = "approve above",
                                                 .old_value = old_value,
                                                 .new_value = decision->value});
}

static void add_clean_totals(struct currency_sums *sums, const struct journal_run *run,
                             bool subtract)
{
    for (size_t i = 0; !run->held && i < run->total_count; i++) {
        struct decimal sum = run->totals[i].by_fate[FATE_CLEAN];
        currency_sums_add_amount(sums, str_from_cstr(run->totals[i].currency),
                                 subtract ? decimal_negate(sum) : sum);
    }
}

static void add_run_amounts(struct decision_details *details, const struct history *history)
{
    int64_t number = details->decision->applied_run;
    if (number < 1 || (size_t)number > history->run_count)
        return;
    const struct journal_run *run = &history->runs[number - 1];
    if (run->held || !run->supersedes || number <= details->decision->after_run)
        return;
    add_clean_totals(&details->amounts, run, false);
    add_clean_totals(&details->amounts, &history->runs[run->supersedes - 1], true);
}

static bool add_changes(struct details_builder *builder, struct error *error)
{
    const struct journal_decision *subject = builder->subject;
    const struct history *history = builder->reader->history;
    bool is_pruned = subject->run < 1 || (size_t)subject->run > history->run_count ||
                     history->runs[subject->run - 1].pruned;
    if (decision_covers_rows(subject->kind)) {
        builder->details->is_pruned = is_pruned;
        return is_pruned || add_row_changes(builder, error);
    }
    add_run_amounts(builder->details, history);
    if (subject->kind == DECISION_POLICY)
        add_policy_change(builder);
    else if (subject->kind == DECISION_REOPEN)
        add_change(builder, (struct decision_change){.old_value = "closed", .new_value = "open"});
    else if (subject->kind == DECISION_PUBLISH || decision_dismisses_delivery(subject))
        add_change(builder, (struct decision_change){.old_value = "held",
                                                     .new_value = subject->kind == DECISION_PUBLISH
                                                                      ? "published"
                                                                      : "set aside"});
    return !decision_edits_rules(subject->kind) || add_rule_changes(builder, is_pruned, error);
}

bool decision_reader_read_details(struct decision_reader *reader, int64_t id, size_t change_limit,
                                  struct decision_details *details, struct error *error)
{
    const struct journal_decision *decision = &reader->decisions->items[id - 1];
    *details = (struct decision_details){
        .decision = decision, .approval = decision_find_approval(reader->controls, decision)};
    LIST_EACH(event, reader->controls->events)
        if (has_decision(event, CONTROL_REJECT, id))
            details->rejection = event;
    struct details_builder builder = {reader, decision, details, change_limit, false};
    while (builder.subject->kind == DECISION_UNDO) {
        builder.subject = &reader->decisions->items[builder.subject->target - 1];
        builder.is_reversed = !builder.is_reversed;
    }
    bool ok = add_changes(&builder, error);
    return ok;
}

void decision_reader_free(struct decision_reader *reader)
{
    run_close(reader->run);
    reader->run = nullptr;
}

void decision_details_free(struct decision_details *details)
{
    currency_sums_free(&details->amounts);
    arena_free(&details->arena);
    *details = (struct decision_details){};
}
