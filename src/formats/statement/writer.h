/* writer.h - writes statement rows in the format of sheet_text.h, linked to their lines as in
 * source_lines.h. The header record covers the lines before the first entry. */
#ifndef ROWCALL_FORMATS_STATEMENT_WRITER_H
#define ROWCALL_FORMATS_STATEMENT_WRITER_H

#include "formats/statement/input.h"
#include "formats/statement/row.h"

struct statement_writer;

/* Returns a writer to `output`, with the header already buffered. The writer reads `input->text` at
 * an independent offset, and reports failures in `input->error`. */
struct statement_writer *statement_writer_new(const struct statement_input *input,
                                              struct blob *output);
/* Appends `row` to `writer`. `row->offset` is clamped to at least the offset of the previous
 * row. */
bool statement_writer_add_row(struct statement_writer *writer, const struct statement_row *row);
/* Completes the last record of `writer`, and flushes its buffer. */
bool statement_writer_finish(struct statement_writer *writer);
void statement_writer_free(struct statement_writer *writer);

#endif
