/* query_csv.h - writes a selection or totals as CSV that is safe to open in a spreadsheet. */
#ifndef ROWCALL_QUERY_ROWS_QUERY_CSV_H
#define ROWCALL_QUERY_ROWS_QUERY_CSV_H

#include "query/rows/query_selection.h"

/* The contents of a CSV file: the rows of `selection`, or else `groups`. */
struct query_csv {
    const struct query_selection *selection;
    size_t row_count;
    const size_t *columns;
    size_t column_count;

    const struct query_table *table;
    const struct query_totals *totals;
    const struct query_groups *groups; /* all or some of the groups of `totals` */

    struct progress progress;
};

typedef bool query_csv_sink(void *context, struct str bytes, struct error *error);

/* Passes the text of `csv` to `sink`, in chunks of complete rows. */
bool query_csv_write(const struct query_csv *csv, query_csv_sink *sink, void *context,
                     struct error *error);
/* Saves `csv` atomically as a new owner-only file. Fails with STATUS_USAGE if `path` exists or is
 * inside `workspace`. */
bool query_csv_save(const struct query_csv *csv, const struct workspace *workspace,
                    const char *path, struct error *error);

#endif
