/* repairs.h - lists the repairs that a DECISION_REPAIR would save. */
#ifndef ROWCALL_DECIDE_REPAIRS_H
#define ROWCALL_DECIDE_REPAIRS_H

#include "decide/decide.h"

/* Appends to `repairs`, in input order, the repair of each row in `rows` that has an unambiguous
 * repair and no pending fix or drop. Strings are allocated in `arena`. Fails with STATUS_USAGE if
 * no row qualifies. The caller frees `repairs->items`. */
bool decide_list_repairs(struct run *run, const struct row_selector *rows,
                         const struct progress *progress, struct arena *arena,
                         row_repair_list *repairs, struct error *error);

#endif
