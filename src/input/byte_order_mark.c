#include "input/byte_order_mark.h"

enum {
    BYTE_ORDER_MARK_MAX = 4
};

static const struct byte_order_mark byte_order_marks[] = {
    {{"\xEF\xBB\xBF", 3}, "utf-8"},    {{"\xFF\xFE\0\0", 4}, "utf-32le"},
    {{"\0\0\xFE\xFF", 4}, "utf-32be"}, {{"\xFF\xFE", 2}, "utf-16le"},
    {{"\xFE\xFF", 2}, "utf-16be"},     {{"", 0}, nullptr},
};

const struct byte_order_mark *byte_order_mark_find(struct str bytes)
{
    const struct byte_order_mark *byte_order_mark = byte_order_marks;
    while (!str_starts_with(bytes, byte_order_mark->bytes))
        byte_order_mark++;
    return byte_order_mark;
}

bool byte_order_mark_read_encoding(const struct blob *file, const char **encoding,
                                   struct error *error)
{
    char bytes[BYTE_ORDER_MARK_MAX];
    size_t size = file->size < sizeof bytes ? (size_t)file->size : sizeof bytes;
    if (!blob_read(file, 0, bytes, size, error))
        return false;
    *encoding = byte_order_mark_find((struct str){bytes, size})->encoding;
    return true;
}
