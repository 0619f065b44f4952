#include "base/error.h"

#include <errno.h>

#include "base/buf.h"

/* Copies `text` to `error->message`, truncated at a UTF-8 character boundary if necessary, and
 * frees `text`. */
static void store_message(struct error *error, struct buf *text)
{
    if (text->len >= sizeof error->message) {
        text->len = sizeof error->message - sizeof "...";
        while (text->len && (text->ptr[text->len] & 0xC0) == 0x80)
            text->len--;
        buf_add_str(text, STR("..."));
    }
    memcpy(error->message, buf_get_cstr(text), text->len + 1);
    buf_free(text);
}

void error_write(struct error *error, enum status status, const char *format, ...)
{
    struct buf text = {};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    error->status = status;
    store_message(error, &text);
}

static const char *get_errno_advice(int error_number)
{
    switch (error_number) {
    case ENOSPC:
    case EDQUOT:
        return ". Free some space, then try again.";
    case EACCES:
    case EPERM:
    case EROFS:
        return ". Check its owner and permissions.";
    case ENOENT:
    case ENOTDIR:
        return ". Check the path.";
    default:
        return "";
    }
}

void error_write_errno(struct error *error, const char *format, ...)
{
    int error_number = errno;
    struct buf text = {};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    buf_printf(&text, ": %s%s", strerror(error_number), get_errno_advice(error_number));
    error->status = STATUS_FAILED;
    store_message(error, &text);
    errno = error_number;
}

void error_write_prefix(struct error *error, const char *format, ...)
{
    struct buf text = {};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    buf_printf(&text, ": %s", error->message);
    store_message(error, &text);
}
