/* schema.h - converts the table of rule keys to a JSON Schema, for editors and the reference
 * pages. */
#ifndef ROWCALL_RULES_SCHEMA_H
#define ROWCALL_RULES_SCHEMA_H

#include "base/json.h"

/* Returns the schema, which the caller deletes. Beyond the standard keywords, "x-takes" and
 * "x-types" describe a key's values and column types, and "x-prefix" is a section's prefix in
 * `decide set`. */
cJSON *schema_create(void);

#endif
