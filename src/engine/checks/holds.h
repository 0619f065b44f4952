/* holds.h - creates the holds that a pass can detect, with their messages. */
#ifndef ROWCALL_ENGINE_CHECKS_HOLDS_H
#define ROWCALL_ENGINE_CHECKS_HOLDS_H

#include "engine/plan/plan.h"
#include "engine/stats/pass_stats.h"

#define HOLD_KEY_OTHER_TABLE "table "

/* The reason why a line is taken as the start of a secondary table. */
enum table_evidence {
    TABLE_EVIDENCE_HEADER,
    TABLE_EVIDENCE_TITLE, /* a title such as "Pending payments" */
    TABLE_EVIDENCE_CELLS, /* the text columns have other kinds of cells */
    TABLE_EVIDENCE_TOTAL, /* the rows follow the total of the whole file */
    TABLE_EVIDENCE_SUM,   /* the rows have the same sum as all rows above */
};

/* A cell's text and its location. */
struct example_value {
    struct row_location location;
    struct str text;
};

/* Appends `hold` to `stats`, and takes ownership of `message`. `hold.key` identifies the cause
 * within its kind, and defaults to the message. `hold.advice` must outlive `stats`. */
void holds_add(struct pass_stats *stats, struct hold hold, struct buf *message);

/* Adds a hold to `stats` for the footer at `location`, whose value `stated` differs from `actual`,
 * the sum of the preceding rows. If `column` is "", `stated` and `actual` are row counts. */
void holds_add_footer_mismatch(struct pass_stats *stats, const struct job *job,
                               struct row_location location, const char *column,
                               struct decimal stated, struct decimal actual);
void holds_add_omitted_footer_count(struct pass_stats *stats, uint64_t count);
/* Adds a hold to `stats` for the clean row at `location`, whose numbers equal the sums of the
 * preceding rows. */
void holds_add_total_row(struct pass_stats *stats, const struct job *job,
                         struct row_location location);
void holds_add_convention_change(struct pass_stats *stats, const struct job *job,
                                 const struct input_field *field,
                                 struct example_value disambiguated,
                                 struct example_value contradicting);
void holds_add_second_header(struct pass_stats *stats, const struct job *job,
                             struct row_location location);
/* Adds a hold to `stats` for the table whose `header` is at `location`. The hold's key is
 * HOLD_KEY_OTHER_TABLE followed by `header`. */
void holds_add_other_table(struct pass_stats *stats, const struct job *job,
                           struct row_location location, const char *header,
                           enum table_evidence evidence);
/* Adds a hold to `stats` for an earlier delivery whose clean rows lack the key column `column`.
 * Does nothing if `stats` already has a hold. */
void holds_add_key_change(struct pass_stats *stats, const char *column);

/* Adds a hold to `stats` for each exceeded limit of `job->rules` and each unmet expectation of
 * `job`. `stats` must be finalized. */
void holds_check_limits(struct pass_stats *stats, const struct job *job);
/* Returns the `rows` and `holds` that `stats` would have under the limits of `rules`, if the rows
 * that `removed` counts were replaced by those that `added` counts. Holds other than HOLD_LIMIT are
 * borrowed from `stats`. The caller frees the result. */
struct pass_stats holds_recheck_limits(const struct pass_stats *stats,
                                       const struct pass_stats *removed,
                                       const struct pass_stats *added, const struct rules *rules);

#endif
