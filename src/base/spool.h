/* spool.h - an append-only byte store that moves from memory to a temporary file as it grows.
 *
 * A zeroed spool is empty. Concurrent reads are safe while no thread appends. */
#ifndef ROWCALL_BASE_SPOOL_H
#define ROWCALL_BASE_SPOOL_H

#include "base/buf.h"
#include "base/error.h"

struct spool {
    bool has_file;
    int fd;
    uint64_t file_size;
    struct buf tail; /* the bytes after those of the file */
};

static inline uint64_t spool_get_size(const struct spool *spool)
{
    return spool->file_size + spool->tail.len;
}

/* After a failure, `spool` can only be freed. */
bool spool_append_bytes(struct spool *spool, struct str bytes, struct error *error);
/* Appends the `length` bytes at `offset` of `spool` to `out`. They must be part of the `bytes` of
 * one call of spool_append_bytes. */
bool spool_read_bytes(const struct spool *spool, uint64_t offset, size_t length, struct buf *out,
                      struct error *error);
void spool_free(struct spool *spool);

#endif
