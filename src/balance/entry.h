/* entry.h - converts rows to entries for the balance check.
 *
 * A chain is the sequence of rows of one account and currency. Amounts are in units of
 * 10^-DECIMAL_SCALE_MAX, so comparisons need no rescaling. */
#ifndef ROWCALL_BALANCE_ENTRY_H
#define ROWCALL_BALANCE_ENTRY_H

#include "engine/row/fast_path.h"

/* The chain index for a record whose account or currency is unknown. */
constexpr uint32_t CHAIN_UNKNOWN = UINT32_MAX;

enum row_order {
    ORDER_OLDEST_FIRST = 1,
    ORDER_NEWEST_FIRST = 2,
};

struct balance_entry {
    int128 amount; /* the change of the balance; 0 unless `has_amount` */
    int128 balance;
    struct row_location location;
    uint32_t day;   /* YYYYMMDD, or 0 if unknown */
    uint32_t chain; /* index into the block's `chain_keys`, or CHAIN_UNKNOWN */
    /* Mask of the row orders in which this entry directly follows the block's previous entry. Set
     * only for two fast path rows of one chain and day that both have a balance. */
    uint8_t adjacent_orders;
    enum balance_side side : 2;
    bool has_amount : 1;
    bool has_balance : 1;
    bool is_unreadable : 1; /* the row's amount or chain is unknown */
    /* `is_unreadable` is set only because of the currency; `amount` and `balance` are
     * valid. */
    bool has_unknown_unit : 1;
    bool is_header : 1; /* a repeated header; only `location` is valid */
    bool is_quarantined : 1;
    bool is_duplicate : 1; /* rejected by the dedupe rule */
    bool is_dropped_by_reviewer : 1;
    /* True if the row was dropped by a reviewer or duplicates a row of the same file. The running
     * balance may or may not include `amount`. */
    bool is_optional : 1;
};

/* Returns the mask of the row orders in which `entry` can directly follow `previous`. */
static inline uint8_t balance_entry_get_adjacent_orders(const struct balance_entry *previous,
                                                        const struct balance_entry *entry)
{
    int128 change = entry->balance - previous->balance;
    return (change == entry->amount ? ORDER_OLDEST_FIRST : 0) |
           (change == -previous->amount ? ORDER_NEWEST_FIRST : 0);
}

/* The entries of one block, in input order. Zero-initialize, then call balance_block_reset. */
struct balance_block {
    uint32_t file;
    LIST(struct balance_entry) entries;
    /* Each key is the currency followed by the account cells, separated by NUL bytes. */
    struct dict chain_keys;
    int scale; /* maximum scale of any amount or balance */
    struct buf key;
    uint32_t previous_chain;
};

void balance_block_reset(struct balance_block *block, uint32_t file);
/* Adds an entry for `cleaner->row` to `block` if the row affects the balance check.
 * `cleaner->plan->rules->balance` must be enabled. */
void balance_block_add_row(struct balance_block *block, const struct cleaner *cleaner);
/* Removes from `fast_path->rows` each row with an empty amount. Such a row may be a balance row,
 * which only the cleaner detects. */
void balance_exclude_balance_rows(struct fast_path *fast_path);
/* Adds to `block` the rows of `fast_path->batch` with indexes in [`from`, `to`). */
void balance_block_add_batch(struct balance_block *block, const struct fast_path *fast_path,
                             size_t from, size_t to);
/* Returns a hash of all that the balance check reads from `block`, except `is_quarantined`, which
 * affects only the text of a message. */
uint64_t balance_block_hash(const struct balance_block *block, uint64_t seed);
void balance_block_free(struct balance_block *block);

/* Converts `units` to a decimal with `scale` decimal places, or with more if required to represent
 * `units` exactly. */
struct decimal balance_units_to_decimal(int128 units, int scale);

#endif
