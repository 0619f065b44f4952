/* duplicates.h - constructors of the views that the Duplicates tab opens. */
#ifndef ROWCALL_UI_VIEWS_DUPLICATES_H
#define ROWCALL_UI_VIEWS_DUPLICATES_H

#include "ui/tasks/duplicate_search_task.h"
#include "ui/views.h"

/* The rules of `session->run` must have a dedupe key. */
struct view *keeper_rules_view_new(struct session *session);
/* Returns a view that runs a search, and lists its groups. The view stores a copy of `request`. */
struct view *duplicate_queue_view_new(struct session *session,
                                      enum duplicate_search_kind search_kind,
                                      const struct near_duplicate_request *request);

/* The handlers of ACTION_SAME and ACTION_DISTINCT, which `save_answer` tells apart by
 * `view->running_action`. */
#define ANSWER_HANDLERS(save_answer, get_reason)                                             \
    {.action = ACTION_SAME, .run = (save_answer), .get_disabled_reason = (get_reason)},      \
    {                                                                                        \
        .action = ACTION_DISTINCT, .run = (save_answer), .get_disabled_reason = (get_reason) \
    }

#endif
