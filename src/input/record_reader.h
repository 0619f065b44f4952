/* record_reader.h - splits a source's text into records without altering cells. Not thread-safe. */
#ifndef ROWCALL_INPUT_RECORD_READER_H
#define ROWCALL_INPUT_RECORD_READER_H

#include "input/record_batch.h"
#include "input/source.h"

enum read_result {
    READ_RECORD,
    READ_END,
    READ_FAILED,
};

struct record_reader;

struct record_reader *record_reader_new(void);
void record_reader_free(struct record_reader *reader);

/* Moves `reader` to the record at `position` in `source`, keeping any buffered bytes.
 * If `expected_size` is not 0 and nothing is buffered there, reads about that many bytes. */
bool record_reader_seek(struct record_reader *reader, const struct source *source,
                        struct record_position position, size_t expected_size, struct error *error);

/* Returns the position of the next record of `reader`. At the end of the text, returns the text's
 * size and the line after the last. */
struct record_position record_reader_get_position(const struct record_reader *reader);

/* Reads the next record into `record`, whose cells are valid until the next call on `reader`. */
enum read_result record_reader_read_next(struct record_reader *reader, struct record *record,
                                         struct error *error);

/* Fills `batch` with zero or more buffered lines before line `end` that have simple quoting and
 * `width` cells, without advancing `reader`. If `width` is less than the source width, extra cells
 * are ignored and not validated as UTF-8. `batch` is valid until any call other than
 * record_reader_consume_batch or record_reader_get_position. */
void record_reader_peek_batch(const struct record_reader *reader, uint32_t end, size_t width,
                              struct record_batch *batch);
/* Moves `reader` past the rows of `batch`. */
void record_reader_consume_batch(struct record_reader *reader, const struct record_batch *batch);

/* Advances `reader` to the record that contains `line`, or to the end of the text, without
 * splitting cells. */
bool record_reader_skip_to_line(struct record_reader *reader, uint32_t line, struct error *error);

/* Like record_reader_skip_to_line, but faster. `line` must be the first line of a later record. */
bool record_reader_jump_to_line(struct record_reader *reader, uint32_t line, struct error *error);

/* Sets `*end` to a record boundary about `size` bytes ahead (at least one record), or to the end of
 * the text. Buffers those bytes without advancing `reader` or splitting cells. */
bool record_reader_find_block_end(struct record_reader *reader, size_t size,
                                  struct record_position *end, struct error *error);

#endif
