/* decision_coverage.h - estimates which of a run's groups the pending decisions already resolve. */
#ifndef ROWCALL_DECIDE_DECISION_COVERAGE_H
#define ROWCALL_DECIDE_DECISION_COVERAGE_H

#include "state/run.h"

enum coverage {
    COVERAGE_NONE,
    COVERAGE_SOME,
    COVERAGE_ALL, /* a replay would resolve this problem in every sampled row */
};

/* A view of a run's rows with the pending decisions applied. Must be reopened after each decision
 * or undo. Must be used only on the thread that uses `run`, and closed before `run`. */
struct decision_coverage;

struct decision_coverage *decision_coverage_open(struct run *run, struct error *error);
/* Closes and frees `checker`, which may be null. */
void decision_coverage_close(struct decision_coverage *checker);

/* Returns the row reader of `checker`, which applies the pending decisions and is owned by
 * `checker`. Returns null if no decision is pending or the decisions change the input format. */
struct run_rows *decision_coverage_get_rows(struct decision_coverage *checker);

/* Sets `*coverage` from an evenly spaced sample of the rows of `group`, and caches the result in
 * `checker`. Reads no rows if no decision is pending. See impact.h for exact counts. */
bool decision_coverage_check_group(struct decision_coverage *checker, const struct group *group,
                                   enum coverage *coverage, struct error *error);

#endif
