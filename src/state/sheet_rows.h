/* sheet_rows.h - converts between line numbers and sheet rows for a multi-sheet workbook. Line
 * numbers are consecutive across sheets. */
#ifndef ROWCALL_STATE_SHEET_ROWS_H
#define ROWCALL_STATE_SHEET_ROWS_H

#include "state/run.h"

struct sheet_row {
    /* sheet name, owned by the run; null unless several sheets of the file were read */
    const char *sheet;
    uint32_t row;
};

struct sheet_row sheet_rows_find_row(const struct run *run, struct row_location location);

/* Appends the sheet row of `location` to `out`, as " (March!7)", if several sheets of the file were
 * read. */
void sheet_rows_describe_location(struct buf *out, const struct run *run,
                                  struct row_location location);

/* Sets `*line` to the line number of `row` in the sheet `name` of input `file`. Fails with
 * STATUS_USAGE if `run` did not read the sheet or `row` exceeds the sheet's row count. */
bool sheet_rows_find_line(const struct run *run, size_t file, struct str name, uint64_t row,
                          uint64_t *line, struct error *error);

#endif
