/* json_framer.h - splits a JSON file into blocks of unparsed rows. */
#ifndef ROWCALL_FORMATS_JSON_JSON_FRAMER_H
#define ROWCALL_FORMATS_JSON_JSON_FRAMER_H

#include "formats/source_lines.h"

enum json_layout {
    JSON_LAYOUT_LINES,   /* a row on each line */
    JSON_LAYOUT_ARRAY,   /* the elements of one or more arrays */
    JSON_LAYOUT_OBJECTS, /* consecutive objects of several lines each */
};

struct json_frame {
    size_t start; /* the row is json_block.bytes[start, end) */
    size_t end;
    struct line_span span;
};

/* Zero-initialize before use. */
struct json_block {
    struct buf bytes;
    LIST(struct json_frame) frames;
};

struct json_framer {
    const struct blob *text;
    const char *name; /* the file name for error messages */
    enum json_layout layout;
    char line_terminator;
    struct line_span leading_span; /* the lines above the first row; `line_count` may be 0 */
    uint64_t offset;               /* of the next row, or the size of `text` */
    uint64_t line;                 /* of the next row */
    bool in_array;
    struct line_mapper mapper;
};

/* Detects the layout of the UTF-8 `text`, and positions `framer` at the first row. `name` is used
 * in error messages. The caller closes `framer` even on failure. */
bool json_framer_open(struct json_framer *framer, const struct blob *text, const char *name,
                      struct error *error);
/* Replaces the contents of `block` with the next rows. `block` has no frames at the end of the
 * text. An unclosed array or multi-line object fails with STATUS_REFUSED. */
bool json_framer_read_block(struct json_framer *framer, struct json_block *block,
                            struct error *error);
void json_framer_close(struct json_framer *framer);

#endif
