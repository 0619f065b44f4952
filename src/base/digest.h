/* digest.h - SHA-256 digests as lower-case hexadecimal strings. */
#ifndef ROWCALL_BASE_DIGEST_H
#define ROWCALL_BASE_DIGEST_H

#include "base/error.h"
#include "base/str.h"

enum {
    SHA256_HEX_SIZE = 65 /* including the NUL */
};

struct digest;

/* Configures libcrypto to allocate through mem.h, because libcrypto crashes on an allocation
 * failure during initialization. Call at program start. */
void digest_init_library(void);
/* Fails with STATUS_FAILED if the OpenSSL configuration has no provider of SHA-256. */
bool digest_check_availability(struct error *error);

struct digest *digest_start(void);
void digest_add_bytes(struct digest *digest, struct str bytes);
/* Writes the SHA-256 to `hex` unless `hex` is null, and frees `digest`. Does nothing if `digest` is
 * null. */
void digest_finish(struct digest *digest, char *hex);

void digest_hash_bytes(struct str bytes, char hex[SHA256_HEX_SIZE]);
bool digest_hash_file(const char *path, char hex[SHA256_HEX_SIZE], struct error *error);

#endif
