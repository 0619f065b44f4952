/* declared_encoding.h - decodes XML, HTML and OFX files, which declare their encoding. */
#ifndef ROWCALL_FORMATS_DECLARED_ENCODING_H
#define ROWCALL_FORMATS_DECLARED_ENCODING_H

#include "input/blob.h"
#include "input/source.h"

/* Like source_text_decode, but an encoding that `file` declares overrides `request->encoding`. */
bool declared_encoding_decode_text(struct source *source, const struct source_request *request,
                                   struct blob *file, struct error *error);
/* Implements input_format.list_tables. Samples the text of `file` into `properties` unless `file`
 * declares an encoding. */
bool declared_encoding_inspect_text(struct source_properties *properties, const struct blob *file,
                                    const char *name, struct error *error);

#endif
