/* shared_files.h - stores the identical files of one delivery's runs once, as hard links. */
#ifndef ROWCALL_OPS_RUN_BUILDER_SHARED_FILES_H
#define ROWCALL_OPS_RUN_BUILDER_SHARED_FILES_H

#include "ops/run_builder/run_transaction.h"

/* Returns whether `left_path` and `right_path` are readable regular files with equal bytes. */
bool shared_files_have_same_content(const char *left_path, const char *right_path);

/* Replaces each staged file of `builder` with a hard link if the last or current run of
 * `builder->delivery` has an identical file of that name. Also links released.csv to an identical
 * clean.csv. Keeps the staged file if link(2) fails. */
bool shared_files_link_run(struct run_transaction *transaction, const struct run_builder *builder,
                           struct error *error);

#endif
