/* decode.h - decompresses input and converts it to UTF-8. `name` is used in error messages. */
#ifndef ROWCALL_INPUT_DECODE_H
#define ROWCALL_INPUT_DECODE_H

#include "input/blob.h"

/* Decompresses every member of the gzip file `from` into `to`. A truncated or corrupt file fails
 * with STATUS_REFUSED. */
bool decode_gzip(const struct blob *from, struct blob *to, const char *name, struct error *error);

/* Sets `*utf8` to true if `bytes` is ASCII or UTF-8 rather than the `declared` encoding, which may
 * be "". Invalid bytes are allowed up to the count of distinctive UTF-8 characters. */
bool decode_is_utf8(const struct blob *bytes, const char *declared, bool *utf8,
                    struct error *error);

/* Returns true if iconv supports `encoding`. */
bool decode_is_supported_encoding(const char *encoding);

/* Converts `from` from `encoding` to UTF-8 in `to`. Undecodable input becomes the byte 0xFF, which
 * the record reader reports. A cell that is certainly UTF-8 is kept; see mixed_encoding.h. */
bool decode_text(const struct blob *from, const char *encoding, struct blob *to, const char *name,
                 struct error *error);

#endif
