/* buf.h - a growable byte buffer. A zeroed buf is empty; set `len` to 0 to reuse one. */
#ifndef ROWCALL_BASE_BUF_H
#define ROWCALL_BASE_BUF_H

#include <stdarg.h>

#include "base/mem.h"
#include "base/str.h"

struct buf {
    char *ptr;
    size_t len;
    size_t capacity;
};

/* Reserves `extra` more bytes in `buf`, and returns a pointer to the reserved bytes. The caller
 * increases `buf->len` after writing. */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
    /* Equality also allocates an empty `buf` if `extra` is 0. */
    if (buf->capacity - buf->len <= extra)
        buf->ptr = mem_grow_array(buf->ptr, &buf->capacity, buf->len + extra, 1);
    return buf->ptr + buf->len;
}

static inline void buf_add_bytes(struct buf *buf, const void *bytes, size_t len)
{
    if (len)
        memcpy(buf_reserve(buf, len), bytes, len);
    buf->len += len;
}

static inline void buf_add_str(struct buf *buf, struct str text)
{
    buf_add_bytes(buf, text.ptr, text.len);
}

static inline void buf_add_cstr(struct buf *buf, const char *text)
{
    buf_add_str(buf, str_from_cstr(text));
}

static inline void buf_add_char(struct buf *buf, char c)
{
    *buf_reserve(buf, 1) = c;
    buf->len++;
}

static inline struct str buf_get_str(const struct buf *buf)
{
    return (struct str){buf->ptr ? buf->ptr : "", buf->len};
}

[[gnu::format(printf, 2, 3)]]
void buf_printf(struct buf *buf, const char *format, ...);
[[gnu::format(printf, 2, 0)]]
void buf_vprintf(struct buf *buf, const char *format, va_list arguments);
/* Appends `number` in decimal, as in 1234567. */
void buf_add_uint(struct buf *buf, uint64_t number);
/* Appends `number` with thousands separators, as in 1,234,567. */
void buf_add_count(struct buf *buf, uint64_t number);
/* Appends `noun`, in the plural unless `number` is 1: "row" or "rows", "delivery" or
 * "deliveries". */
void buf_add_noun(struct buf *buf, uint64_t number, const char *noun);
/* Appends `number` and `noun`, as in "1 row" or "1,200 rows". */
void buf_add_count_and_noun(struct buf *buf, uint64_t number, const char *noun);
/* Appends `digits` with commas as thousands separators. */
void buf_add_grouped_digits(struct buf *buf, struct str digits);

/* Returns the contents of `buf` as a NUL-terminated string, valid until `buf` is modified. */
[[gnu::returns_nonnull]] const char *buf_get_cstr(struct buf *buf);
/* Returns the contents of `buf` as a NUL-terminated string, and resets `buf`. The caller frees the
 * string. */
[[gnu::returns_nonnull]] char *buf_detach(struct buf *buf);
void buf_free(struct buf *buf);

#endif
