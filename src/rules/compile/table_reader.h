/* table_reader.h - reads the rows of a mapping or lookup table. Every invalid table fails with
 * STATUS_USAGE. */
#ifndef ROWCALL_RULES_COMPILE_TABLE_READER_H
#define ROWCALL_RULES_COMPILE_TABLE_READER_H

#include "input/record_reader.h"
#include "rules/bundle.h"

struct table_reader {
    struct source source;
    struct record_reader *reader;
    size_t min_width;     /* minimum cell count of a row; initially covers all named columns */
    struct record record; /* the current row */
};

/* Opens `file`, which must not change until table_reader_close. `encoding` applies if `file` is
 * neither UTF-8 nor UTF-16, and may be null. The caller closes `table`, even on failure. */
bool table_reader_open(struct table_reader *table, const struct bundle_file *file,
                       const char *encoding, const struct required_column *required_columns,
                       size_t required_count, struct error *error);
void table_reader_close(struct table_reader *table);

/* Reads the next row of `table`, skipping blank rows and repeated headers. Returns READ_FAILED for
 * an invalid row. */
enum read_result table_reader_read_next(struct table_reader *table, struct error *error);
/* Returns the cell at index `position` in the current row of `table`, or "" if the row is
 * shorter. */
struct str table_reader_get_cell(const struct table_reader *table, size_t position);
/* Prefixes `error` with the file name and current line of `table`. */
void table_reader_prefix_location(const struct table_reader *table, struct error *error);
#define table_reader_fail(table, error, ...)                                                    \
    (error_write(error, STATUS_USAGE, __VA_ARGS__), table_reader_prefix_location(table, error), \
     error_return_false())

#endif
