#include "base/truncate.h"

#include "base/unicode.h"

enum {
    MESSAGE_BYTES_MAX = 2000,
    MESSAGE_END_BYTES = 200, /* kept at each end of a longer message */
};

void truncate_append_text(struct buf *out, struct str text, size_t max_characters)
{
    if (text.len <= max_characters) {
        buf_add_str(out, text);
        return;
    }
    struct str rest = text;
    for (size_t i = 1; i < max_characters && rest.len; i++)
        unicode_decode_character(&rest);
    size_t prefix_length = text.len - rest.len;
    if (rest.len)
        unicode_decode_character(&rest);
    buf_add_str(out, rest.len ? str_slice(text, 0, prefix_length) : text);
    buf_add_cstr(out, rest.len ? "…" : "");
}

/* Returns the start of the UTF-8 sequence that contains byte `offset` of `text`. */
static size_t find_character_start(struct str text, size_t offset)
{
    while (offset && (text.ptr[offset] & 0xC0) == 0x80)
        offset--;
    return offset;
}

void truncate_append_escaped_text(struct buf *out, struct str text)
{
    if (text.len <= MESSAGE_BYTES_MAX) {
        unicode_add_escaped_text(out, text);
        return;
    }
    size_t start = find_character_start(text, MESSAGE_END_BYTES);
    size_t end = find_character_start(text, text.len - MESSAGE_END_BYTES);
    unicode_add_escaped_text(out, str_slice(text, 0, start));
    buf_add_cstr(out, "…[");
    buf_add_count_and_noun(out, end - start, "byte");
    buf_add_cstr(out, " omitted]…");
    unicode_add_escaped_text(out, str_slice(text, end, text.len));
}
