/* queue.h - state of the queue view, shared by its list (queue.c) and its actions
 * (queue_actions.c). */
#ifndef ROWCALL_UI_VIEWS_QUEUE_H
#define ROWCALL_UI_VIEWS_QUEUE_H

#include "ui/tasks/suggestion_task.h"
#include "ui/view.h"
#include "ui/widgets/group_rows.h"

struct queue_view {
    struct view view;
    struct group_query query;
    struct group_list list;
    struct group parent_group; /* the group whose subgroups this view lists */
    struct buf filter_label;   /* label of the active filter; empty if no filter is set */
    struct arena arena;

    /* The rows of the group under the cursor; `current_rows.group.id` is 0 if there is none. */
    struct group_rows current_rows;
    struct table sample_table;
    bool is_decided; /* true if pending decisions apply to all of `current_rows` */
    struct suggestion_task suggestions;
};

void queue_accept_suggestion(struct view *view);
void queue_choose_suggestion(struct view *view);
void queue_map_values(struct view *view);
void queue_drop_rows(struct view *view);
void queue_waive_rows(struct view *view);

const char *queue_get_accept_disabled_reason(struct view *view);
const char *queue_get_options_disabled_reason(struct view *view);
const char *queue_get_map_disabled_reason(struct view *view);
const char *queue_get_drop_disabled_reason(struct view *view);
const char *queue_get_waive_disabled_reason(struct view *view);

#endif
