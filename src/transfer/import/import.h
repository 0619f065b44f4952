/* import.h - converts the edits in an exported workbook to pending decisions. */
#ifndef ROWCALL_TRANSFER_IMPORT_IMPORT_H
#define ROWCALL_TRANSFER_IMPORT_IMPORT_H

#include "decide/impact.h"
#include "transfer/import/returned_workbook.h"

/* The import result for one workbook row. */
struct import_entry {
    const char *file; /* "" if the row is not one of the export */
    uint32_t line;
    const char *label;   /* such as "a.csv line 3 (Quarantined row 2)" */
    const char *message; /* the row's changes, or why they are not imported */
};

typedef ARENA_LIST(struct import_entry) import_entry_list;

/* The decisions for one delivery. */
struct import_batch {
    struct run *run; /* the delivery's current run */
    ARENA_LIST(struct decision) decisions;
    struct impact impact;
    struct journal_decision *saved; /* one for each decision; null until import_plan_save */
};

struct import_plan {
    const char *name; /* the workbook's file name */
    struct returned_workbook workbook;
    LIST(struct import_batch) batches;
    size_t decision_count;
    import_entry_list accepted;
    import_entry_list refused;
    import_entry_list ignored; /* rows that have a note and no change */
    size_t repeated_count;     /* number of rows whose changes have been decided before */
    struct arena arena;
};

/* Fills `plan` from the workbook at `path`, without changing `workspace`. A row is accepted or
 * refused as a whole. The caller frees `plan` after success and after failure. */
bool import_plan_build(struct import_plan *plan, struct workspace *workspace, const char *path,
                       const struct progress *progress, struct error *error);
/* Saves the decisions of `plan` in one transaction. */
bool import_plan_save(struct import_plan *plan, struct error *error);
void import_plan_free(struct import_plan *plan);

/* Appends a summary of `plan` to `out`. `verb`, such as "Imported", precedes the decision count. */
void import_describe_plan(struct buf *out, const struct import_plan *plan, const char *verb);
/* Appends the effect of `batch` to `out`, after its delivery's name if there are several. */
void import_describe_effect(struct buf *out, const struct import_batch *batch);

#endif
