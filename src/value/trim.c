#include "value/trim.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "base/byte_mask.h"
#include "base/unicode.h"

enum {
    /* Maximum consecutive combining characters. Above this limit, NFC is skipped for the cell,
     * because canonical reordering takes quadratic time. */
    COMBINING_MARKS_MAX = 256
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static struct str strip_blanks(struct str text)
{
    return text.len && (is_blank(text.ptr[0]) || is_blank(text.ptr[text.len - 1])) ? str_strip(text)
                                                                                   : text;
}

static bool is_space(int32_t c)
{
    return c == ' ' || c == '\t' || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) ||
           c == 0x202F || c == 0x205F || c == 0x3000;
}

static bool is_invisible(int32_t c)
{
    return c == 0 || c == 0xAD || c == 0x61C || c == 0x200B || c == 0x200E || c == 0x200F ||
           (c >= 0x202A && c <= 0x202E) || c == 0x2060 || (c >= 0x2066 && c <= 0x2069) ||
           c == 0xFEFF;
}

/* Returns true if `c` is in a range that never changes under NFC: Latin, Greek and Cyrillic
 * letters, punctuation, currency symbols, kana, common Han and Hangul syllables. */
static bool is_composed(int32_t c)
{
    return c < 0x300 || (c >= 0x388 && c <= 0x482) || (c >= 0x2010 && c <= 0x20CF) ||
           (c >= 0x3041 && c <= 0x3096) || (c >= 0x30A0 && c <= 0x30FF) ||
           (c >= 0x4E00 && c <= 0x9FFF) || (c >= 0xAC00 && c <= 0xD7A3);
}

static bool is_continuation_byte(const unsigned char *position, const unsigned char *end)
{
    return position < end && (*position & 0xC0) == 0x80;
}

/* Returns true if no character of `text` needs a change. The bounds on the lead byte exclude
 * overlong forms and surrogates, which the slow path repairs. */
static bool has_normalized_characters(struct str text)
{
    const unsigned char *position = (const unsigned char *)text.ptr;
    for (const unsigned char *end = position + text.len; position < end;) {
        int32_t c = *position++;
        if (c < 0x80) {
            if (c < ' ')
                return false;
            continue;
        }
        if (c >= 0xC2 && c <= 0xDF && is_continuation_byte(position, end)) {
            c = (c & 0x1F) << 6 | (*position++ & 0x3F);
        } else if (c >= 0xE1 && c <= 0xEC && is_continuation_byte(position, end) &&
                   is_continuation_byte(position + 1, end)) {
            c = (c & 0x0F) << 12 | (position[0] & 0x3F) << 6 | (position[1] & 0x3F);
            position += 2;
        } else {
            return false;
        }
        if ((c < 0xC0 || c >= 0x300) && (!is_composed(c) || is_space(c) || is_invisible(c)))
            return false;
    }
    return true;
}

/* Returns true if `text` has no adjacent spaces, and no character that needs a change. */
static bool is_normalized_text(struct str text)
{
    /* The range from the first to the last byte that is a control character or not ASCII. */
    size_t start = text.len;
    size_t end = 0;
    uint64_t spaces = 0;
    for (size_t offset = 0; offset < text.len; offset += SCAN_LANES) {
        scan_lanes c = scan_load_text(text, offset);
        uint64_t special_bytes = scan_get_mask(c < ' ') & scan_get_text_lanes(text, offset);
        spaces = scan_get_mask(c == ' ') << 1 | spaces >> SCAN_LANES;
        if (spaces & spaces >> 1)
            return false;
        if (special_bytes) {
            start = min_size(start, offset + bitset_find_first(special_bytes));
            end = offset + bitset_find_last(special_bytes) + 1;
        }
    }
    return !end || has_normalized_characters(str_slice(text, start, end));
}

/* Copies `text` to `out` without invisible characters and with single spaces. Returns true if
 * the copy needs NFC. */
static bool copy_normalized_text(struct str text, struct buf *out)
{
    bool composed = true;
    size_t mark_count = 0;
    size_t max_mark_count = 0;
    while (text.len) {
        if ((signed char)text.ptr[0] > ' ') {
            buf_add_char(out, text.ptr[0]);
            text = str_slice(text, 1, text.len);
            mark_count = 0;
            continue;
        }
        int32_t c = unicode_decode_character(&text);
        if (is_space(c)) {
            if (out->len && out->ptr[out->len - 1] != ' ')
                buf_add_char(out, ' ');
        } else if (!is_invisible(c)) {
            unicode_add_character(out, c < 0 ? UNICODE_REPLACEMENT : c);
            if (is_composed(c))
                continue;
            utf8proc_category_t category = utf8proc_category(c);
            composed = false;
            mark_count = category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC
                             ? mark_count + 1
                             : 0;
            max_mark_count = mark_count > max_mark_count ? mark_count : max_mark_count;
        }
    }
    return !composed && max_mark_count <= COMBINING_MARKS_MAX;
}

static void compose_nfc(struct buf *text)
{
    uint8_t *composed = nullptr;
    utf8proc_ssize_t len = utf8proc_map((const uint8_t *)text->ptr, (utf8proc_ssize_t)text->len,
                                        &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    /* The text is valid UTF-8 here, so the only possible failure is allocation. */
    if (len < 0)
        mem_handle_exhaustion();
    text->len = 0;
    buf_add_bytes(text, composed, (size_t)len);
    free(composed);
}

struct str trim_text(struct str text, struct buf *scratch)
{
    text = strip_blanks(text);
    if (is_normalized_text(text))
        return text;
    scratch->len = 0;
    if (copy_normalized_text(text, scratch))
        compose_nfc(scratch);
    struct str normalized = strip_blanks(buf_get_str(scratch));
    return str_equal(normalized, text) ? text : normalized;
}
