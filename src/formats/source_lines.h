/*
 * source_lines.h - links each record of a transcoded text to the lines of the original file.
 *
 * A record ends with an extra cell, OFFSET+SIZE: the range of the original text from the record's
 * first line to the next record. The cell has one line break for each in that range, so the line
 * numbers of both texts are equal.
 *
 * If two records start on one original line, the second gets the next line number. Later lines
 * within a record are then joined until the line numbers are equal again.
 */
#ifndef ROWCALL_FORMATS_SOURCE_LINES_H
#define ROWCALL_FORMATS_SOURCE_LINES_H

#include "input/blob.h"
#include "input/source.h"

/* The original lines of one record. */
struct line_span {
    struct source_range range;
    uint64_t line_count;
};

/* Divides `text` into line spans. Set `text`, and zero the other members. Release `window` with
 * buf_free. */
struct line_mapper {
    const struct blob *text;
    struct buf window;
    uint64_t window_offset;
    uint64_t offset;               /* of the next byte to scan */
    uint64_t span_offset;          /* the start of the open span */
    uint64_t inserted_break_count; /* inserted line breaks not yet cancelled by joining lines */
    bool follows_carriage_return;
};

/* Ends the open span of `mapper` before the record that starts at `next_offset`, and stores it in
 * `span`. `next_offset` is clamped between its previous value and the size of the text. */
bool line_mapper_end_span(struct line_mapper *mapper, uint64_t next_offset, struct line_span *span,
                          struct error *error);
/* Starts the first span of `mapper` for a first record at `offset`. Stores the lines above that
 * record in `leading_span`, whose `line_count` is 0 if there are none. */
bool line_mapper_start(struct line_mapper *mapper, uint64_t offset, struct line_span *leading_span,
                       struct error *error);

/* Ends the record in `out` with a delimiter, the cell for `span`, and a line ending. */
void source_lines_end_record(struct buf *out, struct line_span span);
/* Returns the range in `cell`, which source_lines_end_record wrote. */
struct source_range source_lines_parse_cell(struct str cell);

/* Attaches `original`, the UTF-8 text of the input file, to `source`. Transfers ownership of
 * `original->owned` to `source`. */
void source_lines_attach_original(struct source *source, struct blob *original);
/* Replaces the contents of `out` with the original text of `record` in `source`, limited to
 * `record->lines` lines and INPUT_RECORD_BYTES. A workbook row is formatted as CSV. */
bool source_lines_read_record(const struct source *source, const struct record *record,
                              struct buf *out, struct error *error);

#endif
