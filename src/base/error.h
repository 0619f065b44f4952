/* error.h - error reporting for failed operations. Invalid data is reported as a reason instead,
 * and a bug as an assertion failure.
 *
 * A function that can fail takes a `struct error *` last, and fills it before returning false or
 * null. A message states the location, the cause and the next step. It may contain raw user
 * text, so the code that displays it must escape control characters. */
#ifndef ROWCALL_BASE_ERROR_H
#define ROWCALL_BASE_ERROR_H

#include "base/mem.h"

/* The program's exit codes. */
enum status {
    STATUS_OK = 0,
    /* I/O error, out of memory, cancellation or a broken audit trail */
    STATUS_FAILED = 1,
    STATUS_REFUSED = 2,   /* the input is not as expected, or the run is held */
    STATUS_ATTENTION = 3, /* the result needs manual review */
    STATUS_USAGE = 64,    /* invalid arguments or rules */
};

struct error {
    enum status status;
    char message[2048];
};

[[gnu::format(printf, 3, 4)]]
void error_write(struct error *error, enum status status, const char *format, ...);
[[gnu::format(printf, 2, 3)]]
void error_write_errno(struct error *error, const char *format, ...);
[[gnu::format(printf, 2, 3)]]
void error_write_prefix(struct error *error, const char *format, ...);

static inline bool error_return_false(void)
{
    return false;
}

/* error_set, error_errno and error_prefix fill `error` and evaluate to false. They are macros so
 * that static analyzers can infer the constant result. */
#define error_set(...) (error_write(__VA_ARGS__), error_return_false())
/* Sets STATUS_FAILED and "<message>: <strerror(errno)>", followed by advice for some errno
 * values. */
#define error_errno(...) (error_write_errno(__VA_ARGS__), error_return_false())
/* Prepends the formatted text and ": " to `error->message`. */
#define error_prefix(...) (error_write_prefix(__VA_ARGS__), error_return_false())

#endif
