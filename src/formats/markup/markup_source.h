/* markup_source.h - opens the tables of an HTML or SpreadsheetML file like the sheets of a
 * workbook, with the line numbers of the file. */
#ifndef ROWCALL_FORMATS_MARKUP_MARKUP_SOURCE_H
#define ROWCALL_FORMATS_MARKUP_MARKUP_SOURCE_H

#include "formats/markup/table_builder.h"
#include "input/source.h"

/* Writes the tables of `document` to `document->store`. Writes a CHUNK_DESCRIPTION if there is no
 * table, or if `document` is probably not an export. */
typedef bool markup_parse_function(struct markup_document *document);

/* These functions implement input_format.list_tables and input_format.transcode with `parse`. */
bool markup_source_list_tables(markup_parse_function *parse, struct source_properties *properties,
                               const struct blob *file, const char *name, struct error *error);
bool markup_source_transcode(markup_parse_function *parse, struct source *source,
                             const struct source_request *request, struct blob *file,
                             struct error *error);

#endif
