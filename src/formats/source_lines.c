#include "formats/source_lines.h"

#include "input/limits.h"
#include "input/sheet_text.h"

enum {
    WINDOW_BYTES = 1 << 17
};

/* The line breaks in a part of the original text. */
struct line_breaks {
    uint64_t count;
    uint64_t last_line_offset; /* the offset after the last break */
};

static void scan_line_breaks(struct line_mapper *mapper, struct str bytes,
                             struct line_breaks *breaks)
{
    bool follows_carriage_return = mapper->follows_carriage_return;
    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.ptr[i];
        if ((unsigned char)c > '\r' || (c != '\r' && c != '\n'))
            continue;
        breaks->count += c == '\r' || !(i ? bytes.ptr[i - 1] == '\r' : follows_carriage_return);
        breaks->last_line_offset = mapper->offset + i + 1;
    }
    mapper->follows_carriage_return = bytes.ptr[bytes.len - 1] == '\r';
    mapper->offset += bytes.len;
}

/* Advances `mapper` to `end_offset`, and stores the line breaks that it passes in `breaks`. */
static bool scan_to_offset(struct line_mapper *mapper, uint64_t end_offset,
                           struct line_breaks *breaks, struct error *error)
{
    *breaks = (struct line_breaks){};
    while (mapper->offset < end_offset && mapper->offset < mapper->text->size) {
        if (mapper->offset == mapper->window_offset + mapper->window.len) {
            mapper->window_offset = mapper->offset;
            if (!blob_read_chunk(mapper->text, mapper->offset, WINDOW_BYTES, &mapper->window,
                                 error))
                return false;
        }
        uint64_t end = end_offset - mapper->window_offset;
        scan_line_breaks(mapper,
                         str_slice(buf_get_str(&mapper->window),
                                   mapper->offset - mapper->window_offset,
                                   end < mapper->window.len ? end : mapper->window.len),
                         breaks);
    }
    return true;
}

bool line_mapper_start(struct line_mapper *mapper, uint64_t offset, struct line_span *leading_span,
                       struct error *error)
{
    struct line_breaks breaks;
    bool ok = scan_to_offset(mapper, offset, &breaks, error);
    mapper->span_offset = breaks.last_line_offset;
    *leading_span = (struct line_span){{0, breaks.last_line_offset}, breaks.count};
    return ok;
}

bool line_mapper_end_span(struct line_mapper *mapper, uint64_t next_offset, struct line_span *span,
                          struct error *error)
{
    struct line_breaks breaks;
    if (!scan_to_offset(mapper, next_offset, &breaks, error))
        return false;
    if (next_offset >= mapper->text->size && breaks.last_line_offset < mapper->text->size)
        breaks = (struct line_breaks){breaks.count + 1, mapper->text->size};
    uint64_t end = breaks.count ? breaks.last_line_offset : mapper->offset;
    uint64_t inner_count = breaks.count ? breaks.count - 1 : 0;
    uint64_t joined_count =
        inner_count < mapper->inserted_break_count ? inner_count : mapper->inserted_break_count;
    mapper->inserted_break_count += !breaks.count;
    mapper->inserted_break_count -= joined_count;
    *span = (struct line_span){{mapper->span_offset, end - mapper->span_offset},
                               inner_count - joined_count + 1};
    mapper->span_offset = end;
    return true;
}

void source_lines_end_record(struct buf *out, struct line_span span)
{
    buf_add_char(out, SHEET_TEXT_DELIMITER);
    if (span.line_count > 1)
        buf_add_char(out, '"');
    buf_add_uint(out, span.range.offset);
    buf_add_char(out, '+');
    buf_add_uint(out, span.range.size);
    if (span.line_count > 1) {
        memset(buf_reserve(out, span.line_count - 1), '\n', span.line_count - 1);
        out->len += span.line_count - 1;
        buf_add_char(out, '"');
    }
    buf_add_char(out, '\n');
}

struct source_range source_lines_parse_cell(struct str cell)
{
    uint64_t numbers[2] = {};
    size_t index = 0;
    for (size_t i = 0; i < COUNT_OF(numbers); i++, index++)
        for (; index < cell.len && ascii_is_digit(cell.ptr[index]); index++)
            numbers[i] = numbers[i] * 10 + (uint64_t)(cell.ptr[index] - '0');
    return (struct source_range){numbers[0], numbers[1]};
}

void source_lines_attach_original(struct source *source, struct blob *original)
{
    source->transcoded = source->has_source_lines = source->exact_quotes = true;
    source->original_path = arena_strdup_or_null(&source->arena, original->path);
    source->original_text = original->bytes;
    source->original_decoded = original->owned;
    original->owned = (struct buf){};
}

/* Converts each line break of `text` to LF, removes a final one, and replaces the first breaks
 * with spaces until at most `line_count` lines remain. */
static void normalize_line_breaks(struct buf *text, uint32_t line_count)
{
    size_t length = 0;
    size_t break_count = 0;
    for (size_t i = 0; i < text->len; i++) {
        char c = text->ptr[i];
        i += c == '\r' && i + 1 < text->len && text->ptr[i + 1] == '\n';
        bool is_break = c == '\r' || c == '\n';
        if (is_break && i + 1 == text->len)
            break;
        break_count += is_break;
        text->ptr[length++] = (char)(is_break ? '\n' : c);
    }
    text->len = length;
    for (size_t i = 0; i < length && break_count >= line_count; i++) {
        if (text->ptr[i] == '\n') {
            text->ptr[i] = ' ';
            break_count--;
        }
    }
}

bool source_lines_read_record(const struct source *source, const struct record *record,
                              struct buf *out, struct error *error)
{
    out->len = 0;
    if (!source->has_source_lines) {
        buf_add_str(out, record->raw);
        return true;
    }
    struct source_range range = source_lines_parse_cell(record->source_lines_cell);
    struct blob original;
    bool ok = blob_open(&original, source->original_path, source->original_text, error) &&
              blob_read_chunk(
                  &original, range.offset < original.size ? range.offset : original.size,
                  range.size < INPUT_RECORD_BYTES ? range.size : INPUT_RECORD_BYTES, out, error);
    blob_close(&original);
    const struct str byte_order_mark = STR("\xEF\xBB\xBF");
    if (str_starts_with(buf_get_str(out), byte_order_mark)) {
        out->len -= byte_order_mark.len;
        memmove(out->ptr, out->ptr + byte_order_mark.len, out->len);
    }
    normalize_line_breaks(out, record->lines);
    return ok;
}
