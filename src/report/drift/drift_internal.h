/* drift_internal.h - declarations private to drift detection. */
#ifndef ROWCALL_REPORT_DRIFT_DRIFT_INTERNAL_H
#define ROWCALL_REPORT_DRIFT_DRIFT_INTERNAL_H

#include "report/drift/drift.h"

enum {
    DRIFT_ROWS_MIN = 20, /* minimum row count for a significant difference */
    /* Number of earlier deliveries with a similar size or absence that suppresses a finding. */
    DRIFT_PATTERN_DELIVERIES = 2
};

/* A delivery, or one of its files. */
struct drift_subject {
    const struct report_stats *stats;
    const struct report_input *inputs;
    size_t input_count;
};

struct drift_context {
    struct drift_subject subject;
    const char *file; /* the compared file's name; null when comparing the whole delivery */
    report_drift_list *findings;
    struct arena *arena; /* owns `findings` */
    uint64_t row_count;
    struct drift_subject earlier[DRIFT_HISTORY]; /* newest first */
    uint64_t earlier_rows[DRIFT_HISTORY];
    size_t count; /* number of entries in `earlier`; at least 1 */

    /* The text fields of the finding under construction. */
    struct buf previous;
    struct buf current;
    struct buf message;
};

/* Appends to `context->findings` a finding with `column`, `metric`, `example` and the text in the
 * buffers of `context`, then clears the buffers. */
void drift_add_finding(struct drift_context *context, const char *column, const char *metric,
                       const char *example);

/* Frees the buffers of `context`. */
void drift_free_buffers(struct drift_context *context);

/* Runs every format and size comparison, and frees the buffers of `context`. The caller sets
 * `subject`, `file`, `findings`, `arena`, `earlier` and `count`. */
void drift_compare_with_history(struct drift_context *context);
/* Runs drift_compare_with_history on each file of `context->subject`, and reports recurring files
 * that are absent. */
void drift_compare_files(struct drift_context *context);
/* Adds a finding to `context` for a changed header, encoding, delimiter or final line ending. */
void drift_compare_file_format(struct drift_context *context);
/* Adds a finding to `context` if the id width of `column` changed. `earlier` has the same column of
 * each earlier delivery. */
void drift_compare_width(struct drift_context *context, const struct report_column *column,
                         const struct report_column *const *earlier);

#endif
