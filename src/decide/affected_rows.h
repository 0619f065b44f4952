/* affected_rows.h - selects the rows whose result may differ between two previews of a delivery.
 *
 * A row is affected if it has a new decision, if a changed column parses its cell differently, or
 * if it has the dedupe key of such a row. All other rows are identical in both previews. */
#ifndef ROWCALL_DECIDE_AFFECTED_ROWS_H
#define ROWCALL_DECIDE_AFFECTED_ROWS_H

#include "decide/line_set.h"
#include "decide/preview.h"
#include "engine/row/fast_path.h"
#include "pass/pass.h"
#include "rules/rule_changes.h"

/* The byte offset, the key hash and some cells of each record in one preview. */
struct row_index;

/* Returns an empty index for `preview`. `line_offsets` contains the number of lines before each
 * input file, then the total line count. Both are borrowed. The index supports `changes`, and a
 * suggestion for any column that has a rejected cell in `report`. */
struct row_index *row_index_new(const struct preview *preview, const size_t *line_offsets,
                                const struct rule_changes *changes, const struct report *report);
/* Frees `index`, which may be null. */
void row_index_free(struct row_index *index);
/* Add `row`, or the rows in `fast_path->rows`, of the preview's pass to `index`. Calls with
 * different `worker` values may run concurrently. */
void row_index_add_row(struct row_index *index, size_t worker, const struct row_schema *schema,
                       const struct row *row);
void row_index_add_batch(struct row_index *index, size_t worker, const struct fast_path *fast_path);
/* Call once after the preview's pass. */
bool row_index_finish(struct row_index *index, struct error *error);
/* Returns whether affected_rows_select needs the cells of a column in `changes` that `index`
 * lacks. */
bool row_index_lacks_column(const struct row_index *index, const struct rule_changes *changes);

/* Adds to `lines` the rows that differ between the preview of `index` and `after`, whose rules
 * differ by `changes`. Lines that are already in `lines` are treated as affected rows. Lists all
 * selected rows in `subset->records`, and sets `*is_found`, unless the change may affect any row or
 * a full pass would be faster. The caller frees `subset->records.items` even on failure. */
bool affected_rows_select(const struct row_index *index, const struct preview *after,
                          const struct rule_changes *changes, const struct progress *progress,
                          struct line_set *lines, struct pass_subset *subset, bool *is_found,
                          struct error *error);

#endif
