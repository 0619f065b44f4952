/* unreadable_keys.h - finds the deliveries that may have published a row whose key is unreadable.
 *
 * dedupe.across remembers a key while it keeps arriving. A row without a readable key is therefore
 * compared by its other cells. A match only sets `job->matched_deliveries`; it changes no fate.
 * key_overlap.c must find every match that this file finds. */
#ifndef ROWCALL_DEDUPE_UNREADABLE_KEYS_H
#define ROWCALL_DEDUPE_UNREADABLE_KEYS_H

#include "engine/row/cleaner.h"

/* Hashes of the rows of one thread that have no readable key. Zero-initialize before use. */
struct unreadable_keys {
    struct dict row_hashes;  /* of rows with values: all cells but the unreadable key cells */
    struct dict key_masks;   /* each distinct uint64_t mask of unreadable key cells */
    struct dict cell_hashes; /* of rows that could not be split: each cell */
};

/* Returns true if the rows of `job` must be passed to unreadable_keys_add_row. */
static inline bool unreadable_keys_are_tracked(const struct job *job)
{
    return job->matched_deliveries && job->delivered_count && job->rules->dedupe.key_count;
}

/* Returns the text of `cell` without surrounding whitespace and quotes, for comparison with key
 * cells. `cell` belongs to a row that could not be split into columns. */
struct str unreadable_keys_strip_cell(struct cell cell);
/* Adds the rejected `cleaner->row` to `keys` if it is a data row with an empty or failed key cell.
 */
void unreadable_keys_add_row(struct unreadable_keys *keys, const struct cleaner *cleaner);
/* Adds the hashes of `other` to `keys`. */
void unreadable_keys_merge(struct unreadable_keys *keys, const struct unreadable_keys *other);
/* Scans the published rows of each delivery of `plan` that has no match yet, and sets its element
 * of `matched_deliveries` if one of the rows matches `keys`. */
bool unreadable_keys_match_deliveries(const struct unreadable_keys *keys, const struct plan *plan,
                                      struct block_scan *scan, struct error *error);
void unreadable_keys_free(struct unreadable_keys *keys);

#endif
