/* examples_file.h - adds, replaces and removes a row of the examples file. Private to src/rules. */
#ifndef ROWCALL_RULES_EDIT_EXAMPLES_FILE_H
#define ROWCALL_RULES_EDIT_EXAMPLES_FILE_H

#include "rules/edit/edit.h"

/* Replaces the example with the column and input of `row`, or removes it if `row->expected` is
 * null. Adds the replaced text to `undo_record`, if not null, as "expected". Sets `*is_blank` if
 * only the header of a created file remains. */
bool examples_file_set_row(struct bundle *bundle, const struct example_row *row, cJSON *undo_record,
                           bool *is_blank, struct error *error);

#endif
