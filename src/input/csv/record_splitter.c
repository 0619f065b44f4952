#include "input/csv/record_splitter.h"

#include <stdlib.h>

#include "input/limits.h"

enum {
    INITIAL_CELL_CAPACITY = 32,
    /* libcsv grows its buffer by a fixed increment. */
    PARSER_GROWTH = 1 << 16
};

static void *resize_block(void *block, size_t size)
{
    return mem_resize(block, size, 1);
}

void record_splitter_init(struct record_splitter *splitter)
{
    *splitter = (struct record_splitter){};
    splitter->cells.items = mem_calloc_cache_aligned(INITIAL_CELL_CAPACITY, sizeof(struct cell));
    splitter->cells.capacity = INITIAL_CELL_CAPACITY;
    if (csv_init(&splitter->parser, CSV_REPALL_NL) != 0)
        mem_handle_exhaustion();
    csv_set_realloc_func(&splitter->parser, resize_block);
    csv_set_blk_size(&splitter->parser, PARSER_GROWTH);
}

void record_splitter_free(struct record_splitter *splitter)
{
    csv_free(&splitter->parser);
    buf_free(&splitter->text);
    buf_free(&splitter->standardized);
    free(splitter->cells.items);
}

/* Returns the offset of the first `delimiter` in `text`, or `text.len`. */
static size_t get_segment_length(struct str text, char delimiter)
{
    const char *end = text.len ? memchr(text.ptr, delimiter, text.len) : nullptr;
    return end ? (size_t)(end - text.ptr) : text.len;
}

static int is_never_space(unsigned char)
{
    return 0;
}

static void append_cell(void *bytes, size_t len, void *context)
{
    struct record_splitter *splitter = context;
    *LIST_ADD(splitter->cells) =
        cell_wrap_str((struct str){splitter->text.ptr + splitter->text.len, len});
    buf_add_bytes(&splitter->text, bytes, len);
}

static bool starts_with_quote(struct str text, char delimiter, char quote)
{
    size_t offset = 0;
    while (offset < text.len && frame_is_blank(text.ptr[offset], delimiter))
        offset++;
    return offset < text.len && text.ptr[offset] == quote;
}

/* Parses one cell into `splitter`, and advances `*rest` to the following `delimiter`. The libcsv
 * mode is set per cell, because non-strict mode accepts "x"y, strict mode rejects 5" pipe, and both
 * modes trim whitespace. */
static bool parse_cell(struct record_splitter *splitter, struct str *rest, char delimiter)
{
    struct csv_parser *parser = &splitter->parser;
    bool quoted = starts_with_quote(*rest, delimiter, (char)csv_get_quote(parser));
    csv_set_opts(parser, quoted ? CSV_REPALL_NL | CSV_STRICT : CSV_REPALL_NL);
    csv_set_space_func(parser, quoted ? nullptr : is_never_space);
    for (size_t index = splitter->cells.count;; *rest = str_slice(*rest, 1, rest->len)) {
        size_t len = get_segment_length(*rest, delimiter);
        if (csv_parse(parser, rest->ptr, len, append_cell, nullptr, splitter) != len ||
            csv_parse(parser, &delimiter, 1, append_cell, nullptr, splitter) != 1)
            return false;
        *rest = str_slice(*rest, len, rest->len);
        if (splitter->cells.count > index) {
            splitter->cells.items[index].flags = quoted ? CELL_QUOTED : 0;
            return true;
        }
        if (!rest->len)
            return false;
    }
}

/* Appends the first cell of `raw` to `out`, converting backslash escapes to doubled-quote syntax
 * for libcsv. Returns the number of bytes consumed from `raw`. */
static size_t standardize_cell(struct buf *out, struct str raw, const struct dialect *dialect)
{
    char quote = quoting_get_quote(dialect->quoting);
    bool is_quoted = starts_with_quote(raw, dialect->delimiter, quote);
    bool is_inside_quotes = false;
    bool has_escape = false;
    size_t length = 0;
    for (; length < raw.len && (is_inside_quotes || raw.ptr[length] != dialect->delimiter);
         length++) {
        bool is_escape = dialect_is_escape(dialect, raw, length);
        is_inside_quotes ^= is_quoted && raw.ptr[length] == quote;
        has_escape |= is_escape;
        length += is_escape;
    }
    bool adds_quotes = has_escape && !is_quoted;
    buf_add_bytes(out, &quote, adds_quotes);
    for (size_t i = 0; i < length; i++) {
        bool is_escape = dialect_is_escape(dialect, raw, i);
        i += is_escape;
        buf_add_bytes(out, &quote, raw.ptr[i] == quote && (is_escape || adds_quotes));
        buf_add_char(out, raw.ptr[i]);
    }
    buf_add_bytes(out, &quote, adds_quotes);
    return length;
}

static struct str standardize_record(struct buf *out, struct str raw, const struct dialect *dialect)
{
    for (out->len = 0;; buf_add_char(out, dialect->delimiter)) {
        size_t length = standardize_cell(out, raw, dialect);
        if (length == raw.len)
            return buf_get_str(out);
        raw = str_slice(raw, length + 1, raw.len);
    }
}

bool split_record(struct record_splitter *splitter, struct str raw, struct dialect dialect)
{
    char delimiter = dialect.delimiter;
    if (dialect.quoting.uses_backslash && raw.len && memchr(raw.ptr, '\\', raw.len))
        raw = standardize_record(&splitter->standardized, raw, &dialect);
    csv_set_quote(&splitter->parser, (unsigned char)quoting_get_quote(dialect.quoting));
    splitter->cells.count = splitter->text.len = 0;
    /* The total cell length is at most `raw.len`, so reserving it keeps cell pointers valid. */
    buf_reserve(&splitter->text, raw.len);
    csv_set_delim(&splitter->parser, (unsigned char)delimiter);
    bool ok;
    while ((ok = parse_cell(splitter, &raw, delimiter)) && raw.len &&
           splitter->cells.count <= INPUT_COLUMNS)
        raw = str_slice(raw, 1, raw.len);
    /* Without CSV_STRICT_FINI this only resets the parser. */
    csv_fini(&splitter->parser, nullptr, nullptr, nullptr);
    return ok;
}

/* Returns true if the quotes at `first` and `second` are inch symbols, as in 12"x8,5" or
 * 27"screen,32". */
static bool are_inch_symbols(const char *first, const char *second)
{
    return ascii_is_digit(first[-1]) && !ascii_is_digit(first[1]) && ascii_is_digit(second[-1]);
}

bool split_has_missing_delimiter(const struct record_splitter *splitter, struct quoting quoting)
{
    const char *opening = nullptr;
    for (size_t i = 0; i < splitter->cells.count; i++) {
        struct cell cell = splitter->cells.items[i];
        const char *quote =
            cell.len ? memchr(cell.ptr, quoting_get_quote(quoting), cell.len) : nullptr;
        if (cell.flags & CELL_QUOTED)
            opening = nullptr;
        if (!quote || cell.flags & CELL_QUOTED)
            continue;
        size_t remaining = cell.len - (size_t)(quote + 1 - cell.ptr);
        if (opening && !remaining && !are_inch_symbols(opening, quote))
            return true;
        opening =
            remaining && quote[1] != ' ' && !memchr(quote + 1, *quote, remaining) ? quote : nullptr;
    }
    return false;
}

void split_record_ignoring_quotes(struct record_splitter *splitter, struct str raw, char delimiter)
{
    for (splitter->cells.count = 0; splitter->cells.count <= INPUT_COLUMNS;) {
        size_t len = get_segment_length(raw, delimiter);
        *LIST_ADD(splitter->cells) = cell_wrap_str(str_slice(raw, 0, len));
        if (len == raw.len)
            return;
        raw = str_slice(raw, len + 1, raw.len);
    }
}
