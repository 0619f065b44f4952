/* shifted_cells.h - detects a row whose cells an extra or missing delimiter may have shifted, but
 * whose width is accepted because it ends in an empty cell. */
#ifndef ROWCALL_ENGINE_ROW_SHIFTED_CELLS_H
#define ROWCALL_ENGINE_ROW_SHIFTED_CELLS_H

#include "engine/row/cleaner.h"

/* Returns true if the cells of `cleaner->record`, whose count is accepted but is not `usual_width`,
 * may be in the wrong columns. Overwrites `cleaner->values`. */
bool shifted_cells_are_possible(struct cleaner *cleaner);

#endif
