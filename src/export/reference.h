/* reference.h - the identifier, embedded in an export, of the exported run.
 *
 * A row has "rowcall:RUN:CHECKSUM". The reference of an export file appends
 * ":SCOPE:RUNS:DECISIONS", where SCOPE is "run" or "all", and RUNS and DECISIONS are the journal's
 * run count and decision count. */
#ifndef ROWCALL_EXPORT_REFERENCE_H
#define ROWCALL_EXPORT_REFERENCE_H

#include "store/journal/journal.h"

enum {
    REFERENCE_CHECKSUM_LENGTH = 16
};

struct export_reference {
    uint64_t run;
    char checksum[REFERENCE_CHECKSUM_LENGTH + 1]; /* of the run's inputs, rules and decisions */
    bool is_ledger;
    uint64_t run_count; /* 0 in a row's reference */
    uint64_t decision_count;
};

/* Returns the reference of the rows of `run`. */
struct export_reference export_reference_make(const struct history *history,
                                              const struct journal_run *run);
void export_reference_print(struct buf *out, const struct export_reference *reference);
/* Parses the first reference within `text`. Returns false if there is none. */
bool export_reference_parse(struct str text, struct export_reference *reference);
/* Returns the run that `reference` names, or null if `history` has no such run. */
const struct journal_run *export_reference_find_run(const struct export_reference *reference,
                                                    const struct history *history);

/* Finds the reference in the file at `path`: a page, a workbook that may have been saved by a
 * spreadsheet program, or its Quarantined sheet saved as text. Returns false if there is none. */
bool export_reference_read_file(const char *path, struct export_reference *reference);

#endif
