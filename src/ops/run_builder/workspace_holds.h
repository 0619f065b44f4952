/* workspace_holds.h - the holds that depend on the workspace's history. */
#ifndef ROWCALL_OPS_RUN_BUILDER_WORKSPACE_HOLDS_H
#define ROWCALL_OPS_RUN_BUILDER_WORKSPACE_HOLDS_H

#include "ops/run_builder/run_transaction.h"

/* Adds holds to `builder->report` if a comparison run was modified, an input file occurs twice, or
 * another delivery published the same input file or the same clean rows. */
bool run_builder_add_resend_holds(struct run_transaction *transaction, struct run_builder *builder,
                                  struct error *error);
/* Adds HOLD_TRUNCATED to `builder->report` for each input file without a final line terminator, if
 * `builder->delivery` is unpublished and most of the `report_count` deliveries in `earlier_reports`
 * had final line terminators. */
void run_builder_add_truncation_holds(struct run_transaction *transaction,
                                      struct run_builder *builder,
                                      const struct report *const *earlier_reports,
                                      size_t report_count);
/* If `builder` is a rerun, writes released.csv and withdrawn.csv. Adds HOLD_WITHDRAWAL if the rerun
 * of an earlier delivery withdraws published rows that no decision affects. */
bool run_builder_compare_superseded_run(struct run_transaction *transaction,
                                        struct run_builder *builder, struct error *error);

#endif
