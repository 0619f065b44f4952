/* extents.h - selects the deliveries that a job's balance check must read, by their days. */
#ifndef ROWCALL_BALANCE_EXTENTS_H
#define ROWCALL_BALANCE_EXTENTS_H

#include "base/arena.h"

/* The members of one segment that determine whether it can affect another delivery. */
struct segment_extent {
    struct str chain_key;
    uint32_t first_day, last_day;
    bool has_balance;
    bool has_row_balances;
};

/* The extents of all segments of one delivery. */
typedef ARENA_LIST(struct segment_extent) segment_extent_list;

/* Sets `is_needed[i]` for the entries of the `count` `others` that can affect the balance check of
 * a job with the extents `own`. The check gives the same result without all other entries. */
void extents_select_deliveries(const segment_extent_list *own, const segment_extent_list *others,
                               size_t count, bool *is_needed);

#endif
