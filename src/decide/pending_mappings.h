/* pending_mappings.h - the values that the current account's pending decisions map. */
#ifndef ROWCALL_DECIDE_PENDING_MAPPINGS_H
#define ROWCALL_DECIDE_PENDING_MAPPINGS_H

#include "decide/decide.h"

struct pending_mapping {
    const struct journal_decision *decision; /* null if a later decision cancels the mapping */
    const char *value;                       /* as spelled in `decision` */
};

/* A zeroed struct is empty. */
struct pending_mappings {
    struct dict keys;                     /* the case-folded value and the match kind */
    LIST(struct pending_mapping) entries; /* indexed like `keys` */
    struct buf key;
    struct arena arena;
};

/* Fills the empty `mappings`. The caller frees `mappings` even on failure. */
bool pending_mappings_load(struct pending_mappings *mappings, struct workspace *workspace,
                           struct error *error);
void pending_mappings_free(struct pending_mappings *mappings);

/* Removes from `decision`, if it is a DECISION_MAP for `run`, each value that is already pending
 * with the same target, factor and note, if it has one. If no value would remain, leaves `decision`
 * unchanged and returns a pending decision that it repeats; otherwise returns null. The result and
 * the new `decision->values` are owned by `mappings`. */
const struct journal_decision *pending_mappings_omit_repeats(struct pending_mappings *mappings,
                                                             const struct run *run,
                                                             struct decision *decision);

#endif
