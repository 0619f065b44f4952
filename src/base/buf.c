#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/digits.h"

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(buf, format, arguments);
    va_end(arguments);
}

void buf_vprintf(struct buf *buf, const char *format, va_list arguments)
{
    va_list arguments_copy;
    va_copy(arguments_copy, arguments);
    int len = vsnprintf(nullptr, 0, format, arguments_copy);
    va_end(arguments_copy);
    if (len < 0)
        mem_handle_exhaustion();
    (void)vsnprintf(buf_reserve(buf, (size_t)len + 1), (size_t)len + 1, format, arguments);
    buf->len += (size_t)len;
}

void buf_add_uint(struct buf *buf, uint64_t number)
{
    buf->len += digits_write(buf_reserve(buf, DIGITS_MAX), number);
}

void buf_add_grouped_digits(struct buf *buf, struct str digits)
{
    for (size_t i = 0; i < digits.len; i++) {
        if (i && (digits.len - i) % 3 == 0)
            buf_add_char(buf, ',');
        buf_add_char(buf, digits.ptr[i]);
    }
}

void buf_add_count(struct buf *buf, uint64_t number)
{
    char digits[DIGITS_MAX];
    buf_add_grouped_digits(buf, (struct str){digits, digits_write(digits, number)});
}

void buf_add_noun(struct buf *buf, uint64_t number, const char *noun)
{
    size_t len = strlen(noun);
    bool has_ies_plural = len > 1 && noun[len - 1] == 'y' && !strchr("aeiou", noun[len - 2]);
    buf_add_bytes(buf, noun, len - (number != 1 && has_ies_plural));
    if (number != 1)
        buf_add_cstr(buf, has_ies_plural ? "ies" : "s");
}

void buf_add_count_and_noun(struct buf *buf, uint64_t number, const char *noun)
{
    buf_add_count(buf, number);
    buf_add_char(buf, ' ');
    buf_add_noun(buf, number, noun);
}

const char *buf_get_cstr(struct buf *buf)
{
    *buf_reserve(buf, 1) = '\0';
    return buf->ptr;
}

char *buf_detach(struct buf *buf)
{
    *buf_reserve(buf, 1) = '\0';
    char *text = buf->ptr;
    *buf = (struct buf){};
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->ptr);
    *buf = (struct buf){};
}
