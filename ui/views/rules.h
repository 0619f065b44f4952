/* rules.h - state of the Rules tab, shared by its list of settings (rules.c) and its view of one
 * mapping table (mappings.c). */
#ifndef ROWCALL_UI_VIEWS_RULES_H
#define ROWCALL_UI_VIEWS_RULES_H

#include "query/rules/mapping_usage.h"
#include "ui/view.h"

struct mapping_usage_task {
    struct task task;
    uint64_t revision; /* the session revision for which `usage` is computed */
    struct mapping_usage usage;
};

/* Returns the usage task of the Rules tab's `root_view`. If the pending decisions have changed,
 * first replaces the task, which invalidates its results. */
struct mapping_usage_task *rules_view_get_usage_task(struct view *root_view);

/* Returns a view of the mapping table of `column`, to be pushed over the Rules tab's root view. */
struct view *mappings_view_new(struct session *session, const char *column);

#endif
