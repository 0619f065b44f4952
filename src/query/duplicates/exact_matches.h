/* exact_matches.h - a read-only query for the rows that a dedupe key would match. */
#ifndef ROWCALL_QUERY_DUPLICATES_EXACT_MATCHES_H
#define ROWCALL_QUERY_DUPLICATES_EXACT_MATCHES_H

#include "query/duplicates/near_duplicates.h"

/* Fills `result` with the groups of rows of `run` that have equal, non-empty cells in `columns`,
 * which are names of clean.csv columns. Rows that only the current dedupe key rejected are
 * included. A group is confident if its rows are equal in every column. The caller frees `result`,
 * also after a failure. */
bool exact_matches_find(struct run *run, struct text_list columns, const struct progress *progress,
                        struct near_duplicates *result, struct error *error);

#endif
