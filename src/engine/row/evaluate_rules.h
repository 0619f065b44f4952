/* evaluate_rules.h - the steps that span a row's columns: lookups, derived columns, checks and
 * the dedupe key. */
#ifndef ROWCALL_ENGINE_ROW_EVALUATE_RULES_H
#define ROWCALL_ENGINE_ROW_EVALUATE_RULES_H

#include "engine/row/cleaner.h"

/* Runs the lookups, derived columns and checks on `cleaner->row`, and builds the dedupe key. Must
 * be called after cells_parse. */
void evaluate_row_rules(struct cleaner *cleaner);

/* Sets `cleaner->row.key` and `cleaner->row.has_key` from the outputs of the dedupe key columns. */
void row_build_key(struct cleaner *cleaner);
/* Returns `cell` normalized for use in a key. If `output` has TYPE_DECIMAL, trailing fractional
 * zeros are removed, so 1.50 equals 1.5. */
struct str row_key_normalize_cell(const struct row_schema *schema, size_t output, struct str cell);

#endif
