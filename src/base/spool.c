#include "base/spool.h"

#include <unistd.h>

#include "base/file.h"

enum {
    TAIL_BYTES_MAX = 2 << 20
};

bool spool_append_bytes(struct spool *spool, struct str bytes, struct error *error)
{
    if (spool->tail.len + bytes.len <= TAIL_BYTES_MAX) {
        buf_add_str(&spool->tail, bytes);
        return true;
    }
    const char *directory = file_get_temp_directory();
    if (!spool->has_file && (spool->fd = file_open_scratch(directory, error)) < 0)
        return false;
    spool->has_file = true;
    if (!file_write(spool->fd, directory, buf_get_str(&spool->tail), error) ||
        !file_write(spool->fd, directory, bytes, error))
        return false;
    spool->file_size += spool->tail.len + bytes.len;
    spool->tail.len = 0;
    return true;
}

bool spool_read_bytes(const struct spool *spool, uint64_t offset, size_t length, struct buf *out,
                      struct error *error)
{
    if (offset >= spool->file_size) {
        buf_add_bytes(out, buf_get_str(&spool->tail).ptr + (offset - spool->file_size), length);
        return true;
    }
    size_t read_count = 0;
    if (!file_read_at_offset(spool->fd, "a temporary file", (int64_t)offset,
                             buf_reserve(out, length), length, &read_count, error))
        return false;
    out->len += read_count;
    return read_count == length ||
           error_set(error, STATUS_FAILED, "A temporary file is truncated.");
}

void spool_free(struct spool *spool)
{
    if (spool->has_file)
        close(spool->fd);
    buf_free(&spool->tail);
    *spool = (struct spool){};
}
