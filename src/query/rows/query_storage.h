/* query_storage.h - the files and the block index of a query_table. Private to src/query/rows.
 *
 * Each run is a segment of CSV text: its clean.csv, or else its rows reconstructed from the stored
 * input into a scratch file. The first scan divides the segments into blocks. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_STORAGE_H
#define ROWCALL_QUERY_ROWS_QUERY_STORAGE_H

#include <pthread.h>
#include <stdatomic.h>

#include "query/rows/query_reader.h"

enum {
    /* Every row of a block starts below this offset, which therefore fits in a uint16_t. */
    QUERY_BLOCK_BYTES = 1 << 16
};

/* The cell positions of a reconstructed row. Each output then has a cell for each
 * reconstructed_part. */
enum reconstructed_position {
    POSITION_FILE,
    POSITION_LINE,
    POSITION_REASONS,
    POSITION_RECORD,
    POSITION_FIRST_OUTPUT,
};

enum reconstructed_part {
    PART_VALUE,
    PART_FAILURE, /* empty, or a failure prefix followed by the original cell */
    PART_CURRENCY,
    PART_COUNT,
};

struct query_segment {
    const struct journal_run *record;
    struct report *report;
    const char *directory;
    const char *clean_path;             /* null if the rows are reconstructed */
    struct column_positions *positions; /* indexed by column */
    size_t cell_count;
    uint64_t max_row_count;
    struct str delivery_text;
};

struct query_block {
    const struct query_segment *segment;
    uint64_t offset; /* in clean.csv or the scratch file */
    uint32_t length;
    uint32_t first_row;
    uint32_t first_ordinal; /* the index of `first_row` within the segment */
    uint32_t row_count;
    const uint16_t *row_offsets;
};

/* The state of reconstructing the rows of one run. */
struct reconstruction {
    struct run *run;
    LIST(uint64_t) sort_keys; /* of the rows' locations, ascending; unused for clean rows */
    uint64_t next_index;
    struct buf scratch;
};

struct query_storage {
    atomic_size_t reference_count;
    struct workspace *workspace;
    struct history history;
    LIST(struct query_segment) segments;
    int scratch_fd; /* -1 until a row is reconstructed */

    pthread_mutex_t lock; /* guards `blocks` */
    LIST(struct query_block) blocks;

    /* The remaining members are used only by the scanning thread. They describe the next block. */
    size_t next_segment;
    uint64_t next_offset; /* in clean.csv; 0 before the header is read */
    uint32_t next_row;
    uint32_t next_ordinal;
    uint64_t scratch_size;
    LIST(uint16_t) row_offsets;
    struct reconstruction reconstruction;
    struct error load_error; /* once set, no further block is loaded, so that none is skipped */
    struct arena arena;
};

/* Sets `*block` to the block at `index`, which is at most the number of known blocks. A new block
 * is also loaded into `reader`. At the end of the table, `block->row_count` is 0. */
bool query_storage_get_block(const struct query_table *table, size_t index,
                             struct query_reader *reader, struct query_block *block,
                             struct error *error);
/* Returns the known block that contains `row`. Thread-safe. */
struct query_block query_storage_find_block(struct query_storage *storage, uint32_t row);

/* Appends the next rows of `segment` to the empty `out`, until `out` has at least QUERY_BLOCK_BYTES
 * or the segment ends. */
bool reconstruction_append_rows(const struct query_table *table,
                                const struct query_segment *segment, struct buf *out,
                                struct error *error);
void reconstruction_free(struct reconstruction *reconstruction);

/* Replaces the text of `reader` with up to `length` bytes at `offset` of the file of `segment`. */
bool query_reader_read_bytes(struct query_reader *reader, const struct query_segment *segment,
                             uint64_t offset, size_t length, struct error *error);
/* Records that `reader->text` contains `length` bytes at `offset` of the file of `segment`. */
void query_reader_set_window(struct query_reader *reader, const struct query_segment *segment,
                             uint64_t offset, size_t length);
/* Reads the rows of `block` with indexes in [`from`, `to`), unless `reader` already has them. */
bool query_reader_load_rows(struct query_reader *reader, const struct query_block *block,
                            size_t from, size_t to, struct error *error);
/* Sets `reader->row` to the loaded row `index` of `block`, with its first `cell_count` cells. */
void query_reader_split_row(struct query_reader *reader, const struct query_block *block,
                            size_t index, size_t cell_count);
/* Sets the location of `reader->row`, which is row `index` of `block`. */
bool query_reader_locate_row(struct query_reader *reader, const struct query_block *block,
                             size_t index, struct error *error);

#endif
