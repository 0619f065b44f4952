#include "state/mapping_batch.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "base/unicode.h"
#include "value/trim.h"

static map_row_list list_decision_rows(const struct journal_decision *decision, struct arena *arena)
{
    map_row_list rows = {};
    const char *day =
        arena_strdup(arena, timestamp_format(decision->timestamp, TIMESTAMP_DAY).text);
    for (size_t i = 0; i < decision->values.count; i++)
        *ARENA_LIST_ADD(arena, rows) =
            (struct map_row){.from = decision->values.items[i],
                             .to = decision->value,
                             .match = decision->match,
                             .factor = *decision->factor ? decision->factor : nullptr,
                             .by = decision->user,
                             .on = day,
                             .note = *decision->note ? decision->note : nullptr};
    return rows;
}

bool mapping_change_read(struct mapping_change *change, struct journal_decision *decision,
                         const struct journal_decision *undone, struct arena *arena)
{
    *change = (struct mapping_change){.decision = decision, .column = decision->column};
    if (decision_edits_mapping(decision->kind)) {
        change->rows[decision->kind == DECISION_MAP ? MAPPING_ADD : MAPPING_REMOVE] =
            list_decision_rows(decision, arena);
        return true;
    }
    struct mapping_undo undo;
    if (!undone || !edit_parse_mapping_undo_record(undone->replaced_json, arena, &undo))
        return false;
    change->column = undo.column;
    change->rows[MAPPING_REMOVE] = undo.added_rows;
    change->rows[undone->kind == DECISION_MAP ? MAPPING_ADD : MAPPING_RESTORE] = undo.old_rows;
    return true;
}

/* Returns a key that is equal for all rows that a table may treat as the same entry. */
static struct str make_row_key(const struct map_row *row, struct buf *key, struct buf *scratch)
{
    key->len = 0;
    unicode_add_folded_text(key, trim_text(str_from_cstr(row->from), scratch));
    return buf_get_str(key);
}

bool mapping_batch_accepts_change(const struct mapping_batch *batch,
                                  const struct mapping_change *change)
{
    const char *source = change->decision->source;
    bool is_accepted =
        !(source && batch->source && strcmp(source, batch->source) != 0) &&
        !(change->rows[MAPPING_REMOVE].count && batch->steps[MAPPING_RESTORE].rows.count);
    struct buf key = {};
    struct buf scratch = {};
    for (enum mapping_step step = 0; step < MAPPING_STEP_COUNT; step++)
        LIST_EACH(row, change->rows[step]) {
            size_t index = dict_find_key(&batch->keys, make_row_key(row, &key, &scratch));
            is_accepted &=
                index == DICT_ABSENT || step == MAPPING_ADD || batch->key_steps.items[index] < step;
        }
    buf_free(&key);
    buf_free(&scratch);
    return is_accepted;
}

void mapping_batch_add_change(struct mapping_batch *batch, const struct mapping_change *change,
                              struct arena *arena)
{
    struct buf key = {};
    struct buf scratch = {};
    batch->first_decision = batch->first_decision ? batch->first_decision : change->decision;
    batch->source = batch->source ? batch->source : change->decision->source;
    batch->column = change->column;
    for (enum mapping_step step = 0; step < MAPPING_STEP_COUNT; step++) {
        struct mapping_step_edits *edits = &batch->steps[step];
        if (!change->rows[step].count)
            continue;
        *ARENA_LIST_ADD(arena, edits->row_counts) = change->rows[step].count;
        *ARENA_LIST_ADD(arena, edits->decisions) = change->decision;
        LIST_EACH(row, change->rows[step]) {
            *ARENA_LIST_ADD(arena, edits->rows) = *row;
            size_t index = dict_add_key(&batch->keys, make_row_key(row, &key, &scratch));
            if (index == batch->key_steps.count)
                *ARENA_LIST_ADD(arena, batch->key_steps) = step;
            batch->key_steps.items[index] = step;
        }
    }
    buf_free(&key);
    buf_free(&scratch);
}

void decision_store_undo_record(struct journal_decision *decision, const char *undo_record,
                                struct arena *arena)
{
    if (undo_record && !*decision->replaced_json)
        decision->replaced_json = arena_strdup(arena, undo_record);
}

/* Creates the undo records of `step`, and stores them in its decisions. */
static bool store_undo_records(const struct mapping_batch *batch, enum mapping_step step,
                               const struct bundle *bundle, struct arena *arena,
                               struct error *error)
{
    const struct mapping_step_edits *edits = &batch->steps[step];
    size_t count = edits->decisions.count;
    char **records = arena_calloc(arena, count, sizeof *records);
    /* A saved decision's rows may already have been removed, manually or before a crash. */
    bool must_exist = !batch->first_decision->id;
    bool ok = step == MAPPING_ADD
                  ? edit_create_mapping_undo_records(bundle, batch->column, edits->rows.items,
                                                     edits->row_counts.items, count, records, error)
                  : edit_create_removal_undo_records(bundle, batch->column, edits->rows.items,
                                                     edits->row_counts.items, count, must_exist,
                                                     records, error);
    for (size_t i = 0; i < count; i++) {
        if (ok && edits->decisions.items[i]->kind != DECISION_UNDO)
            decision_store_undo_record(edits->decisions.items[i], records[i], arena);
        free(records[i]);
    }
    return ok;
}

bool mapping_batch_apply(const struct mapping_batch *batch, bool stores_undo_records,
                         struct bundle *bundle, struct arena *arena, struct error *error)
{
    const char *column = batch->column;
    const map_row_list removed = batch->steps[MAPPING_REMOVE].rows;
    const map_row_list added = batch->steps[MAPPING_ADD].rows;
    const struct mapping_step_edits *restored = &batch->steps[MAPPING_RESTORE];
    /* Creating the undo record of an unsaved removal also checks that its rows exist. */
    bool records_removals = stores_undo_records || !batch->first_decision->id;
    if (removed.count &&
        !((!records_removals || store_undo_records(batch, MAPPING_REMOVE, bundle, arena, error)) &&
          edit_remove_mapping_rows(bundle, column, removed.items, removed.count, error)))
        return false;
    if (restored->rows.count &&
        !edit_restore_mapping_rows(bundle, column, restored->rows.items, restored->row_counts.items,
                                   restored->row_counts.count, error))
        return false;
    return !added.count ||
           ((!stores_undo_records ||
             store_undo_records(batch, MAPPING_ADD, bundle, arena, error)) &&
            (!batch->source || edit_declare_category(bundle, column, batch->source, error)) &&
            edit_add_mapping_rows(bundle, column, added.items, added.count, error));
}

void mapping_batch_free(struct mapping_batch *batch)
{
    dict_free(&batch->keys);
}
