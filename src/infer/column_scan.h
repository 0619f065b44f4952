/* column_scan.h - tests the text of one column, in the sample and in all inputs. */
#ifndef ROWCALL_INFER_COLUMN_SCAN_H
#define ROWCALL_INFER_COLUMN_SCAN_H

#include "infer/infer_context.h"

/* Returns true if more than half of the sampled values of `column` satisfy `predicate`. */
bool column_scan_matches_majority(const struct infer_context *inference,
                                  const struct inferred_column *column,
                                  bool (*predicate)(struct str));
/* Calls `observe` with `context` for each trimmed cell of `column` that is neither empty nor a
 * default missing token, in input order. `row->cells` is indexed like `inference->columns`. Must be
 * called before the inferred rules are compiled. */
void column_scan_read_cells(struct infer_context *inference, const struct inferred_column *column,
                            void (*observe)(void *context, struct str cell, const struct row *row),
                            void *context);

/* A parser for one spec, which must not be moved while it is open. */
struct trial_reader {
    struct value_spec spec;
    struct value_reader *reader; /* null if `spec` is invalid */
};

/* Prepares `trial->spec`, which the caller has set. */
void candidate_reader_open(struct trial_reader *trial);
/* Returns true if `cell` parses without contradicting `trial->spec`. */
bool candidate_reader_accepts_cell(struct trial_reader *trial, struct str cell);
void candidate_reader_close(struct trial_reader *trial);

#endif
