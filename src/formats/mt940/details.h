/* details.h - the :86: field of an MT940 entry. */
#ifndef ROWCALL_FORMATS_MT940_DETAILS_H
#define ROWCALL_FORMATS_MT940_DETAILS_H

#include "formats/statement/row.h"

/* Sets the description of `row` from `details`, whose lines end in line feeds. If `details` has
 * numbered (?20) or named (/REMI/) subfields, also sets the payee, its account and the reference.
 */
void mt940_parse_details(struct str details, struct statement_row *row);

#endif
