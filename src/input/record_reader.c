#include "input/record_reader.h"

#include <stdlib.h>

#include "base/unicode.h"
#include "input/blob.h"
#include "input/csv/direct_splitter.h"
#include "input/csv/record_framer.h"
#include "input/csv/record_splitter.h"
#include "input/limits.h"
#include "input/sheet_text.h"

enum {
    INITIAL_READ_SIZE = 1 << 13,
    MAX_READ_SIZE = 1 << 17,   /* fits in the processor cache */
    EXTRA_READ_SIZE = 1 << 11, /* for the record that crosses a block boundary */
    PADDING = 2 * SCAN_BYTES
};

struct record_reader {
    const struct source *source;
    char delimiter;
    bool has_standard_quoting; /* required by split_direct_line and frame_skip_simple_lines */
    struct blob text;
    uint64_t identity;

    /* The text from offset `base`, followed by PADDING line feeds as sentinels. */
    struct buf window;
    uint64_t base;
    size_t offset; /* of the next record, in `window` */
    uint32_t line; /* of the next record */
    size_t read_size;

    struct record_splitter splitter;
    struct buf repaired;
    struct buf restored;
};

struct record_reader *record_reader_new(void)
{
    struct record_reader *reader = mem_calloc_cache_aligned(1, sizeof *reader);
    reader->text = BLOB_EMPTY;
    record_splitter_init(&reader->splitter);
    return reader;
}

void record_reader_free(struct record_reader *reader)
{
    if (!reader)
        return;
    blob_close(&reader->text);
    record_splitter_free(&reader->splitter);
    buf_free(&reader->window);
    buf_free(&reader->repaired);
    buf_free(&reader->restored);
    free(reader);
}

static void pad_window(struct record_reader *reader)
{
    memset(buf_reserve(&reader->window, PADDING), '\n', PADDING);
}

static struct str get_buffered_text(const struct record_reader *reader)
{
    return str_slice(buf_get_str(&reader->window), reader->offset, reader->window.len);
}

static uint64_t get_unbuffered_size(const struct record_reader *reader)
{
    return reader->source->size - reader->base - reader->window.len;
}

/* Discards the consumed records from `reader->window`, and reads up to `size` more bytes. */
static bool fill_window(struct record_reader *reader, size_t size, struct error *error)
{
    struct buf *window = &reader->window;
    if (size > get_unbuffered_size(reader))
        size = (size_t)get_unbuffered_size(reader);
    window->len -= reader->offset;
    memmove(window->ptr, window->ptr + reader->offset, window->len);
    reader->base += reader->offset;
    reader->offset = 0;
    bool ok = blob_read(&reader->text, reader->base + window->len,
                        buf_reserve(window, size + PADDING), size, error);
    window->len += ok ? size : 0;
    pad_window(reader);
    return ok;
}

/* Attaches `reader` to `source`, and opens `source->text_path` unless `reader` already has that
 * file open. */
static bool attach_source(struct record_reader *reader, const struct source *source,
                          struct error *error)
{
    reader->source = source;
    reader->delimiter = (char)(source->transcoded ? SHEET_TEXT_DELIMITER : source->delimiter);
    reader->has_standard_quoting = quoting_is_standard(source->quoting);
    if (source->text_path && reader->text.fd >= 0 && reader->identity == source->identity &&
        strcmp(reader->text.path, source->text_path) == 0 &&
        reader->base + reader->window.len <= source->size)
        return true;
    reader->window.len = 0;
    reader->identity = source->identity;
    blob_close(&reader->text);
    return blob_open(&reader->text, source->text_path, source->text, error);
}

bool record_reader_seek(struct record_reader *reader, const struct source *source,
                        struct record_position position, size_t expected_size, struct error *error)
{
    if (position.offset > source->size)
        return error_set(error, STATUS_FAILED, "%s ends before line %u. Has it been changed?",
                         source->name, position.line);
    if (!attach_source(reader, source, error))
        return false;
    if (position.offset < reader->base || position.offset > reader->base + reader->window.len) {
        reader->base = position.offset;
        reader->window.len = 0;
    }
    struct record_splitter *splitter = &reader->splitter;
    splitter->cells.items = mem_grow_array(splitter->cells.items, &splitter->cells.capacity,
                                           source->width + 1, sizeof(struct cell));
    pad_window(reader);
    reader->offset = (size_t)(position.offset - reader->base);
    reader->line = position.line;
    reader->read_size = expected_size ? expected_size + EXTRA_READ_SIZE : INITIAL_READ_SIZE;
    /* Only a buffered record can be split directly. */
    return !expected_size || get_buffered_text(reader).len ||
           fill_window(reader, reader->read_size, error);
}

struct record_position record_reader_get_position(const struct record_reader *reader)
{
    return (struct record_position){reader->base + reader->offset, reader->line};
}

static bool is_end_of_input(const struct record_reader *reader, size_t ahead)
{
    return reader->base + reader->offset + ahead == reader->source->size;
}

static bool report_exceeded_limit(const struct record_reader *reader, uint32_t line,
                                  const char *excess, uint64_t limit, const char *unit,
                                  struct error *error)
{
    struct buf limit_text = {};
    buf_add_count(&limit_text, limit);
    error_set(error, STATUS_REFUSED,
              "%s, line %u: %s the limit of %s %s. Check that it is the right file, and look for a "
              "missing line end or quote.",
              reader->source->name, line, excess, buf_get_cstr(&limit_text), unit);
    buf_free(&limit_text);
    return false;
}

static bool check_limits(const struct record_reader *reader, uint32_t line,
                         const struct record_frame *frame, struct error *error)
{
    if (frame->len > INPUT_RECORD_BYTES)
        return report_exceeded_limit(reader, line, "the row is longer than", INPUT_RECORD_MIB,
                                     "MiB", error);
    if (frame->lines > INPUT_RECORD_LINES && !reader->source->has_source_lines)
        return report_exceeded_limit(reader, line, "a quoted cell takes the row past",
                                     INPUT_RECORD_LINES, "lines", error);
    if (line > INPUT_LINES)
        return report_exceeded_limit(reader, line, "the file is longer than", INPUT_LINES, "lines",
                                     error);
    return true;
}

/* Frames the record on `line`, which starts `ahead` bytes after the next record. Reads more
 * input as needed. */
static bool frame_record_at_offset(struct record_reader *reader, size_t ahead, uint32_t line,
                                   struct record_frame *frame, struct error *error)
{
    /* Frame header lines with width 0, as header detection did, so that both produce the same
     * record boundaries. */
    const struct source *source = reader->source;
    bool checks_quotes = line > source->header_line && !source->exact_quotes;
    struct dialect dialect = {reader->delimiter, checks_quotes ? source->width : 0,
                              source->quoting};
    for (;;) {
        struct str rest =
            str_slice(get_buffered_text(reader), ahead, get_buffered_text(reader).len);
        if (frame_record(rest, !get_unbuffered_size(reader), dialect, frame))
            return check_limits(reader, line, frame, error);
        /* Doubling the read size keeps the cost of a long record linear. */
        size_t size = ahead ? EXTRA_READ_SIZE : reader->read_size;
        if (size < rest.len)
            size = rest.len < INPUT_RECORD_BYTES ? rest.len : EXTRA_READ_SIZE;
        if (!fill_window(reader, size, error))
            return false;
        reader->read_size =
            reader->read_size < MAX_READ_SIZE / 2 ? reader->read_size * 2 : MAX_READ_SIZE;
    }
}

static void advance_position(struct record_reader *reader, size_t bytes, uint32_t lines)
{
    reader->offset += bytes;
    reader->line += lines;
}

/* Removes the `source->omitted_cells` from the `cells` of `record`. */
static void remove_omitted_cells(const struct source *source, struct record *record,
                                 struct cell *cells)
{
    size_t omitted_count = 0;
    for (size_t i = 0; i < record->count; i++) {
        if (omitted_count < source->omitted_cell_count && source->omitted_cells[omitted_count] == i)
            omitted_count++;
        else
            cells[i - omitted_count] = cells[i];
    }
    record->count -= omitted_count;
    if (!record->count)
        cells[record->count++] = (struct cell){"", 0, CELL_PLAIN};
}

/* Converts `record`, a split line in the format of sheet_text.h, to the cells of its row, padded to
 * the source's width. */
static void decode_sheet_row(struct record_reader *reader, struct record *record)
{
    struct record_splitter *splitter = &reader->splitter;
    struct str line = record->fault ? buf_get_str(&reader->repaired) : record->raw;
    if (reader->source->has_source_lines && record->count > 1)
        record->source_lines_cell = cell_get_text(splitter->cells.items[--record->count]);
    if (reader->source->omitted_cell_count &&
        sheet_text_consume_kind(&(struct str){line.ptr, line.len}) == RECORD_ORDINARY)
        remove_omitted_cells(reader->source, record, splitter->cells.items);
    sheet_text_restore_record(line, record, splitter->cells.items, reader->source->unit_keys,
                              reader->source->unit_key_count, &reader->restored);
    if (record->kind == RECORD_INVALID_JSON) {
        record->fault = RECORD_BAD_JSON;
        record->cells = splitter->cells.items;
        record->raw = cell_get_text(record->cells[0]);
        return;
    }
    for (splitter->cells.count = record->count; splitter->cells.count < reader->source->width;)
        *LIST_ADD(splitter->cells) = (struct cell){"", 0, CELL_PLAIN};
    record->cells = splitter->cells.items;
    record->count = splitter->cells.count;
}

static bool split_framed_record(struct record_reader *reader, const struct record_frame *frame,
                                struct record *record, struct error *error)
{
    *record = (struct record){.start = record_reader_get_position(reader),
                              .lines = frame->lines,
                              .raw = str_slice(get_buffered_text(reader), 0, frame->len)};
    struct str text = record->raw;
    if (!unicode_is_valid(text)) {
        reader->repaired.len = 0;
        unicode_add_repaired_text(&reader->repaired, text);
        text = buf_get_str(&reader->repaired);
        record->fault = RECORD_BAD_ENCODING;
    }
    struct record_splitter *splitter = &reader->splitter;
    struct dialect dialect = {reader->delimiter, reader->source->width, reader->source->quoting};
    if (frame->bad_quote || !split_record(splitter, text, dialect) ||
        (splitter->cells.count == dialect.width &&
         record->start.line > reader->source->header_line &&
         split_has_missing_delimiter(splitter, dialect.quoting))) {
        split_record_ignoring_quotes(splitter, text, reader->delimiter);
        record->fault = RECORD_BAD_QUOTE;
    }
    record->cells = splitter->cells.items;
    record->count = splitter->cells.count;
    return record->count <= INPUT_COLUMNS ||
           report_exceeded_limit(reader, reader->line, "the row is wider than", INPUT_COLUMNS,
                                 "columns", error);
}

[[gnu::noinline]] static enum read_result
read_framed_record(struct record_reader *reader, struct record *record, struct error *error)
{
    if (is_end_of_input(reader, 0))
        return READ_END;
    struct record_frame frame;
    if (!frame_record_at_offset(reader, 0, reader->line, &frame, error) ||
        !split_framed_record(reader, &frame, record, error))
        return READ_FAILED;
    advance_position(reader, frame.len_with_ending, frame.lines);
    if (reader->source->transcoded)
        decode_sheet_row(reader, record);
    return READ_RECORD;
}

/* Splits the buffered line at `start`. Returns false for the cases that read_framed_record
 * handles: complex quoting, unbuffered bytes or a wider row. */
SPLIT_INLINE bool split_buffered_line(const char *start, const char *loaded_end, char delimiter,
                                      struct cell *cells, size_t max_count,
                                      struct direct_line *line)
{
    return split_direct_line(start, delimiter, cells, max_count, line) &&
           line->end + 1 < loaded_end && line->end - start <= INPUT_RECORD_BYTES;
}

static inline const char *skip_line_ending(const char *end)
{
    return end + 1 + (end[0] == '\r' && end[1] == '\n');
}

enum read_result record_reader_read_next(struct record_reader *reader, struct record *record,
                                         struct error *error)
{
    const char *start = reader->window.ptr + reader->offset;
    struct cell *cells = reader->splitter.cells.items;
    size_t capacity = reader->splitter.cells.capacity;
    struct direct_line line;
    if (!reader->has_standard_quoting ||
        !split_buffered_line(start, reader->window.ptr + reader->window.len, reader->delimiter,
                             cells, capacity, &line) ||
        line.count == capacity || line.count > INPUT_COLUMNS || reader->line > INPUT_LINES)
        return read_framed_record(reader, record, error);
    struct str raw = {start, (size_t)(line.end - start)};
    *record = (struct record){record_reader_get_position(reader),
                              1,
                              RECORD_VALID,
                              raw,
                              cells,
                              line.count,
                              RECORD_ORDINARY,
                              {}};
    advance_position(reader, (size_t)(skip_line_ending(line.end) - start), 1);
    if (reader->source->transcoded)
        decode_sheet_row(reader, record);
    return READ_RECORD;
}

/* Fills `batch` with up to `max_count` buffered lines. If `extra_cells` is 1, a line with more than
 * `batch->width` cells ends the batch; if 0, the line is truncated. */
SPLIT_INLINE void fill_batch(const struct record_reader *reader, size_t max_count,
                             size_t extra_cells, struct record_batch *batch)
{
    const char *loaded_end = reader->window.ptr + reader->window.len;
    const char delimiter = reader->delimiter;
    const size_t width = batch->width;
    const char *start = batch->starts[0];
    size_t row = 0;
    for (struct cell *cells = batch->cells.items; row < max_count; cells += width) {
        struct direct_line line;
        if (!split_buffered_line(start, loaded_end, delimiter, cells, width + extra_cells, &line) ||
            line.count != width)
            break;
        if (line.quoted)
            batch->quoted_rows |= bitset_make_single_bit(row);
        if (*line.end == '\r')
            batch->carriage_return_rows |= bitset_make_single_bit(row);
        batch->ends[row] = line.end;
        batch->starts[++row] = start = skip_line_ending(line.end);
    }
    batch->count = row;
}

/* Like fill_batch, for a JSON source. Splits each line directly into `batch->cells`, where the
 * extra cells may temporarily extend into the next row, and then truncates or pads the row to
 * `batch->width` cells. */
static void fill_json_batch(const struct record_reader *reader, size_t max_count,
                            struct record_batch *batch)
{
    const struct source *source = reader->source;
    const char *loaded_end = reader->window.ptr + reader->window.len;
    const size_t capacity = source->width + source->omitted_cell_count + 1;
    batch->cells.items = mem_grow_array(batch->cells.items, &batch->cells.capacity,
                                        max_count * batch->width + capacity, sizeof(struct cell));
    for (struct cell *cells = batch->cells.items; batch->count < max_count; cells += batch->width) {
        struct direct_line line;
        if (!split_buffered_line(batch->starts[batch->count], loaded_end, SHEET_TEXT_DELIMITER,
                                 cells, capacity, &line) ||
            line.quoted || !sheet_text_restore_simple_cells(cells, line.count - 1))
            break;
        struct record record = {.count = line.count - 1};
        if (source->omitted_cell_count)
            remove_omitted_cells(source, &record, cells);
        for (size_t i = record.count; i < batch->width; i++)
            cells[i] = (struct cell){"", 0, CELL_PLAIN};
        batch->ends[batch->count++] = line.end;
        batch->starts[batch->count] = line.end + 1;
    }
}

void record_reader_peek_batch(const struct record_reader *reader, uint32_t end, size_t width,
                              struct record_batch *batch)
{
    size_t max_count = record_batch_get_capacity(width);
    uint32_t last_line = end < INPUT_LINES ? end : INPUT_LINES;
    batch->cells.items = mem_grow_array(batch->cells.items, &batch->cells.capacity,
                                        max_count * width + 1, sizeof *batch->cells.items);
    batch->count = batch->quoted_rows = batch->carriage_return_rows = 0;
    batch->width = width;
    batch->start = record_reader_get_position(reader);
    batch->starts[0] = get_buffered_text(reader).ptr;
    if ((reader->source->transcoded && !reader->source->json_keys) ||
        !reader->has_standard_quoting || last_line <= reader->line)
        return;
    if (max_count > last_line - reader->line)
        max_count = last_line - reader->line;
    if (reader->source->json_keys)
        fill_json_batch(reader, max_count, batch);
    else
        fill_batch(reader, max_count, width == reader->source->width, batch);
}

void record_reader_consume_batch(struct record_reader *reader, const struct record_batch *batch)
{
    reader->offset = (size_t)(batch->starts[batch->count] - reader->window.ptr);
    reader->line = batch->start.line + (uint32_t)batch->count;
}

/* Returns the text buffered in `reader` in the range [`from`, `to`), relative to the current
 * position. Excludes the last buffered byte, which may be the CR of a CRLF. */
static struct str get_scannable_text(const struct record_reader *reader, size_t from, size_t to)
{
    struct str text = get_buffered_text(reader);
    if (to >= text.len)
        to = text.len ? text.len - 1 : 0;
    return str_slice(text, from, to > from ? to : from);
}

/* Calls frame_skip_simple_lines on `text`, but skips nothing if the quoting of `reader` is not
 * standard. */
static size_t skip_simple_lines(const struct record_reader *reader, struct str text,
                                uint32_t *lines)
{
    text.len = reader->has_standard_quoting ? text.len : 0;
    return frame_skip_simple_lines(text, reader->delimiter, lines);
}

bool record_reader_jump_to_line(struct record_reader *reader, uint32_t line, struct error *error)
{
    for (;;) {
        uint32_t lines = line - reader->line;
        size_t bytes = frame_skip_lines(get_scannable_text(reader, 0, SIZE_MAX), &lines);
        advance_position(reader, bytes, lines);
        if (reader->line == line || !get_unbuffered_size(reader))
            return true;
        if (!fill_window(reader, reader->read_size + get_buffered_text(reader).len, error))
            return false;
    }
}

bool record_reader_skip_to_line(struct record_reader *reader, uint32_t line, struct error *error)
{
    while (reader->line < line) {
        uint32_t lines = line - reader->line;
        size_t bytes = skip_simple_lines(reader, get_scannable_text(reader, 0, SIZE_MAX), &lines);
        advance_position(reader, bytes, lines);
        if (reader->line == line || is_end_of_input(reader, 0))
            break;
        struct record_frame frame;
        if (!frame_record_at_offset(reader, 0, reader->line, &frame, error))
            return false;
        if (frame.lines > line - reader->line)
            break;
        advance_position(reader, frame.len_with_ending, frame.lines);
    }
    return true;
}

bool record_reader_find_block_end(struct record_reader *reader, size_t size,
                                  struct record_position *end, struct error *error)
{
    size_t buffered_size = get_buffered_text(reader).len;
    if (buffered_size < size && get_unbuffered_size(reader) &&
        !fill_window(reader, size - buffered_size + EXTRA_READ_SIZE, error))
        return false;
    size_t ahead = 0;
    uint32_t line = reader->line;
    while (!is_end_of_input(reader, ahead) && (ahead < size || !ahead)) {
        uint32_t lines = line < INPUT_LINES ? INPUT_LINES - line : 0;
        ahead += skip_simple_lines(reader, get_scannable_text(reader, ahead, size ? size - 1 : 0),
                                   &lines);
        line += lines;
        struct record_frame frame;
        if (!frame_record_at_offset(reader, ahead, line, &frame, error))
            return false;
        ahead += frame.len_with_ending;
        line += frame.lines;
    }
    *end = (struct record_position){record_reader_get_position(reader).offset + ahead, line};
    return true;
}
