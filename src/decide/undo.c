/* undo.c - undoes and redoes decisions. */
#include <inttypes.h>
#include <stdlib.h>

#include "decide/controls.h"
#include "decide/decide_internal.h"
#include "store/journal/checkpoint.h"
#include "store/journal/journal_write.h"

/* State of one journal transaction on the decisions. */
struct undo_context {
    struct workspace *workspace;
    struct arena *arena;
    const char *user;
    const char *note;
    struct decision_list list;
};

static bool is_undoable(const struct journal_decision *decision)
{
    if (decision_is_request(decision->kind))
        return decision->state == DECISION_REQUESTED;
    return decision->kind != DECISION_UNDO &&
           (decision->state == DECISION_PENDING || decision->state == DECISION_APPLIED);
}

/* Adds an undo of `target` to the journal. The undo takes effect immediately unless `target` has
 * been applied. */
static void add_undo_decision(struct undo_context *context, struct journal_decision *target,
                              const char *description)
{
    /* A decision that crash recovery reset to DECISION_PENDING has a non-empty `replaced_json`, and
     * may be partly applied to the rules. */
    bool needs_replay = target->state == DECISION_APPLIED || *target->replaced_json;
    struct journal_decision undo = {
        .kind = DECISION_UNDO,
        .state = needs_replay ? DECISION_PENDING : DECISION_APPLIED,
        .user = context->user,
        .note = context->note,
        .description = description,
        .run = target->run,
        .target = target->id,
        .column = "",
        .value = "",
        .factor = "",
    };
    journal_add_decision(context->workspace->journal, &undo);
    journal_set_decision_undone(context->workspace->journal, target->id, undo.id);
    target->undone_by = undo.id;
    target->state = needs_replay ? DECISION_UNDOING : DECISION_UNDONE;
}

/* Fails if a later decision overlaps `target`. An undo restores the previous value, which would
 * discard the later edit. */
static bool check_no_dependent_edit(const struct undo_context *context,
                                    const struct journal_decision *target, struct error *error)
{
    for (size_t i = context->list.count; *target->replaced_json && i-- > 0;) {
        const struct journal_decision *other = &context->list.items[i];
        bool is_later = other->state == DECISION_PENDING ||
                        other->applied_run > target->applied_run ||
                        (other->applied_run == target->applied_run && other->id > target->id);
        if (other != target && is_undoable(other) && is_later &&
            decide_has_edit_overlap(target, other))
            return error_set(error, STATUS_USAGE,
                             "Decision %" PRId64 " (%s) has changed the same thing since. Undo that"
                             " first.",
                             other->id, other->description);
    }
    return true;
}

/* Fails if the delivery that an undo or redo of `decision` would rerun is pruned or closed. */
static bool check_delivery_changeable(const struct undo_context *context,
                                      const struct journal_decision *decision, struct error *error)
{
    struct history history;
    if (decision->state == DECISION_PENDING || decision_is_request(decision->kind) ||
        !decision->run)
        return true;
    if (!journal_read_history(context->workspace->journal, context->arena, &history, error))
        return false;
    const struct journal_run *run =
        run_find_record(&history, decision_edits_rules(decision->kind) ? 0 : decision->run, error);
    return run && (decision_is_alert_dismissal(decision) ||
                   controls_check_delivery_open(&history.deliveries[run->delivery - 1], error));
}

static bool record_undo(struct undo_context *context, struct journal_decision *target,
                        struct error *error)
{
    if (decision_is_request(target->kind) && target->state == DECISION_APPLIED)
        return error_set(error, STATUS_USAGE,
                         "Decision %" PRId64
                         " was a request that has been carried out, so it cannot"
                         " be undone. Reverse it with rowcall policy, close or replay.",
                         target->id);
    if (!is_undoable(target))
        return error_set(error, STATUS_USAGE,
                         "Decision %" PRId64 " was already undone by decision %" PRId64 ".",
                         target->id, target->undone_by);
    if (!check_no_dependent_edit(context, target, error) ||
        !check_delivery_changeable(context, target, error))
        return false;
    add_undo_decision(
        context, target,
        arena_format_text(context->arena, "Undo %" PRId64 ": %s", target->id, target->description));
    return true;
}

static bool check_redo_conflicts(struct undo_context *context, struct resolved_decision *copy,
                                 struct error *error)
{
    struct journal *journal = context->workspace->journal;
    struct run_sources sources;
    if (decision_is_request(copy->record.kind) || !copy->record.run)
        return true;
    if (!journal_read_run_sources(journal, copy->record.run, context->arena, &sources, error))
        return false;
    struct job job = {.inputs = sources.inputs, .input_count = sources.input_count};
    return journal_read_row_decisions(journal, (struct id_list){&copy->record.target, 1}, &job,
                                      context->arena, &copy->rows, nullptr, error) &&
           decide_check_conflicts(context->workspace, &context->list, copy, &job, error);
}

static bool record_redo(struct undo_context *context, struct journal_decision *undo,
                        struct journal_decision *result, struct error *error)
{
    struct journal *journal = context->workspace->journal;
    struct journal_decision *original = &context->list.items[undo->target - 1];
    if (original->kind == DECISION_UNDO || original->undone_by != undo->id)
        return error_set(error, STATUS_USAGE,
                         "Decision %" PRId64
                         " has nothing left to undo. rowcall log shows the decisions in effect.",
                         undo->id);
    if (undo->state == DECISION_PENDING) {
        add_undo_decision(context, undo,
                          arena_format_text(context->arena, "Keep %" PRId64 " after all: %s",
                                            original->id, original->description));
        journal_set_decision_undone(journal, original->id, 0);
        *result = *original;
        result->state = DECISION_APPLIED;
        result->undone_by = 0;
        return true;
    }
    struct resolved_decision copy = {.record = *original};
    copy.record.target = original->id;
    copy.record.user = context->user;
    copy.record.state = decision_is_request(original->kind) ? DECISION_REQUESTED : DECISION_PENDING;
    copy.record.applied_run = copy.record.undone_by = 0;
    copy.record.replaced_json = "";
    bool ok = check_delivery_changeable(context, original, error) &&
              check_redo_conflicts(context, &copy, error);
    if (ok) {
        journal_add_decision(journal, &copy.record);
        journal_copy_decision_rows(journal, original->id, copy.record.id);
        *result = copy.record;
    }
    free(copy.rows.items);
    return ok;
}

static struct journal_decision *find_undo_target(struct undo_context *context, int64_t id,
                                                 struct error *error)
{
    struct decision_list *list = &context->list;
    if (id > 0 && id <= (int64_t)list->count)
        return &list->items[id - 1];
    for (size_t i = list->count; !id && i-- > 0;)
        if (is_undoable(&list->items[i]) && strcmp(list->items[i].user, context->user) == 0)
            return &list->items[i];
    if (id)
        error_set(error, STATUS_USAGE, "There is no decision %" PRId64 ". rowcall log lists them.",
                  id);
    else
        error_set(
            error, STATUS_USAGE,
            "You have no decision to undo. For someone else's, give its number from rowcall log.");
    return nullptr;
}

/* Returns the newest undo by `context->user` that has not been redone. The search runs from newest
 * to oldest, and stops at a decision by `context->user` that is neither an undo nor a redo. */
static struct journal_decision *find_redoable_undo(struct undo_context *context,
                                                   struct error *error)
{
    bool *redone = arena_calloc(context->arena, context->list.count + 1, sizeof *redone);
    for (size_t i = context->list.count; i-- > 0;) {
        struct journal_decision *decision = &context->list.items[i];
        if (strcmp(decision->user, context->user) != 0)
            continue;
        if (!decision->target)
            break;
        if (decision->kind != DECISION_UNDO)
            redone[decision->target] = true;
        else if (decision->state != DECISION_UNDONE && !redone[decision->target] &&
                 context->list.items[decision->target - 1].kind != DECISION_UNDO)
            return decision;
    }
    error_set(error, STATUS_USAGE,
              "There is nothing to redo: you have undone nothing since your last decision.");
    return nullptr;
}

static bool begin_transaction(struct undo_context *context, const char *note, struct error *error)
{
    struct journal *journal = context->workspace->journal;
    context->user = workspace_get_account_name(context->arena);
    context->note = note ? note : "";
    return checkpoint_check_journal(context->workspace, error) &&
           journal_begin_write(journal, error) &&
           (journal_read_decisions(journal, context->arena, &context->list, error) ||
            journal_end_write(journal, false, error));
}

static bool undo_or_redo_decision(struct undo_context *context, int64_t id,
                                  struct journal_decision *result, struct error *error)
{
    struct journal_decision *target = find_undo_target(context, id, error);
    if (!target)
        return false;
    if (target->kind == DECISION_UNDO)
        return record_redo(context, target, result, error);
    bool ok = record_undo(context, target, error);
    *result = *target;
    return ok;
}

bool decide_cancel_decision(struct workspace *workspace, int64_t id, const char *note,
                            struct error *error)
{
    struct arena arena = {};
    struct undo_context context = {.workspace = workspace,
                                   .arena = &arena,
                                   .user = workspace_get_account_name(&arena),
                                   .note = note};
    struct journal_decision result;
    bool ok = journal_read_decisions(workspace->journal, &arena, &context.list, error) &&
              undo_or_redo_decision(&context, id, &result, error);
    arena_free(&arena);
    return ok;
}

bool decide_undo_decision(struct workspace *workspace, int64_t id, const char *note,
                          struct arena *arena, struct journal_decision *undone, struct error *error)
{
    struct undo_context context = {.workspace = workspace, .arena = arena};
    if (!begin_transaction(&context, note, error))
        return false;
    return journal_end_write(workspace->journal, undo_or_redo_decision(&context, id, undone, error),
                             error);
}

bool decide_redo_decision(struct workspace *workspace, struct arena *arena,
                          struct journal_decision *redone, struct error *error)
{
    struct undo_context context = {.workspace = workspace, .arena = arena};
    if (!begin_transaction(&context, nullptr, error))
        return false;
    struct journal_decision *undo = find_redoable_undo(&context, error);
    return journal_end_write(workspace->journal, undo && record_redo(&context, undo, redone, error),
                             error);
}
