/* key_columns.h - finds the columns from which a computed dedupe key is derived. */
#ifndef ROWCALL_RULES_KEY_COLUMNS_H
#define ROWCALL_RULES_KEY_COLUMNS_H

#include "rules/rules.h"

/* Returns whether output `index` of `rules` is the value of a column without a `source`. */
bool key_columns_is_cell_output(const struct rules *rules, size_t index);
/* Returns whether dedupe.merge can change a key under `rules`, by filling a cell that the key is
 * computed from. */
bool key_columns_can_merge_change_key(const struct rules *rules);
/* Returns an array, indexed like `rules->columns`, that is true for each column that the dedupe key
 * depends on. The caller frees the array. */
bool *key_columns_find_dependencies(const struct rules *rules);

#endif
