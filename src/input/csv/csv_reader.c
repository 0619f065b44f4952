#include "input/csv/csv_reader.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "input/csv/direct_splitter.h"
#include "input/limits.h"

enum {
    READ_SIZE = 1 << 16
};

bool csv_reader_open(struct csv_reader *reader, const char *path, struct error *error)
{
    int fd = file_open(path, error);
    *reader = (struct csv_reader){.path = fd < 0 ? nullptr : path, .fd = fd};
    return fd >= 0;
}

void csv_reader_close(struct csv_reader *reader)
{
    if (reader->path)
        close(reader->fd);
    buf_free(&reader->window);
    *reader = (struct csv_reader){};
}

size_t csv_reader_find_rows(struct str text, size_t start_limit, uint16_t *offsets, size_t *count)
{
    size_t row_count = 0;
    size_t length = 0;
    uint64_t in_quotes = 0; /* all ones if the previous chunk ended between quotes */
    for (size_t offset = 0; offset < text.len && length < start_limit; offset += SCAN_BYTES) {
        const char *chunk = text.ptr + offset;
        uint64_t quotes = scan_find_equal_bytes(chunk, scan_broadcast_byte('"'));
        uint64_t quoted = (quotes ? bitset_prefix_xor(quotes) : 0) ^ in_quotes;
        uint64_t ends = scan_find_equal_bytes(chunk, scan_broadcast_byte('\n')) & ~quoted &
                        bitset_make_mask(text.len - offset);
        for (; ends && length < start_limit; ends &= ends - 1) {
            offsets[row_count++] = (uint16_t)length;
            length = offset + bitset_find_first(ends) + 1;
        }
        in_quotes = 0 - (quoted >> 63);
    }
    *count = row_count;
    return length;
}

/* Returns the length of the first row in the padded `text`, or 0 if that row is incomplete. */
static size_t find_row_length(struct str text)
{
    uint16_t offset;
    size_t count;
    return csv_reader_find_rows(text, 1, &offset, &count);
}

/* Returns the text in `reader->window` from `reader->offset`, or an empty string if the offset is
 * outside the window. */
static struct str get_buffered_text(const struct csv_reader *reader)
{
    /* Wraps around if `offset` is below `window_offset`. */
    uint64_t skip = reader->offset - reader->window_offset;
    return skip < reader->window.len
               ? str_slice(buf_get_str(&reader->window), skip, reader->window.len)
               : STR("");
}

bool csv_reader_read_row(struct csv_reader *reader, struct str *row, struct error *error)
{
    *row = get_buffered_text(reader);
    size_t length = find_row_length(*row);
    for (size_t size = READ_SIZE; !length && reader->path; size *= 2) {
        reader->window.len = 0;
        reader->window_offset = reader->offset;
        if (!file_read_at_offset(reader->fd, reader->path, (int64_t)reader->offset,
                                 buf_reserve(&reader->window, size + CSV_PADDING), size,
                                 &reader->window.len, error))
            return false;
        memset(reader->window.ptr + reader->window.len, 0, CSV_PADDING);
        *row = get_buffered_text(reader);
        length = find_row_length(*row);
        if (!row->len)
            break;
        if (!length && row->len < size)
            return error_set(error, STATUS_FAILED,
                             "%s is damaged: it ends within a row. Run rowcall verify.",
                             reader->path);
    }
    row->len = length;
    reader->offset += length;
    return true;
}

/* Stores up to `max_count` cells of the padded `row` in `cells`, and returns their count. Returns 0
 * if a scanned chunk has a quote. Unlike split_direct_line, stops after `max_count` cells, and
 * performs no validation. */
static inline size_t split_unquoted_row(struct str row, struct cell *cells, size_t max_count)
{
    const char *start = row.ptr;
    size_t count = 0;
    for (size_t offset = 0; offset < row.len && count < max_count; offset += SCAN_BYTES) {
        const char *chunk = row.ptr + offset;
        size_t length = row.len - offset;
        uint64_t in_row = bitset_make_mask(length);
        if (scan_find_equal_bytes(chunk, scan_broadcast_byte('"')) & in_row)
            return 0;
        uint64_t stops = (scan_find_equal_bytes(chunk, scan_broadcast_byte(',')) & in_row) |
                         (length <= SCAN_BYTES ? bitset_make_single_bit(length - 1) : 0);
        for (; stops && count < max_count; stops &= stops - 1) {
            const char *stop = chunk + bitset_find_first(stops);
            cell_set(&cells[count++], start, stop, 0);
            start = stop + 1;
        }
    }
    return count;
}

const struct cell *csv_reader_split_padded_row(struct str row, size_t max_count,
                                               struct csv_cells *cells, size_t *count)
{
    struct direct_line line;
    if (cells->direct_cells.capacity < max_count)
        cells->direct_cells.items =
            mem_grow_array(cells->direct_cells.items, &cells->direct_cells.capacity, max_count,
                           sizeof(struct cell));
    if ((*count = split_unquoted_row(row, cells->direct_cells.items, max_count)))
        return cells->direct_cells.items;
    if (split_direct_line(row.ptr, ',', cells->direct_cells.items, max_count, &line)) {
        *count = line.count;
        return cells->direct_cells.items;
    }
    if (!cells->splitter) {
        cells->splitter = mem_alloc(sizeof *cells->splitter);
        record_splitter_init(cells->splitter);
    }
    split_record(cells->splitter, str_slice(row, 0, row.len - 1),
                 (struct dialect){.delimiter = ','});
    *count = cells->splitter->cells.count;
    return cells->splitter->cells.items;
}

void csv_reader_split_row(struct str row, struct csv_cells *cells)
{
    struct buf *padded = &cells->padded_row;
    size_t count = 0;
    cells->list.count = padded->len = 0;
    if (!row.len)
        return;
    buf_add_str(padded, row);
    buf_add_bytes(padded, "\n", row.ptr[row.len - 1] != '\n');
    memset(buf_reserve(padded, CSV_PADDING), 0, CSV_PADDING);
    const struct cell *split = csv_reader_split_padded_row(
        buf_get_str(padded), min_size(padded->len, 2 * (size_t)INPUT_COLUMNS), cells, &count);
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(cells->list) = cell_get_text(split[i]);
}

void csv_cells_free(struct csv_cells *cells)
{
    free(cells->list.items);
    buf_free(&cells->padded_row);
    free(cells->direct_cells.items);
    if (cells->splitter)
        record_splitter_free(cells->splitter);
    free(cells->splitter);
    *cells = (struct csv_cells){};
}
