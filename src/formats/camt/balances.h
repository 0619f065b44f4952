/* balances.h - selects a report's opening and closing balance in each currency. */
#ifndef ROWCALL_FORMATS_CAMT_BALANCES_H
#define ROWCALL_FORMATS_CAMT_BALANCES_H

#include "formats/statement/writer.h"

enum {
    CAMT_BALANCES_MAX = 256 /* booked balances in one report */
};

/* The booked balances in file order. A zeroed struct is empty. */
struct camt_balances {
    LIST(struct statement_row) rows;
};

/* Returns true if the balance type `code` includes only booked entries. */
bool camt_is_booked_balance(struct str code);

/* Moves `row`, whose transaction code is its balance type, into `balances`. */
void camt_balances_add_row(struct camt_balances *balances, struct statement_row *row);
bool camt_balances_write_opening_rows(struct camt_balances *balances,
                                      struct statement_writer *writer);
/* Writes the closing rows of `balances` to `writer`, with each row offset clamped to at least
 * `min_offset`. */
bool camt_balances_write_closing_rows(struct camt_balances *balances,
                                      struct statement_writer *writer, uint64_t min_offset);
void camt_balances_free(struct camt_balances *balances);

#endif
