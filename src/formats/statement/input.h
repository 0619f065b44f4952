/* input.h - buffered sequential reading of a statement's UTF-8 text, and error reporting with line
 * numbers. */
#ifndef ROWCALL_FORMATS_STATEMENT_INPUT_H
#define ROWCALL_FORMATS_STATEMENT_INPUT_H

#include "input/blob.h"

enum {
    STATEMENT_FIELD_KIB = 64, /* the longest element text, field or line */
    STATEMENT_FIELD_BYTES = STATEMENT_FIELD_KIB << 10,
};

/* Set `text`, `name` and `error`, and zero the other members. Release `window` with buf_free. */
struct statement_input {
    const struct blob *text;
    const char *name; /* the file name for error messages */
    struct error *error;
    uint64_t offset; /* of the next byte in `text`; advanced by the caller */
    struct buf window;
    uint64_t window_offset;
};

/* Sets `*bytes` to the buffered text from `input->offset`. The length exceeds STATEMENT_FIELD_BYTES
 * except near the end of the input. `*bytes` is valid until the next call. */
bool statement_input_peek(struct statement_input *input, struct str *bytes);

/* Each statement_report_* function sets `input->error` to STATUS_REFUSED, with the line number of
 * `offset`, and returns false. */
[[gnu::format(printf, 3, 4)]]
bool statement_report_error(const struct statement_input *input, uint64_t offset,
                            const char *format, ...);
/* Reports the clause `problem`, followed by the advice for a truncated or corrupt file. */
bool statement_report_corruption(const struct statement_input *input, uint64_t offset,
                                 const char *problem);
/* Reports that `field` has `value` instead of `expected`, such as "an amount". */
bool statement_report_invalid_value(const struct statement_input *input, uint64_t offset,
                                    const char *field, struct str value, const char *expected);
/* Reports that the element or field `name`, described by `description`, is unsupported. */
bool statement_report_unsupported_element(const struct statement_input *input, uint64_t offset,
                                          const char *description, struct str name);
bool statement_report_long_field(const struct statement_input *input, uint64_t offset);

#endif
