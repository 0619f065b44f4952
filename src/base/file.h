/* file.h - file and path operations that retry partial reads and writes, with errors that name
 * the file. */
#ifndef ROWCALL_BASE_FILE_H
#define ROWCALL_BASE_FILE_H

#include "base/buf.h"
#include "base/error.h"

/* Opens `path` for reading. Like the other open and create functions, returns a close-on-exec
 * descriptor, or -1 after setting `error`. */
int file_open(const char *path, struct error *error);
/* Creates an unlinked temporary file in `directory`. Closing the returned descriptor deletes the
 * file. */
int file_open_scratch(const char *directory, struct error *error);
/* Returns the directory for temporary files outside a workspace: $TMPDIR, or /tmp. */
const char *file_get_temp_directory(void);
/* Creates a private directory in file_get_temp_directory(). Returns its path, or null on
 * failure. The caller removes the directory and frees the path. */
char *file_make_temp_directory(struct error *error);
/* Creates a new file at `path`. The file inherits the group and permissions of a group-writable
 * parent directory; otherwise only the owner has access. */
int file_create(const char *path, struct error *error);
/* Creates an empty file at `path` with file_create, unless `path` exists. */
bool file_ensure_exists(const char *path, struct error *error);
/* Creates a directory at `path`, with permissions as for file_create. An existing directory is
 * left unchanged. */
bool file_make_directory(const char *path, struct error *error);

/* Reads from `fd` at `offset` until `size` bytes or end of file, and stores the count in
 * `*bytes_read`. An `offset` of -1 reads from the current position. `name` is for error
 * messages. */
bool file_read_at_offset(int fd, const char *name, int64_t offset, void *bytes, size_t size,
                         size_t *bytes_read, struct error *error);
bool file_write(int fd, const char *name, struct str bytes, struct error *error);
/* Syncs and closes `fd`. Closes `fd` even if fsync fails. */
bool file_sync_and_close(int fd, const char *name, struct error *error);
/* Flushes the directory or closed file at `path` to stable storage. */
bool file_sync(const char *path, struct error *error);

/* Appends the contents of `path` to `out`. Fails with STATUS_REFUSED if the file exceeds `limit`
 * bytes. */
bool file_load(const char *path, size_t limit, struct buf *out, struct error *error);
/* Creates `path` with file_create, writes `bytes`, and syncs the file. */
bool file_save(const char *path, struct str bytes, struct error *error);
/* Like file_save, but writes the contents of `source_fd`. `name` is the source's name for error
 * messages. */
bool file_copy(int source_fd, const char *name, const char *path, struct error *error);
/* Removes the file or directory tree at `path`, without following symbolic links. Succeeds if
 * `path` does not exist. */
bool file_remove_tree(const char *path, struct error *error);
bool file_exists(const char *path);

/* Returns the part of `path` after its last slash. */
const char *path_basename(const char *path);
/* Returns the part of `path` before its last slash, or "." if it has none. The caller frees the
 * result. */
char *path_dirname(const char *path);
/* Returns `path` without trailing slashes. The root directory remains "/". */
struct str path_trim_trailing_slashes(const char *path);
/* Calls `callback` for each parent directory of `path` that ends after byte offset `start`,
 * outermost first, until one call fails. `path` is modified temporarily. */
bool path_for_each_parent(char *path, size_t start, bool (*callback)(const char *, struct error *),
                          struct error *error);

#endif
