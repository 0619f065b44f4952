#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOAD_CHUNK_SIZE = 1 << 16,
    OPEN_DIRECTORIES_MAX = 8
};

int file_open(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_errno(error, "cannot open %s", path);
    return fd;
}

int file_open_scratch(const char *directory, struct error *error)
{
    char *path = mem_format_text("%s/.rowcall-XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        error_errno(error, "cannot create a temporary file in %s", directory);
    else
        unlink(path);
    free(path);
    return fd;
}

const char *file_get_temp_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

char *file_make_temp_directory(struct error *error)
{
    char *path = mem_format_text("%s/rowcall-XXXXXX", file_get_temp_directory());
    if (mkdtemp(path))
        return path;
    error_errno(error, "cannot create a temporary directory in %s", file_get_temp_directory());
    free(path);
    return nullptr;
}

/* If the parent directory of `path` is group-writable, sets the group of `fd` to the parent's
 * group, and the mode of `fd` to the parent's mode masked by `mode_mask`. */
static bool inherit_group_access(int fd, const char *path, mode_t mode_mask, struct error *error)
{
    char *directory = path_dirname(path);
    struct stat parent;
    bool found = stat(directory, &parent) == 0;
    free(directory);
    /* A sticky directory such as /tmp is shared by all users, not by one group. */
    if (!found || !(parent.st_mode & S_IWGRP) || (parent.st_mode & S_ISVTX))
        return true;
    /* If fchown fails because the user is not in the parent's group, clear the group bits. */
    if (fchown(fd, (uid_t)-1, parent.st_gid) != 0)
        mode_mask &= ~(mode_t)(S_IRWXG | S_ISGID);
    return fchmod(fd, parent.st_mode & mode_mask) == 0 ||
           error_errno(error, "cannot share %s", path);
}

int file_create(const char *path, struct error *error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_errno(error, "cannot create %s", path);
    } else if (!inherit_group_access(fd, path, 0666, error)) {
        close(fd);
        unlink(path);
        return -1;
    }
    return fd;
}

bool file_ensure_exists(const char *path, struct error *error)
{
    if (file_exists(path))
        return true;
    int fd = file_create(path, error);
    if (fd >= 0)
        close(fd);
    return fd >= 0 || file_exists(path);
}

bool file_make_directory(const char *path, struct error *error)
{
    if (mkdir(path, 0700) != 0)
        return errno == EEXIST || error_errno(error, "cannot create %s", path);
    int fd = file_open(path, error);
    if (fd < 0)
        return false;
    bool ok = inherit_group_access(fd, path, 02777, error);
    close(fd);
    return ok;
}

bool file_read_at_offset(int fd, const char *name, int64_t offset, void *bytes, size_t size,
                         size_t *bytes_read, struct error *error)
{
    for (*bytes_read = 0; *bytes_read < size;) {
        char *destination = (char *)bytes + *bytes_read;
        ssize_t transferred =
            offset < 0 ? read(fd, destination, size - *bytes_read)
                       : pread(fd, destination, size - *bytes_read, offset + (int64_t)*bytes_read);
        if (transferred == 0)
            break;
        if (transferred > 0)
            *bytes_read += (size_t)transferred;
        else if (errno != EINTR)
            return error_errno(error, "cannot read %s", name);
    }
    return true;
}

bool file_write(int fd, const char *name, struct str bytes, struct error *error)
{
    while (bytes.len) {
        ssize_t transferred = write(fd, bytes.ptr, bytes.len);
        if (transferred >= 0)
            bytes = str_slice(bytes, (size_t)transferred, bytes.len);
        else if (errno != EINTR)
            return error_errno(error, "cannot write %s", name);
    }
    return true;
}

bool file_sync_and_close(int fd, const char *name, struct error *error)
{
    /* EINVAL means that the file system or pipe does not support syncing. */
    bool ok = fsync(fd) == 0 || errno == EINVAL || error_errno(error, "cannot save %s", name);
    if (close(fd) != 0 && ok)
        ok = error_errno(error, "cannot save %s", name);
    return ok;
}

bool file_sync(const char *path, struct error *error)
{
    int fd = file_open(path, error);
    return fd >= 0 && file_sync_and_close(fd, path, error);
}

bool file_load(const char *path, size_t limit, struct buf *out, struct error *error)
{
    int fd = file_open(path, error);
    if (fd < 0)
        return false;
    size_t start = out->len;
    size_t bytes_read = LOAD_CHUNK_SIZE;
    bool ok = true;
    while (ok && bytes_read == LOAD_CHUNK_SIZE) {
        ok = file_read_at_offset(fd, path, -1, buf_reserve(out, LOAD_CHUNK_SIZE), LOAD_CHUNK_SIZE,
                                 &bytes_read, error);
        out->len += bytes_read;
        if (ok && out->len - start > limit)
            ok = error_set(
                error, STATUS_REFUSED,
                "%s is larger than the limit of %zu bytes. Check that it is the right file.", path,
                limit);
    }
    close(fd);
    return ok;
}

bool file_save(const char *path, struct str bytes, struct error *error)
{
    int fd = file_create(path, error);
    if (fd < 0)
        return false;
    if (file_write(fd, path, bytes, error))
        return file_sync_and_close(fd, path, error);
    close(fd);
    return false;
}

bool file_copy(int source_fd, const char *name, const char *path, struct error *error)
{
    enum {
        COPY_CHUNK_SIZE = 1 << 18
    };
    int target_fd = file_create(path, error);
    if (target_fd < 0)
        return false;
    char *bytes = mem_alloc(COPY_CHUNK_SIZE);
    size_t bytes_read = COPY_CHUNK_SIZE;
    bool ok = true;
    for (int64_t offset = 0; ok && bytes_read == COPY_CHUNK_SIZE; offset += COPY_CHUNK_SIZE)
        ok = file_read_at_offset(source_fd, name, offset, bytes, COPY_CHUNK_SIZE, &bytes_read,
                                 error) &&
             file_write(target_fd, path, (struct str){bytes, bytes_read}, error);
    free(bytes);
    if (ok)
        return file_sync_and_close(target_fd, path, error);
    close(target_fd);
    return false;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

bool file_remove_tree(const char *path, struct error *error)
{
    return nftw(path, remove_entry, OPEN_DIRECTORIES_MAX, FTW_DEPTH | FTW_PHYS) == 0 ||
           errno == ENOENT || error_errno(error, "cannot remove %s", path);
}

bool file_exists(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0;
}

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_dirname(const char *path)
{
    size_t len = (size_t)(path_basename(path) - path);
    return str_dup(len ? (struct str){path, len > 1 ? len - 1 : 1} : STR("."));
}

bool path_for_each_parent(char *path, size_t start, bool (*callback)(const char *, struct error *),
                          struct error *error)
{
    bool ok = true;
    for (char *slash = strchr(path + start + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = callback(path, error);
        *slash = '/';
    }
    return ok;
}

struct str path_trim_trailing_slashes(const char *path)
{
    struct str text = str_from_cstr(path);
    while (text.len > 1 && text.ptr[text.len - 1] == '/')
        text.len--;
    return text;
}
