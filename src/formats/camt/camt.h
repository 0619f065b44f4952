/* camt.h - ISO 20022 camt.052, camt.053 and camt.054 messages of any version. */
#ifndef ROWCALL_FORMATS_CAMT_CAMT_H
#define ROWCALL_FORMATS_CAMT_CAMT_H

#include "input/blob.h"
#include "input/source.h"

/* Implements input_format.transcode for CAMT; see format.h. */
bool camt_transcode(struct source *source, const struct source_request *request, struct blob *file,
                    struct error *error);

#endif
