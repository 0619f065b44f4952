#include "cli/output/print.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/unicode.h"
#include "cli/output/progress_bar.h"

enum {
    STDOUT_BUFFER_SIZE = 1 << 16
};

static struct buf stdout_buffer;
/* The first write error on stdout. Later writes are skipped, so that the written bytes are a prefix
 * of the complete output. */
static struct error stdout_failure;
static bool is_pipe_closed;

static void flush_stdout(void)
{
    progress_bar_clear();
    if (!stdout_failure.status &&
        !file_write(STDOUT_FILENO, "the output", buf_get_str(&stdout_buffer), &stdout_failure))
        is_pipe_closed = errno == EPIPE;
    buf_free(&stdout_buffer);
}

static void append_escaped_lines(struct buf *out, struct str lines)
{
    while (lines.len) {
        const char *end = memchr(lines.ptr, '\n', lines.len);
        size_t len = end ? (size_t)(end - lines.ptr) : lines.len;
        unicode_add_escaped_text(out, str_slice(lines, 0, len));
        if (end)
            buf_add_char(out, '\n');
        lines = str_slice(lines, len + (end != nullptr), lines.len);
    }
}

void print_result(struct str lines)
{
    append_escaped_lines(&stdout_buffer, lines);
    flush_stdout();
}

bool print_csv(struct str bytes)
{
    if (isatty(STDOUT_FILENO))
        append_escaped_lines(&stdout_buffer, bytes);
    else
        buf_add_str(&stdout_buffer, bytes);
    flush_stdout();
    return !stdout_failure.status;
}

void print_message(const char *format, ...)
{
    struct buf text = {};
    struct buf out = {};
    struct error ignored; /* a failure to write stderr cannot be reported */
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    append_escaped_lines(&out, buf_get_str(&text));
    buf_add_char(&out, '\n');
    progress_bar_clear();
    file_write(STDERR_FILENO, "a message", buf_get_str(&out), &ignored);
    buf_free(&text);
    buf_free(&out);
}

/* Consumes one character of `*remaining` and appends the character to `out`. Control and invisible
 * characters are written as \u escapes; cJSON escapes only those that JSON requires. */
static void add_json_character(struct buf *out, struct str *remaining)
{
    struct str before = *remaining;
    int32_t character = unicode_decode_character(remaining);
    struct str bytes = str_slice(before, 0, before.len - remaining->len);
    size_t start = out->len;
    unicode_add_escaped_text(out, bytes);
    if (character < 0 || str_equal(bytes, str_slice(buf_get_str(out), start, out->len)))
        return;
    out->len = start;
    unsigned code = (unsigned)character;
    if (code > 0xFFFF)
        buf_printf(out, "\\u%04x\\u%04x", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    else
        buf_printf(out, "\\u%04x", code);
}

static void add_json(struct buf *out, struct str serialized)
{
    for (struct str remaining = serialized; remaining.len;) {
        size_t ascii_length = 0;
        while (ascii_length < remaining.len && (unsigned char)remaining.ptr[ascii_length] < 0x7F)
            ascii_length++;
        buf_add_str(out, str_slice(remaining, 0, ascii_length));
        remaining = str_slice(remaining, ascii_length, remaining.len);
        if (remaining.len)
            add_json_character(out, &remaining);
    }
}

/* Returns `text`, the result of a cJSON print function, as a str. Calls mem_handle_exhaustion if
 * `text` is null. */
static struct str wrap_cjson_output(const char *text)
{
    if (!text)
        mem_handle_exhaustion();
    return str_from_cstr(text);
}

void print_json(const cJSON *value)
{
    char *text = cJSON_Print(value);
    add_json(&stdout_buffer, wrap_cjson_output(text));
    cJSON_free(text);
    buf_add_char(&stdout_buffer, '\n');
    flush_stdout();
}

void print_json_array_element(const cJSON *item, size_t index)
{
    char *text = cJSON_PrintUnformatted(item);
    print_json_array_text(wrap_cjson_output(text), index);
    cJSON_free(text);
}

void print_json_array_text(struct str text, size_t index)
{
    buf_add_cstr(&stdout_buffer, index ? ",\n" : "[\n");
    add_json(&stdout_buffer, text);
    if (stdout_buffer.len >= STDOUT_BUFFER_SIZE)
        flush_stdout();
}

void print_json_array_end(size_t count)
{
    buf_add_cstr(&stdout_buffer, count ? "\n]\n" : "[]\n");
    flush_stdout();
}

struct progress print_get_progress(void)
{
    return (struct progress){.report = progress_bar_report_progress,
                             .on_commit = progress_bar_record_commit};
}

bool print_flush_output(struct error *error)
{
    flush_stdout();
    if (!stdout_failure.status || is_pipe_closed)
        return true;
    *error = stdout_failure;
    return false;
}
