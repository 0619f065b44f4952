/* report.h - builds rows from one Stmt, Rpt or Ntfctn element. All three share a structure. */
#ifndef ROWCALL_FORMATS_CAMT_REPORT_H
#define ROWCALL_FORMATS_CAMT_REPORT_H

#include "formats/statement/writer.h"

struct camt_element {
    struct str path;     /* local names below the report, such as "/Ntry/Amt" */
    uint64_t offset;     /* byte offset of the tag in the input */
    struct str currency; /* the Ccy attribute; only at the start tag */
    struct str text;     /* the element's text; only at the end tag */
};

struct camt_report;

struct camt_report *camt_report_new(struct statement_input *input, struct statement_writer *writer);
bool camt_report_start_element(struct camt_report *report, const struct camt_element *element);
bool camt_report_end_element(struct camt_report *report, const struct camt_element *element);
/* Writes the remaining balances of `report`. `offset` is the byte offset of the end tag. */
bool camt_report_finish(struct camt_report *report, uint64_t offset);
/* Does nothing if `report` is null. */
void camt_report_free(struct camt_report *report);

#endif
