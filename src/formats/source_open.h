/* source_open.h - opens or inspects an input file of any supported format. */
#ifndef ROWCALL_FORMATS_SOURCE_OPEN_H
#define ROWCALL_FORMATS_SOURCE_OPEN_H

#include "input/source.h"

/* Opens the file of `request` as `source`. An empty file, an unsupported format or a missing header
 * fails with STATUS_REFUSED. */
bool source_open(struct source *source, const struct source_request *request, struct error *error);

/* Fills `properties`, using only the `name`, `path`, `bytes` and `cache_prefix` of `request`. The
 * caller frees `properties` even on failure. */
bool source_inspect_file(struct source_properties *properties, const struct source_request *request,
                         struct error *error);
void source_free_properties(struct source_properties *properties);

#endif
