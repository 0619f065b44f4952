/* preamble.h - detects a table among the records above a file's header. */
#ifndef ROWCALL_ENGINE_CHECKS_PREAMBLE_H
#define ROWCALL_ENGINE_CHECKS_PREAMBLE_H

#include "input/record_reader.h"

/* A table above the header. `row_count` is 0 if there is none. */
struct preamble_table {
    uint32_t first_line;
    uint32_t row_count; /* excluding the table's own header */
};

/* Sets `*table` to the first table above the header of `source`. A title, key/value pairs and a
 * summary of balances or totals are not tables. */
bool preamble_find_table(const struct source *source, struct record_reader *reader,
                         struct preamble_table *table, struct error *error);

#endif
