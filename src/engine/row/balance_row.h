/* balance_row.h - detects a record that contains a balance but no transaction. */
#ifndef ROWCALL_ENGINE_ROW_BALANCE_ROW_H
#define ROWCALL_ENGINE_ROW_BALANCE_ROW_H

#include "engine/row/cleaner.h"

/* Sets `cleaner->stated_balance` and `cleaner->balance_side` if the processed `cleaner->record` is
 * a balance row. Returns true if the record must be dropped. `cleaner->plan->rules->balance` must
 * be enabled. */
bool balance_row_detect(struct cleaner *cleaner);

#endif
