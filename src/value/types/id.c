/* id.c - the id type: preserves the text, and rejects values corrupted by a spreadsheet. */
#include "value/text_cursor.h"
#include "value/type.h"

/* Returns true if `text` is in scientific notation, such as 1.23E+15. Requires a fraction or a plus
 * sign, because text such as 12E345 may be a valid id. */
static bool is_scientific_notation(struct str text)
{
    struct text_cursor cursor = cursor_wrap_text(text);
    if (!cursor_skip_digits(&cursor))
        return false;
    bool fraction = (cursor_consume_char(&cursor, '.') || cursor_consume_char(&cursor, ',')) &&
                    cursor_skip_digits(&cursor);
    if (!cursor_consume_char(&cursor, 'E') && !cursor_consume_char(&cursor, 'e'))
        return false;
    return (cursor_consume_char(&cursor, '+') || fraction) && cursor_skip_digits(&cursor) &&
           cursor_is_at_end(&cursor);
}

/* Returns true if `text` is an error value of Excel, LibreOffice or Google Sheets: #WORD!, #WORD?,
 * an entry of `names`, or the column overflow indicator ####. */
static bool is_cell_error(struct str text)
{
    static const char *const names[] = {"#N/A",    "#NV",       "#N/D",         "#N/B",
                                        "#N/V",    "#I/T",      "#YOK",         "#Н/Д",
                                        "#SAKNAS", "#HIÁNYZIK", "#GETTING_DATA"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_equal_caseless(text, str_from_cstr(names[i])))
            return true;
    size_t hash_count = 0;
    while (hash_count < text.len && text.ptr[hash_count] == '#')
        hash_count++;
    if (text.len < sizeof "#REF" - 1 || hash_count == text.len)
        return text.len >= sizeof "###" - 1 && hash_count == text.len;
    char last = text.ptr[text.len - 1];
    return (last == '!' || last == '?') && !ascii_is_digit(text.ptr[1]);
}

/* Returns true if `text` is one of LibreOffice's error values, Err:500 to Err:599. */
static bool is_numbered_cell_error(struct str text)
{
    return text.len == sizeof "Err:502" - 1 && str_starts_with(text, STR("Err:5")) &&
           ascii_is_digit(text.ptr[5]) && ascii_is_digit(text.ptr[6]);
}

/* Returns the quoted string if `text` has the form ="0042", else `text`. Exports use this form to
 * preserve leading zeros in spreadsheets. */
static struct str unwrap_text_formula(struct str text)
{
    if (text.len < 3 || text.ptr[1] != '"' || text.ptr[text.len - 1] != '"')
        return text;
    struct str inner = str_slice(text, 2, text.len - 1);
    return memchr(inner.ptr, '"', inner.len) ? text : str_strip(inner);
}

enum reason id_read(struct value_reader *reader, struct str text,
                    const struct value_context *context, struct value *value)
{
    if (text.ptr[0] == '=')
        text = unwrap_text_formula(text);
    if (!text.len)
        return REASON_NONE;
    if (ascii_is_digit(text.ptr[0]) && is_scientific_notation(text))
        return REASON_MANGLED_ID;
    if ((text.ptr[0] == '#' && is_cell_error(text)) || is_numbered_cell_error(text))
        return REASON_CELL_ERROR;
    return text_read(reader, text, context, value);
}
