/* export.h - exports stored runs as an XLSX workbook or a single HTML page. */
#ifndef ROWCALL_EXPORT_EXPORT_H
#define ROWCALL_EXPORT_EXPORT_H

#include "base/json.h"
#include "report/report.h"
#include "store/index/run_rows.h"
#include "store/journal/journal.h"

/* An open run. All members are borrowed. */
struct export_run {
    const struct journal_run *record;
    const struct report *report;
    const char *directory; /* contains the run's files */
    struct index *index;
    struct run_rows *rows; /* null unless requested */
};

struct export_document;

/* The inputs of an export. All members are borrowed. */
struct export_source {
    const struct history *history;
    struct decision_list decisions; /* all decisions of the workspace */
    /* The exported runs, oldest delivery first. There is exactly one, unless `is_ledger` is true.
     */
    const struct journal_run *const *runs;
    size_t run_count;
    bool is_ledger; /* `runs` has the current run of every published delivery */
    /* Indexed by decision id - 1. True if the decision applies to a row of `runs[0]`, including a
     * decision that was saved for another delivery. */
    const bool *applies_to_run;
    struct progress progress;

    void *context;
    /* Opens `runs[index]` as `run`, which is valid until the next call. */
    bool (*open_run)(void *context, size_t index, bool needs_rows, struct export_run *run,
                     struct error *error);
    /* Appends the description of `decision`, with the rows and the amount, to `out`. */
    bool (*describe_decision)(void *context, const struct journal_decision *decision,
                              struct buf *out, struct error *error);
    /* Optional. Adds the sections of an audit report to `document`. */
    bool (*add_audit_sections)(void *context, struct export_document *document,
                               struct error *error);
};

/* Returns true if the export of `source` lists `decision`. */
bool export_is_decision_listed(const struct export_source *source,
                               const struct journal_decision *decision);
/* Returns the state of the listed `decision`: "Applied", "Undone" or "Not yet applied". */
const char *export_get_decision_status(const struct export_source *source,
                                       const struct journal_decision *decision);

/* Appends to `out` a sentence for each delivery of `history` whose last run is held, and a sentence
 * with the number of pruned deliveries, if any. */
void export_describe_ledger_omissions(struct buf *out, const struct history *history);

/* Appends the page for `source` to `out`. */
bool export_render_html(const struct export_source *source, struct buf *out, struct error *error);

/* Both functions write the export of `source` to the existing empty file at `path`. `name` is the
 * file name for error messages. */
bool export_write_workbook(const struct export_source *source, const char *path, const char *name,
                           struct error *error);
bool export_write_html(const struct export_source *source, const char *path, const char *name,
                       struct error *error);

/* Both functions return true if the file at `path` was written by export_write_workbook or
 * export_write_html, respectively, and was not resaved by another program. */
bool export_is_generated_workbook(const char *path);
bool export_is_generated_html(const char *path);

#endif
