#include "value/types/text.h"

#include "value/text_cursor.h"
#include "value/type.h"

enum {
    COLUMN_LETTERS_MAX = 3 /* in a cell reference */
};

static struct text_cursor skip_blanks(struct str text)
{
    struct text_cursor cursor = cursor_wrap_text(text);
    while (!cursor_is_at_end(&cursor) && (unsigned char)*cursor.position <= ' ')
        cursor.position++;
    return cursor;
}

static bool is_character_in_set(char c, const char *characters)
{
    return c && strchr(characters, c);
}

/* Returns true if `text` has a function call, a reference to another sheet or a DDE command:
 * SUM(, Sheet1!, 'My sheet'!, cmd| or cmd |'. */
static bool has_function_call(struct str text)
{
    bool is_after_name = false;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        char next = i + 1 < text.len ? text.ptr[i + 1] : 0;
        if ((is_after_name && is_character_in_set(c, "(|!")) || (c == '\'' && next == '!') ||
            (c == '|' && next == '\''))
            return true;
        is_after_name = ascii_is_letter(c) || (is_after_name && ascii_is_digit(c));
    }
    return false;
}

/* Consumes a number or a cell reference such as $A$1 from `cursor`. Sets `*has_reference` for a
 * reference. */
static bool consume_operand(struct text_cursor *cursor, bool *has_reference)
{
    cursor_consume_char(cursor, '$');
    size_t letter_count = cursor_consume_letters(cursor).len;
    cursor_consume_char(cursor, '$');
    if (letter_count > COLUMN_LETTERS_MAX || !cursor_skip_digits(cursor))
        return false;
    if (!letter_count && (cursor_consume_char(cursor, '.') || cursor_consume_char(cursor, ',')))
        cursor_skip_digits(cursor);
    *has_reference |= letter_count > 0;
    return true;
}

static void skip_characters(struct text_cursor *cursor, const char *characters)
{
    while (is_character_in_set(cursor_peek_byte(cursor, 0), characters))
        cursor->position++;
}

/* Returns true if the remaining text of `cursor` is an arithmetic expression, such as 1+1 or A1*2.
 * Returns false for numbers joined only by '-', '/' or ':', such as phone numbers and dates. */
static bool is_arithmetic(struct text_cursor cursor)
{
    bool has_reference = false;
    bool has_operator = false;
    for (;;) {
        skip_characters(&cursor, " (+-");
        if (!consume_operand(&cursor, &has_reference))
            return false;
        skip_characters(&cursor, " )%");
        if (cursor_is_at_end(&cursor))
            return has_reference || has_operator;
        if (!is_character_in_set(*cursor.position, "+*^&=<>-/:"))
            return false;
        has_operator |= !is_character_in_set(*cursor.position, "-/:");
        cursor.position++;
        skip_characters(&cursor, "=>");
    }
}

bool text_is_formula(struct str text)
{
    struct text_cursor cursor = skip_blanks(text);
    char first = cursor_peek_byte(&cursor, 0);
    if (first != '+' && first != '-' && first != '@')
        return first == '=';
    cursor.position++;
    return has_function_call(cursor_get_remaining_text(&cursor)) ||
           (first != '@' && is_arithmetic(cursor));
}

bool text_needs_formula_escape(struct str text)
{
    struct text_cursor cursor = skip_blanks(text);
    if (!cursor_consume_char(&cursor, '-') && !cursor_consume_char(&cursor, '+'))
        return is_character_in_set(cursor_peek_byte(&cursor, 0), "=@");
    do
        skip_characters(&cursor, "0123456789., $%");
    while (cursor_consume_text(&cursor, STR("€")) || cursor_consume_text(&cursor, STR("£")) ||
           cursor_consume_text(&cursor, STR("\u00a0")));
    return !cursor_is_at_end(&cursor);
}

enum reason text_read(struct value_reader *reader, struct str text, const struct value_context *,
                      struct value *value)
{
    /* Every character that starts a formula sorts before the letters. */
    if (text.ptr[0] < 'A' && !reader->spec->formulas && text_is_formula(text))
        return REASON_FORMULA;
    value->text = text;
    return REASON_NONE;
}
