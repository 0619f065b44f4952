/* group_rows.h - presents the rows of a problem group as table rows. */
#ifndef ROWCALL_UI_WIDGETS_GROUP_ROWS_H
#define ROWCALL_UI_WIDGETS_GROUP_ROWS_H

#include "ui/session.h"
#include "ui/widgets/table.h"

/* The rows of `group` and the fields to display. A zeroed struct has no group loaded. */
struct group_rows {
    struct session *session;
    struct group group;
    /* field indexes in display order; empty if rows are displayed as raw lines */
    LIST(size_t) fields;
    struct arena arena;
};

/* Loads group `id` into `group_rows`, and sets the columns and row count of `table`. Returns false
 * on a read error. */
bool group_rows_open(struct group_rows *group_rows, struct session *session, int64_t id,
                     struct table *table);
void group_rows_free(struct group_rows *group_rows);

void group_rows_fill_row(struct group_rows *group_rows, uint64_t index, struct table_row *out);

#endif
