/* segment_set.h - dispatches each file's entries to one segment checker per chain. */
#ifndef ROWCALL_BALANCE_SEGMENT_SET_H
#define ROWCALL_BALANCE_SEGMENT_SET_H

#include "balance/timeline.h"

enum {
    BALANCE_CHAINS_MAX = 10000
};

/* Zero-initialize before use. */
struct segment_set {
    struct dict chain_keys; /* see struct balance_block */
    /* The job's segments come first, in input order. Adding a segment invalidates pointers. */
    LIST(struct balance_segment) segments;

    /* The delivery whose blocks are being added, or null for the job's inputs. */
    const struct earlier_delivery *delivery;

    bool has_concatenation; /* a file was split into several segments of one chain */

    /* The remaining members are private, and describe the current file. */
    bool has_open_file;
    uint32_t file;
    uint32_t previous_day;
    size_t first_open_segment;
    uint64_t unreadable_count, unknown_unit_count, header_count;
    /* The significands of the balances before and after each entry with `has_unknown_unit`. */
    struct dict unknown_unit_balances;
    LIST(struct open_segment) open_segments; /* indexed by chain */
    /* The opening (index 0) and closing (index 1) balance rows with CHAIN_UNKNOWN. */
    struct balance_entry anchors[2];
    LIST(uint32_t) block_chains; /* maps a block's chain index to the set's chain index */
};

/* Checks the entries of `block`, which was read from `source`. Blocks must be passed in input
 * order. */
bool segment_set_check_block(struct segment_set *set, const struct source *source,
                             const struct balance_block *block, struct error *error);
/* Appends each entry of `block` whose day is shared to its segment's `shared_rows` in `set`. Used
 * in the second scan. */
void segment_set_collect_shared_rows(struct segment_set *set, const struct balance_block *block);
/* Finishes the open segments of `set`. Must be called after the last block of each scan. */
void segment_set_close_file(struct segment_set *set);
void segment_set_free(struct segment_set *set);

#endif
