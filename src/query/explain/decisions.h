/* decisions.h - finds the decisions that affect one row. Internal to src/query/explain. */
#ifndef ROWCALL_QUERY_EXPLAIN_DECISIONS_H
#define ROWCALL_QUERY_EXPLAIN_DECISIONS_H

#include "query/explain/explain.h"

/* Appends the decisions that affect the row of `explanation`, whose cells and problems must
 * already be set. Returns false and sets `error` on a read failure. */
bool explain_add_decisions(struct row_explanation *explanation, struct run *run,
                           struct error *error);

#endif
