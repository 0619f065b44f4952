/* signer.h - Ed25519 keys in PEM files, signing and verification. */
#ifndef ROWCALL_STORE_RECEIPT_SIGNER_H
#define ROWCALL_STORE_RECEIPT_SIGNER_H

#include "base/error.h"
#include "base/str.h"

enum {
    SIGNATURE_SIZE = 64,
    PUBLIC_KEY_TEXT = 61, /* size of a public key's base64 line, including the NUL */
};

struct signer;

/* Loads the private key at `path`, or at the default path if `path` is null. If there is no default
 * key, succeeds with `*signer` null. Call this function before other work, so that an invalid key
 * fails early. */
bool signer_open(const char *path, struct signer **signer, struct error *error);
/* Frees `signer`, which may be null. */
void signer_close(struct signer *signer);

const char *signer_get_public_key(const struct signer *signer);
void signer_sign_message(const struct signer *signer, struct str message,
                         char signature[SIGNATURE_SIZE]);

/* Returns true if `signature` is valid for `message` and `public_key`. */
bool signer_verify_signature(const char *public_key, struct str message, struct str signature);
/* Reads the PEM file at `path` into `public_key`. */
bool signer_read_public_key(const char *path, char public_key[PUBLIC_KEY_TEXT],
                            struct error *error);

/* Returns the key's path in the user's configuration directory, or null without a home directory.
 * The caller frees the path. */
char *signer_get_default_path(void);
/* Creates a private key at `path` (mode 0600) and its public key at `path`.pub. Fails if either
 * file exists. */
bool signer_generate_key(const char *path, struct error *error);

#endif
