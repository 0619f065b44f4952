/* mt940.h - SWIFT MT940 statements, with or without the message envelope. */
#ifndef ROWCALL_FORMATS_MT940_MT940_H
#define ROWCALL_FORMATS_MT940_MT940_H

#include "input/blob.h"
#include "input/source.h"

/* Implements input_format.transcode for MT940; see format.h. */
bool mt940_transcode(struct source *source, const struct source_request *request, struct blob *file,
                     struct error *error);

#endif
