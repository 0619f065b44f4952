/* keygen.h - generates the key pair that signs receipts. */
#ifndef ROWCALL_AUDIT_KEYGEN_H
#define ROWCALL_AUDIT_KEYGEN_H

#include "base/json.h"

/* Writes `path` and `path`.pub, or the default key in the user's configuration directory if
 * `path` is null. Returns {"key", "pub", "public_key", "default": bool}, which the caller
 * deletes. */
cJSON *keygen_generate_key_pair(const char *path, struct error *error);

#endif
