/* transcode.h - the conversion from a statement file to a source, shared by all statement
 * formats. */
#ifndef ROWCALL_FORMATS_STATEMENT_TRANSCODE_H
#define ROWCALL_FORMATS_STATEMENT_TRANSCODE_H

#include "formats/statement/writer.h"
#include "input/source.h"

/* Reads all of `input` and adds its rows to `writer`. Sets `input->error` on failure. */
typedef bool statement_parse_function(struct statement_input *input,
                                      struct statement_writer *writer);

/* Implements input_format.transcode using the format-specific `parse` callback. */
bool statement_transcode(statement_parse_function *parse, struct source *source,
                         const struct source_request *request, struct blob *file,
                         struct error *error);

#endif
