/* headings.h - the names in a workbook that export writes and import reads. */
#ifndef ROWCALL_EXPORT_XLSX_HEADINGS_H
#define ROWCALL_EXPORT_XLSX_HEADINGS_H

#include "base/arena.h"

#define WORKBOOK_AUTHOR "rowcall"
#define QUARANTINED_SHEET_NAME "Quarantined"
#define SURPLUS_HEADING_PREFIX "Extra cell "
/* Follows the excerpt of a text that is too long for a cell, and precedes the text's number. */
#define LONG_TEXT_MARKER "… (whole on the sheet Long texts, as text "

/* The columns that do not come from the input, in sheet order. The input's columns precede
 * SHEET_REFERENCE. */
enum sheet_column {
    SHEET_DELIVERY,
    SHEET_FILE,
    SHEET_LINE,
    SHEET_PROBLEM,
    SHEET_STAKE,
    SHEET_UNIT,
    SHEET_DECISION,
    SHEET_NOTE,
    SHEET_REFERENCE,
    SHEET_COLUMN_COUNT,
};

const char *sheet_column_get_heading(enum sheet_column column);
/* Returns the column with `heading`, or SHEET_COLUMN_COUNT. */
enum sheet_column sheet_column_find(struct str heading);
/* Returns the heading of the input column `name`, which differs from every other kind of heading.
 * The result is `name`, or is allocated in `arena`. */
struct str sheet_make_input_heading(struct str name, struct arena *arena);

#endif
