#include "formats/json/json_framer.h"

#include <inttypes.h>

#include "input/limits.h"

enum {
    BLOCK_SIZE = 1 << 17
};

#define BYTE_ORDER_MARK STR("\xEF\xBB\xBF")

static bool is_whitespace(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* Returns the layout of a text that starts with `head`. A text of objects is JSON Lines if line 1
 * ends with "}" or line 2 starts with "{", so one invalid line does not affect detection. */
static enum json_layout detect_layout(struct str head, char line_terminator)
{
    if (str_starts_with(head, BYTE_ORDER_MARK))
        head = str_slice(head, BYTE_ORDER_MARK.len, head.len);
    head = str_strip(head);
    if (str_starts_with(head, STR("["))) {
        struct str elements = str_strip(str_slice(head, 1, head.len));
        if (!elements.len || elements.ptr[0] == '{' || elements.ptr[0] == ']')
            return JSON_LAYOUT_ARRAY;
    }
    const char *line_end = memchr(head.ptr, line_terminator, head.len);
    if (!line_end || head.ptr[0] != '{')
        return JSON_LAYOUT_LINES;
    size_t length = (size_t)(line_end - head.ptr);
    return str_starts_with(str_strip(str_slice(head, length, head.len)), STR("{")) ||
                   str_ends_with(str_strip(str_slice(head, 0, length)), STR("}"))
               ? JSON_LAYOUT_LINES
               : JSON_LAYOUT_OBJECTS;
}

/* Returns the index of the first byte of `bytes` from `index` that starts a row, or `bytes.len`.
 * Updates `*in_array` for the brackets around the rows. */
static size_t skip_separators(const struct json_framer *framer, struct str bytes, size_t index,
                              bool *in_array)
{
    for (; index < bytes.len; index++) {
        char c = bytes.ptr[index];
        if (framer->layout == JSON_LAYOUT_ARRAY && c == (*in_array ? ']' : '['))
            *in_array = !*in_array;
        else if (str_starts_with(str_slice(bytes, index, bytes.len), BYTE_ORDER_MARK))
            index += BYTE_ORDER_MARK.len - 1;
        else if (!is_whitespace(c) && c != ',')
            break;
    }
    return index;
}

/* Returns the index of the closing quote of the string that opens at `index`, or of the line feed
 * that interrupts it. The result is at least `bytes.len` if there is neither. */
static size_t skip_string(struct str bytes, size_t index)
{
    for (index++; index < bytes.len && bytes.ptr[index] != '"' && bytes.ptr[index] != '\n';)
        index += bytes.ptr[index] == '\\' ? 2 : 1;
    return index;
}

/* Returns the index after the value at `start`, or 0 if the value does not end within `bytes`.
 * Tracks only the nesting depth, not the bracket types. */
static size_t find_value_end(struct str bytes, size_t start)
{
    size_t depth = 0;
    for (size_t i = start; i < bytes.len; i++) {
        char c = bytes.ptr[i];
        if (c == '"')
            i = skip_string(bytes, i);
        else if (c == '{' || c == '[')
            depth++;
        else if (!depth && i > start && (c == ',' || c == ']' || c == '\n'))
            return i;
        else if (depth == 1 && (c == '}' || c == ']'))
            return i + 1;
        else if (depth && (c == '}' || c == ']'))
            depth--;
    }
    return 0;
}

static bool report_framing_error(const struct json_framer *framer, const char *description,
                                 struct error *error)
{
    return error_set(error, STATUS_REFUSED,
                     "%s, line %" PRIu64 ": %s. The file is cut short or damaged, so rows may be "
                     "missing. Fetch it again.",
                     framer->name, framer->line, description);
}

/* Adds a frame to `block` for each complete value in `block->bytes`, and advances `framer`. A value
 * is complete only if `block` also contains the start of the next value, or if `is_last` is
 * true. */
static bool frame_values(struct json_framer *framer, struct json_block *block, bool is_last,
                         struct error *error)
{
    struct str bytes = buf_get_str(&block->bytes);
    const uint64_t base = framer->offset;
    for (size_t start = 0; start < bytes.len;) {
        bool in_array = framer->in_array;
        size_t end = find_value_end(bytes, start);
        size_t next = end ? skip_separators(framer, bytes, end, &in_array) : bytes.len;
        if (!is_last && next + BYTE_ORDER_MARK.len > bytes.len)
            break;
        if (framer->layout == JSON_LAYOUT_ARRAY && !framer->in_array)
            return report_framing_error(framer, "text follows the end of the JSON array", error);
        if (!end)
            return report_framing_error(framer, "the JSON value is never closed", error);
        if (next == bytes.len && in_array)
            return report_framing_error(framer, "the JSON array has no closing ]", error);
        struct json_frame *frame = LIST_ADD(block->frames);
        *frame = (struct json_frame){.start = start, .end = end};
        if (!line_mapper_end_span(&framer->mapper, base + next, &frame->span, error))
            return false;
        framer->in_array = in_array;
        framer->offset = base + next;
        framer->line += frame->span.line_count;
        start = next;
    }
    return true;
}

/* Adds a frame to `block` for each complete line in `block->bytes`, and advances `framer`. If
 * `is_last` is true, the final line needs no terminator. */
static void frame_lines(struct json_framer *framer, struct json_block *block, bool is_last)
{
    struct str bytes = buf_get_str(&block->bytes);
    for (size_t start = 0; start < bytes.len;) {
        const char *found = memchr(bytes.ptr + start, framer->line_terminator, bytes.len - start);
        if (!found && !is_last)
            break;
        size_t end = found ? (size_t)(found - bytes.ptr) + 1 : bytes.len;
        struct json_frame *frame = LIST_ADD(block->frames);
        *frame = (struct json_frame){start, end, {{framer->offset, end - start}, 1}};
        if (bytes.ptr[start] != '{' &&
            str_starts_with(str_slice(bytes, start, end), BYTE_ORDER_MARK))
            frame->start += BYTE_ORDER_MARK.len;
        framer->offset += end - start;
        framer->line++;
        start = end;
    }
}

bool json_framer_read_block(struct json_framer *framer, struct json_block *block,
                            struct error *error)
{
    block->frames.count = 0;
    for (size_t size = BLOCK_SIZE; !block->frames.count && framer->offset < framer->text->size;
         size *= 2) {
        if (size > INPUT_RECORD_BYTES)
            return error_set(error, STATUS_REFUSED,
                             "%s, line %" PRIu64 ": the JSON value is longer than the limit of %d "
                             "MiB. Look for a missing bracket. If the rows are an array within it, "
                             "save that array as a file of its own.",
                             framer->name, framer->line, INPUT_RECORD_MIB);
        if (!blob_read_chunk(framer->text, framer->offset, size, &block->bytes, error))
            return false;
        bool is_last = framer->offset + block->bytes.len == framer->text->size;
        if (framer->layout == JSON_LAYOUT_LINES)
            frame_lines(framer, block, is_last);
        else if (!frame_values(framer, block, is_last, error))
            return false;
    }
    return true;
}

/* Moves `framer` to the first row in `head`, the start of a text that is not JSON Lines. */
static bool seek_first_value(struct json_framer *framer, struct str head, struct error *error)
{
    framer->offset = skip_separators(framer, head, 0, &framer->in_array);
    if (framer->offset == framer->text->size)
        return framer->in_array
                   ? report_framing_error(framer, "the JSON array has no closing ]", error)
                   : line_mapper_end_span(&framer->mapper, framer->offset, &framer->leading_span,
                                          error);
    bool ok = line_mapper_start(&framer->mapper, framer->offset, &framer->leading_span, error);
    framer->line += framer->leading_span.line_count;
    return ok;
}

bool json_framer_open(struct json_framer *framer, const struct blob *text, const char *name,
                      struct error *error)
{
    *framer = (struct json_framer){text, name, .line = 1, .mapper.text = text};
    struct buf buffer = {};
    bool ok = blob_read_chunk(text, 0, BLOCK_SIZE, &buffer, error);
    struct str head = buf_get_str(&buffer);
    framer->line_terminator =
        !memchr(head.ptr, '\n', head.len) && memchr(head.ptr, '\r', head.len) ? '\r' : '\n';
    framer->layout = detect_layout(head, framer->line_terminator);
    ok = ok && (framer->layout == JSON_LAYOUT_LINES || seek_first_value(framer, head, error));
    buf_free(&buffer);
    return ok;
}

void json_framer_close(struct json_framer *framer)
{
    buf_free(&framer->mapper.window);
}
