/* row_description.h - formats and parses the reference to a row of another delivery. */
#ifndef ROWCALL_DEDUPE_ROW_DESCRIPTION_H
#define ROWCALL_DEDUPE_ROW_DESCRIPTION_H

#include "base/buf.h"

/* A row of another delivery. */
struct described_row {
    struct str file_name;
    uint32_t line;
    int64_t delivery;
};

/* Appends `row` to `out`, as "a.csv line 2 of delivery 1". The delivery number is needed, because
 * successive deliveries often have the same file name. */
void dedupe_describe_row(struct buf *out, struct described_row row);
/* Sets `*row` to the row that `description`, an `other_description`, refers to. Returns false if
 * `description` is null or refers to no row of another delivery. */
bool dedupe_parse_described_row(const char *description, struct described_row *row);

#endif
