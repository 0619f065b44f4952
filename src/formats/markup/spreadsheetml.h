/* spreadsheetml.h - reads a SpreadsheetML (Excel 2003 XML) workbook. */
#ifndef ROWCALL_FORMATS_MARKUP_SPREADSHEETML_H
#define ROWCALL_FORMATS_MARKUP_SPREADSHEETML_H

#include "input/blob.h"
#include "input/source.h"

/* These functions implement input_format.list_tables and input_format.transcode; see format.h. */
bool spreadsheetml_list_tables(struct source_properties *properties, const struct blob *file,
                               const char *name, struct error *error);
bool spreadsheetml_transcode(struct source *source, const struct source_request *request,
                             struct blob *file, struct error *error);

#endif
