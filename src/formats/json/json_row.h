/* json_row.h - flattens one JSON object into the cells of a row. */
#ifndef ROWCALL_FORMATS_JSON_JSON_ROW_H
#define ROWCALL_FORMATS_JSON_JSON_ROW_H

#include "base/dict.h"
#include "input/source.h"

enum json_row_result {
    JSON_ROW_VALID,
    JSON_ROW_INVALID,  /* see json_row_parser.problem */
    JSON_ROW_NEW_KEYS, /* valid, but the keys in json_row_parser.new_keys have no column */
};

/* The state of one column across the rows of a parser. */
struct json_column {
    uint64_t row_number; /* of the last row that has the key */
    size_t start;        /* that row's cell is json_row_parser.values[start, end) */
    size_t end;
    size_t successor; /* the column whose key last followed this one */
    bool has_value;   /* true if any row has a value other than null or "" */
};

/* Zero-initialize before use. Must not be moved after the first row. Not thread-safe. */
struct json_row_parser {
    struct dict keys; /* each column's nested keys, joined by "." */
    LIST(struct json_column) columns;
    struct dict new_keys;
    struct buf problem; /* the parse error of the last row, as a clause */

    /* The remaining members are private. */
    struct yajl_handle_t *handle;
    LIST(struct json_column) new_columns; /* by index in `new_keys` */
    struct str text;
    uint64_t row_number;
    struct buf values;           /* in the format of sheet_text.h */
    struct buf path;             /* the joined keys of the current value */
    LIST(size_t) prefix_lengths; /* by open object: the length of `path` before its keys */
    size_t array_depth;          /* open arrays, and open objects within them */
    size_t array_offset;         /* in `text`, of the outermost open array */
    size_t end_offset;           /* in `text`, after the row's closing brace; 0 before it */
    size_t previous_column;
    size_t width;
    bool has_escapes;
};

/* Adds a column for `key` to `parser`, unless the column exists. */
void json_row_add_key(struct json_row_parser *parser, struct str key);
/* Parses `text`, which has no surrounding whitespace, as one object. */
enum json_row_result json_row_parse(struct json_row_parser *parser, struct str text);
/* Appends the cells of the last valid row to `out` in the format of sheet_text.h, without trailing
 * absent cells or a line ending. */
void json_row_append_cells(const struct json_row_parser *parser, struct buf *out);
void json_row_parser_free(struct json_row_parser *parser);

/* Sets the cells of `record` from the object in `record->raw`, for the columns of the JSON file
 * `source`. The cells are allocated in `arena`. Returns false if the object is invalid, or has a
 * value under a key that is not a column. */
bool json_row_split_record(const struct source *source, struct record *record, struct arena *arena);

#endif
