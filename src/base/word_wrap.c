#include "base/word_wrap.h"

#include "base/unicode.h"

enum {
    CURRENCY_LETTERS = 3,
    DELIMITER_DISTANCE_MAX = 32, /* in bytes; longer than a written amount */
};

/* Returns true if `text` has a breakable space at `offset`. The space between a currency code and
 * an amount, as in "USD 1,200.00", is not breakable. */
static bool is_break_opportunity(struct str text, size_t offset)
{
    if (text.ptr[offset] != ' ' || offset < CURRENCY_LETTERS || offset + 1 >= text.len)
        return text.ptr[offset] == ' ';
    for (size_t i = offset - CURRENCY_LETTERS; i < offset; i++)
        if (text.ptr[i] < 'A' || text.ptr[i] > 'Z')
            return true;
    char next = text.ptr[offset + 1];
    return !ascii_is_digit(next) && next != '-' && next != '+';
}

size_t word_wrap_find_break(struct str text, size_t max_offset)
{
    while (max_offset && !is_break_opportunity(text, max_offset))
        max_offset--;
    return max_offset;
}

/* The positions at which delimited text may be broken, in ascending order of preference. */
enum break_priority {
    BREAK_NONE,
    BREAK_BETWEEN_DIGITS, /* after a comma or space that may be part of an amount */
    BREAK_AFTER_SPACE,
    BREAK_AFTER_DELIMITER,
};

/* Returns the priority of a break of `text` before `offset`, which is at least 2. */
static enum break_priority get_break_priority(struct str text, size_t offset)
{
    char separator = text.ptr[offset - 1];
    if (separator == ';' || separator == '\t' || separator == '|')
        return BREAK_AFTER_DELIMITER;
    if (separator != ',' && separator != ' ')
        return BREAK_NONE;
    if (ascii_is_digit(text.ptr[offset - 2]) && ascii_is_digit(text.ptr[offset]))
        return BREAK_BETWEEN_DIGITS;
    return separator == ',' ? BREAK_AFTER_DELIMITER : BREAK_AFTER_SPACE;
}

size_t word_wrap_find_delimited_break(struct str text, size_t max_length)
{
    size_t best_length = max_length;
    enum break_priority best_priority = BREAK_NONE;
    for (size_t length = max_length; length > 1 && max_length - length < DELIMITER_DISTANCE_MAX;
         length--) {
        enum break_priority priority = get_break_priority(text, length);
        if (priority > best_priority) {
            best_priority = priority;
            best_length = length;
        }
    }
    return best_length;
}

void word_wrap_append_text(struct buf *out, struct str text, size_t column, size_t indent,
                           size_t width)
{
    for (size_t start = 0, end = 0; start < text.len; start = end) {
        while (end < text.len && text.ptr[end] == ' ')
            end++;
        size_t word_start = end;
        while (end < text.len && !is_break_opportunity(text, end))
            end++;
        if (start && column + unicode_get_width(str_slice(text, start, end)) > width) {
            buf_printf(out, "\n%*s", (int)indent, "");
            column = indent;
            start = word_start;
        }
        buf_add_str(out, str_slice(text, start, end));
        column += unicode_get_width(str_slice(text, start, end));
    }
    buf_add_char(out, '\n');
}
