/* csv_reader.h - reads CSV files written by csv_writer.h, such as clean.csv. Their quoting is
 * always valid, so rows are framed by quote parity. Rows are split by the same functions as input
 * records. */
#ifndef ROWCALL_INPUT_CSV_CSV_READER_H
#define ROWCALL_INPUT_CSV_CSV_READER_H

#include "base/arena.h"
#include "base/byte_mask.h"
#include "base/error.h"
#include "input/csv/record_splitter.h"

enum {
    /* The number of bytes after a padded text that must be readable. */
    CSV_PADDING = SCAN_BYTES
};

/* A zeroed reader behaves as an empty file. */
struct csv_reader {
    const char *path; /* borrowed */
    int fd;
    struct buf window;
    uint64_t window_offset;
    uint64_t offset; /* file offset of the next row; the caller may set it to any row's start */
};

bool csv_reader_open(struct csv_reader *reader, const char *path, struct error *error);
void csv_reader_close(struct csv_reader *reader);

/* Sets `*row` to the next raw row of `reader`, including the line ending, or to an empty string at
 * end of file. `*row` is valid until the next call. */
bool csv_reader_read_row(struct csv_reader *reader, struct str *row, struct error *error);

/* Finds the complete rows of the padded `text` that start below `start_limit`, which is at most
 * 65,536. Stores their offsets in `offsets` and their number in `*count`. Returns their total
 * length. */
size_t csv_reader_find_rows(struct str text, size_t start_limit, uint16_t *offsets, size_t *count);

/* A zeroed struct has no cells. */
struct csv_cells {
    LIST(struct str) list;
    struct buf padded_row;
    LIST(struct cell) direct_cells;
    struct record_splitter *splitter; /* null until a row needs it */
};

/* Sets `cells->list` to the unquoted cells of `row`, which are valid until the next call. */
void csv_reader_split_row(struct str row, struct csv_cells *cells);
/* Returns the first `max_count` or more cells of the padded `row`, which has its line end, and sets
 * `*count`. The cells point into `row` or `cells`. Does not set `cells->list`. */
const struct cell *csv_reader_split_padded_row(struct str row, size_t max_count,
                                               struct csv_cells *cells, size_t *count);
void csv_cells_free(struct csv_cells *cells);

#endif
