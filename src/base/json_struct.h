/* json_struct.h - converts between C structs and JSON, using a table of field descriptors. */
#ifndef ROWCALL_BASE_JSON_STRUCT_H
#define ROWCALL_BASE_JSON_STRUCT_H

#include "base/json.h"

/* The C type of a field, and its JSON form. */
enum json_field_type {
    JSON_FIELD_END,       /* terminates a table */
    JSON_FIELD_TEXT,      /* const char *; never null after parsing */
    JSON_FIELD_COUNT,     /* a 64-bit integer that is not negative */
    JSON_FIELD_NUMBER,    /* double */
    JSON_FIELD_BOOL,      /* bool */
    JSON_FIELD_AMOUNT,    /* struct decimal, as a string */
    JSON_FIELD_ENUM,      /* an enum, as its `get_name` string; unknown names parse as 0 */
    JSON_FIELD_TEXT_LIST, /* struct text_list */
    JSON_FIELD_STRUCT,    /* an embedded struct of `schema` */
    JSON_FIELD_POINTER,   /* a pointer to a struct of `schema`, which may be null */
    JSON_FIELD_FLATTENED, /* a struct pointer, inlined in the parent; null without `key` */
    JSON_FIELD_ARRAY,     /* an ARENA_LIST of `schema` */
    JSON_FIELD_MAP,       /* an ARENA_LIST, as an object keyed by each element's first member */
    JSON_FIELD_TREE,      /* cJSON *, which the struct's owner deletes */
};

/* The JSON representation of an empty string, zero, null pointer or list with null `items`. */
enum json_empty_form {
    JSON_EMPTY_AS_VALUE,
    JSON_EMPTY_AS_NULL,
    JSON_EMPTY_OMITTED,
};

struct json_field {
    const char *key; /* null if the field is the struct's whole JSON value */
    enum json_field_type type;
    size_t offset;
    const struct json_schema *schema;
    enum json_empty_form empty_form;
    const char *(*get_name)(unsigned value); /* returns null after the last enumerator */
};

struct json_schema {
    size_t size;
    const struct json_field *fields;
};

/* Returns the struct `value`, which `schema` describes, as JSON. The caller deletes the result. */
cJSON *json_struct_write(const struct json_schema *schema, const void *value);
/* Fills the zeroed `value` from `json`, allocating in `arena`. An absent member is left empty. */
void json_struct_read(const struct json_schema *schema, const cJSON *json, struct arena *arena,
                      void *value);

#endif
