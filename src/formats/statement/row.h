/* row.h - one row of the table that a bank statement is transcoded to. */
#ifndef ROWCALL_FORMATS_STATEMENT_ROW_H
#define ROWCALL_FORMATS_STATEMENT_ROW_H

#include "base/buf.h"

/* The columns of a statement table, in output order. */
enum statement_column {
    STATEMENT_ACCOUNT,
    STATEMENT_DATE,
    STATEMENT_AMOUNT,
    STATEMENT_CURRENCY,
    STATEMENT_ID,
    STATEMENT_PAYEE,
    STATEMENT_DESCRIPTION,
    STATEMENT_BALANCE,
    STATEMENT_ENTRY_TYPE,
    STATEMENT_VALUE_DATE,
    STATEMENT_PAYEE_ACCOUNT,
    STATEMENT_REFERENCE,
    STATEMENT_TRANSACTION_CODE,
    STATEMENT_ACCOUNT_TYPE,
    STATEMENT_LABEL,
    STATEMENT_COLUMN_COUNT
};

/* The values of STATEMENT_ENTRY_TYPE. */
#define STATEMENT_BOOKED "booked"
#define STATEMENT_PENDING "pending"
#define STATEMENT_OPENING "opening balance"
#define STATEMENT_CLOSING "closing balance"

/* A zeroed row is empty. */
struct statement_row {
    uint64_t offset; /* of the entry's first byte in the input */
    struct buf cells[STATEMENT_COLUMN_COUNT];
};

struct statement_date {
    int year, month, day;
};

const char *statement_get_column_name(enum statement_column column);

/* Empties `row`, sets its `entry_type` and `offset`, and copies the account, account type, currency
 * and label from `defaults`. */
void statement_row_reset(struct statement_row *row, const struct statement_row *defaults,
                         const char *entry_type, uint64_t offset);
void statement_row_free(struct statement_row *row);

/* Appends `text` to `cell`, trimmed and with whitespace runs collapsed to one space. Inserts
 * `separator` first if both `cell` and the trimmed `text` are non-empty. */
void statement_append_text(struct buf *cell, const char *separator, struct str text);
void statement_set_text(struct buf *cell, struct str text);
/* Like statement_set_text, but ignores `text` if it is empty or a placeholder such as NONREF. */
void statement_set_reference(struct buf *cell, struct str text);

/* Sets `cell` to the number in `text`, negated if `negate`, in the form -1234.50. The last point or
 * comma in `text` is the decimal separator. Returns false if `text` is not such a number. */
bool statement_set_amount(struct buf *cell, struct str text, bool negate);

/* Parses `length` decimal digits of `text` at offset `start`. Returns the value, or -1 if
 * invalid. */
int statement_parse_digits(struct str text, size_t start, size_t length);
/* Sets `cell` to `date` as YYYY-MM-DD. Returns false if `date` is invalid. */
bool statement_set_date(struct buf *cell, struct statement_date date);
/* Like statement_set_date, for a `text` that starts with YYYYMMDD or YYYY-MM-DD. A time and zone
 * are ignored. */
bool statement_parse_date(struct buf *cell, struct str text);

#endif
