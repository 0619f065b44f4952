/* record_batch.h - a batch of up to 64 single-line records, already split into cells. A batch is
 * processed column by column. Row sets are 64-bit masks. */
#ifndef ROWCALL_INPUT_RECORD_BATCH_H
#define ROWCALL_INPUT_RECORD_BATCH_H

#include "base/bitset.h"
#include "base/mem.h"
#include "input/record.h"

enum {
    RECORD_BATCH_ROWS = 64,
    RECORD_BATCH_CELLS = 1 << 11 /* approximately what fits in the L1 cache */
};

/* Zero-initialize before use, and release with free(batch.cells.items). */
struct record_batch {
    size_t count;
    size_t width;
    struct record_position start;
    /* Start pointer of each row, followed by the start pointer of the next record. */
    const char *starts[RECORD_BATCH_ROWS + 1];
    const char *ends[RECORD_BATCH_ROWS]; /* the end of each row, before its line ending */
    uint64_t quoted_rows;                /* mask of the rows that contain a quote */
    uint64_t carriage_return_rows;       /* mask of the rows that end in CR or CRLF */
    LIST(struct cell) cells;             /* row-major, with `width` cells per row */
};

/* Returns the maximum row count of a batch with at least `width` columns. */
static inline size_t record_batch_get_capacity(size_t width)
{
    return width > RECORD_BATCH_CELLS / RECORD_BATCH_ROWS ? RECORD_BATCH_CELLS / width + 1
                                                          : RECORD_BATCH_ROWS;
}

/* One column of a batch, as a strided array. If `width` is 0, every row has the cell `first`. */
struct record_batch_column {
    const struct cell *first;
    size_t width;
};

static inline struct record_batch_column record_batch_get_empty_column(void)
{
    static const struct cell empty_cell = {"", 0, CELL_PLAIN};
    return (struct record_batch_column){&empty_cell, 0};
}

static inline struct record_batch_column record_batch_get_column(const struct record_batch *batch,
                                                                 size_t position)
{
    return (struct record_batch_column){batch->cells.items + position, batch->width};
}

static inline struct cell record_batch_get_cell(struct record_batch_column column, size_t row)
{
    return column.first[row * column.width];
}

static inline struct str record_batch_get_line(const struct record_batch *batch, size_t row)
{
    return (struct str){batch->starts[row], (size_t)(batch->ends[row] - batch->starts[row])};
}

static inline void record_batch_get_record(const struct record_batch *batch, size_t row,
                                           struct record *record)
{
    record->start.offset = batch->start.offset + (uint64_t)(batch->starts[row] - batch->starts[0]);
    record->start.line = batch->start.line + (uint32_t)row;
    record->lines = 1;
    record->fault = RECORD_VALID;
    record->kind = RECORD_ORDINARY;
    record->raw = record_batch_get_line(batch, row);
    record->cells = batch->cells.items + row * batch->width;
    record->count = batch->width;
}

#endif
