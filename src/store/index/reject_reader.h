/* reject_reader.h - reads a run's quarantined.csv or dropped.csv, and the row of each line. */
#ifndef ROWCALL_STORE_INDEX_REJECT_READER_H
#define ROWCALL_STORE_INDEX_REJECT_READER_H

#include "input/csv/csv_reader.h"
#include "store/index/run_rows.h"

struct reject_reader {
    struct dict names; /* the names of the input columns, in the file's order */

    /* These members describe the last line that was read. */
    const struct row *row; /* null at the end of the file */
    const char *file_name;
    struct str reasons; /* the _reasons and _detail cells, as stored */
    struct str detail;
    /* The input cells in the order of `names`, without formula escapes, followed by any surplus
     * cells. The cells of a quarantined row include the reviewers' fixes. */
    LIST(struct str) cells;

    struct run_rows *rows;
    char *path;
    struct csv_reader csv;
    struct csv_cells stored_cells;
    struct row_location location;
    LIST(size_t) fields; /* the field index for each of `names`, or NONE */
};

/* Opens the file of `fate` in the run's `directory`. `rows` is borrowed. The caller closes `reader`
 * after success and after failure. */
bool reject_reader_open(struct reject_reader *reader, struct run_rows *rows, const char *directory,
                        enum fate fate, struct error *error);
void reject_reader_close(struct reject_reader *reader);

/* Reads the next line. The results are valid until the next call on `reader` or on its `rows`. */
bool reject_reader_read_next(struct reject_reader *reader, struct error *error);
/* Sets `*count` to the highest number of surplus cells in the remaining lines, which it consumes.
 */
bool reject_reader_count_surplus_cells(struct reject_reader *reader, size_t *count,
                                       struct error *error);

/* Returns the stored cell `text` without the apostrophe that escapes a formula, unless a cell of
 * `record` equals `text`. `record` may be null. */
struct str reject_reader_unescape_cell(struct str text, const struct record *record);

#endif
