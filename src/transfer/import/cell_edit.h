/* cell_edit.h - distinguishes an edited cell from one that a spreadsheet reformatted or damaged. */
#ifndef ROWCALL_TRANSFER_IMPORT_CELL_EDIT_H
#define ROWCALL_TRANSFER_IMPORT_CELL_EDIT_H

#include "value/value.h"

enum cell_edit_kind {
    CELL_UNCHANGED,
    CELL_EDITED,
    CELL_DAMAGED,
};

struct cell_versions {
    const struct value_spec *spec; /* of the cell's column */
    struct cell exported;
    bool is_failing;      /* `exported` is a cause of its row's quarantine */
    struct cell returned; /* from a workbook that was decoded with `flags_dates` */
};

/* Classifies the change in `versions`. For CELL_CHANGE_EDIT, appends the new text in the column's
 * notation to `out`. For CELL_CHANGE_DAMAGE, appends an error message that the caller prefixes with
 * the column name. */
enum cell_edit_kind cell_edit_classify(const struct cell_versions *versions, struct buf *out);

/* Returns true if `returned` equals `exported`, allowing for the line ending normalization,
 * character replacement and truncation of a workbook cell. */
bool cell_edit_is_same_text(struct str exported, struct str returned);

#endif
