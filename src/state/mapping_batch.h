/* mapping_batch.h - combines many edits of one mapping table, each of which would otherwise rewrite
 * the whole table. The table and the undo records equal those of separate edits. */
#ifndef ROWCALL_STATE_MAPPING_BATCH_H
#define ROWCALL_STATE_MAPPING_BATCH_H

#include "base/dict.h"
#include "rules/edit/edit.h"
#include "store/journal/journal.h"

/* The steps of a batch, in the order in which they are applied. */
enum mapping_step {
    MAPPING_REMOVE,
    MAPPING_RESTORE, /* inserts removed rows at their old positions */
    MAPPING_ADD,
    MAPPING_STEP_COUNT,
};

/* What one DECISION_MAP, DECISION_UNMAP or undo does to a table. */
struct mapping_change {
    struct journal_decision *decision;
    const char *column;
    map_row_list rows[MAPPING_STEP_COUNT];
};

struct mapping_step_edits {
    map_row_list rows;
    ARENA_LIST(size_t) row_counts;                   /* of each edit */
    ARENA_LIST(struct journal_decision *) decisions; /* indexed like `row_counts` */
};

/* Zero-initialize before use. All lists are in the `arena` that each call receives. */
struct mapping_batch {
    const struct journal_decision *first_decision; /* null if the batch is empty */
    const char *column;
    const char *source;
    struct mapping_step_edits steps[MAPPING_STEP_COUNT];
    struct dict keys;                        /* the normalized `from` of each row */
    ARENA_LIST(enum mapping_step) key_steps; /* indexed like `keys` */
};

/* Fills `change` for `decision`, whose target is `undone` if it is an undo. Returns false if
 * `decision` does anything other than edit a table's rows. */
bool mapping_change_read(struct mapping_change *change, struct journal_decision *decision,
                         const struct journal_decision *undone, struct arena *arena);

/* Returns whether `change`, which is for the column of `batch`, commutes with the steps of `batch`
 * that would be applied after it. */
bool mapping_batch_accepts_change(const struct mapping_batch *batch,
                                  const struct mapping_change *change);
void mapping_batch_add_change(struct mapping_batch *batch, const struct mapping_change *change,
                              struct arena *arena);
/* Applies `batch` to `bundle`. If `stores_undo_records` is true, sets the `replaced_json` of each
 * decision that is not an undo. */
bool mapping_batch_apply(const struct mapping_batch *batch, bool stores_undo_records,
                         struct bundle *bundle, struct arena *arena, struct error *error);
void mapping_batch_free(struct mapping_batch *batch);

/* Stores `undo_record`, which may be null, in `decision`. A non-empty `replaced_json` is not
 * overwritten: after a crash, the rules may already contain part of the edit. */
void decision_store_undo_record(struct journal_decision *decision, const char *undo_record,
                                struct arena *arena);

#endif
