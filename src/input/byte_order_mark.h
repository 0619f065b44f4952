/* byte_order_mark.h - identifies the Unicode encoding that the first bytes of a file declare. */
#ifndef ROWCALL_INPUT_BYTE_ORDER_MARK_H
#define ROWCALL_INPUT_BYTE_ORDER_MARK_H

#include "input/blob.h"

struct byte_order_mark {
    struct str bytes;
    const char *encoding;
};

/* Returns the byte-order mark at the start of `bytes`. If there is none, the result has no bytes
 * and a null encoding. */
const struct byte_order_mark *byte_order_mark_find(struct str bytes);
/* Sets `*encoding` to the encoding that the byte-order mark of `file` declares, or to null. */
bool byte_order_mark_read_encoding(const struct blob *file, const char **encoding,
                                   struct error *error);

#endif
