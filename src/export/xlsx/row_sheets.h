/* row_sheets.h - writes the clean, quarantined and dropped rows of a run as worksheets. */
#ifndef ROWCALL_EXPORT_XLSX_ROW_SHEETS_H
#define ROWCALL_EXPORT_XLSX_ROW_SHEETS_H

#include "export/export.h"
#include "export/xlsx/xlsx_writer.h"

/* Adds the row sheets of `source` to `workbook`, omitting the Clean sheet if the run is held.
 * Returns false and sets `error` on a read failure or cancellation. */
bool row_sheets_write(struct xlsx_writer *workbook, const struct export_source *source,
                      struct error *error);

#endif
