/* text_cursor.h - scans a text from left to right. A call that fails consumes nothing. */
#ifndef ROWCALL_VALUE_TEXT_CURSOR_H
#define ROWCALL_VALUE_TEXT_CURSOR_H

#include "base/str.h"

struct text_cursor {
    const char *position;
    const char *end;
};

static inline struct text_cursor cursor_wrap_text(struct str text)
{
    return text.len ? (struct text_cursor){text.ptr, text.ptr + text.len} : (struct text_cursor){};
}

static inline bool cursor_is_at_end(const struct text_cursor *cursor)
{
    return cursor->position == cursor->end;
}

static inline struct str cursor_get_remaining_text(const struct text_cursor *cursor)
{
    return (struct str){cursor->position, (size_t)(cursor->end - cursor->position)};
}

/* Returns the byte at `offset` from `cursor->position`, or NUL past the end. */
static inline char cursor_peek_byte(const struct text_cursor *cursor, size_t offset)
{
    if (offset >= (size_t)(cursor->end - cursor->position))
        return '\0';
    return cursor->position[offset];
}

static inline bool cursor_consume_char(struct text_cursor *cursor, char c)
{
    if (cursor_is_at_end(cursor) || *cursor->position != c)
        return false;
    cursor->position++;
    return true;
}

/* Consumes `text`, which must not be empty. */
static inline bool cursor_consume_text(struct text_cursor *cursor, struct str text)
{
    if (cursor_get_remaining_text(cursor).len < text.len || *cursor->position != text.ptr[0] ||
        memcmp(cursor->position, text.ptr, text.len) != 0)
        return false;
    cursor->position += text.len;
    return true;
}

static inline void cursor_skip_spaces(struct text_cursor *cursor)
{
    while (!cursor_is_at_end(cursor) && *cursor->position == ' ')
        cursor->position++;
}

/* Advances `cursor` past digits, and returns the digit count. */
static inline size_t cursor_skip_digits(struct text_cursor *cursor)
{
    const char *start = cursor->position;
    while (!cursor_is_at_end(cursor) && ascii_is_digit(*cursor->position))
        cursor->position++;
    return (size_t)(cursor->position - start);
}

/* Consumes up to `max_digits` digits, at most 9, into `*number`. Returns the digit count. */
static inline size_t cursor_consume_number(struct text_cursor *cursor, size_t max_digits,
                                           int *number)
{
    size_t count = 0;
    int sum = 0;
    for (; count < max_digits && !cursor_is_at_end(cursor) && ascii_is_digit(*cursor->position);
         count++)
        sum = sum * 10 + (*cursor->position++ - '0');
    *number = sum;
    return count;
}

static inline struct str cursor_consume_letters(struct text_cursor *cursor)
{
    const char *start = cursor->position;
    while (!cursor_is_at_end(cursor) && ascii_is_letter(*cursor->position))
        cursor->position++;
    return (struct str){start, (size_t)(cursor->position - start)};
}

#endif
