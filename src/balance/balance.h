/* balance.h - verifies the running balance to detect missing and duplicated rows.
 *
 * A job with one file and no other delivery is checked during the main scan. Any other job needs
 * its overlaps before rows are written, so two extra scans run: the first checks each file, and the
 * second collects the rows whose day occurs in several segments. If the main scan finds that the
 * one file is a concatenation of statements, the pass is repeated with the extra scans. */
#ifndef ROWCALL_BALANCE_BALANCE_H
#define ROWCALL_BALANCE_BALANCE_H

#include "balance/extents.h"
#include "balance/segment_set.h"
#include "dedupe/dedupe.h"

/* Returns true if the main scan of `job` can check the balances, by calling
 * segment_set_check_block for each block, and then balance_finish_main_scan. */
bool balance_supports_main_scan(const struct job *job);
void balance_finish_main_scan(struct segment_set *set, const struct job *job,
                              struct pass_stats *stats);

/* Runs the balance check for `plan` in extra scans, if there is a balance rule.
 * Adds the overlaps to `duplicates`, and the balances and holds to `stats`. */
bool balance_compare_files(const struct plan *plan, struct block_scan *scan,
                           struct pass_stats *stats, struct duplicates *duplicates,
                           struct error *error);

/* Appends the extent of each segment of `inputs_job`, read under `job->rules`, to `extents`. Fails
 * if those rules cannot read the inputs. */
bool balance_read_extents(const struct job *job, const struct job *inputs_job, struct arena *arena,
                          segment_extent_list *extents, struct error *error);

#endif
