/* input_list.h - expands the FILE operands of a command into a list of files. */
#ifndef ROWCALL_FORMATS_INPUT_LIST_H
#define ROWCALL_FORMATS_INPUT_LIST_H

#include "base/arena.h"
#include "base/error.h"

enum {
    INPUTS_MAX = 100000
};

struct input_file {
    /* The base name; `label` if another file has the same base name; "stdin" for -. */
    const char *name;
    const char *path; /* null for standard input */
    /* The path for messages: ARCHIVE/ENTRY for a file from a zip archive, and otherwise `path`. */
    const char *label;
};

/* Sorted by name in byte order. Zero-initialize before use. */
struct input_list {
    LIST(struct input_file) files;
    char *scratch_directory; /* null, or the temporary directory of the extracted files */
    struct arena arena;
};

/* Fills `list` from the `count` `operands`. A directory expands to the files directly in it, except
 * hidden files and office lock files, and a zip archive to all its files. A missing file or an
 * empty directory fails with STATUS_REFUSED. The caller frees `list` even on failure. */
bool input_list_build(struct input_list *list, const char *const *operands, size_t count,
                      struct error *error);
/* Releases `list`, and deletes the extracted files. */
void input_list_free(struct input_list *list);

/* Appends the file at `path` to `list`. `path` and `label` must outlive `list`. */
bool input_list_add_file(struct input_list *list, const char *path, const char *label,
                         struct error *error);
/* Returns true if the base name `name` denotes a hidden file, a lock file or a thumbnail cache. */
bool input_list_is_ignored_name(const char *name);

#endif
