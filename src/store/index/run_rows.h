/* run_rows.h - reconstructs the row for any line of a stored run.
 *
 * The record is read from the stored input and cleaned again. Results that depend on other rows,
 * such as duplicate status, come from the index. */
#ifndef ROWCALL_STORE_INDEX_RUN_ROWS_H
#define ROWCALL_STORE_INDEX_RUN_ROWS_H

#include "store/index/index.h"

/* A reader of one run's rows. Not thread-safe. */
struct run_rows;

/* Opens a row reader for the inputs, rules and row decisions of `job`. The rules and decisions may
 * differ from the stored run, but duplicate status is always read from `index`. `job` and `index`
 * must outlive the result. */
struct run_rows *run_rows_open(const struct job *job, struct index *index, struct error *error);
/* Closes and frees `rows`, which may be null. */
void run_rows_close(struct run_rows *rows);

const struct row_schema *run_rows_get_schema(const struct run_rows *rows);
const struct plan *run_rows_get_plan(const struct run_rows *rows);

/* Returns the row whose record contains `location`, valid until the next call on `rows`. A header
 * is returned as a clean row without values. Fails with STATUS_USAGE if `location` is outside the
 * file. Sequential reads are fastest. */
const struct row *run_rows_read(struct run_rows *rows, struct row_location location,
                                struct error *error);

/* Like run_rows_read, with `value` applied as a tentative fix of `field`, or of the whole line
 * if `field` is NONE. */
const struct row *run_rows_try_fix(struct run_rows *rows, struct row_location location,
                                   size_t field, const char *value, struct error *error);

struct row_visitor {
    const char *stage; /* label for progress reports */
    void *context;
    /* Optional. Returning false skips the record that starts at `location`. It must also return
     * false for that record's other lines. */
    bool (*should_read)(void *context, struct row_location location);
    void (*visit)(void *context, const struct row_schema *schema, const struct row *row);
};

/* Passes every row of `rows` except headers to `visitor`, in input order. Unlike a pass, this reads
 * no other delivery. */
bool run_rows_visit(struct run_rows *rows, const struct row_visitor *visitor,
                    const struct progress *progress, struct error *error);

#endif
