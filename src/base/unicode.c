#include "base/unicode.h"

#include <locale.h>
#include <pthread.h>
#include <utf8proc.h>
#include <wchar.h>

#include "base/byte_mask.h"

enum {
    CONTROL_PICTURES = 0x2400,
    DELETE_PICTURE = 0x2421,
    NON_JOINER = 0x200C,
    JOINER = 0x200D,
    FOLDING_LENGTH_MAX = 4
};

int32_t unicode_decode_character(struct str *text)
{
    int32_t character = (unsigned char)text->ptr[0];
    utf8proc_ssize_t len = 1;
    /* Fast path for two-byte sequences (accented Latin, Greek, Cyrillic), which avoids a library
     * call. */
    if (character >= 0xC2 && character <= 0xDF && text->len > 1 && (text->ptr[1] & 0xC0) == 0x80) {
        character = (character & 0x1F) << 6 | (text->ptr[1] & 0x3F);
        len = 2;
    } else if (character >= 0x80) {
        len = utf8proc_iterate((const uint8_t *)text->ptr, (utf8proc_ssize_t)text->len, &character);
    }
    *text = str_slice(*text, len > 0 ? (size_t)len : 1, text->len);
    return len > 0 ? character : -1;
}

void unicode_add_character(struct buf *out, int32_t character)
{
    out->len += (size_t)utf8proc_encode_char(character, (uint8_t *)buf_reserve(out, 4));
}

static size_t get_ascii_prefix_length(struct str text)
{
    for (size_t offset = 0; offset < text.len; offset += SCAN_LANES) {
        uint64_t non_ascii = scan_get_mask(scan_load_text(text, offset));
        if (non_ascii)
            return offset + bitset_find_first(non_ascii);
    }
    return text.len;
}

bool unicode_is_ascii(struct str text)
{
    return get_ascii_prefix_length(text) == text.len;
}

bool unicode_is_valid(struct str text)
{
    for (;;) {
        text = str_slice(text, get_ascii_prefix_length(text), text.len);
        if (!text.len)
            return true;
        if (unicode_decode_character(&text) < 0)
            return false;
    }
}

/* Appends `text` to `out`, with U+FFFD for each invalid byte and each code point below
 * `min_character`. */
static void add_text_with_replacements(struct buf *out, struct str text, int32_t min_character)
{
    while (text.len) {
        int32_t character = unicode_decode_character(&text);
        unicode_add_character(out, character < min_character ? UNICODE_REPLACEMENT : character);
    }
}

void unicode_add_repaired_text(struct buf *out, struct str text)
{
    add_text_with_replacements(out, text, 0);
}

void unicode_add_text_without_nul(struct buf *out, struct str text)
{
    add_text_with_replacements(out, text, 1);
}

void unicode_add_folded_text(struct buf *out, struct str text)
{
    size_t ascii_length = get_ascii_prefix_length(text);
    char *destination = buf_reserve(out, ascii_length);
    for (size_t i = 0; i < ascii_length; i++)
        destination[i] = ascii_lower(text.ptr[i]);
    out->len += ascii_length;
    text = str_slice(text, ascii_length, text.len);
    while (text.len) {
        int32_t character = unicode_decode_character(&text);
        if (character >= 0 && character < 0x80) {
            buf_add_char(out, ascii_lower((char)character));
            continue;
        }
        int32_t folded[FOLDING_LENGTH_MAX];
        utf8proc_ssize_t count =
            utf8proc_decompose_char(character < 0 ? UNICODE_REPLACEMENT : character, folded,
                                    FOLDING_LENGTH_MAX, UTF8PROC_CASEFOLD, nullptr);
        for (utf8proc_ssize_t i = 0; i < count && i < FOLDING_LENGTH_MAX; i++)
            unicode_add_character(out, folded[i]);
    }
}

static bool is_invisible(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    if (category == UTF8PROC_CATEGORY_CF)
        return character != JOINER && character != NON_JOINER;
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
           category == UTF8PROC_CATEGORY_ZP;
}

/* Appends the leading printable ASCII characters of `text` to `out`, and returns the rest. */
static struct str append_printable_prefix(struct buf *out, struct str text)
{
    size_t length = 0;
    while (length < text.len && text.ptr[length] >= ' ' && text.ptr[length] <= '~')
        length++;
    buf_add_str(out, str_slice(text, 0, length));
    return str_slice(text, length, text.len);
}

void unicode_add_escaped_text(struct buf *out, struct str text)
{
    while (text.len && (text = append_printable_prefix(out, text)).len) {
        int32_t character = unicode_decode_character(&text);
        if (character < 0)
            unicode_add_character(out, UNICODE_REPLACEMENT);
        else if (character < ' ')
            unicode_add_character(out, CONTROL_PICTURES + character);
        else if (character == 0x7F)
            unicode_add_character(out, DELETE_PICTURE);
        else if (character >= 0x80 && is_invisible(character))
            buf_printf(out, "<U+%04X>", (unsigned)character);
        else
            unicode_add_character(out, character);
    }
}

bool unicode_contains_folded_text(struct str text, struct str folded, struct buf *scratch)
{
    if (!folded.len)
        return true;
    scratch->len = 0;
    unicode_add_folded_text(scratch, text);
    return memmem(buf_get_str(scratch).ptr, scratch->len, folded.ptr, folded.len);
}

static locale_t utf8_locale;

static void create_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
}

int unicode_get_character_width(int32_t character)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (character >= ' ' && character < 0x7F)
        return 1;
    pthread_once(&once, create_utf8_locale);
    locale_t previous = uselocale(utf8_locale);
    int width = wcwidth(character);
    uselocale(previous);
    return width;
}

size_t unicode_get_width(struct str text)
{
    if (unicode_is_ascii(text))
        return text.len;
    struct buf visible = {};
    unicode_add_escaped_text(&visible, text);
    size_t width = 0;
    for (struct str rest = buf_get_str(&visible); rest.len;) {
        int character_width = unicode_get_character_width(unicode_decode_character(&rest));
        width += character_width < 0 ? 1 : (size_t)character_width;
    }
    buf_free(&visible);
    return width;
}

static bool starts_with_letter(struct str text)
{
    utf8proc_category_t category =
        text.len ? utf8proc_category(unicode_decode_character(&text)) : UTF8PROC_CATEGORY_CN;
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

void unicode_add_text_in_case(struct buf *out, struct str text, enum letter_case letter_case)
{
    for (bool is_word_start = true; text.len;) {
        int32_t character = unicode_decode_character(&text);
        character = character < 0 ? UNICODE_REPLACEMENT : character;
        if (letter_case == CASE_UPPER && character == U'ß')
            buf_add_str(out, STR("SS"));
        else if (letter_case == CASE_UPPER)
            unicode_add_character(out, utf8proc_toupper(character));
        else if (letter_case == CASE_TITLE && is_word_start)
            unicode_add_character(out, utf8proc_totitle(character));
        else if (character == U'Σ' && !is_word_start && !starts_with_letter(text))
            unicode_add_character(out, U'ς');
        else
            unicode_add_character(out, utf8proc_tolower(character));
        utf8proc_category_t category = utf8proc_category(character);
        is_word_start = category > UTF8PROC_CATEGORY_NO && character != '\'' && character != U'’';
    }
}
