/* table_layout.h - distributes the screen width among the columns of a table. Private to
 * table.c. */
#ifndef ROWCALL_UI_WIDGETS_TABLE_LAYOUT_H
#define ROWCALL_UI_WIDGETS_TABLE_LAYOUT_H

#include "ui/widgets/table.h"

enum {
    GUTTER_WIDTH = 3, /* the cursor arrow, the row marker and a space */
    COLUMN_GAP = 2,
};

/* Sets the column widths and the horizontal scroll of `table` for its `count` visible `rows`. */
void table_layout_set_widths(struct table *table, const struct table_row *rows, size_t count);

#endif
