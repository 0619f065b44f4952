/* document.h - the content of an export as a list of titled tables, independent of the XLSX or
 * HTML output format. */
#ifndef ROWCALL_EXPORT_DOCUMENT_H
#define ROWCALL_EXPORT_DOCUMENT_H

#include "export/export.h"

enum {
    DOCUMENT_TREND_MAX = 30 /* maximum number of deliveries in the trend */
};

/* The sections, in display order. */
enum section_id {
    SECTION_HOLDS,
    SECTION_RECONCILIATION,
    SECTION_BALANCES,
    SECTION_CAVEATS,
    SECTION_PROBLEMS,
    SECTION_DELIVERIES,
    SECTION_DECISIONS,
    SECTION_DECISION_CHANGES,
    SECTION_CONTROLS,
    SECTION_KEEPER,
    SECTION_STEPS,
    SECTION_CHANGES,
    SECTION_SOURCES,
    SECTION_RECEIPTS,
    SECTION_SIGNERS,
    DOCUMENT_SECTION_COUNT,
};

struct document_cell {
    const char *text; /* unescaped text; null for a number */
    struct decimal number;
};

/* A section without headings is a list of sentences. A section without cells is not displayed. */
struct document_section {
    const char *title;
    const char *note; /* text below the table, or null */
    /* Each heading starts with '<' for a text column or '>' for a number column. */
    LIST(const char *) headings;
    LIST(struct document_cell) cells; /* in row-major order */
};

struct export_document {
    const struct export_source *source;
    /* The sums over the runs. Only `rows`, `stats.totals` and `stake` are set. */
    struct report *report;
    bool held;
    const char *reference; /* see reference.h */
    const char *title;
    const char *subtitle;
    const char *warning; /* warning that the run is held or superseded, or null */
    struct document_section sections[DOCUMENT_SECTION_COUNT];
    /* The run displayed for each delivery in the trend, oldest first. */
    const struct journal_run *trend[DOCUMENT_TREND_MAX];
    size_t trend_count;
    struct document_section *current_section; /* the section that cells are added to */
    struct arena arena;
};

/* Builds `document` from `source`. The caller calls export_document_free, also after a failure. */
bool export_document_build(struct export_document *document, const struct export_source *source,
                           struct error *error);
void export_document_free(struct export_document *document);

static inline size_t export_document_count_columns(const struct document_section *section)
{
    return section->headings.count ? section->headings.count : 1;
}

/* Returns the label of `fate`, such as "Clean". In a held run, FATE_CLEAN is "Unpublished". */
const char *export_document_get_fate_label(const struct export_document *document, enum fate fate);

/* Makes `section_id` the current section of `document`. `headings` is a concatenation such as
 * "<Step>Rows", and is ignored if the section has headings. `title` is borrowed. */
void export_document_begin_section(struct export_document *document, enum section_id section_id,
                                   const char *title, const char *headings);
/* Adds a copy of `text` as the next cell of `document`. */
void export_document_add_text(struct export_document *document, const char *text);
/* Adds a copy of `text` as the next cell of `document`, and frees `text`. */
void export_document_add_buf(struct export_document *document, struct buf *text);
void export_document_add_number(struct export_document *document, struct decimal number);
void export_document_add_count(struct export_document *document, uint64_t count);
/* Returns `timestamp` in the form "2026-10-18 08:30 UTC", allocated in `document->arena`. */
const char *export_document_format_time(struct export_document *document, int64_t timestamp);

/* The remaining functions are the steps of export_document_build. */
/* Adds the counts and totals of `run` to `document->report`, and the problems of `run` to
 * SECTION_PROBLEMS. `prefix` precedes the text of each problem. */
bool export_document_add_run_totals(struct export_document *document, const struct export_run *run,
                                    const char *prefix, struct error *error);
void export_document_add_reconciliation(struct export_document *document);
bool export_document_add_history(struct export_document *document, struct error *error);

#endif
