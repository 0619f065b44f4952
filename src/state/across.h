/* across.h - selects the runs that dedupe.across compares a delivery with, and compares rules.
 *
 * A key is stored only by the delivery that published or dropped the key. Each run therefore
 * reports the deliveries with matching keys, and later runs are also compared with these matched
 * deliveries. */
#ifndef ROWCALL_STATE_ACROSS_H
#define ROWCALL_STATE_ACROSS_H

#include "base/json.h"
#include "report/report.h"
#include "state/run_job.h"

/* The range of delivery numbers to clean. */
struct across_range {
    int64_t first_delivery;
    int64_t last_delivery;
    size_t window_size; /* the value of dedupe.across */
};

/* Run metadata that requires I/O to load. Each `cache` parameter is null or an initially zeroed
 * array of this struct, indexed like `history->runs`. With a cache, a replay of many deliveries
 * reads each run once. */
struct across_run_info {
    bool is_loaded;              /* `matches` and `header_hash` are set */
    bool is_unaltered;           /* clean.csv has been checked, and is unchanged */
    ARENA_LIST(int64_t) matches; /* numbers of the matched deliveries */
    uint64_t header_hash;        /* of the column names of clean.csv */
};

/* Returns the matches and the header hash of `run`, which are empty if its directory is missing.
 * Returns null on failure. `arena` must outlive `cache`. */
const struct across_run_info *across_get_run_info(struct workspace *workspace,
                                                  const struct history *history,
                                                  const struct journal_run *run,
                                                  struct across_run_info *cache,
                                                  struct arena *arena, struct error *error);

/* Returns the number of the oldest of the `range.window_size` published deliveries before
 * `range`. */
int64_t across_find_window_start(const struct history *history, struct across_range range);

/* Sets `runs` to the current runs, oldest first and including held and pruned runs, of: the
 * `range.window_size` deliveries before `range` (the window) and all later deliveries; any delivery
 * rerun since the window's first run; and the matched deliveries of the window and of `range`.
 * `range.first_delivery` is excluded. */
bool across_select_runs(struct workspace *workspace, const struct history *history,
                        struct across_range range, struct across_run_info *cache,
                        struct arena *arena, struct id_list *runs, struct error *error);

/* Moves the runs whose clean.csv is missing or changed from `runs` to `altered`. Both lists are
 * allocated in `arena`. */
bool across_remove_altered_runs(const struct workspace *workspace, const struct history *history,
                                struct across_run_info *cache, struct id_list *runs,
                                struct id_list *altered, struct arena *arena, struct error *error);
/* Returns the key of a hold of `kind` that is caused by the files with the concatenated
 * `checksums`. */
const char *across_format_hold_key(enum hold_kind kind, struct str checksums, struct arena *arena);

/* Adds dedupe.matched_deliveries to `report`: the deliveries set in `matched` (indexed by delivery
 * number, up to `delivery_count`) and the matched deliveries of `superseded_report`, which may be
 * null. */
void across_add_matched_deliveries(struct report *report, const struct report *superseded_report,
                                   bool *matched, size_t delivery_count);

/* Sets `key_changed`, `rules_changed` and `sheet_changed` of `earlier`, which was published under
 * `old_bundle`. `rules` must be compiled from `bundle`. */
void across_compare_rules(struct earlier_delivery *earlier, const struct bundle *old_bundle,
                          const struct bundle *bundle, const struct rules *rules);

#endif
