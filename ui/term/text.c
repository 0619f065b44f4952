#include "ui/term/text.h"

#include <utf8proc.h>
#include <wchar.h>

#include "base/unicode.h"
#include "base/word_wrap.h"

enum {
    CONTROL_PICTURES = 0x2400,
    DOTTED_CIRCLE = 0x25CC,
};

static const struct {
    wchar_t symbol;
    const char *ascii;
} ascii_fallbacks[] = {
    {L'→', "->"}, {L'←', "<-"}, {L'↑', "Up"}, {L'↓', "Down"}, {L'×', "x"},  {L'✓', "+"},
    {L'✗', "!"},  {L'●', "*"},  {L'○', "o"},  {L'·', "-"},    {L'…', "~"},  {L'–', "-"},
    {L'─', "-"},  {L'│', "|"},  {L'█', "#"},  {L'░', "."},    {L'›', ">"},  {L'‹', "<"},
    {L'≠', "!"},  {L'“', "\""}, {L'”', "\""}, {L'␣', "_"},    {L'␡', "^?"}, {L'▁', "1"},
    {L'▂', "2"},  {L'▃', "3"},  {L'▄', "4"},  {L'▅', "5"},    {L'▆', "6"},  {L'▇', "7"},
    {L'■', "#"},  {L'▲', "^"},  {L'▼', "v"},
};

static bool ascii_only;

void text_set_ascii_only(bool ascii)
{
    ascii_only = ascii;
}

static bool append_ascii_fallback(struct buf *out, int32_t character)
{
    if (character >= CONTROL_PICTURES && character < CONTROL_PICTURES + ' ') {
        buf_printf(out, "^%c", (char)('@' + character - CONTROL_PICTURES));
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(ascii_fallbacks); i++) {
        if (ascii_fallbacks[i].symbol == character) {
            buf_add_cstr(out, ascii_fallbacks[i].ascii);
            return true;
        }
    }
    return false;
}

static void append_non_ascii_character(struct buf *out, int32_t character, bool is_first)
{
    if (ascii_only && append_ascii_fallback(out, character))
        return;
    int width = ascii_only ? -1 : unicode_get_character_width(character);
    if (width < 0 || utf8proc_category(character) == UTF8PROC_CATEGORY_ZS) {
        buf_printf(out, "<U+%04X>", (unsigned)character);
        return;
    }
    /* Insert a base character before a leading combining character, which would otherwise combine
     * with the previous screen cell. */
    if (width == 0 && is_first)
        unicode_add_character(out, DOTTED_CIRCLE);
    unicode_add_character(out, character);
}

void text_append_escaped(struct buf *out, struct str text)
{
    struct buf visible = {};
    unicode_add_escaped_text(&visible, text);
    size_t start = out->len;
    for (struct str rest = buf_get_str(&visible); rest.len;) {
        int32_t character = unicode_decode_character(&rest);
        if (character < 0x80)
            buf_add_char(out, (char)character);
        else
            append_non_ascii_character(out, character, out->len == start);
    }
    buf_free(&visible);
}

/* Returns the longest prefix of `escaped` that is at most `max_width` columns wide, including
 * trailing combining characters. */
static struct str get_prefix_within_width(struct str escaped, int max_width)
{
    size_t len = 0;
    for (struct str rest = escaped; rest.len && (max_width -= unicode_get_character_width(
                                                     unicode_decode_character(&rest))) >= 0;)
        len = escaped.len - rest.len;
    return str_slice(escaped, 0, len);
}

static bool is_number_character(char c)
{
    return ascii_is_digit(c) || c == ',' || c == '.' || c == '\'';
}

/* If `clip_offset` is inside a number in `escaped`, returns the start offset of the number;
 * otherwise returns `clip_offset`. The numeric suffix of an identifier, as in evt_00417, is not
 * treated as a number. */
static size_t adjust_clip_offset(struct str escaped, size_t clip_offset)
{
    if (!is_number_character(escaped.ptr[clip_offset]))
        return clip_offset;
    size_t start = clip_offset;
    while (start && is_number_character(escaped.ptr[start - 1]))
        start--;
    bool in_word =
        start && (ascii_is_letter(escaped.ptr[start - 1]) || escaped.ptr[start - 1] == '_');
    return in_word ? clip_offset : start;
}

void text_append_clipped(struct buf *out, struct str escaped, int max_width)
{
    if (get_prefix_within_width(escaped, max_width).len == escaped.len) {
        buf_add_str(out, escaped);
    } else if (max_width > 0) {
        size_t clip_offset =
            adjust_clip_offset(escaped, get_prefix_within_width(escaped, max_width - 1).len);
        buf_add_str(out, str_slice(escaped, 0, clip_offset));
        text_append_escaped(out, STR("…"));
    }
}

static size_t find_line_break(struct str escaped, int max_width)
{
    size_t prefix_length = get_prefix_within_width(escaped, max_width).len;
    if (prefix_length == escaped.len)
        return prefix_length;
    size_t offset = word_wrap_find_break(escaped, prefix_length);
    if (offset)
        return offset;
    return prefix_length ? word_wrap_find_delimited_break(escaped, prefix_length) : escaped.len;
}

struct str text_wrap_next_line(struct str *escaped, int max_width)
{
    size_t end = find_line_break(*escaped, max_width);
    struct str line = str_slice(*escaped, 0, end);
    while (end < escaped->len && escaped->ptr[end] == ' ')
        end++;
    *escaped = str_slice(*escaped, end, escaped->len);
    return line;
}

bool text_contains_caseless(struct str text, struct str substring)
{
    struct buf folded = {};
    struct buf scratch = {};
    unicode_add_folded_text(&folded, substring);
    bool found = unicode_contains_folded_text(text, buf_get_str(&folded), &scratch);
    buf_free(&folded);
    buf_free(&scratch);
    return found;
}
