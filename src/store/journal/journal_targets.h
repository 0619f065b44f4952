/* journal_targets.h - the database tables that rowcall load has written (table `targets`). */
#ifndef ROWCALL_STORE_JOURNAL_JOURNAL_TARGETS_H
#define ROWCALL_STORE_JOURNAL_JOURNAL_TARGETS_H

#include "store/journal/journal.h"

struct journal_target {
    const char *label; /* an absolute path, or a URI without a password */
    const char *table;
    int64_t last_run; /* the workspace's newest run at the last complete load, or 0 */
};

typedef ARENA_LIST(struct journal_target) journal_target_list;

bool journal_read_targets(struct journal *journal, struct arena *arena,
                          journal_target_list *targets, struct error *error);

/* Returns true if `target` has the published rows of `delivery`, or if `delivery` is
 * unpublished. */
static inline bool journal_target_has_delivery(const struct journal_target *target,
                                               const struct journal_delivery *delivery)
{
    return delivery->current->held || delivery->current->number <= target->last_run;
}

/* Adds `target` in its own transaction, or increases the `last_run` of its entry. */
bool journal_save_target(struct journal *journal, const struct journal_target *target,
                         struct error *error);
/* Deletes `target` in its own transaction, and sets `*was_known`. */
bool journal_delete_target(struct journal *journal, const struct journal_target *target,
                           bool *was_known, struct error *error);

#endif
