/* sheet_reader.h - decodes a worksheet into memory, and iterates over its rows. */
#ifndef ROWCALL_XLSX_SHEET_READER_H
#define ROWCALL_XLSX_SHEET_READER_H

#include "input/record.h"
#include "xlsx/xlsx.h"

struct sheet_reader {
    uint32_t row_number;     /* of the last row read; 1-based */
    LIST(struct cell) cells; /* of the last row read, without trailing empty cells */

    struct blob text;
    struct str remaining;
    struct buf scratch;
};

/* Decodes the first `row_limit` non-empty rows of `sheet`, including hidden rows. The caller closes
 * `reader` after success and after failure. */
bool sheet_reader_open(struct sheet_reader *reader, struct xlsx_workbook *workbook,
                       const struct xlsx_sheet *sheet, uint32_t row_limit, struct error *error);
void sheet_reader_close(struct sheet_reader *reader);

/* Reads the next non-empty row. Returns false after the last one. */
bool sheet_reader_read_next(struct sheet_reader *reader);

/* Returns the cell at `column` of the last row read, or an empty cell if there is none. */
static inline struct cell sheet_reader_get_cell(const struct sheet_reader *reader, size_t column)
{
    return column < reader->cells.count ? reader->cells.items[column] : cell_wrap_str(STR(""));
}

#endif
