#include "formats/statement/input.h"

#include <inttypes.h>

enum {
    WINDOW_BYTES = 4 * STATEMENT_FIELD_BYTES,
    LONG_LINE_BYTES = 200, /* a location beyond this column includes the column number */
    QUOTED_VALUE_BYTES = 80
};

static const char refetch_advice[] = "The file is cut short or damaged. Fetch it again.";

bool statement_input_peek(struct statement_input *input, struct str *bytes)
{
    uint64_t window_end = input->window_offset + input->window.len;
    if (input->offset + STATEMENT_FIELD_BYTES >= window_end && window_end < input->text->size) {
        input->window_offset = input->offset;
        if (!blob_read_chunk(input->text, input->offset, WINDOW_BYTES, &input->window,
                             input->error))
            return false;
    }
    *bytes = str_slice(buf_get_str(&input->window), (size_t)(input->offset - input->window_offset),
                       input->window.len);
    return true;
}

/* Appends "NAME, line N" for `offset` to `message`. Rescans `input->text` to compute the line
 * number. */
static bool append_location(struct buf *message, const struct statement_input *input,
                            uint64_t offset)
{
    struct statement_input scan = {input->text, input->name, input->error, .offset = 0};
    uint64_t line = 1;
    uint64_t column = 1;
    char previous = 0;
    struct str bytes;
    bool ok;
    while ((ok = statement_input_peek(&scan, &bytes)) && bytes.len && scan.offset < offset) {
        for (size_t i = 0; i < bytes.len && scan.offset < offset; i++, scan.offset++) {
            char c = bytes.ptr[i];
            line += c == '\r' || (c == '\n' && previous != '\r');
            column = c == '\r' || c == '\n' ? 1 : column + ((c & 0xC0) != 0x80);
            previous = c;
        }
    }
    buf_free(&scan.window);
    /* Report the end of the file at the last line, even after a final line ending. */
    line -= offset >= input->text->size && column == 1 && line > 1;
    buf_printf(message, "%s, line %" PRIu64, input->name, line);
    if (column > LONG_LINE_BYTES)
        buf_printf(message, ", column %" PRIu64, column);
    return ok;
}

bool statement_report_error(const struct statement_input *input, uint64_t offset,
                            const char *format, ...)
{
    struct buf message = {};
    if (append_location(&message, input, offset)) {
        va_list arguments;
        va_start(arguments, format);
        buf_add_cstr(&message, ": ");
        buf_vprintf(&message, format, arguments);
        va_end(arguments);
        error_write(input->error, STATUS_REFUSED, "%s", buf_get_cstr(&message));
    }
    buf_free(&message);
    return false;
}

bool statement_report_corruption(const struct statement_input *input, uint64_t offset,
                                 const char *problem)
{
    return statement_report_error(input, offset, "%s. %s", problem, refetch_advice);
}

static struct str truncate_value(struct str value)
{
    value = str_strip(value);
    size_t length = value.len < QUOTED_VALUE_BYTES ? value.len : QUOTED_VALUE_BYTES;
    while (length && length < value.len && (value.ptr[length] & 0xC0) == 0x80)
        length--;
    return str_slice(value, 0, length);
}

bool statement_report_invalid_value(const struct statement_input *input, uint64_t offset,
                                    const char *field, struct str value, const char *expected)
{
    value = truncate_value(value);
    return statement_report_error(input, offset, "%s is \"%.*s\", which is not %s. %s", field,
                                  STR_ARG(value), expected, refetch_advice);
}

bool statement_report_unsupported_element(const struct statement_input *input, uint64_t offset,
                                          const char *description, struct str name)
{
    name = truncate_value(name);
    return statement_report_error(
        input, offset,
        "%.*s is %s, which rowcall does not read. Ask for an export of bank "
        "or card statements alone, or for CSV.",
        STR_ARG(name), description);
}

bool statement_report_long_field(const struct statement_input *input, uint64_t offset)
{
    return statement_report_error(
        input, offset,
        "a field is longer than the limit of %d KiB. Check that it is the "
        "right file, and fetch it again.",
        STATEMENT_FIELD_KIB);
}
