/* delivery_rows.h - refers to and reads rows of any delivery, starting from one open run. */
#ifndef ROWCALL_STATE_DELIVERY_ROWS_H
#define ROWCALL_STATE_DELIVERY_ROWS_H

#include "state/run.h"

/* `location` refers to the inputs of the delivery's current run. */
struct delivery_row {
    int64_t delivery;
    struct row_location location;
};

/* Returns `run` if it belongs to `delivery`, and otherwise the current run of `delivery`, which
 * `run` then owns. The result's `rows` is open. An unknown delivery fails with STATUS_USAGE. */
struct run *delivery_rows_get_run(struct run *run, int64_t delivery, struct error *error);

/* Parses `text`, which is a location for run_parse_location followed by an optional @DELIVERY. A
 * file that `run` lacks is looked up in the other deliveries, newest first. */
bool delivery_rows_parse_location(struct run *run, const char *text, struct delivery_row *row,
                                  struct error *error);

/* Sets `*other` to the duplicate row referenced by `problem`, which belongs to a row of `run`. Sets
 * `other->location.line` to 0 if there is no duplicate. */
bool delivery_rows_find_duplicate(struct run *run, const struct row_problem *problem,
                                  struct delivery_row *other, struct error *error);

/* Appends `row` to `out`, like run_describe_location if it belongs to the delivery of `run`, and
 * otherwise as "a.csv line 2 of delivery 1". */
void delivery_rows_describe(struct buf *out, struct run *run, struct delivery_row row);

#endif
