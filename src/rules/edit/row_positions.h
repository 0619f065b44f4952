/* row_positions.h - converts row positions between successive edits of a table and one combined
 * edit. Private to src/rules.
 *
 * Each function takes the positions of `edit_count` edits, oldest first, where edit i has the next
 * `row_counts[i]` entries of `positions`. Positions count from 1, and are distinct within an edit.
 */
#ifndef ROWCALL_RULES_EDIT_ROW_POSITIONS_H
#define ROWCALL_RULES_EDIT_ROW_POSITIONS_H

#include <stddef.h>

/* Converts the `positions` of removed rows from the original table to the table just before their
 * edit. */
void row_positions_split_removals(size_t *positions, const size_t *row_counts, size_t edit_count);
/* Converts the `positions` of inserted rows from the table just after their edit to the final
 * table. */
void row_positions_merge_insertions(size_t *positions, const size_t *row_counts, size_t edit_count);

#endif
