#include "input/blob.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "input/limits.h"

static bool read_file_info(struct blob *blob, struct error *error)
{
    struct stat info;
    if (fstat(blob->fd, &info) != 0)
        return error_errno(error, "cannot read %s", blob->path);
    if (!S_ISREG(info.st_mode))
        return error_set(error, STATUS_REFUSED, "%s is not an ordinary file. Name a saved file.",
                         blob->path);
    blob->size = (uint64_t)info.st_size;
    uint64_t metadata[] = {(uint64_t)info.st_dev, info.st_ino, blob->size,
                           (uint64_t)info.st_mtim.tv_sec, (uint64_t)info.st_mtim.tv_nsec};
    blob->identity = str_hash((struct str){(const char *)metadata, sizeof metadata});
    return true;
}

bool blob_open(struct blob *blob, const char *path, struct str bytes, struct error *error)
{
    *blob = (struct blob){.path = mem_strdup(path), .fd = -1, .bytes = bytes, .size = bytes.len};
    return !path || ((blob->fd = file_open(path, error)) >= 0 && read_file_info(blob, error));
}

bool blob_read(const struct blob *blob, uint64_t offset, void *bytes, size_t size,
               struct error *error)
{
    if (!blob->path) {
        if (size)
            memcpy(bytes, blob->bytes.ptr + offset, size);
        return true;
    }
    size_t bytes_read;
    return file_read_at_offset(blob->fd, blob->path, (int64_t)offset, bytes, size, &bytes_read,
                               error) &&
           (bytes_read == size ||
            error_set(error, STATUS_FAILED,
                      "%s became shorter while it was being read. Try again once it is complete.",
                      blob->path));
}

bool blob_read_chunk(const struct blob *blob, uint64_t offset, size_t size, struct buf *out,
                     struct error *error)
{
    if (size > blob->size - offset)
        size = (size_t)(blob->size - offset);
    out->len = 0;
    if (!blob_read(blob, offset, buf_reserve(out, size), size, error))
        return false;
    out->len = size;
    return true;
}

bool blob_create(struct blob *blob, const char *path, struct error *error)
{
    *blob = (struct blob){.path = mem_strdup(path), .fd = -1};
    if (!path)
        return true;
    /* The temporary path is unique, because readers hold no lock and may decode the same file
     * concurrently. */
    blob->temporary_path =
        mem_format_text("%s.%ld-%" PRIxPTR ".new", path, (long)getpid(), (uintptr_t)blob);
    return file_remove_tree(blob->temporary_path, error) &&
           (blob->fd = file_create(blob->temporary_path, error)) >= 0;
}

bool blob_write(struct blob *blob, struct str bytes, struct error *error)
{
    blob->size += bytes.len;
    if (blob->path)
        return file_write(blob->fd, blob->path, bytes, error);
    buf_add_str(&blob->owned, bytes);
    blob->bytes = buf_get_str(&blob->owned);
    return true;
}

bool blob_finish(struct blob *blob, struct error *error)
{
    if (!blob->path)
        return true;
    if (!file_sync(blob->temporary_path, error))
        return false;
    if (rename(blob->temporary_path, blob->path) != 0)
        return error_errno(error, "cannot save %s", blob->path);
    free(blob->temporary_path);
    blob->temporary_path = nullptr;
    return read_file_info(blob, error);
}

void blob_close(struct blob *blob)
{
    if (blob->fd >= 0)
        close(blob->fd);
    if (blob->temporary_path)
        unlink(blob->temporary_path);
    free(blob->temporary_path);
    free(blob->path);
    buf_free(&blob->owned);
    *blob = BLOB_EMPTY;
}

uint64_t blob_get_expansion_limit(const struct blob *compressed)
{
    return compressed->size * INPUT_EXPANSION + ((uint64_t)INPUT_EXPANSION_MIB << 20);
}

bool blob_report_expansion_limit(const char *name, const char *next_step, struct error *error)
{
    return error_set(error, STATUS_REFUSED,
                     "%s unpacks to more than %d times its size, which is over the limit. If it is "
                     "the right file, %s.",
                     name, INPUT_EXPANSION, next_step);
}
