/* duplicate_table.h - shows rows with the same key side by side, differing columns first. */
#ifndef ROWCALL_UI_WIDGETS_DUPLICATE_TABLE_H
#define ROWCALL_UI_WIDGETS_DUPLICATE_TABLE_H

#include "query/keepers/keepers.h"
#include "ui/session.h"
#include "ui/widgets/selection.h"
#include "ui/widgets/table.h"

/* Rebuilds and draws `table` in `area`, with one line per column of clean.csv, and one column per
 * row of `group`, up to the screen width. Row `selected_index` is always visible unless
 * `selected_index` is NONE. `marked` has indexes of rows, and may be null. */
void duplicate_table_draw(struct session *session, const struct duplicate_group *group,
                          size_t selected_index, const struct selection *marked,
                          struct table *table, struct screen_area area);

/* Returns the index in `group->rows` of the row that is in `session->preferred`, or NONE. */
size_t duplicate_table_find_preferred_row(const struct session *session,
                                          const struct duplicate_group *group);

#endif
