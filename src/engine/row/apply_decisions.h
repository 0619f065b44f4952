/* apply_decisions.h - applies reviewers' decisions to the cleaner's current row. */
#ifndef ROWCALL_ENGINE_ROW_APPLY_DECISIONS_H
#define ROWCALL_ENGINE_ROW_APPLY_DECISIONS_H

#include "engine/row/cleaner.h"

/* Returns the first line of `file` in [`line`, `end`) that has a decision, or `end` if there is
 * none. */
uint32_t decisions_find_next_line(const struct plan_file *file, uint32_t line, uint32_t end);

/* Adds to `cleaner->decisions` each decision whose fingerprint matches `cleaner->record`, and
 * `tentative_decision` if not null. Returns false if the newest decision does not match; a mismatch
 * of an older decision is ignored. */
bool decisions_collect(struct cleaner *cleaner, const struct row_decision *tentative_decision);

bool decisions_have_fix(const struct cleaner *cleaner);
/* Returns true if `cleaner->decisions` waives `reason` for `column`, the name of a column or a
 * check. A later fix of the cell cancels the waiver, which applied to the old value. */
bool decisions_have_waiver(const struct cleaner *cleaner, enum reason reason, const char *column);

/* Replaces `cleaner->record` with the line from a whole-row fix. Returns false if there is no such
 * fix, or if that line does not split into the header's width. */
bool decisions_replace_record(struct cleaner *cleaner);

/* Copies the parsed amounts to `cleaner->original_amounts`, and replaces the fixed line and each
 * fixed cell of `cleaner->row` with its decision's value. */
void decisions_apply_fixes(struct cleaner *cleaner);
/* Returns true if every fixed or waived cell of `cleaner->row` still has the result recorded with
 * its decision. The row must have been parsed with its fixes. */
bool decisions_match_results(const struct cleaner *cleaner);

#endif
