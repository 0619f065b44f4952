/* csv_writer.h - writes CSV with commas, LF line ends, and quotes only where required. */
#ifndef ROWCALL_BASE_CSV_WRITER_H
#define ROWCALL_BASE_CSV_WRITER_H

#include "base/buf.h"

/* Appends `text` to `out` as one cell, quoted if required for `delimiter`. Appends no separator. */
void csv_writer_append_cell(struct buf *out, struct str text, char delimiter);
/* Appends the `count` entries of `cells` to `out` as one row, with its line end. */
void csv_writer_append_row(struct buf *out, const struct str *cells, size_t count);

#endif
