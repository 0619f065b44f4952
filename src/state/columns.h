/* columns.h - looks up a run's column by a user-supplied name. */
#ifndef ROWCALL_STATE_COLUMNS_H
#define ROWCALL_STATE_COLUMNS_H

#include "engine/row/row.h"

/* Looks up `name` in `schema` with the header matching rules. Sets `*field` for an input column;
 * otherwise sets `*field` to NONE and sets `*output`. Fails with STATUS_USAGE if `name` is
 * unknown. */
bool columns_find_by_name(const struct row_schema *schema, const char *name, size_t *field,
                          size_t *output, struct error *error);

/* Returns the index of the field in `schema` whose header or output name matches `name`, or
 * NONE. */
size_t columns_find_field(const struct rules *rules, const struct row_schema *schema,
                          const char *name);

/* Sets `error` for the unknown field `name`, with the most similar field name in `schema` as a
 * suggestion. Always returns false. */
bool columns_report_unknown_field(const struct row_schema *schema, const char *name,
                                  struct error *error);

#endif
