/* A short byte sequence of a legacy encoding can also be valid UTF-8, as in the Windows-1250
 * "SPÓŁKA". A cell is therefore classified as UTF-8 only if its UTF-8 decoding is well-formed text
 * and mixed_encoding_is_utf8 confirms that decoding. */
#include "input/mixed_encoding.h"

#include <utf8proc.h>
#include <wchar.h>

#include "base/unicode.h"

enum {
    /* Minimum number of consecutive characters of three or more bytes that identifies UTF-8. */
    CONCLUSIVE_RUN = 4,
    FIRST_THREE_BYTE_CHARACTER = 0x800
};

/* Characters that commonly occur next to ASCII letters. */
static const struct {
    int32_t first;
    int32_t last;
} latin_text_ranges[] = {
    {0x00A0, 0x017F},   /* Latin-1 Supplement, Latin Extended-A */
    {0x01A0, 0x01B0},   /* Vietnamese horned vowels */
    {0x0218, 0x021B},   /* Romanian letters with a comma below */
    {0x1E00, 0x1EFF},   /* Latin Extended Additional */
    {0x2000, 0x27BF},   /* punctuation, currencies and symbols */
    {0xFEFF, 0xFEFF},   /* the byte-order mark of an appended file */
    {0x1F000, 0x1FAFF}, /* emoji */
};

static bool is_latin_text_character(int32_t character)
{
    for (size_t i = 0; i < COUNT_OF(latin_text_ranges); i++)
        if (character >= latin_text_ranges[i].first && character <= latin_text_ranges[i].last)
            return true;
    return false;
}

static bool is_ascii_letter(int32_t character)
{
    return character < 0x80 && ascii_is_letter((char)character);
}

static bool is_letter(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL ||
           category == UTF8PROC_CATEGORY_LO;
}

/* Returns true if `cell` is valid UTF-8 without unassigned or control characters, and has no
 * isolated non-Latin character. A character is isolated if both adjacent characters are ASCII, and
 * either it has two bytes or one of them is a letter. */
static bool is_well_formed_utf8(struct str cell)
{
    for (int32_t previous = ' ', current; cell.len; previous = current) {
        current = unicode_decode_character(&cell);
        if (current >= 0 && (current < 0x80 || is_latin_text_character(current)))
            continue;
        if (current < 0 || utf8proc_category(current) == UTF8PROC_CATEGORY_CN ||
            utf8proc_category(current) >= UTF8PROC_CATEGORY_CC)
            return false;
        int32_t next = cell.len ? (unsigned char)cell.ptr[0] : ' ';
        if (previous < 0x80 && next < 0x80 &&
            (current < FIRST_THREE_BYTE_CHARACTER || is_ascii_letter(previous) ||
             is_ascii_letter(next)))
            return false;
    }
    return true;
}

struct str mixed_encoding_find_utf8_cell(struct str bytes)
{
    for (size_t end = 0; end < bytes.len; end++) {
        if (!(bytes.ptr[end] & 0x80))
            continue;
        size_t start = end;
        while (start && !mixed_encoding_is_separator(bytes.ptr[start - 1]))
            start--;
        while (end < bytes.len && !mixed_encoding_is_separator(bytes.ptr[end]))
            end++;
        if (is_well_formed_utf8(str_slice(bytes, start, end)))
            return str_slice(bytes, start, end);
    }
    return str_slice(bytes, bytes.len, bytes.len);
}

static bool has_three_byte_character_run(struct str cell)
{
    size_t run_length = 0;
    while (cell.len && run_length < CONCLUSIVE_RUN)
        run_length =
            unicode_decode_character(&cell) >= FIRST_THREE_BYTE_CHARACTER ? run_length + 1 : 0;
    return run_length == CONCLUSIVE_RUN;
}

/* Returns true if `cell` has a common accented capital next to an ASCII letter. In a legacy code
 * page, the capital's two bytes would decode to an improbable character pair. */
static bool has_accented_capital(struct str cell)
{
    for (int32_t previous = ' ', current; cell.len; previous = current) {
        current = unicode_decode_character(&cell);
        if (((current >= L'À' && current <= L'Þ') || (current && wcschr(L"ČĚĪŚŪ", current))) &&
            (is_ascii_letter(previous) || (cell.len && ascii_is_letter(cell.ptr[0]))))
            return true;
    }
    return false;
}

/* Returns true if the wchar_t values in `text` include a non-ASCII character that is not a letter,
 * or that makes the letter case within a word irregular. */
static bool has_misdecoded_character(struct str text)
{
    wchar_t before_previous = ' ';
    wchar_t previous = ' ';
    for (size_t offset = 0; offset < text.len; offset += sizeof(wchar_t)) {
        wchar_t current;
        memcpy(&current, text.ptr + offset, sizeof current);
        if ((uint32_t)current >= 0x80 &&
            (!is_letter(current) || (utf8proc_isupper(current) && utf8proc_islower(previous))))
            return true;
        if ((uint32_t)previous >= 0x80 && utf8proc_isupper(before_previous) &&
            utf8proc_isupper(previous) && utf8proc_islower(current))
            return true;
        /* ª, º, ƒ and µ count as letters, but follow no accented capital. */
        if (previous >= 0x80 && utf8proc_isupper(previous) &&
            (current == L'ª' || current == L'º' || current == L'ƒ' || current == L'µ'))
            return true;
        before_previous = previous;
        previous = current;
    }
    return false;
}

bool mixed_encoding_is_utf8(struct str cell, struct str declared_text)
{
    return has_three_byte_character_run(cell) || has_accented_capital(cell) ||
           has_misdecoded_character(declared_text);
}
