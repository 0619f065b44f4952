/* signing.h - selects the key that signs a command's receipts. */
#ifndef ROWCALL_STORE_RECEIPT_SIGNING_H
#define ROWCALL_STORE_RECEIPT_SIGNING_H

#include "store/workspace/workspace.h"

/* Sentinel `key_path` for --no-sign. The comparison is by address, so no user-supplied path
 * matches. */
extern const char signing_disabled[];

/* Loads the key at `key_path` into `*signer` with signer_open. Fails with STATUS_USAGE if the
 * account has signed a receipt of `workspace` and now has no key, unless `key_path` is
 * signing_disabled or `dry_run` is set. */
bool signing_open_signer(struct workspace *workspace, const char *key_path, bool dry_run,
                         struct signer **signer, struct error *error);

#endif
