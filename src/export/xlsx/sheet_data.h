/* sheet_data.h - writes the rows of a worksheet as compressed XML.
 *
 * libxlsxwriter writes the workbook with empty sheets, and sheet_data_insert adds the rows. That is
 * ten times as fast as passing the cells through the library, which uses printf and zlib. */
#ifndef ROWCALL_EXPORT_XLSX_SHEET_DATA_H
#define ROWCALL_EXPORT_XLSX_SHEET_DATA_H

#include <zip.h>

#include "base/buf.h"
#include "base/error.h"

struct sheet_data;

/* Returns an empty sheet that stores its rows in an unnamed file in `directory`. `name` is the
 * workbook's name for error messages. Both are borrowed. */
struct sheet_data *sheet_data_new(const char *directory, const char *name);
void sheet_data_free(struct sheet_data *data);

/* Makes the zero-based `row` the current row. Rows must be selected in ascending order. Returns
 * false if a write has failed, which sheet_data_insert reports. */
bool sheet_data_select_row(struct sheet_data *data, uint32_t row);
/* Increases the height of the current row to at least `points`. */
void sheet_data_raise_row_height(struct sheet_data *data, size_t points);

/* Both functions set the cell at `column` of the current row of `data`, replacing any earlier
 * value. `style` is the index of a cell format. `text` has only characters that XML allows, and may
 * be empty. */
void sheet_data_set_text(struct sheet_data *data, size_t column, int32_t style, struct str text);
void sheet_data_set_number(struct sheet_data *data, size_t column, int32_t style,
                           struct str digits);

/* Replaces the rows of the worksheet `part` in `archive` with those of `data`, which must remain
 * valid until `archive` is closed. */
bool sheet_data_insert(struct sheet_data *data, zip_t *archive, const char *part,
                       struct error *error);

#endif
