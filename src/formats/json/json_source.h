/* json_source.h - opens JSON Lines or a JSON array of objects as a source. */
#ifndef ROWCALL_FORMATS_JSON_JSON_SOURCE_H
#define ROWCALL_FORMATS_JSON_JSON_SOURCE_H

#include "input/blob.h"
#include "input/source.h"

/* Implements input_format.transcode; see format.h. */
bool json_source_transcode(struct source *source, const struct source_request *request,
                           struct blob *file, struct error *error);

#endif
