/* document.h - strict JSON parsing, with the byte offsets of every value.
 *
 * The text is scanned before cJSON builds the tree, because cJSON accepts duplicate keys, invalid
 * UTF-8 and malformed numbers, and records no offsets. */
#ifndef ROWCALL_RULES_DOCUMENT_H
#define ROWCALL_RULES_DOCUMENT_H

#include "base/json.h"

enum {
    DOCUMENT_BYTES_MAX = 16 << 20,
    DOCUMENT_VALUES_MAX = 1000000,
    DOCUMENT_DEPTH_MAX = 16,
};

/* The byte offsets of one value in the text. */
struct json_span {
    const cJSON *node;
    const cJSON *parent; /* null for the root */
    size_t start;        /* offset of the member's key, or of the value if there is no key */
    size_t value;
    size_t end;
};

struct json_document {
    struct buf text;
    cJSON *root;
    LIST(struct json_span) spans; /* in the order of the text */
};

/* Parses a copy of `text` into `document`. Invalid JSON fails with STATUS_USAGE and a message that
 * gives `name`, the line and the column; `document` is then empty. */
bool document_parse(struct json_document *document, const char *name, struct str text,
                    struct error *error);
void document_free(struct json_document *document);

/* Returns the span of `node`, which must be in `document`. This is a linear search. */
const struct json_span *document_find_span(const struct json_document *document, const cJSON *node);
size_t document_get_line_number(const struct json_document *document, size_t offset);

#endif
