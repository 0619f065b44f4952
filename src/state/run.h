/* run.h - read access to a stored run. A `struct run` is not thread-safe. */
#ifndef ROWCALL_STATE_RUN_H
#define ROWCALL_STATE_RUN_H

#include "base/json.h"
#include "repair/repair.h"
#include "report/report.h"
#include "state/run_job.h"
#include "store/index/run_rows.h"

struct run {
    struct workspace *workspace; /* borrowed */
    struct history history;      /* snapshot from when the run was opened */
    const struct journal_run *record;
    const struct journal_delivery *delivery;
    struct run_sources sources;
    bool is_explicit;      /* the run was requested by number */
    const char *directory; /* relative to the working directory */
    struct report *report; /* `metadata.directory` is also relative to the working directory */
    struct bundle bundle;
    struct rules *rules;
    /* The run's original inputs, rules, row decisions, earlier deliveries and expectations. A
     * copy may be passed to pass_run on another thread while the run is open. */
    struct job job;
    struct index *index;
    struct run_rows *rows;               /* null until run_get_rows is called */
    struct repair_finder *repair_finder; /* null until run_find_repairs is called */
    struct comparison_run_list comparison_runs;
    row_decision_list row_decisions;
    LIST(struct run *) other_runs; /* see delivery_rows_get_run */
    struct arena arena;
};

/* Opens run `number`; 0 selects the newest delivery's current run. A missing or pruned run fails
 * with STATUS_USAGE. */
struct run *run_open(struct workspace *workspace, int64_t number, struct error *error);
/* Like run_open, but may omit the comparison runs from `sources` and `job`, which must therefore
 * not be passed to pass_run. `history` is borrowed, or read if it is null. Use this in
 * a loop over deliveries, where run_open would take quadratic time. */
struct run *run_open_for_rows(struct workspace *workspace, const struct history *history,
                              int64_t number, struct error *error);
/* Closes and frees `run`, which may be null. */
void run_close(struct run *run);

/* Returns the row reader of `run`, opening the reader on first use. `run` owns the reader. */
struct run_rows *run_get_rows(struct run *run, struct error *error);

/* Calls repair_find_candidates for the row of `run` at `location`. Invalidates the last row that
 * was read from `run->rows`. */
bool run_find_repairs(struct run *run, struct row_location location, struct arena *arena,
                      struct row_repairs *repairs, struct error *error);

/* Parses `text`, of the form [FILE:][SHEET!]N, into `*location`. FILE is optional if `run` has one
 * input. A line outside the file fails with STATUS_USAGE. */
bool run_parse_location(const struct run *run, const char *text, struct row_location *location,
                        struct error *error);
/* Appends `location` to `out` as "line 7", or "a.csv line 7" if `run` has several files; see also
 * sheet_rows.h. */
void run_describe_location(struct buf *out, const struct run *run, struct row_location location);

/* Returns the journal record of run `number`, interpreted as in run_open, without opening the
 * run. */
const struct journal_run *run_find_record(const struct history *history, int64_t number,
                                          struct error *error);
/* Loads only the report of `record`. The caller frees the report. */
struct report *run_load_report(struct workspace *workspace, const struct journal_run *record,
                               struct error *error);

#endif
