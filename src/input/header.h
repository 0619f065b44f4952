/* header.h - detects a source's delimiter and header. */
#ifndef ROWCALL_INPUT_HEADER_H
#define ROWCALL_INPUT_HEADER_H

#include "input/source.h"

/* Sets the delimiter, header line and columns of `source`, whose text must be set. `max_width`
 * is the width of a worksheet's widest row, or 0. Sets `*matched` to the number of required
 * columns in the best candidate, even on failure. */
bool header_find(struct source *source, const struct source_request *request, size_t max_width,
                 size_t *matched, struct error *error);

/* Joins the header rows `upper` and `lower` cell by cell into a record allocated in `arena`. Like a
 * merged cell, a cell of `upper` extends over following columns that are empty in `upper` and
 * non-empty in `lower`. */
struct record header_join_rows(struct arena *arena, const struct record *upper,
                               const struct record *lower);

/* Like header_find, for a source whose column names are the `count` `cells` instead of a record. */
bool header_assign_names(struct source *source, const struct source_request *request,
                         const struct cell *cells, size_t count, struct error *error);

/* Appends `name` to `out` as entry `index` of a list in an error message. Truncates the list after
 * MAX_LISTED_NAMES entries, and `name` after MAX_LISTED_NAME_BYTES. */
void header_append_name(struct buf *out, size_t index, const char *name);

#endif
