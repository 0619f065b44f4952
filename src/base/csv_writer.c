#include "base/csv_writer.h"

#include "base/byte_mask.h"

static bool needs_quotes(struct str text, char delimiter)
{
    scan_lanes found = {};
    for (size_t offset = 0; offset < text.len; offset += SCAN_LANES) {
        scan_lanes c = scan_load_text(text, offset);
        found |= (c == scan_broadcast_byte(delimiter)) | (c == '"') | (c == '\n') | (c == '\r');
    }
    return scan_get_mask(found);
}

void csv_writer_append_cell(struct buf *out, struct str text, char delimiter)
{
    if (!needs_quotes(text, delimiter)) {
        buf_add_str(out, text);
        return;
    }
    char *cursor = buf_reserve(out, text.len * 2 + 2);
    *cursor++ = '"';
    for (const char *quote; (quote = memchr(text.ptr, '"', text.len));) {
        size_t len = (size_t)(quote - text.ptr) + 1;
        cursor = mempcpy(cursor, text.ptr, len);
        *cursor++ = '"';
        text = str_slice(text, len, text.len);
    }
    cursor = mempcpy(cursor, text.ptr, text.len);
    *cursor++ = '"';
    out->len = (size_t)(cursor - out->ptr);
}

void csv_writer_append_row(struct buf *out, const struct str *cells, size_t count)
{
    /* Quote a single empty cell; otherwise the row would be a blank line, which loaders skip. */
    if (count == 1 && !cells[0].len)
        buf_add_str(out, STR("\"\""));
    for (size_t i = 0; i < count; i++) {
        if (i)
            buf_add_char(out, ',');
        csv_writer_append_cell(out, cells[i], ',');
    }
    buf_add_char(out, '\n');
}
