/* fix_cell.h - a dialog that edits one cell or line, and validates the text after each key
 * press. */
#ifndef ROWCALL_UI_ACTIONS_FIX_CELL_H
#define ROWCALL_UI_ACTIONS_FIX_CELL_H

#include "ui/session.h"
#include "ui/widgets/text_page.h"

/* Prompts for new text for `field` of the row at `location`. `field` is a field index of the
 * run, or NONE for a line that could not be split into cells. Returns true if a fix was saved. */
bool fix_cell_prompt_text(struct session *session, struct row_location location, size_t field);

/* Appends the fate and problems of `row` to `out`, such as "clean" or "quarantined (paid: not a
 * date)". */
void fix_cell_format_outcome(struct buf *out, const struct row *row);

#endif
