/* print.h - all output of the commands. Control characters are printed as visible symbols. */
#ifndef ROWCALL_CLI_OUTPUT_PRINT_H
#define ROWCALL_CLI_OUTPUT_PRINT_H

#include "base/json.h"
#include "base/progress.h"

/* Prints `lines` on stdout. Newlines are not escaped, so pass user data through
 * unicode_add_escaped_text first. */
void print_result(struct str lines);
/* Prints the CSV text `bytes` on stdout: unchanged for a file or a pipe, and like print_result for
 * a terminal. Returns false once stdout has failed. */
bool print_csv(struct str bytes);
/* Prints the printf-style `format` and a newline on stderr. */
[[gnu::format(printf, 1, 2)]]
void print_message(const char *format, ...);
/* Prints `value` on stdout as the result of --json. */
void print_json(const cJSON *value);
/* Streams a JSON array: call print_json_array_element with each `item` and its zero-based `index`,
 * then print_json_array_end with the element `count`. */
void print_json_array_element(const cJSON *item, size_t index);
/* Like print_json_array_element, for an element that is already serialized as `text`. */
void print_json_array_text(struct str text, size_t index);
void print_json_array_end(size_t count);

/* Returns progress callbacks that draw a bar if stderr is a terminal, and cancel the operation on a
 * signal. Each print function erases the bar before writing. */
struct progress print_get_progress(void);

/* Flushes stdout. Returns false and sets `error` if any write failed, except with EPIPE. */
bool print_flush_output(struct error *error);

#endif
