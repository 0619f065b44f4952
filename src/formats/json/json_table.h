/* json_table.h - transcodes JSON Lines or a JSON array to the format of sheet_text.h.
 *
 * The text has no header, because a key may first appear in the last row. A trailer lists the keys
 * instead. Lines above the first row are one record without cells, which serves as the header
 * line. A row that does not parse is a RECORD_INVALID_JSON with two cells: its text and the
 * cause. */
#ifndef ROWCALL_FORMATS_JSON_JSON_TABLE_H
#define ROWCALL_FORMATS_JSON_JSON_TABLE_H

#include "base/arena.h"
#include "input/blob.h"

enum {
    /* Part of a cached text's name. Increment the version whenever the output changes. */
    JSON_TABLE_VERSION = 1
};

struct json_key {
    struct str name;
    bool has_value; /* false if the key is null or "" in every row */
};

struct json_trailer {
    ARENA_LIST(struct json_key) keys; /* by cell, in order of first appearance */
    uint64_t offset;                  /* trailer offset, equal to the size of the records */
    bool has_header_line;
    bool ends_with_line_end;
    /* True if the file is a single object that spans several lines or contains an array of
     * objects. */
    bool is_document;
};

/* Writes the rows of the UTF-8 `text` and a trailer to `table`. `name` is for error messages. */
bool json_table_write(const struct blob *text, const char *name, struct blob *table,
                      struct error *error);
/* Reads `trailer` from the end of `table`. The keys are allocated in `arena`. */
bool json_table_read_trailer(const struct blob *table, struct json_trailer *trailer,
                             struct arena *arena, struct error *error);

#endif
