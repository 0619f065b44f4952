/* answers.h - applies the reviewers' "same" and "distinct" decisions.
 *
 * A decision consists of groups of rows. A decision applies by location to the files of its own
 * delivery, and by fingerprint to a later delivery that contains at least two rows of a group. */
#ifndef ROWCALL_DEDUPE_ANSWERS_H
#define ROWCALL_DEDUPE_ANSWERS_H

#include "dedupe/resolve_duplicates.h"

/* The groups of `job->answers`, by row fingerprint. Concurrent reads are safe. */
struct answer_index;

struct answer_index *answer_index_new(const struct job *job);
void answer_index_free(struct answer_index *index);

/* Returns true if `index` contains `fingerprint`, a result of row_compute_fingerprint. */
bool answer_index_has_row(const struct answer_index *index, uint64_t fingerprint);
/* Finds the newest group of an answer that contains a row with fingerprint `a` and another row with
 * fingerprint `b`. Returns the index in `job->answers` of the first of these rows, or NONE. */
size_t answer_index_find_pair(const struct answer_index *index, uint64_t a, uint64_t b);

static inline bool answer_index_has_pair(const struct answer_index *index, uint64_t a, uint64_t b)
{
    return answer_index_find_pair(index, a, b) != NONE;
}

/* The effect of the answers on a job's rows. A zeroed struct is empty. */
struct applied_answers {
    struct dict locations;
    LIST(unsigned) flags; /* enum candidate_flag bits, indexed like `locations` */
    /* `resolver.results` has the losers of the "same" groups; `resolver.fills` has the merged
     * cells. */
    struct duplicate_resolver resolver;
    LIST(const struct row_decision *) replaced_rows; /* the ROW_REPLACE decisions in effect */
};

/* Fills `answers`, which the caller frees after success and after failure. */
bool answers_apply(struct block_scan *scan, struct cleaner *cleaner,
                   struct applied_answers *answers, struct error *error);
void applied_answers_free(struct applied_answers *answers);

/* Returns the enum candidate_flag bits of the row at `location`. */
unsigned applied_answers_get_flags(const struct applied_answers *answers,
                                   struct row_location location);

#endif
