/* row_request.h - the changes that one row of a returned workbook requests. */
#ifndef ROWCALL_TRANSFER_IMPORT_ROW_REQUEST_H
#define ROWCALL_TRANSFER_IMPORT_ROW_REQUEST_H

#include "store/index/reject_reader.h"
#include "store/journal/decision_kind.h"
#include "transfer/import/returned_workbook.h"

struct requested_change {
    enum decision_kind kind; /* fix, drop, waive or distinct */
    /* These members are null, except for a fix. `column` may be WHOLE_ROW. */
    const char *column;
    const char *old_value;
    const char *value;
};

struct row_request {
    ARENA_LIST(struct requested_change) changes; /* fixes first */
    const char *note;
    const char *refusal; /* why the row cannot be imported, or null */
};

/* Compares `returned` with the exported row, which is the last one that `exported` has read. The
 * result is allocated in `arena`. */
struct row_request row_request_build(const struct returned_row *returned,
                                     const struct reject_reader *exported, struct arena *arena);

/* Appends the changes of `request` to `out`, as in: amount "2O.00" → "20.00"; waive */
void row_request_describe(struct buf *out, const struct row_request *request);

#endif
