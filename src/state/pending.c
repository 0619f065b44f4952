#include "state/pending.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "state/mapping_batch.h"

static bool extend_drop_values_list(const struct journal_decision *decision, struct bundle *bundle,
                                    char **undo_record, struct error *error)
{
    char *key = mem_format_text("%s.drop_values", decision->column);
    struct text_list values = decision->values;
    *undo_record = edit_create_list_undo_record(bundle, key, values.items, values.count, error);
    bool ok = *undo_record && edit_extend_list(bundle, key, values.items, values.count, error);
    free(key);
    return ok;
}

static bool edit_examples(const struct journal_decision *decision, struct bundle *bundle,
                          char **undo_record, struct error *error)
{
    struct example_row row = {decision->column, decision->values.items[0], decision->value};
    *undo_record = edit_add_example(bundle, &row, error);
    return *undo_record;
}

static bool edit_key(const struct journal_decision *decision, struct bundle *bundle,
                     char **undo_record, struct error *error)
{
    const char *key = decision->column;
    *undo_record = edit_create_key_undo_record(bundle, key, error);
    return *undo_record &&
           (decision->kind == DECISION_SET ? edit_set_key(bundle, key, decision->value, error)
                                           : edit_unset_key(bundle, key, error));
}

static bool edit_rules(struct journal_decision *decision, bool stores_undo_record,
                       struct bundle *bundle, struct arena *arena, struct error *error)
{
    struct mapping_change change;
    if (mapping_change_read(&change, decision, nullptr, arena)) {
        struct mapping_batch batch = {};
        mapping_batch_add_change(&batch, &change, arena);
        bool ok = mapping_batch_apply(&batch, stores_undo_record, bundle, arena, error);
        mapping_batch_free(&batch);
        return ok;
    }
    char *undo_record = nullptr;
    bool ok = decision->kind == DECISION_EXAMPLE
                  ? edit_examples(decision, bundle, &undo_record, error)
              : decision->kind == DECISION_DROP_ALWAYS
                  ? extend_drop_values_list(decision, bundle, &undo_record, error)
                  : edit_key(decision, bundle, &undo_record, error);
    if (ok && stores_undo_record)
        decision_store_undo_record(decision, undo_record, arena);
    free(undo_record);
    return ok;
}

bool pending_edit_rules(struct journal_decision *decision, struct bundle *bundle,
                        struct arena *arena, struct error *error)
{
    return edit_rules(decision, false, bundle, arena, error);
}

struct table_batch {
    const struct bundle_file *table;
    struct mapping_batch edits;
};

/* State of pending_apply_decisions. Each edit of a table rewrites the whole table, so these edits
 * are deferred until another kind of edit could depend on them. */
struct decision_applier {
    struct decision_list *list;
    struct bundle *bundle;
    struct arena *arena;
    bool stores_undo_records;
    LIST(struct table_batch) batches; /* at most one for each table */
};

static bool report_inapplicable_decision(const struct journal_decision *decision,
                                         struct error *error)
{
    return error_prefix(error,
                        "Your pending decision %" PRId64 " (%s) no longer fits the rules;"
                        " rowcall undo %" PRId64 " cancels it",
                        decision->id, decision->description, decision->id);
}

static void clear_batches(struct decision_applier *applier)
{
    LIST_EACH(batch, applier->batches)
        mapping_batch_free(&batch->edits);
    applier->batches.count = 0;
}

static bool flush_batches(struct decision_applier *applier, struct error *error)
{
    LIST_EACH(batch, applier->batches)
        if (!mapping_batch_apply(&batch->edits, applier->stores_undo_records, applier->bundle,
                                 applier->arena, error))
            return report_inapplicable_decision(batch->edits.first_decision, error);
    clear_batches(applier);
    return true;
}

/* Returns the batch that `change` can be added to, or null. */
static struct table_batch *find_batch(const struct decision_applier *applier,
                                      const struct mapping_change *change)
{
    LIST_EACH(batch, applier->batches)
        if (strcmp(batch->edits.column, change->column) == 0)
            return mapping_batch_accepts_change(&batch->edits, change) ? batch : nullptr;
    return nullptr;
}

static bool has_batch_for_table(const struct decision_applier *applier,
                                const struct bundle_file *table)
{
    LIST_EACH(batch, applier->batches)
        if (batch->table == table)
            return true;
    return false;
}

/* Applies or defers `decision`, which edits the rules or is an undo. */
static bool apply_decision(struct decision_applier *applier, struct journal_decision *decision,
                           struct error *error)
{
    struct journal_decision *undone =
        decision->kind == DECISION_UNDO ? &applier->list->items[decision->target - 1] : nullptr;
    if (undone)
        undone->state = DECISION_UNDONE;
    if (undone && !*undone->replaced_json)
        return true;
    struct mapping_change change;
    bool is_mapping = mapping_change_read(&change, decision, undone, applier->arena);
    struct table_batch *batch = is_mapping ? find_batch(applier, &change) : nullptr;
    const struct bundle_file *table =
        is_mapping && !batch ? edit_find_mapping_table(applier->bundle, change.column) : nullptr;
    if (!batch && (!table || has_batch_for_table(applier, table)) && !flush_batches(applier, error))
        return false;
    if (table) {
        batch = LIST_ADD(applier->batches);
        *batch = (struct table_batch){.table = table};
    }
    if (batch) {
        mapping_batch_add_change(&batch->edits, &change, applier->arena);
        return true;
    }
    bool ok = undone ? edit_apply_undo_record(applier->bundle, undone->replaced_json, error)
                     : edit_rules(decision, applier->stores_undo_records, applier->bundle,
                                  applier->arena, error);
    return ok || report_inapplicable_decision(decision, error);
}

bool pending_apply_decisions(struct decision_list *list, const char *user, struct bundle *bundle,
                             struct arena *arena, struct id_list *applied, struct error *error)
{
    struct decision_applier applier = {
        .list = list, .bundle = bundle, .arena = arena, .stores_undo_records = applied != nullptr};
    int64_t *ids = arena_calloc(arena, list->count, sizeof *ids);
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < list->count; i++) {
        struct journal_decision *decision = &list->items[i];
        if (decision->state != DECISION_PENDING || strcmp(decision->user, user) != 0)
            continue;
        if (decision->kind == DECISION_UNDO || decision_edits_rules(decision->kind))
            ok = apply_decision(&applier, decision, error);
        decision->state = DECISION_APPLIED;
        ids[count++] = decision->id;
    }
    ok = ok && flush_batches(&applier, error);
    clear_batches(&applier);
    free(applier.batches.items);
    if (applied)
        *applied = (struct id_list){ids, count};
    return ok;
}

bool pending_read_decisions_and_rules(struct workspace *workspace, const char *rules_path,
                                      struct bundle *bundle, struct arena *arena,
                                      struct decision_list *list, struct error *error)
{
    /* The decisions are read first, so that during a concurrent replay the rules are never older
     * than the decisions. */
    if (!journal_read_decisions(workspace->journal, arena, list, error) ||
        !workspace_wait_for_commit(workspace, error))
        return false;
    char *stored_path = rules_path ? nullptr : workspace_get_rules_path(workspace, error);
    bool ok = (rules_path || stored_path) &&
              bundle_read(bundle, rules_path ? rules_path : stored_path, error);
    if (!ok && stored_path && !file_exists(stored_path))
        error_set(error, STATUS_USAGE,
                  "The rules are no longer at %s. Say where they are now: rowcall replay -r RULES.",
                  stored_path);
    free(stored_path);
    return ok;
}

size_t pending_count_decisions(const struct decision_list *list)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->items[i].state == DECISION_PENDING;
    return count;
}

static struct text_list list_accepted_holds(const struct decision_list *list, int64_t delivery,
                                            bool *found, struct arena *arena)
{
    size_t capacity = 0;
    for (size_t i = 0; i < list->count; i++)
        capacity += list->items[i].kind == DECISION_PUBLISH ? list->items[i].values.count : 0;
    const char **keys = arena_calloc(arena, capacity, sizeof *keys);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct journal_decision *decision = &list->items[i];
        if (decision->kind != DECISION_PUBLISH || decision->delivery != delivery ||
            !pending_is_decision_active(decision))
            continue;
        found[i] = true;
        for (size_t j = 0; j < decision->values.count; j++)
            keys[count++] = decision->values.items[j];
    }
    return (struct text_list){keys, count};
}

bool pending_find_active_decisions(struct workspace *workspace, const struct decision_list *list,
                                   int64_t delivery, struct job *job, row_decision_list *rows,
                                   struct arena *arena, struct active_decisions *active,
                                   struct error *error)
{
    int64_t *ids = arena_calloc(arena, list->count, sizeof *ids);
    bool *found = arena_calloc(arena, list->count, sizeof *found);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (decision_covers_rows(list->items[i].kind) &&
            pending_is_decision_active(&list->items[i]))
            ids[count++] = list->items[i].id;
    if (!run_job_set_decisions(job, workspace, (struct id_list){ids, count}, arena, rows, found,
                               error))
        return false;
    active->accepted_holds = list_accepted_holds(list, delivery, found, arena);
    active->ids = (struct id_list){ids, 0};
    for (size_t i = 0; i < list->count; i++) {
        const struct journal_decision *decision = &list->items[i];
        if (found[i] || (decision_is_answer(decision->kind) && decision->delivery <= delivery &&
                         pending_is_decision_active(decision)))
            ids[active->ids.count++] = decision->id;
    }
    return run_job_set_answers(job, workspace, active->ids, arena, error);
}

struct id_list pending_list_drop_decisions(const struct decision_list *list, struct arena *arena)
{
    int64_t *ids = arena_calloc(arena, list->count, sizeof *ids);
    size_t count = 0;
    LIST_EACH(decision, *list)
        if ((decision->kind == DECISION_DROP || decision->kind == DECISION_PREFER ||
             decision_is_answer(decision->kind)) &&
            pending_is_decision_active(decision))
            ids[count++] = decision->id;
    return (struct id_list){ids, count};
}
