/* varint.h - LEB128 integers and length-prefixed strings, for temporary data that this process
 * writes and reads. The read functions do not validate their input. */
#ifndef ROWCALL_BASE_VARINT_H
#define ROWCALL_BASE_VARINT_H

#include "base/buf.h"

enum {
    VARINT_BYTES_MAX = 10
};

static inline void varint_append_number(struct buf *out, uint64_t number)
{
    char *cursor = buf_reserve(out, VARINT_BYTES_MAX);
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        cursor[length++] = (char)(number | 0x80);
    cursor[length] = (char)number;
    out->len += length + 1;
}

/* Returns the number at `*cursor`, and advances `*cursor` past it. */
static inline uint64_t varint_read_number(const char **cursor)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = (unsigned char)*(*cursor)++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
}

static inline void varint_append_text(struct buf *out, struct str text)
{
    varint_append_number(out, text.len);
    buf_add_str(out, text);
}

/* Returns the text at `*cursor`, without copying it, and advances `*cursor` past it. */
static inline struct str varint_read_text(const char **cursor)
{
    size_t length = varint_read_number(cursor);
    *cursor += length;
    return (struct str){*cursor - length, length};
}

#endif
