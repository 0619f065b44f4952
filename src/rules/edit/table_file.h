/* table_file.h - creates and encodes the CSV files that edits write. Private to src/rules. */
#ifndef ROWCALL_RULES_EDIT_TABLE_FILE_H
#define ROWCALL_RULES_EDIT_TABLE_FILE_H

#include "input/source.h"
#include "rules/edit/key_editor.h"

/* Adds a file under tables/ to `bundle`, named after `name` and containing the line `header`, and
 * sets the key of `editor` to its path. Returns the file, or null on failure. */
struct bundle_file *table_file_create(struct key_editor *editor, struct bundle *bundle,
                                      struct str name, const char *header);
/* Returns true if `bytes` is a created file that contains only `header`. */
bool table_file_is_blank(struct str bytes, const char *header);

/* Fails unless `source`, which was opened from `file`, is uncompressed CSV. `key` is the rule key
 * that names `file`. */
bool table_file_check_plain_csv(const struct source *source, const struct bundle_file *file,
                                const char *key, struct error *error);
/* Appends `text` to `out` in the encoding of `source` if possible, and otherwise as UTF-8.
 * Non-ASCII UTF-8 gets a byte-order mark if `source` has another encoding or contains only
 * `header`, the header of a created file. */
void table_file_encode_text(const struct source *source, const char *header, struct buf *text,
                            struct buf *out);
/* Exchanges the contents of `file` and `bytes`, and sets `file->edited` if they differ. */
void table_file_swap_bytes(struct bundle_file *file, struct buf *bytes);

#endif
