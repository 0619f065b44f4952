/* outcome.h - prints the results of the commands that create runs and decisions. */
#ifndef ROWCALL_CLI_OUTPUT_OUTCOME_H
#define ROWCALL_CLI_OUTPUT_OUTCOME_H

#include "report/report.h"
#include "store/workspace/workspace.h"

/* Prints the summary of `report` and the next command for `workspace`. `is_default` is true if the
 * run of `report` is the default when --run is omitted. */
void outcome_print_run(const char *workspace, const struct report *report, bool is_default);
/* Prints the holds, drift findings and open questions of `report` on stderr. */
void outcome_print_alerts(const struct report *report);
/* Prints the state of `decision` and the next command for `workspace`, or JSON if `as_json` is
 * true. */
void outcome_print_decision(const char *workspace, const struct journal_decision *decision,
                            bool as_json);
/* Prints `count`, the number of pending decisions, on stderr unless `count` is 0. `owner_suffix`
 * follows the noun "decisions", and is "" or " by others". */
void outcome_print_pending_count(size_t count, const char *owner_suffix);
/* Prints a warning if the delivery of run `number` in `workspace` has a newer run that is held. */
void outcome_print_held_rerun(struct workspace *workspace, int64_t number);

#endif
