/* column_layout.h - determines the columns that a plan reads, their positions in each file, and
 * the columns that it writes. */
#ifndef ROWCALL_ENGINE_PLAN_COLUMN_LAYOUT_H
#define ROWCALL_ENGINE_PLAN_COLUMN_LAYOUT_H

#include "engine/plan/plan.h"

/* Fills in the schema and column lists of `plan`, and the positions in each of its files. */
bool column_layout_build(struct plan *plan, const struct plan_hints *hints, struct block_scan *scan,
                         struct error *error);

#endif
