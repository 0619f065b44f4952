/* reread.h - cleans individual rows of another delivery again, from the stored input.
 *
 * clean.csv is insufficient: it omits dropped rows, and its values depend on the rules at the time
 * of publication. */
#ifndef ROWCALL_DEDUPE_REREAD_H
#define ROWCALL_DEDUPE_REREAD_H

#include "engine/row/cleaner.h"

struct rereader;

/* Opens the files and row decisions of `inputs_job` under `rules`, with the scratch directory and
 * thread count of `parent_job`. Sets `*rereader` to null, and returns true, if plan_build fails
 * with STATUS_REFUSED. */
bool rereader_open(struct rereader **rereader, const struct job *parent_job,
                   const struct job *inputs_job, const struct rules *rules, struct error *error);
/* Opens the inputs of `inputs_job`, a job of `earlier`, under `job->rules`. Sets `*rereader` to
 * null if the inputs are incompatible with `job->rules`, or if `earlier->sheet_changed` is true. */
bool rereader_open_with_current_rules(const struct job *job, const struct earlier_delivery *earlier,
                                      const struct job *inputs_job, struct rereader **rereader,
                                      struct error *error);
/* `rereader` may be null. */
void rereader_close(struct rereader *rereader);

const struct row_schema *rereader_get_schema(const struct rereader *rereader);
const struct plan *rereader_get_plan(const struct rereader *rereader);
/* Returns the block scan of `rereader`, for reading every row. Must not be used together with
 * rereader_read_row. */
struct block_scan *rereader_get_scan(struct rereader *rereader);

/* Sets `*row` to the row at `location`, valid until the next call, or to null if that row has no
 * values. Calls in ascending order of `location` scan each file once. */
bool rereader_read_row(struct rereader *rereader, struct row_location location,
                       const struct row **row, struct error *error);

#endif
