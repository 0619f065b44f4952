/* groups.h - subgroups, sampling and names for the groups of store/index/index.h. */
#ifndef ROWCALL_STATE_GROUPS_H
#define ROWCALL_STATE_GROUPS_H

#include "state/run.h"

/* Returns the position of sample `index` (zero-based), for `count` samples evenly spaced from 0 to
 * `total` - 1. */
static inline uint64_t groups_get_sample_index(size_t index, size_t count, uint64_t total)
{
    return count > 1 ? (total - 1) * index / (count - 1) : 0;
}

/* Sets `parts` to the LEVEL_PROBLEM subgroups of `group`, or to `group` alone if `group->level` is
 * at most LEVEL_PROBLEM. The caller frees `parts->ids`. */
bool groups_list_problem_groups(struct index *index, const struct group *group,
                                struct group_list *parts, struct error *error);

/* Returns the canonical name of the column or check `name`, valid until `run` is closed. Fails with
 * STATUS_USAGE if `name` is unknown. */
const char *groups_find_column(struct run *run, const char *name, struct error *error);

/* Appends the column name of `group` to `out`; for duplicates, the key columns joined by " + ". */
void groups_add_column(struct buf *out, const struct rules *rules, const struct group *group);
/* Returns the column name of `group`; for duplicates, the first key column. */
const char *groups_get_main_column(const struct rules *rules, const struct group *group);

/* Returns whether the rows of `group` are grouped by a cell value, so that an empty `value`
 * means an empty cell. False for whole-row problems, checks and derived columns. */
static inline bool groups_has_cell_value(const struct group *group)
{
    return *group->column && group->reason != REASON_CHECK_FAILED &&
           group->reason != REASON_WRONG_CURRENCY && group->reason != REASON_OUT_OF_RANGE;
}

/* Appends `key`, a group value or row key, to `out`, with each cell separator replaced by ", ". */
void groups_add_key(struct buf *out, struct str key);
/* Appends the label of `group` to `out`: the value, the value pattern or the value count.
 * `format_cell` is called to append a cell value. */
void groups_add_label(struct buf *out, const struct group *group,
                      void (*format_cell)(struct buf *out, struct str value));

#endif
