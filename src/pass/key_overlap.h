/* key_overlap.h - finds the pairs of deliveries that may have a row in common, in one scan of each.
 *
 * The result is conservative: it includes every pair for which dedupe.c or unreadable_keys.c would
 * find a match. Deliveries are numbered from 1. */
#ifndef ROWCALL_PASS_KEY_OVERLAP_H
#define ROWCALL_PASS_KEY_OVERLAP_H

#include "engine/job.h"

struct key_overlap;

/* Returns an empty overlap index. `rules` must have a dedupe key. `rules` and `scratch_directory`
 * must outlive the result. */
struct key_overlap *key_overlap_new(const struct rules *rules, const char *scratch_directory,
                                    size_t delivery_count);
/* Frees `overlap`, which may be null. */
void key_overlap_free(struct key_overlap *overlap);

/* Adds the rows of `job` to `overlap` under `delivery`, both with and without the job's row
 * decisions. The rows are cleaned with the rules of `overlap`. `job` must have no comparison
 * runs. Fails if dedupe.merge may give a row another key in clean.csv. */
bool key_overlap_add_job(struct key_overlap *overlap, int64_t delivery, const struct job *job,
                         struct error *error);
/* Adds the rows of the clean.csv at `path` to `delivery`. Fails if a key column is missing. */
bool key_overlap_add_clean_file(struct key_overlap *overlap, int64_t delivery, const char *path,
                                struct error *error);
/* Computes the overlapping delivery pairs of `overlap`. No rows may be added after this call. */
bool key_overlap_finish(struct key_overlap *overlap, struct error *error);

/* Returns whether a row of a job of `delivery` may match any row of the delivery `other`. */
bool key_overlap_has_pair(const struct key_overlap *overlap, int64_t delivery, int64_t other);

#endif
