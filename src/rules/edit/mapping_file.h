/* mapping_file.h - rewrites the rows of a mapping table's file. Private to src/rules. */
#ifndef ROWCALL_RULES_EDIT_MAPPING_FILE_H
#define ROWCALL_RULES_EDIT_MAPPING_FILE_H

#include "base/json.h"
#include "rules/edit/edit.h"

#define MAP_EDIT_HEADER "from,to,factor,by,on,note\n"

struct mapping_edit {
    const char *encoding; /* as for table_reader_open */
    bool exact;           /* `from` is case-sensitive */
    const struct map_row *rows;
    size_t count;
    bool remove; /* Remove the rows with these `from` values, and add none. */
    /* Optional output: one undo record for each of `rows`. A record's "rows" array receives an
     * object for each replaced row, and its "added" array receives each `from` that is not in the
     * table. An earlier element of `rows` with the same key and a different undo record also counts
     * as a replaced row. */
    cJSON *const *undo_records;
};

/* Appends the contents of `file` to `out`, with `edit` applied. Rows whose `from` is absent from
 * `edit->rows` are unchanged. */
bool mapping_edit_apply(const struct mapping_edit *edit, const struct bundle_file *file,
                        struct buf *out, struct error *error);

/* Fills `edit->undo_records` for the table of `column`, without changing `bundle`. */
bool mapping_edit_preview(const struct bundle *bundle, const char *column,
                          struct mapping_edit *edit, struct error *error);

#endif
