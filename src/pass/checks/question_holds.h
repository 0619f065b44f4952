/* question_holds.h - adds a hold for each open question whose answer would change the run's clean
 * rows or stake. */
#ifndef ROWCALL_PASS_CHECKS_QUESTION_HOLDS_H
#define ROWCALL_PASS_CHECKS_QUESTION_HOLDS_H

#include "engine/row/row.h"
#include "engine/stats/pass_stats.h"

/* Counts the clean rows that each open question of one set of rules affects. */
struct question_holds;

/* Returns counters for the open questions of `rules`, which is borrowed. */
struct question_holds *question_holds_new(const struct rules *rules);
/* `holds` may be null. */
void question_holds_free(struct question_holds *holds);

/* Returns true if question_holds_count_row must be called on `holds` for every row. */
bool question_holds_requires_row_scan(const struct question_holds *holds);
/* Counts `row`, whose fate must be final, in `holds`. Calls with different `worker` indexes may run
 * concurrently. */
void question_holds_count_row(struct question_holds *holds, size_t worker, const struct row *row);

/* Adds a HOLD_QUESTION to `stats` for each question of `holds` that affects a clean row. `stats`
 * must be finalized. */
void question_holds_finish(const struct question_holds *holds, struct pass_stats *stats);

#endif
