/* bundle.h - the in-memory contents of a rules file and its referenced tables.
 *
 * Each file is read once, so hashing, copying and compilation use identical bytes. Edits modify
 * only the in-memory contents, so a preview and a replay compile identical input. */
#ifndef ROWCALL_RULES_BUNDLE_H
#define ROWCALL_RULES_BUNDLE_H

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"

enum {
    BUNDLE_TABLE_BYTES_MAX = 1 << 30
};

struct bundle_file {
    /* A table's path as written in the rules, or the rules file's own name. */
    char *name;
    char *path;      /* path on disk; the file may not exist yet */
    char *copy_name; /* path within a copy of the bundle */
    struct buf bytes;
    bool edited;
    bool unused; /* true for an edited table that is no longer referenced */
};

/* The rules file is the first entry. Zero-initialize before use. */
struct bundle {
    LIST(struct bundle_file) files;
};

/* Reads `rules_path` and its tables into `bundle`. A missing file or invalid JSON fails with
 * STATUS_USAGE. */
bool bundle_read(struct bundle *bundle, const char *rules_path, struct error *error);
/* Like bundle_read, with `text` as the contents of a rules file that is not on disk yet. */
bool bundle_load_text(struct bundle *bundle, const char *rules_path, struct str text,
                      struct error *error);
void bundle_clone(struct bundle *copy, const struct bundle *bundle);
void bundle_free(struct bundle *bundle);

/* Returns the table of `bundle` with the path `name`, or null. */
struct bundle_file *bundle_find_table(const struct bundle *bundle, const char *name);
/* Adds an empty table `name` to `bundle` without file I/O. Invalidates pointers into
 * `bundle->files`. */
struct bundle_file *bundle_add_table(struct bundle *bundle, const char *name);
/* Returns the path of the table `name`, resolved against the rules file of `bundle`. The caller
 * frees the result. */
char *bundle_make_table_path(const struct bundle *bundle, const char *name);
/* Replaces the rules file of `bundle` with `text`, and loads newly referenced tables. */
bool bundle_set_rules(struct bundle *bundle, struct str text, struct error *error);

/* Writes and syncs every file of `bundle`, including external tables, into the new `directory`. The
 * rules file is saved as rules.json. */
bool bundle_save_copy(const struct bundle *bundle, const char *directory, struct error *error);
bool bundle_read_copy(struct bundle *bundle, const char *directory, struct error *error);

/* Returns the JSON of the rules file of `bundle`, which the caller deletes, or null if it is
 * invalid. */
struct cJSON *bundle_parse_rules(const struct bundle *bundle);
/* Returns whether the table `name` has the same bytes in `left` and `right`, or is in neither. */
bool bundle_has_same_table(const struct bundle *left, const struct bundle *right, const char *name);
/* Returns whether the files in use in `left` and `right` have the same bytes. */
bool bundle_has_same_content(const struct bundle *left, const struct bundle *right);
/* Stores in `hex` one SHA-256 digest of the files of `bundle` that are in use. */
void bundle_compute_digest(const struct bundle *bundle, char hex[SHA256_HEX_SIZE]);

#endif
