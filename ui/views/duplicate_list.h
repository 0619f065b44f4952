/* duplicate_list.h - the groups of a duplicate search, with their answers, filtered and sorted for
 * a list. */
#ifndef ROWCALL_UI_VIEWS_DUPLICATE_LIST_H
#define ROWCALL_UI_VIEWS_DUPLICATE_LIST_H

#include "ui/tasks/duplicate_search_task.h"
#include "ui/widgets/selection.h"

enum duplicate_list_filter {
    DUPLICATES_ALL,
    DUPLICATES_UNANSWERED,
    DUPLICATES_ANSWERED,
    DUPLICATES_CONFIDENT,
    DUPLICATES_UNCERTAIN,
};

enum duplicate_list_order {
    DUPLICATES_BY_STAKE,
    DUPLICATES_BY_ROWS,
    DUPLICATES_BY_MATCH,
    DUPLICATES_BY_SUMMARY,
    DUPLICATES_BY_LINE,
};

/* Set `session` and `search`, and zero the other members. A group's index is its position in
 * `search->result`. */
struct duplicate_list {
    struct session *session;
    struct duplicate_search_task *search; /* owned */
    size_t filter;                        /* an enum duplicate_list_filter */
    size_t order;                         /* an enum duplicate_list_order */
    struct selection skipped;             /* group indexes */

    /* The result of duplicate_list_select_groups. */
    bool is_selected;
    LIST(uint32_t) indexes;
    struct duplicate_totals totals;

    /* A cache of the DECISION_SAME and DECISION_DISTINCT decisions, applied or pending. Valid while
     * `revision` equals `session->revision`. */
    uint64_t revision;
    struct job answer_job;
    struct answer_index *answers;
    struct arena answer_arena;
};

static inline const struct near_duplicate_group *
duplicate_list_get_group(const struct duplicate_list *list, size_t index)
{
    return &list->search->result.groups.items[index];
}

/* Reloads the answers if the decisions of the session have changed. */
void duplicate_list_update_answers(struct duplicate_list *list);
/* Returns the newest answer for the first and last rows of group `index`. Returns null unless the
 * first row has an answer with every other row of the group. */
const struct row_decision *duplicate_list_find_answer(const struct duplicate_list *list,
                                                      size_t index);
/* Returns true if group `index` is neither answered nor skipped. */
bool duplicate_list_is_group_open(const struct duplicate_list *list, size_t index);
/* Appends the non-empty cells of the first row of `group` in the summary columns to `out`. */
void duplicate_list_add_summary(struct buf *out, const struct duplicate_list *list,
                                const struct near_duplicate_group *group);
/* Lists the groups that match the filter and have a cell that contains `search`, ignoring case.
 * Does nothing unless the search task is done. */
void duplicate_list_select_groups(struct duplicate_list *list, struct str search);
void duplicate_list_free(struct duplicate_list *list);

#endif
