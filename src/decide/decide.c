#include <inttypes.h>

#include "decide/controls.h"
#include "decide/decide_internal.h"
#include "rules/edit/edit.h"
#include "state/columns.h"
#include "store/journal/checkpoint.h"
#include "store/journal/journal_write.h"

bool decide_needs_note(const struct run *run, const struct decision *decision)
{
    if (decision->kind != DECISION_FIX)
        return decision_get_kind_info(decision->kind)->needs_note;
    if (strcmp(decision->column, WHOLE_ROW) == 0)
        return true;
    size_t column = rules_find_column(run->rules, decision->column);
    return column != NONE && run->rules->columns.items[column].spec.type != TYPE_TEXT;
}

bool decide_dismisses_alerts(const struct run *run, const struct decision *decision)
{
    return decision->kind == DECISION_DISMISS &&
           (decision->column || !run->delivery->current->held || run->delivery->dismissed);
}

static bool column_has_factor(const struct rules *rules, const char *name)
{
    size_t column = rules_find_column(rules, name);
    return column != NONE && rules->columns.items[column].spec.gives_factor;
}

bool decide_needs_factor(const struct run *run, const char *column)
{
    return column_has_factor(run->rules, column);
}

static bool check_factors(const struct rules *rules, const struct resolved_decision *resolved,
                          size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        const struct journal_decision *record = &resolved[i].record;
        if (record->kind == DECISION_MAP && !*record->factor &&
            column_has_factor(rules, record->column))
            return error_set(
                error, STATUS_USAGE,
                "%s says how to read an amount, so mapping \"%s\" needs a factor: --factor 1 keeps "
                "the amounts, 0.01 turns cents into whole units, and -1 reverses the sign.",
                record->column, record->values.items[0]);
    }
    return true;
}

static bool edits_column(const struct journal_decision *record, const char *column)
{
    return decision_edits_rules(record->kind) && edit_key_contains(column, record->column);
}

static const char *get_header_name(const struct column_rule *column)
{
    return column->source ? column->source : column->name;
}

static bool is_column_in_run(const struct run *run, const struct column_rule *column)
{
    const struct row_schema *schema = run_rows_get_schema(run->rows);
    bool found = column->optional || column->origin == ORIGIN_FILE ||
                 column->origin == ORIGIN_LINE ||
                 columns_find_field(run->rules, schema, get_header_name(column)) != NONE;
    for (size_t i = 0; !found && i < column->aliases.count; i++)
        found = columns_find_field(run->rules, schema, column->aliases.items[i]) != NONE;
    return found;
}

/* Fails if an edit in `resolved` declares a new column that is missing from the input files of
 * `run`, because every replay would then fail. */
static bool check_new_columns(struct run *run, const struct rules *rules,
                              const struct resolved_decision *resolved, size_t count,
                              struct error *error)
{
    for (size_t i = 0; i < rules->columns.count; i++) {
        const struct column_rule *column = &rules->columns.items[i];
        bool is_edited = false;
        for (size_t j = 0; j < count; j++)
            is_edited |= edits_column(&resolved[j].record, column->name);
        if (!is_edited || rules_find_column(run->rules, column->name) != NONE ||
            run->rules->input.extra_columns == EXTRA_OMIT)
            continue;
        if (!run_get_rows(run, error))
            return false;
        if (column->source &&
            columns_find_field(run->rules, run_rows_get_schema(run->rows), column->name) != NONE)
            return error_set(error, STATUS_USAGE,
                             "The file has a column \"%s\" already. Choose another name.",
                             column->name);
        if (!is_column_in_run(run, column))
            return columns_report_unknown_field(run_rows_get_schema(run->rows),
                                                get_header_name(column), error);
    }
    return true;
}

static bool validate_decisions_with_preview(struct run *run, struct resolved_decision *resolved,
                                            size_t count, struct arena *arena, struct error *error)
{
    bool needs_preview = false;
    for (size_t i = 0; i < count; i++)
        needs_preview |= decision_get_kind_info(resolved[i].record.kind)->needs_preview;
    if (!needs_preview)
        return true;
    struct preview *preview = preview_build(run, resolved, count, arena, error);
    /* A missing factor also causes a compile error; check_mapping_factors overwrites `error` with a
     * more specific message. */
    if (!preview && error->status == STATUS_USAGE)
        check_factors(run->rules, resolved, count, error);
    bool ok = preview && check_factors(preview->rules, resolved, count, error) &&
              check_new_columns(run, preview->rules, resolved, count, error);
    ok = ok && decide_record_results(run, preview, resolved, count, arena, error);
    preview_close(preview);
    return ok;
}

static bool check_conflicts(struct run *run, struct resolved_decision *resolved, size_t count,
                            struct arena *arena, struct decision_list *list, struct error *error)
{
    const char *user = workspace_get_account_name(arena);
    struct history history; /* the delivery may have been closed since `run` was opened */
    bool ok = journal_read_decisions(run->workspace->journal, arena, list, error) &&
              journal_read_history(run->workspace->journal, arena, &history, error);
    for (size_t i = 0; ok && i < count; i++) {
        resolved[i].record.user = user;
        ok =
            (decision_is_alert_dismissal(&resolved[i].record) ||
             controls_check_delivery_open(&history.deliveries[run->delivery->number - 1], error)) &&
            decide_check_conflicts(run->workspace, list, &resolved[i], &run->job, error);
    }
    return ok;
}

bool decide_check_decision(struct run *run, const struct decision *decision,
                           struct buf *description, struct error *error)
{
    struct arena arena = {};
    struct decision_list list;
    struct resolved_decision *resolved = decide_resolve_decisions(run, decision, 1, &arena, error);
    bool ok = resolved && validate_decisions_with_preview(run, resolved, 1, &arena, error) &&
              check_conflicts(run, resolved, 1, &arena, &list, error);
    if (ok && description)
        buf_add_cstr(description, resolved->record.description);
    decide_free_resolved_decisions(resolved, 1);
    arena_free(&arena);
    return ok;
}

static bool check_run_is_explicit(const struct run *run, const struct decision *decision,
                                  struct error *error)
{
    bool is_for_delivery = decision->kind == DECISION_DROP_ALWAYS
                               ? decision->rows.location_count > 0
                               : !decision_edits_rules(decision->kind);
    size_t delivery_count = 0;
    for (size_t i = 0; i < run->history.delivery_count; i++)
        delivery_count += !run->history.deliveries[i].pruned;
    return run->is_explicit || !is_for_delivery || delivery_count == 1 ||
           decide_dismisses_alerts(run, decision) ||
           error_set(error, STATUS_USAGE,
                     "There are %zu deliveries, so say which one this is for: the newest, %s, is"
                     " --run %" PRId64 ". rowcall status lists the others.",
                     delivery_count, run->delivery->first_name, run->record->number);
}

static bool report_missing_note(struct error *error)
{
    return error_set(error, STATUS_USAGE,
                     "This decision needs a note that says why. Add --note TEXT.");
}

static bool check_required_notes(const struct run *run, const struct decision *decisions,
                                 const struct resolved_decision *resolved, size_t count,
                                 struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!*resolved[i].record.note && decide_needs_note(run, &decisions[i]))
            return report_missing_note(error);
    return true;
}

/* Returns the decisions of `batch`, resolved and validated, or null on failure. */
static struct resolved_decision *prepare_batch(const struct decision_batch *batch,
                                               struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < batch->count; i++)
        if (!check_run_is_explicit(batch->run, &batch->decisions[i], error))
            return nullptr;
    struct resolved_decision *resolved =
        decide_resolve_decisions(batch->run, batch->decisions, batch->count, arena, error);
    if (resolved &&
        validate_decisions_with_preview(batch->run, resolved, batch->count, arena, error) &&
        check_required_notes(batch->run, batch->decisions, resolved, batch->count, error))
        return resolved;
    decide_free_resolved_decisions(resolved, batch->count);
    return nullptr;
}

/* Adds `resolved` to the journal, in the caller's transaction. */
static bool add_batch_to_journal(const struct decision_batch *batch,
                                 struct resolved_decision *resolved, struct arena *arena,
                                 struct error *error)
{
    struct run *run = batch->run;
    struct journal *journal = run->workspace->journal;
    struct decision_list list;
    if (!check_conflicts(run, resolved, batch->count, arena, &list, error))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        journal_add_decision(journal, &resolved[i].record);
        journal_add_decision_rows(journal, resolved[i].record.id, &resolved[i].rows,
                                  run->job.inputs);
        const row_decision_list other_rows = {.items = resolved[i].other_rows.items,
                                              .count = resolved[i].other_rows.count};
        journal_add_decision_rows(journal, resolved[i].record.id, &other_rows,
                                  resolved[i].other_inputs.items);
        batch->saved[i] = resolved[i].record;
    }
    return true;
}

bool decide_save_batches(const struct decision_batch *batches, size_t count, struct arena *arena,
                         struct error *error)
{
    struct workspace *workspace = batches->run->workspace;
    struct resolved_decision **resolved = arena_calloc(arena, count, sizeof *resolved);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = (resolved[i] = prepare_batch(&batches[i], arena, error)) != nullptr;
    ok = ok && checkpoint_check_journal(workspace, error) &&
         journal_begin_write(workspace->journal, error);
    if (ok) {
        for (size_t i = 0; ok && i < count; i++)
            ok = add_batch_to_journal(&batches[i], resolved[i], arena, error);
        ok = journal_end_write(workspace->journal, ok, error);
    }
    for (size_t i = 0; i < count; i++)
        decide_free_resolved_decisions(resolved[i], batches[i].count);
    return ok;
}

bool decide_save_decisions(struct run *run, const struct decision *decisions, size_t count,
                           struct arena *arena, struct journal_decision *saved, struct error *error)
{
    return decide_save_batches(&(struct decision_batch){run, decisions, count, saved}, 1, arena,
                               error);
}

bool decide_save_decision(struct run *run, const struct decision *decision, struct arena *arena,
                          struct journal_decision *saved, struct error *error)
{
    return decide_save_decisions(run, decision, 1, arena, saved, error);
}

bool decide_save_dismissal_without_run(struct workspace *workspace, const struct decision *decision,
                                       struct arena *arena, struct journal_decision *saved,
                                       struct error *error)
{
    if (!decide_resolve_dismissal_without_run(workspace, decision, arena, saved, error) ||
        (!*saved->note && !report_missing_note(error)) ||
        !checkpoint_check_journal(workspace, error) ||
        !journal_begin_write(workspace->journal, error))
        return false;
    saved->user = workspace_get_account_name(arena);
    journal_add_decision(workspace->journal, saved);
    return journal_end_write(workspace->journal, true, error);
}

bool decide_list_pending_decisions(struct workspace *workspace, struct arena *arena,
                                   struct decision_list *pending, struct error *error)
{
    if (!journal_read_decisions(workspace->journal, arena, pending, error))
        return false;
    const char *user = workspace_get_account_name(arena);
    size_t count = 0;
    for (size_t i = 0; i < pending->count; i++)
        if (pending->items[i].state == DECISION_PENDING &&
            strcmp(pending->items[i].user, user) == 0)
            pending->items[count++] = pending->items[i];
    pending->count = count;
    return true;
}

bool decide_list_row_decisions(const struct run *run, const struct journal_decision *decision,
                               struct arena *arena, row_decision_list *rows, struct error *error)
{
    return journal_read_row_decisions(run->workspace->journal, (struct id_list){&decision->id, 1},
                                      &run->job, arena, rows, nullptr, error);
}
