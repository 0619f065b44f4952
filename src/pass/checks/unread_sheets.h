/* unread_sheets.h - adds a hold if an unread sheet contains rows of the input table. */
#ifndef ROWCALL_PASS_CHECKS_UNREAD_SHEETS_H
#define ROWCALL_PASS_CHECKS_UNREAD_SHEETS_H

#include "engine/row/cleaner.h"
#include "engine/stats/pass_stats.h"

/* Adds a hold to `stats` for each input of `cleaner->plan` with an unread sheet that contains the
 * header or a clean row. The hold's `key` is the kind followed by a JSON object with two
 * alternative fixes: "sheet" (a value for input.sheet) and "ignore_sheets" (the names to add to
 * input.ignore_sheets). */
bool unread_sheets_add_holds(struct cleaner *cleaner, struct pass_stats *stats,
                             struct error *error);

#endif
