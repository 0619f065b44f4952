/* returned_workbook.h - the quarantined rows of an exported workbook that has been edited. */
#ifndef ROWCALL_TRANSFER_IMPORT_RETURNED_WORKBOOK_H
#define ROWCALL_TRANSFER_IMPORT_RETURNED_WORKBOOK_H

#include "base/digest.h"
#include "export/xlsx/headings.h"
#include "xlsx/xlsx.h"

struct returned_sheet {
    const char *name;
    size_t columns[SHEET_COLUMN_COUNT]; /* column indexes; SIZE_MAX for a deleted column */
    struct dict headings;
    ARENA_LIST(size_t) heading_columns; /* the column index for each of `headings` */
};

struct returned_row {
    const struct returned_sheet *sheet;
    uint32_t number; /* as the spreadsheet displays it */
    const struct cell *cells;
    size_t cell_count;
};

struct returned_workbook {
    char sha256[SHA256_HEX_SIZE];
    const char *last_editor; /* as the spreadsheet program recorded it, or "" */
    ARENA_LIST(struct returned_sheet *) sheets;
    LIST(struct returned_row) rows;
    struct arena arena;
};

/* Reads each sheet of the workbook `bytes` that has the headings of a Quarantined sheet. Fails
 * with STATUS_REFUSED if there is none. `name` is for error messages. The caller frees `workbook`
 * after success and after failure. */
bool returned_workbook_parse(struct returned_workbook *workbook, struct str bytes, const char *name,
                             struct error *error);
void returned_workbook_free(struct returned_workbook *workbook);

/* Returns the cell of `row` at the column `index`, or an empty cell. Its text is NUL-terminated. */
struct cell returned_row_get_cell(const struct returned_row *row, size_t index);
/* Returns the text of `column` in `row`, without surrounding spaces. */
struct str returned_row_get_text(const struct returned_row *row, enum sheet_column column);

#endif
