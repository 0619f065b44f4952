/* ofx.h - OFX and QFX bank and card statements, in SGML (version 1) or XML (version 2). */
#ifndef ROWCALL_FORMATS_OFX_OFX_H
#define ROWCALL_FORMATS_OFX_OFX_H

#include "input/blob.h"
#include "input/source.h"

/* Implements input_format.transcode for OFX; see format.h. */
bool ofx_transcode(struct source *source, const struct source_request *request, struct blob *file,
                   struct error *error);

#endif
