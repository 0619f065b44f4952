/* fields.h - the balance and statement line fields of MT940. */
#ifndef ROWCALL_FORMATS_MT940_FIELDS_H
#define ROWCALL_FORMATS_MT940_FIELDS_H

#include "formats/statement/row.h"

/* Both functions parse `text`, the first line of a field without the tag, into `row`, and return
 * false if `text` is malformed. */

/* Parses a :60a: or :62a: balance, such as C250301EUR100,00. */
bool mt940_parse_balance(struct str text, struct statement_row *row);
/* Parses a :61: statement line, such as 2503020303D5,00NTRFREFERENCE//BANK-REFERENCE. */
bool mt940_parse_statement_line(struct str text, struct statement_row *row);

#endif
