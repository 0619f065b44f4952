/* values.h - state of the view of a column's distinct values, shared by its list (values.c) and
 * its actions (values_actions.c). */
#ifndef ROWCALL_UI_VIEWS_VALUES_H
#define ROWCALL_UI_VIEWS_VALUES_H

#include "ui/tasks/values_task.h"
#include "ui/view.h"

/* One list row. Stores only two integers, to limit the memory of a list with a million rows. */
struct values_view_line {
    uint32_t value_index; /* index in `spellings` of the value, or of the cluster's target */
    /* 1-based index of the cluster, or of the member in the opened cluster; otherwise 0 */
    uint32_t cluster_position;
};

/* State of the values view. The index in `view.selection` is the value index for a value, and the
 * value count plus the cluster index for a cluster. */
struct values_view {
    struct view view;
    /* Owned by this view, or borrowed from the parent view if `opened_cluster` is set. */
    struct column_values_task *values_task;
    /* the cluster whose members are listed; null in the full list */
    const struct value_cluster *opened_cluster;
    struct cluster_list extended_clusters; /* owns `opened_cluster` if it includes abbreviations */
    bool is_loaded;
    bool is_ungrouped; /* list each value separately, without clusters */
    LIST(struct values_view_line) lines;

    uint64_t revision;
    struct dict mapped_values;  /* the values that pending decisions map */
    LIST(const char *) targets; /* the mapping target for each index in `mapped_values` */
};

/* Returns the cluster that `line` represents in `self`, or null if `line` is a single value. */
const struct value_cluster *values_view_get_line_cluster(const struct values_view *self,
                                                         const struct values_view_line *line);

void values_view_merge_cluster(struct view *view);
void values_view_map_selected_values(struct view *view);
const char *values_view_get_merge_disabled_reason(struct view *view);
const char *values_view_get_map_disabled_reason(struct view *view);

#endif
