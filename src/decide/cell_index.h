/* cell_index.h - the distinct cells of some columns, each with the lines that contain it.
 *
 * The index finds the rows that a changed column parses differently without reading the input
 * again. The cells of an amount include its currency and sign. */
#ifndef ROWCALL_DECIDE_CELL_INDEX_H
#define ROWCALL_DECIDE_CELL_INDEX_H

#include "base/progress.h"
#include "decide/line_set.h"
#include "input/record.h"
#include "rules/rules.h"

struct cell_index;

/* Returns an index without columns for `line_count` lines. `rules` is borrowed. */
struct cell_index *cell_index_new(const struct rules *rules, size_t line_count);
/* Frees `index`, which may be null. */
void cell_index_free(struct cell_index *index);

/* Adds the column at `field` of the rules to `index`, which must have no records yet. */
void cell_index_add_column(struct cell_index *index, size_t field);
bool cell_index_has_column(const struct cell_index *index, size_t field);

/* Adds `record`, which starts at `line`. `positions` has the position of each field in `record`.
 * Calls with different `worker` values may run concurrently. */
void cell_index_add_record(struct cell_index *index, size_t worker, size_t line,
                           const struct record *record, const size_t *positions);
/* Call once after the last record. Fails if a temporary file could not be written. */
bool cell_index_finish(struct cell_index *index, struct error *error);

/* Adds to `lines` each line whose cell in the indexed column `field` has another value or fate
 * under `new_rules`, which differ from the rules of `index` only as rule_changes.h lists. */
bool cell_index_select_changed_lines(const struct cell_index *index, size_t field,
                                     const struct rules *new_rules, const struct progress *progress,
                                     struct line_set *lines, struct error *error);

#endif
