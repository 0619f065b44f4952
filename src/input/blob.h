/* blob.h - one interface for reading and writing bytes in a file or in memory. */
#ifndef ROWCALL_INPUT_BLOB_H
#define ROWCALL_INPUT_BLOB_H

#include "base/buf.h"
#include "base/error.h"

/* Initialize with BLOB_EMPTY. An in-memory blob has a null `path`. */
struct blob {
    char *path;
    int fd;
    struct str bytes; /* borrowed, or the contents of `owned` */
    struct buf owned;
    uint64_t size;
    uint64_t identity;    /* a hash of the file's inode, size and modification time */
    char *temporary_path; /* the file's path until blob_finish */
};

#define BLOB_EMPTY ((struct blob){.fd = -1})

/* Opens the file at `path`, or borrows `bytes` if `path` is null. */
bool blob_open(struct blob *blob, const char *path, struct str bytes, struct error *error);
/* Reads exactly `size` bytes at `offset`; the range must be within the blob. Thread-safe. */
bool blob_read(const struct blob *blob, uint64_t offset, void *bytes, size_t size,
               struct error *error);
/* Replaces the contents of `out` with up to `size` bytes of `blob` from `offset`. */
bool blob_read_chunk(const struct blob *blob, uint64_t offset, size_t size, struct buf *out,
                     struct error *error);

/* Starts writing a blob that blob_finish renames to `path`, or an in-memory blob if `path` is
 * null. */
bool blob_create(struct blob *blob, const char *path, struct error *error);
bool blob_write(struct blob *blob, struct str bytes, struct error *error);
bool blob_finish(struct blob *blob, struct error *error);

/* Releases `blob`, and deletes the file at `temporary_path` if blob_finish has not renamed it. */
void blob_close(struct blob *blob);

/* Returns the maximum decompressed size of `compressed`. */
uint64_t blob_get_expansion_limit(const struct blob *compressed);
bool blob_report_expansion_limit(const char *name, const char *next_step, struct error *error);

#endif
