/* confirm_bulk.h - a dialog that lists the entries of a bulk decision, lets the user exclude some,
 * and saves the others as one undo step. */
#ifndef ROWCALL_UI_ACTIONS_CONFIRM_BULK_H
#define ROWCALL_UI_ACTIONS_CONFIRM_BULK_H

#include "ui/session.h"
#include "ui/widgets/selection.h"
#include "ui/widgets/table.h"
#include "ui/widgets/text_page.h"

struct bulk_confirmation {
    const char *title;
    const char *description; /* text above the list, or null */
    size_t entry_count;      /* at least 1 */
    int64_t group_id;        /* id of the group that the entries apply to, or 0 for none */
    void *context;
    /* Adds up to three cells for entry `index` to `row`. */
    void (*fill_entry)(void *context, uint64_t index, struct table_row *row);
    /* Optional. Adds the details of entry `index`, which is under the cursor, to `page`. */
    void (*describe_entry)(void *context, size_t index, struct text_page *page);
    /* Returns the decisions, allocated in `arena`, for the entries whose index is not in
     * `excluded`. There is at least one such entry. */
    struct suggestion (*build_decisions)(void *context, const struct selection *excluded,
                                         struct arena *arena);
};

/* Runs the dialog for `bulk`, with the impact of the included entries and a note field. Returns
 * true if decisions were saved. */
bool confirm_bulk_decisions(struct session *session, const struct bulk_confirmation *bulk);

/* Returns the number of source values in the DECISION_MAP decisions of `suggestion`. */
size_t confirm_bulk_count_mappings(const struct suggestion *suggestion);
/* Calls confirm_bulk_decisions with one entry for each source value that `suggestion` maps. Other
 * kinds of decision in `suggestion` are always included. */
bool confirm_bulk_mappings(struct session *session, const struct suggestion *suggestion,
                           int64_t group_id);

#endif
