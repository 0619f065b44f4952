/* csv_rows.h - formats rows as lines of clean.csv, quarantined.csv and dropped.csv. */
#ifndef ROWCALL_ENGINE_OUTPUT_CSV_ROWS_H
#define ROWCALL_ENGINE_OUTPUT_CSV_ROWS_H

#include "engine/output/message_cache.h"
#include "engine/row/fast_path.h"

/* Appends untrusted `text` to `out` as a cell, prefixed with an apostrophe if a spreadsheet would
 * evaluate `text` as a formula. */
void csv_rows_add_escaped_cell(struct buf *out, struct str text, struct buf *scratch);
void csv_rows_add_header(struct buf *out, const struct plan *plan, enum fate fate);
/* Appends `cleaner->row` to `out` in the format of the file for its fate. */
void csv_rows_add_row(struct buf *out, struct cleaner *cleaner,
                      struct message_cache *message_cache);
/* Appends to `out` the rows of `fast_path->batch` with indexes in [`from`, `to`). */
void csv_rows_add_batch(struct buf *out, const struct fast_path *fast_path, size_t from, size_t to);

#endif
