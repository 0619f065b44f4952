/* splice.h - replaces, appends or removes one value of a JSON document, preserving all other bytes.
 *
 * Each function reparses `document`, which invalidates all pointers into the tree. If a document
 * limit is exceeded, the function returns false and leaves `document` unchanged. */
#ifndef ROWCALL_RULES_EDIT_SPLICE_H
#define ROWCALL_RULES_EDIT_SPLICE_H

#include "rules/document.h"

bool splice_replace_value(struct json_document *document, const cJSON *node, const cJSON *value,
                          struct error *error);
/* Appends `value` to `parent`, with the same spacing as its other members. `key` is null for an
 * array. */
bool splice_append_value(struct json_document *document, const cJSON *parent, const char *key,
                         const cJSON *value, struct error *error);
bool splice_remove_value(struct json_document *document, const cJSON *node, struct error *error);

#endif
