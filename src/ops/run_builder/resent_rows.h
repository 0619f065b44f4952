/* resent_rows.h - finds an earlier run with the same clean rows in another order or file. */
#ifndef ROWCALL_OPS_RUN_BUILDER_RESENT_ROWS_H
#define ROWCALL_OPS_RUN_BUILDER_RESENT_ROWS_H

#include "ops/run_builder/run_transaction.h"

/* Returns the published run of another delivery whose clean rows equal those of `builder` except in
 * their order and in the _file and _line columns, or null. */
const struct journal_run *resent_rows_find_run(struct run_transaction *transaction,
                                               const struct run_builder *builder);

#endif
