/* diff.h - computes the rows that were added to and removed from clean.csv between two runs.
 *
 * The result is the exact multiset difference in input order, so a changed row is both withdrawn
 * and released. Columns may be reordered; any other header change makes every row differ. Memory
 * use is about 30 bytes per differing row. */
#ifndef ROWCALL_REPORT_DIFF_DIFF_H
#define ROWCALL_REPORT_DIFF_DIFF_H

#include "base/json.h"
#include "base/progress.h"
#include "report/report.h"

struct diff_input {
    const char *path;            /* the run's clean.csv; null if the run published nothing */
    const char *sha256;          /* the file's expected checksum; null skips the check */
    const struct report *report; /* supplies the amount columns and their currencies */
};

struct diff_request {
    struct diff_input before;
    struct diff_input after;
    /* The output directory for released.csv and withdrawn.csv, which have the headers of `after`
     * and `before`. Null to count rows without writing. */
    const char *directory;
    /* Optional callback for each withdrawn row, in file order. `ordinal` is the zero-based row
     * index in `before`. For identical rows, which `ordinal` is reported is unspecified. */
    bool (*on_withdrawn)(void *context, uint64_t ordinal, struct error *error);
    void *context;
    struct progress progress;
};

/* Compares the files of `request`. Returns the "moved" member of a report, which the caller
 * deletes, or null on failure. */
cJSON *diff_files(const struct diff_request *request, struct error *error);

#endif
