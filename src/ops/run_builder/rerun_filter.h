/* rerun_filter.h - decides whether a delivery with unchanged rules and decisions needs a new run.
 *
 * Such a delivery can change only through the runs of other deliveries that it is compared with. */
#ifndef ROWCALL_OPS_RUN_BUILDER_RERUN_FILTER_H
#define ROWCALL_OPS_RUN_BUILDER_RERUN_FILTER_H

#include "ops/run_builder/run_transaction.h"

/* Sets `*is_outdated` if the prepared `builder` has a comparison run that is not in
 * `previous_runs`, the comparison runs of `builder->delivery->last`. A later delivery was already
 * compared with `builder->delivery`, so its run is ignored unless the last run matched that
 * delivery, or the last run is held and balance.across is set. */
bool rerun_filter_check_outdated(struct run_transaction *transaction, struct run_builder *builder,
                                 struct id_list previous_runs, bool *is_outdated,
                                 struct error *error);
/* Sets `*may_change` to whether `builder->delivery->last` is held, or a comparison run of `builder`
 * that is not in `previous_runs` can change the result. Uses `transaction->comparison_filter` to
 * exclude runs without a matching row. */
bool rerun_filter_check_comparisons(struct run_transaction *transaction,
                                    struct run_builder *builder, struct id_list previous_runs,
                                    bool *may_change, struct error *error);
/* Sets `*is_repeat` if the finished pass of `builder` has the same rows, holds, balances and
 * matched deliveries as `builder->delivery->last`. */
bool rerun_filter_check_repeat(struct run_transaction *transaction,
                               const struct run_builder *builder, bool *is_repeat,
                               struct error *error);

#endif
