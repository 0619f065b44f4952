#include "input/csv/record_framer.h"

#include "base/bitset.h"
#include "base/byte_mask.h"
#include "input/limits.h"

enum {
    DISTINCTIVE_WIDTH_MIN = 3, /* with fewer columns, prose too often has the width of a row */
    MULTILINE_CELLS_MIN = 8
};

/* The state of scanning one record. */
struct record_scan {
    struct str text;
    struct dialect dialect;
    size_t offset;
    uint32_t lines;
    size_t cells;
    size_t multiline_cells;
    /* Line statistics, ignoring the quotes of multiline cells: the delimiter count of the current
     * line, and the counts of non-empty lines, lines of `dialect.width` cells and lines of
     * `first_width` cells. */
    size_t delimiters;
    size_t nonempty_lines;
    size_t row_lines;
    size_t first_width;
    size_t first_width_lines;
    size_t last_line_start;
    bool has_prose; /* a space follows a delimiter in a multiline cell */
};

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

/* Returns the offset after the CR, LF or CRLF at `offset`, or `offset` at the end of `text`. */
static size_t skip_line_ending(struct str text, size_t offset)
{
    if (offset == text.len)
        return offset;
    return offset + 1 +
           (text.ptr[offset] == '\r' && offset + 1 < text.len && text.ptr[offset + 1] == '\n');
}

static size_t skip_blanks(const struct record_scan *scan, size_t offset)
{
    while (offset < scan->text.len &&
           frame_is_blank(scan->text.ptr[offset], scan->dialect.delimiter))
        offset++;
    return offset;
}

static bool is_cell_end(const struct record_scan *scan, size_t offset)
{
    return offset == scan->text.len || scan->text.ptr[offset] == scan->dialect.delimiter ||
           is_line_end(scan->text.ptr[offset]);
}

/* Returns the index of the first unescaped quote at or after `index`, or `scan->text.len`. */
static size_t find_unescaped_quote(const struct record_scan *scan, size_t index)
{
    struct str text = scan->text;
    char quote = quoting_get_quote(scan->dialect.quoting);
    if (!scan->dialect.quoting.uses_backslash) {
        const char *found = memchr(text.ptr + index, quote, text.len - index);
        return found ? (size_t)(found - text.ptr) : text.len;
    }
    while (index < text.len && text.ptr[index] != quote)
        index += 1 + dialect_is_escape(&scan->dialect, text, index);
    return index;
}

/* Returns the offset of the closing quote of the cell whose content starts at `offset`, or
 * `scan->text.len` if the quote is missing. */
static size_t find_closing_quote(const struct record_scan *scan, size_t offset)
{
    struct str text = scan->text;
    for (;; offset += 2) {
        offset = find_unescaped_quote(scan, offset);
        if (offset + 1 >= text.len || text.ptr[offset + 1] != text.ptr[offset])
            return offset;
    }
}

static void end_line(struct record_scan *scan, bool is_nonempty)
{
    if (!scan->lines++)
        scan->first_width = scan->delimiters + 1;
    scan->first_width_lines += scan->delimiters + 1 == scan->first_width;
    scan->nonempty_lines += is_nonempty;
    scan->row_lines += scan->delimiters + 1 == scan->dialect.width;
    scan->delimiters = 0;
}

static void count_inner_lines(struct record_scan *scan, size_t from, size_t to)
{
    const char *text = scan->text.ptr;
    if (!memchr(text + from, '\n', to - from) && !memchr(text + from, '\r', to - from))
        return;
    scan->multiline_cells++;
    for (size_t offset = from; offset < to; offset++) {
        scan->delimiters += text[offset] == scan->dialect.delimiter;
        scan->has_prose |=
            text[offset] == scan->dialect.delimiter && offset + 1 < to && text[offset + 1] == ' ';
        if (is_line_end(text[offset])) {
            scan->last_line_start = skip_line_ending(scan->text, offset);
            end_line(scan, !is_line_end(text[offset - 1]));
            offset = skip_line_ending(scan->text, offset) - 1;
        }
    }
}

/* Advances `scan->offset` to the end of the cell. Returns false if the cell is quoted and not
 * properly closed. */
[[gnu::always_inline]] static inline bool scan_cell(struct record_scan *scan)
{
    size_t open = skip_blanks(scan, scan->offset);
    if (open == scan->text.len ||
        scan->text.ptr[open] != quoting_get_quote(scan->dialect.quoting)) {
        for (scan->offset = open; !is_cell_end(scan, scan->offset);)
            scan->offset += 1 + dialect_is_escape(&scan->dialect, scan->text, scan->offset);
        if (scan->dialect.quoting.uses_backslash)
            count_inner_lines(scan, open, scan->offset);
        return true;
    }
    size_t close = scan->offset = find_closing_quote(scan, open + 1);
    if (close == scan->text.len)
        return false;
    scan->offset = skip_blanks(scan, close + 1);
    if (!is_cell_end(scan, scan->offset))
        return false;
    count_inner_lines(scan, open + 1, close);
    return true;
}

bool frame_find_cell_end(struct str text, size_t start, struct dialect dialect, size_t *end)
{
    struct record_scan scan = {.text = text, .dialect = dialect, .offset = start};
    bool is_valid = scan_cell(&scan);
    *end = scan.offset;
    return is_valid;
}

/* Returns the maximum number of multiline cells in a record of `width` columns. A line that opens a
 * quote also closes any earlier open quote, so each line is rescanned at most once per allowed
 * multiline cell, which keeps error recovery linear. */
static size_t get_multiline_cell_limit(size_t width)
{
    if (!width || width > INPUT_RECORD_MULTILINE_CELLS)
        return INPUT_RECORD_MULTILINE_CELLS;
    return width < MULTILINE_CELLS_MIN ? MULTILINE_CELLS_MIN : width;
}

static bool is_number_byte(char c)
{
    return ascii_is_digit(c) || c == '-' || c == '+';
}

/* Returns true if the first and last lines of `scan` both start with the same byte or a number, or
 * both end in a digit, like rows of one table. */
static bool has_similar_first_and_last_lines(const struct record_scan *scan)
{
    const char *text = scan->text.ptr;
    size_t last_start = scan->last_line_start;
    size_t first_end = 0;
    while (!is_line_end(text[first_end]))
        first_end++;
    return text[0] == text[last_start] ||
           (is_number_byte(text[0]) && is_number_byte(text[last_start])) ||
           (ascii_is_digit(text[first_end - 1]) && ascii_is_digit(text[scan->offset - 1]));
}

/* Two-column case of encloses_table_rows. Requires each non-empty line of `scan` to have exactly
 * one delimiter, with no following space. */
static bool encloses_two_column_rows(const struct record_scan *scan)
{
    return scan->row_lines == scan->nonempty_lines && !scan->has_prose &&
           (scan->row_lines > 2 ||
            (scan->row_lines == 2 && has_similar_first_and_last_lines(scan)));
}

/* Returns true if the record in `scan` is probably table rows between two unmatched quotes: at
 * least 3/4 of its non-empty lines have the expected width. */
static bool encloses_table_rows(const struct record_scan *scan)
{
    if (scan->dialect.width == 2)
        return encloses_two_column_rows(scan);
    size_t rows = scan->row_lines;
    /* Also detect rows whose width differs from the header's but equals `scan->cells`, such as
     * short rows or rows with a trailing delimiter. */
    if (scan->first_width == scan->cells && scan->cells >= DISTINCTIVE_WIDTH_MIN &&
        scan->first_width_lines > rows)
        rows = scan->first_width_lines;
    return scan->lines > 1 && scan->dialect.width >= DISTINCTIVE_WIDTH_MIN &&
           rows * 4 >= scan->nonempty_lines * 3;
}

static bool scan_record(struct record_scan *scan)
{
    for (;; scan->offset++, scan->delimiters++) {
        scan->cells++;
        if (!scan_cell(scan) ||
            scan->multiline_cells > get_multiline_cell_limit(scan->dialect.width))
            return false;
        if (scan->offset == scan->text.len || is_line_end(scan->text.ptr[scan->offset]))
            break;
    }
    end_line(scan, true);
    return !encloses_table_rows(scan);
}

bool frame_record(struct str text, bool is_complete, struct dialect dialect,
                  struct record_frame *frame)
{
    /* Limits the scan to the longest record and a CRLF, so that the result does not depend on
     * the buffer size. */
    size_t lookahead_limit = INPUT_RECORD_BYTES + 2;
    if (text.len >= lookahead_limit) {
        text.len = lookahead_limit;
        is_complete = true;
    }
    struct record_scan scan = {.text = text, .dialect = dialect};
    bool is_valid = scan_record(&scan);
    if (!is_complete && scan.offset + 1 >= text.len)
        return false;
    if (!is_valid) {
        for (scan.offset = 0; scan.offset < text.len && !is_line_end(text.ptr[scan.offset]);)
            scan.offset++;
        /* The rest of an invalid line may not be buffered yet. */
        if (!is_complete && scan.offset + 1 >= text.len)
            return false;
    }
    *frame = (struct record_frame){scan.offset, skip_line_ending(text, scan.offset),
                                   is_valid ? scan.lines : 1, !is_valid};
    return true;
}

/* Counts the line feeds in `block`. Returns UINT32_MAX if `block` has a carriage return, or has a
 * quote and `checks_quotes` is set. */
static inline uint32_t count_plain_lines(const char *block, bool checks_quotes)
{
    scan_lanes feeds = {};
    scan_lanes others = {};
#pragma GCC unroll 4
    for (int offset = 0; offset < SCAN_BYTES; offset += SCAN_LANES) {
        scan_lanes c = scan_load_lanes(block + offset);
        feeds -= c == '\n';
        others |= checks_quotes ? (c == '"') | (c == '\r') : c == '\r';
    }
    return scan_get_mask(others) ? UINT32_MAX : scan_sum_lanes(feeds);
}

struct quote_tracker {
    const char *start;
    scan_lanes delimiter;
    uint64_t in_quotes; /* all ones if the last block ended between quotes */
};

/* Returns the bitmask of bytes in `block` that make quote parity unreliable: line `ends` inside
 * quotes, and opening quotes that neither start a cell nor follow another quote. */
static uint64_t find_ambiguous_bytes(struct quote_tracker *tracker, const char *block,
                                     uint64_t ends)
{
    uint64_t quotes = scan_find_equal_bytes(block, scan_broadcast_byte('"'));
    if (!quotes)
        return ends & tracker->in_quotes;
    uint64_t inside = bitset_prefix_xor(quotes) ^ tracker->in_quotes;
    tracker->in_quotes = 0 - (inside >> 63);
    bool first_may_open = block == tracker->start || block[-1] == (char)tracker->delimiter[0] ||
                          block[-1] == '"' || is_line_end(block[-1]);
    uint64_t delimiters = scan_find_equal_bytes(block, tracker->delimiter);
    uint64_t may_open = (delimiters | ends | quotes) << 1 | first_may_open;
    return inside & (ends | (quotes & ~may_open));
}

/* Returns the mask of the line feeds in `block`, and of carriage returns that no line feed
 * follows. */
static inline uint64_t find_line_ends(const char *block)
{
    uint64_t feeds = scan_find_equal_bytes(block, scan_broadcast_byte('\n'));
    uint64_t before_feed = feeds >> 1 | (uint64_t)(block[SCAN_BYTES] == '\n') << 63;
    return feeds | (scan_find_equal_bytes(block, scan_broadcast_byte('\r')) & ~before_feed);
}

/* Implements frame_skip_simple_lines, or frame_skip_lines if `tracker` is null. */
[[gnu::always_inline]] static inline size_t
skip_lines(struct str text, struct quote_tracker *tracker, uint32_t *lines)
{
    uint32_t remaining = *lines;
    size_t skipped_bytes = 0;
    uint64_t stop = 0;
    for (size_t offset = 0; offset < text.len && remaining && !stop; offset += SCAN_BYTES) {
        size_t from = offset;
        uint32_t count;
        for (; !(tracker && tracker->in_quotes) && offset + SCAN_BYTES < text.len &&
               (count = count_plain_lines(text.ptr + offset, tracker != nullptr)) < remaining;
             offset += SCAN_BYTES)
            remaining -= count;
        uint64_t ends = find_line_ends(text.ptr + offset);
        stop = tracker ? find_ambiguous_bytes(tracker, text.ptr + offset, ends) : 0;
        if (text.len - offset < SCAN_BYTES)
            stop |= bitset_make_single_bit(text.len - offset);
        ends &= (stop - 1) & ~stop;
        for (count = bitset_popcount(ends); count > remaining; count--)
            ends ^= bitset_make_single_bit(bitset_find_last(ends));
        remaining -= count;
        const char *feed = ends ? nullptr : memrchr(text.ptr + from, '\n', offset - from);
        if (ends || feed)
            skipped_bytes =
                1 + (ends ? offset + bitset_find_last(ends) : (size_t)(feed - text.ptr));
    }
    *lines -= remaining;
    return skipped_bytes;
}

size_t frame_skip_simple_lines(struct str text, char delimiter, uint32_t *lines)
{
    return skip_lines(text, &(struct quote_tracker){text.ptr, scan_broadcast_byte(delimiter), 0},
                      lines);
}

size_t frame_skip_lines(struct str text, uint32_t *lines)
{
    return skip_lines(text, nullptr, lines);
}
