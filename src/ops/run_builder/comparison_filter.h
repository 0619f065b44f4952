/* comparison_filter.h - omits the comparison runs that cannot affect a rerun.
 *
 * A rerun is compared with every later delivery, so rerunning all deliveries would take quadratic
 * time. The filter reads each delivery once instead, and keeps the runs that may have a matching
 * key or an adjacent statement. A run still records all its comparison runs, so verify --rerun does
 * not use the filter. */
#ifndef ROWCALL_OPS_RUN_BUILDER_COMPARISON_FILTER_H
#define ROWCALL_OPS_RUN_BUILDER_COMPARISON_FILTER_H

#include "ops/run_builder/run_transaction.h"

/* Sets `transaction->comparison_filter` for the `count` prepared `builders`, unless the filter
 * would cost more scans than it saves. Must be called before any run is staged. */
bool comparison_filter_build(struct run_transaction *transaction,
                             const struct run_builder *builders, size_t count, struct error *error);
/* Frees `filter`, which may be null. */
void comparison_filter_free(struct comparison_filter *filter);

/* Returns false only if no key of `delivery` can match a key of `run`. Returns true if `filter` is
 * null. */
bool comparison_filter_may_match(const struct comparison_filter *filter, int64_t delivery,
                                 const struct journal_run *run);
/* Returns an array in `builder->arena`, indexed like `runs`, that is true for each run that can
 * affect the balance check of `builder`. All entries are false if there is no filter. */
const bool *comparison_filter_select_statements(struct run_transaction *transaction,
                                                struct run_builder *builder, struct id_list runs);
/* Removes from `runs` each run that cannot affect the result of `builder`. */
bool comparison_filter_apply(struct run_transaction *transaction, struct run_builder *builder,
                             struct id_list *runs, struct error *error);

#endif
