/* duplicate_search_task.h - searches for exact or near duplicates on the worker thread. */
#ifndef ROWCALL_UI_TASKS_DUPLICATE_SEARCH_TASK_H
#define ROWCALL_UI_TASKS_DUPLICATE_SEARCH_TASK_H

#include "query/duplicates/near_duplicates.h"
#include "ui/session.h"

enum duplicate_search_kind {
    SEARCH_EXACT_MATCHES, /* uses only `request.exact` */
    SEARCH_NEAR_DUPLICATES,
    SEARCH_DOUBLE_PAYMENTS,
};

/* The number of some groups, and the count and stake of all their rows except the first of each. */
struct duplicate_totals {
    size_t group_count;
    uint64_t repeat_count;
    struct currency_sums repeat_amounts;
};

struct duplicate_search_task {
    struct task task;
    enum duplicate_search_kind kind;
    struct near_duplicate_request request;
    struct near_duplicates result;
    struct duplicate_totals totals;
    /* `result.columns` and the date column, with the most informative first. */
    struct text_list summary_columns;
    struct arena arena;
};

/* Returns an unscheduled task with a copy of `request`. Release it with worker_release_task. */
struct duplicate_search_task *
duplicate_search_task_new(struct session *session, enum duplicate_search_kind kind,
                          const struct near_duplicate_request *request);

void duplicate_totals_add_group(struct duplicate_totals *totals,
                                const struct near_duplicate_group *group);
/* Appends `totals` to `out`, such as: 3 groups, with 4 repeated rows worth 1,840.00. */
void duplicate_totals_describe(struct buf *out, const struct duplicate_totals *totals);

#endif
