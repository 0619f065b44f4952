/* record_splitter.h - splits one framed record into cells with libcsv. */
#ifndef ROWCALL_INPUT_CSV_RECORD_SPLITTER_H
#define ROWCALL_INPUT_CSV_RECORD_SPLITTER_H

#include <csv.h>

#include "base/buf.h"
#include "input/csv/record_framer.h"
#include "input/record.h"

struct record_splitter {
    LIST(struct cell) cells; /* of the last record; never more than INPUT_COLUMNS + 1 */
    struct buf text;
    struct buf standardized; /* the last record in RFC 4180 quoting, if it had backslashes */
    struct csv_parser parser;
};

void record_splitter_init(struct record_splitter *splitter);
void record_splitter_free(struct record_splitter *splitter);

/* Splits `raw` into `splitter->cells`. `raw` is a record that frame_record found valid, without its
 * line ending. Returns false if libcsv rejects `raw`. */
bool split_record(struct record_splitter *splitter, struct str raw, struct dialect dialect);
/* Returns true if the last record of `splitter` has a quoted cell whose preceding delimiter is
 * missing, as in: Stand"Tall, grey". */
bool split_has_missing_delimiter(const struct record_splitter *splitter, struct quoting quoting);
/* Splits `raw` at every `delimiter`, and keeps the quotes. The cells point into `raw`. */
void split_record_ignoring_quotes(struct record_splitter *splitter, struct str raw, char delimiter);

#endif
