/* reading.h - formats a source as one line of text, for the tests of src/input. */
#ifndef ROWCALL_TESTS_READING_H
#define ROWCALL_TESTS_READING_H

#include "input/record_reader.h"
#include "unit/support.h"

/* Returns a request for `bytes` that requires the comma-separated `columns`, which may be null.
 * A column may be "name=alias". The result is valid until the next call. */
struct source_request reading_make_request(struct str bytes, const char *columns);

/* Formats each record of `request` as "LINE:cell|cell", separated by spaces. Q or E after the line
 * number means an invalid quote or encoding, and # before a cell means a workbook number. Returns
 * the error message on failure. The result is valid until the next call. */
const char *reading_format_records(struct source_request request);
/* Formats the header of `request` as "LINE DELIMITER name|name @position @position". */
const char *reading_format_header(struct source_request request);

#endif
