/* input_copy.h - copies input files into the workspace, hashing the same bytes that are stored. */
#ifndef ROWCALL_STORE_WORKSPACE_INPUT_COPY_H
#define ROWCALL_STORE_WORKSPACE_INPUT_COPY_H

#include "base/arena.h"
#include "base/digest.h"
#include "base/progress.h"

struct copied_file {
    const char *from; /* null for standard input */
    const char *to;   /* the destination path: a new file, which is not synced */
    char sha256[SHA256_HEX_SIZE];
};

/* Copies each of the `count` entries of `files` from `from` to `to`, and sets `sha256`. Fails with
 * STATUS_REFUSED if a source file changes during the copy. */
bool input_copy_files(struct copied_file *files, size_t count, const struct progress *progress,
                      struct error *error);
/* For each of the `count` entries of `files`, sets `sha256` to the checksum of the file `from`, or
 * to "" if the file is missing. Files are hashed in parallel. */
bool input_hash_files(struct copied_file *files, size_t count, struct error *error);

/* Returns the size and modification time of `path` as a string in `arena`, or "" if `path` is
 * missing. Used to detect accidental modification without hashing the file. */
const char *input_get_fingerprint(const char *path, struct arena *arena);

#endif
